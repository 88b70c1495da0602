"""The list as our own document, as the input of other tools, and as a CycloneDX 1.6 BOM.

None holds a time or a serial number, so each is repeatable.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

from aicr import __version__
from aicr.bundles.mirror.model import Artifacts, Chart, File, Image, copies_of
from aicr.core.documents import kinds
from aicr.core.documents.models import encode
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_json, to_yaml
from aicr.core.images import parse_image

# The property that says why a list is incomplete.
GAP = "aicr:incomplete"
_ROOT = "stack"


def bill_of_materials(artifacts: Artifacts, name: str) -> Tree:
    """The stack `name` depends on its components, and each of those on what it fetches."""
    entries: dict[str, Tree] = {}
    used: dict[str, set[str]] = {}
    direct: set[str] = set()
    for users, entry in (
        *((each.components, _chart(each)) for each in artifacts.charts),
        *((each.components, _image(each)) for each in artifacts.images),
        *((each.components, _file(each)) for each in artifacts.files),
    ):
        entries[entry["bom-ref"]] = {key: value for key, value in entry.items() if value}
        if not users:
            direct.add(entry["bom-ref"])
        for user in users:
            ref = f"component:{user}"
            entries[ref] = {"type": "application", "bom-ref": ref, "name": user}
            used.setdefault(ref, set()).add(entry["bom-ref"])
    graph = {_ROOT: direct | used.keys(), **dict(sorted(used.items()))}
    tool = {"type": "application", "name": "aicr", "version": __version__}
    gaps = [{"name": GAP, "value": gap} for gap in artifacts.gaps]
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [tool]},
            "component": {"type": "platform", "bom-ref": _ROOT, "name": name},
            **({"properties": gaps} if gaps else {}),
        },
        **({"compositions": [{"aggregate": "incomplete", "assemblies": [_ROOT]}]} if gaps else {}),
        "components": [entries[ref] for ref in sorted(entries)],
        "dependencies": [{"ref": ref, "dependsOn": sorted(refs)} for ref, refs in graph.items()],
    }


def _chart(chart: Chart) -> Tree:
    return {
        "type": "application",
        "bom-ref": f"chart:{chart.repository}/{chart.name}@{chart.version}",
        "name": chart.name,
        "version": chart.version,
        "hashes": _hashes(chart.sha256),
        "externalReferences": _distributed_at(chart.repository),
        "properties": _properties(
            [("kind", "helm-chart"), ("vendored", chart.vendored), ("mirror", chart.target)]
        ),
    }


def _image(image: Image) -> Tree:
    facts = [("node-local", image.node_local), ("lacks", image.lacks), ("mirror", image.target)]
    entry = {
        "type": "container",
        "bom-ref": f"{'node-image' if image.node_local else 'image'}:{image.reference}",
        "name": image.reference,
        "properties": _properties(facts),
    }
    name = parse_image(image.reference)
    if name is None or image.node_local or image.lacks:
        return entry
    version = name.digest and f"@{quote(name.digest, safe='')}"
    where = f"repository_url={quote(name.repository, safe='/')}"
    tag = name.tag and f"&tag={name.tag}"
    return entry | {
        "name": name.repository,
        "version": name.tag or name.digest,
        "hashes": _hashes(name.digest.removeprefix("sha256:")),
        "purl": f"pkg:oci/{name.path.rpartition('/')[2]}{version}?{where}{tag}",
    }


def _file(file: File) -> Tree:
    return {
        "type": "file",
        "bom-ref": f"file:{file.url}",
        "name": file.url.rpartition("/")[2] or file.url,
        "hashes": _hashes(file.sha256),
        "externalReferences": _distributed_at(file.url),
    }


def _hashes(sha256: str) -> list[Tree]:
    return [{"alg": "SHA-256", "content": sha256}] if re.fullmatch("[0-9a-f]{64}", sha256) else []


def _distributed_at(url: str) -> list[Tree]:
    return [{"type": "distribution", "url": quote(url, safe="%/:?=&@+,;~")}] if url else []


def _properties(facts: Iterable[tuple[str, object]]) -> list[Tree]:
    return [
        {"name": f"aicr:{name}", "value": "true" if value is True else value}
        for name, value in facts
        if value
    ]


def formatted(artifacts: Artifacts, style: str, name: str, mirror: str = "") -> str:
    if style == "hauler":
        return "---\n".join(map(to_yaml, _hauler(artifacts, name)))
    if style == "zarf":
        return to_yaml(_zarf(artifacts, name))
    if style == "cyclonedx":
        return to_json(bill_of_materials(artifacts, name))
    document: Tree = {"apiVersion": kinds.API_V1, "kind": "MirrorList", "charts": [], "images": []}
    document |= encode(artifacts)
    if document.pop("missing", None):
        document["gaps"] = artifacts.gaps
    if mirror:
        document |= {"mirror": mirror, "copies": [each._asdict() for each in copies_of(artifacts)]}
    return to_json(document) if style == "json" else to_yaml(document)


def _pulled(artifacts: Artifacts) -> tuple[list[str], list[Chart]]:
    images = [each.reference for each in artifacts.images if not (each.node_local or each.lacks)]
    charts = {(e.repository, e.name, e.version): e for e in artifacts.charts if not e.vendored}
    return images, list(charts.values())


def _hauler(artifacts: Artifacts, name: str) -> list[Tree]:
    images, charts = _pulled(artifacts)
    contents = {
        "images": [{"name": each} for each in images],
        "charts": [{"name": e.name, "repoURL": e.repository, "version": e.version} for e in charts],
        "files": [{"path": each.url} for each in artifacts.files],
    }
    return [
        {
            "apiVersion": "content.hauler.cattle.io/v1",
            "kind": key.title(),
            "metadata": {"name": f"{name}-{key}"},
            "spec": {key: entries},
        }
        for key, entries in contents.items()
        if entries or key == "images"
    ]


def _zarf(artifacts: Artifacts, name: str) -> Tree:
    """Zarf installs a chart with its defaults, so only the images are a required component."""
    images, charts = _pulled(artifacts)
    optional = {
        "charts": list(map(_zarf_chart, charts)),
        "files": [
            {"source": e.url, "shasum": e.sha256, "target": f"{e.sha256}.yaml"}
            for e in artifacts.files
        ],
    }
    return {
        "kind": "ZarfPackageConfig",
        "metadata": {"name": re.sub("[^a-z0-9-]", "-", name.lower())},
        "components": [
            {"name": "images", "required": True, "images": images},
            *({"name": key, "required": False, key: v} for key, v in optional.items() if v),
        ],
    }


def _zarf_chart(chart: Chart) -> Tree:
    is_oci = chart.repository.startswith("oci://")
    url = f"{chart.repository}/{chart.name}" if is_oci else chart.repository
    return {"name": chart.name, "version": chart.version, "url": url, "namespace": chart.namespace}

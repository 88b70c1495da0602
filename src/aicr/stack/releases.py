"""A component's releases, and the edges between all of them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import ComponentRef
from aicr.errors import InvalidInputError
from aicr.kube import names
from aicr.kube.durations import parse_duration
from aicr.recipe.model import Provenance
from aicr.stack.draft import Draft
from aicr.stack.model import (
    Chart,
    LiteralChart,
    Manifest,
    ManifestChart,
    Release,
    RemoteChart,
    Role,
)

# Gives the output of `kustomize build` for a component.
Kustomizer = Callable[[ComponentRef], str]

_UNVERSIONED = "0.1.0"


def release_name(component: str, role: Role) -> str:
    return names.shorten(component, names.MAX_RELEASE, suffix="" if role == "main" else f"-{role}")


def releases_of(
    catalog: Catalog, draft: Draft, provenance: Provenance, kustomize: Kustomizer
) -> list[Release]:
    entry, ref = draft.entry, draft.ref
    if ref.type == "Kustomize":
        charts = dict(_kustomize_charts(ref, kustomize(ref)))
    else:
        charts = dict(_helm_charts(catalog, draft, provenance))
    return [
        Release(
            name=release_name(ref.name, role),
            component=ref.name,
            role=role,
            namespace=draft.namespace,
            chart=chart,
            wait=entry.install.wait or role != "main",
            timeout_seconds=math.ceil(parse_duration(entry.install.timeout)),
            retries=entry.install.retries,
            owns_crds=entry.owns_crds and isinstance(chart, RemoteChart),
            foreign_crd_subcharts=entry.owns_crds_exclude_subcharts if role == "main" else (),
        )
        for role, chart in charts.items()
    ]


def link(
    by_component: Mapping[str, Sequence[Release]], edges: Mapping[str, Sequence[str]], serial: bool
) -> tuple[Release, ...]:
    """Chain each component's releases, and start the chain after its dependencies' last ones."""
    linked: dict[str, Release] = {}
    for component, releases in by_component.items():
        needs = tuple(by_component[needed][-1].name for needed in edges[component])
        if serial and linked:
            needs = (next(reversed(linked)),)
        for release in releases:
            if release.name in linked:
                raise InvalidInputError(
                    f"{linked[release.name].component} and {component} would both have a release "
                    f"named {release.name}",
                    hint="rename one of the components",
                )
            linked[release.name] = replace(release, needs=needs)
            needs = (release.name,)
    return tuple(linked.values())


def _helm_charts(
    catalog: Catalog, draft: Draft, provenance: Provenance
) -> Iterator[tuple[Role, Chart]]:
    ref = draft.ref

    def chart_of(paths: Sequence[str], field: str, *generated: Manifest) -> ManifestChart:
        manifests = generated + tuple(
            Manifest(path, catalog.text(path, provenance.locate(ref.name, field, path)))
            for path in paths
        )
        version = ref.version.removeprefix("v") or _UNVERSIONED
        return ManifestChart(manifests, ref.chart or ref.name, version)

    if ref.pre_manifest_files or draft.generated_pre_manifests:
        generated = draft.generated_pre_manifests
        yield "pre", chart_of(ref.pre_manifest_files, "preManifestFiles", *generated)
    if ref.source:
        yield "main", RemoteChart(ref.source.rstrip("/"), ref.chart, ref.version)
    if ref.manifest_files:
        yield "post" if ref.source else "main", chart_of(ref.manifest_files, "manifestFiles")


def _kustomize_charts(ref: ComponentRef, built: str) -> Iterator[tuple[Role, Chart]]:
    """Helm cannot create a custom resource in the release that creates its CRD."""
    if not built.strip():
        raise InvalidInputError(f"{ref.name}: the kustomization holds no objects")
    objects = re.split(r"(?m)^---\n", built)
    crds = [text for text in objects if re.search(r"(?m)^kind: CustomResourceDefinition$", text)]
    if crds:
        yield "pre", LiteralChart("---\n".join(crds))
    yield "main", LiteralChart("---\n".join(text for text in objects if text not in crds))

"""A component's own releases."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import ComponentRef
from aicr.catalog.remote_crds import is_remote_crds, parse_remote_crds
from aicr.errors import InvalidInputError
from aicr.kube import names
from aicr.kube.durations import parse_duration
from aicr.recipe.model import Provenance
from aicr.stack import jobs
from aicr.stack.draft import Draft
from aicr.stack.model import (
    Chart,
    JobChart,
    LiteralChart,
    Manifest,
    ManifestChart,
    Release,
    RemoteChart,
    Role,
)
from aicr.stack.settings import Settings

# Gives the output of `kustomize build` for a component.
Kustomizer = Callable[[ComponentRef], str]

_UNVERSIONED = "0.1.0"


def release_name(component: str, role: Role) -> str:
    return names.shorten(component, names.MAX_RELEASE, suffix="" if role == "main" else f"-{role}")


class Sources(NamedTuple):
    """What releases are made from."""

    catalog: Catalog
    provenance: Provenance
    settings: Settings
    kustomize: Kustomizer


def releases_of(draft: Draft, sources: Sources) -> list[Release]:
    if draft.ref.type == "Kustomize":
        charts = _kustomize_charts(draft.ref, sources.kustomize(draft.ref))
    else:
        charts = _helm_charts(draft, sources)
    return [release_of(draft, role, chart) for role, chart in charts]


def release_of(draft: Draft, role: Role, chart: Chart) -> Release:
    entry = draft.entry
    release = Release(release_name(draft.name, role), draft.name, role, draft.namespace, chart)
    if isinstance(chart, JobChart):
        return replace(release, timeout_seconds=jobs.helm_timeout(chart), retries=1)
    owns_crds = entry.owns_crds and isinstance(chart, RemoteChart)
    return replace(
        release,
        wait=entry.install.wait or role != "main",
        timeout_seconds=math.ceil(parse_duration(entry.install.timeout)),
        retries=entry.install.retries,
        owns_crds=owns_crds,
        needs_own_crds={
            "main": entry.has_self_ref_crds,
            "post": entry.manifests_use_chart_crds,
        }.get(role, False),
        holds_its_namespace=_has_a_namespace(chart),
        foreign_crd_subcharts=entry.owns_crds_exclude_subcharts if owns_crds else (),
    )


def _has_a_namespace(chart: Chart) -> bool:
    texts = chart.manifests if isinstance(chart, ManifestChart) else ()
    sources = (chart,) if isinstance(chart, LiteralChart) else texts
    return any(re.search(r"(?m)^kind: *Namespace *$", each.text) for each in sources)


def _helm_charts(draft: Draft, sources: Sources) -> Iterator[tuple[Role, Chart]]:
    ref = draft.ref

    def read(paths: Sequence[str], field: str) -> list[Manifest]:
        locate = sources.provenance.locate
        return [Manifest(p, sources.catalog.text(p, locate(ref.name, field, p))) for p in paths]

    if before := draft.generated_pre_manifests + read(ref.pre_manifest_files, "preManifestFiles"):
        yield "pre", _manifest_chart(ref, before, sources)
    if ref.source:
        yield "main", RemoteChart(ref.source.rstrip("/"), ref.chart, ref.version)
    if after := read(ref.manifest_files, "manifestFiles"):
        yield "post" if ref.source else "main", _manifest_chart(ref, after, sources)


def _manifest_chart(ref: ComponentRef, manifests: list[Manifest], sources: Sources) -> Chart:
    pins = [each for each in manifests if is_remote_crds(each.text)]
    if not pins:
        version = ref.version.removeprefix("v") or _UNVERSIONED
        return ManifestChart(tuple(manifests), ref.chart or ref.name, version)
    if len(pins) < len(manifests):
        raise InvalidInputError(
            f"{ref.name} lists RemoteCRDs together with ordinary manifests",
            hint="put the RemoteCRDs in preManifestFiles, and the others in manifestFiles",
        )
    display = sources.catalog.display
    crds = [crd for pin in pins for crd in parse_remote_crds(pin.text, display(pin.catalog_path))]
    return jobs.crd_job(sources.settings, crds, ref.version)


def _kustomize_charts(ref: ComponentRef, built: str) -> Iterator[tuple[Role, Chart]]:
    """Helm cannot create a custom resource in the release that creates its CRD."""
    if not built.strip():
        raise InvalidInputError(f"{ref.name}: the kustomization holds no objects")
    objects = re.split(r"(?m)^---\n", built)
    crds = [text for text in objects if re.search(r"(?m)^kind: CustomResourceDefinition$", text)]
    if crds:
        yield "pre", LiteralChart("---\n".join(crds))
    yield "main", LiteralChart("---\n".join(text for text in objects if text not in crds))

"""What Flux, Fleet and Argo CD cannot do with a bundle that Helm itself would install."""

import base64
import gzip
import json
import re
from collections.abc import Iterator, Mapping, Sequence

from aicr.bundles.rendering.objects import CRD
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.checks.model import NotRecordedError, RenderedBundle, finding, rule
from aicr.core.documents.tree import Tree
from aicr.core.findings import Finding
from aicr.core.text import listed

# etcd's default --max-request-bytes.
_LARGEST_OBJECT = 1536 * 1024
# From this size on, Fleet compresses each file of a Bundle by itself.
_FLEET_COMPRESSES = 1_000_000
# Fleet puts a chart that it has pulled under ".chart/", a SHA-256 and the chart's name.
_FLEET_PREFIX_BYTES = 72


def _version(text: str) -> tuple[int, ...]:
    """Empty for a tag that names none.

    >>> [_version(tag) for tag in ("v1.5.0", "3.1.2-debian-12-r0", "latest")]
    [(1, 5, 0), (3, 1, 2), ()]
    """
    found = re.match(r"v?(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


@rule("controller-version", "The GitOps controller is too old", needs="snapshot")
def controller_version(bundle: RenderedBundle) -> Iterator[Finding]:
    floor = max((each.controller_floor for each in bundle.contents.installs), key=_version)
    snapshot, known = bundle.snapshot, bundle.contents.deployer.controller
    if not (floor and snapshot and known):
        return
    if snapshot.subtype("K8s", "image") is None or "K8s.image" in snapshot.missing:
        raise NotRecordedError("the images that run")
    running = (snapshot.text("K8s", "image", name) for name in known.images)
    tags = [tag for each in running if each for tag in each.split(",")]
    versions, needs = list(map(_version, tags)), f"this bundle needs {known.title} {floor}"
    if not versions or not all(versions):
        message = f"{needs}, but the snapshot shows no version of it"
        yield finding("", message, f"make sure that the cluster runs {floor} or later", "info")
    elif max(versions) < _version(floor):
        message = f"{needs}, but the cluster runs {listed(tags)}"
        yield finding("", message, f"upgrade {known.title} to {floor} or later first")


@rule("fleet-size", "A Fleet Bundle is too large for etcd")
def fleet_size(bundle: RenderedBundle) -> Iterator[Finding]:
    controller = bundle.contents.deployer.controller
    if not (controller and controller.stores_charts(bundle.contents.root)):
        return
    for release in bundle.releases:
        if (size := _fleet_bundle_bytes(release)) > _LARGEST_OBJECT:
            yield finding(
                release.name,
                f"Fleet would store this release as a Bundle of about {size:,} bytes, over "
                f"etcd's limit of {_LARGEST_OBJECT:,}",
                "keep Fleet's bundles in a registry, with spec.ociRegistrySecret in gitrepo.yaml",
            )


def _fleet_bundle_bytes(release: RenderedRelease) -> int:
    """Its chart's files and its values, which are nearly all of it."""
    if release.chart is None:
        return 0
    files, values = release.chart.files, len(json.dumps(release.install.values))
    prefix = _FLEET_PREFIX_BYTES + len(str(release.chart.metadata.get("name")))

    def size_of(contents: Mapping[str, Tree]) -> int:
        resources = [{"name": name, **each} for name, each in contents.items()]
        return len(json.dumps(resources, separators=(",", ":"))) + prefix * len(files) + values

    plain = size_of({name: {"content": release.chart.text(name)} for name in files})
    if plain < _FLEET_COMPRESSES:
        return plain
    return size_of({name: _compressed(data) for name, data in files.items()})


def _compressed(data: bytes) -> Tree:
    # Go's default level.
    content = base64.b64encode(gzip.compress(data, compresslevel=6)).decode()
    return {"content": content, "encoding": "base64+gz"}


@rule("crd-upgrade", "The GitOps controller will not upgrade a changed CRD", needs="previous")
def crd_upgrade(bundle: RenderedBundle) -> Iterator[Finding]:
    """Those that aicr's own scripts would apply before an upgrade."""
    installed = bundle.previous.by_name if bundle.previous else {}
    for release in bundle.releases:
        policy, before = release.install.crd_policy, installed.get(release.name)
        if policy not in ("install", "create") or before is None or before.failure:
            continue
        entry = bundle.catalog.entry(release.install.component)
        old = _crd_specs(before, ())
        new = _crd_specs(release, entry.owns_crds_exclude_subcharts) if entry.owns_crds else {}
        # Under "create", the controller adds a CRD that is missing.
        if stale := [n for n in new if (old[n] != new[n] if n in old else policy == "install")]:
            yield finding(
                release.name,
                f"{bundle.contents.deployer} will not upgrade the CRDs {listed(stale)}, so the "
                "API server would drop or reject fields that the new version uses",
                "apply them from the chart's crds/ with kubectl apply --server-side "
                f"--force-conflicts, then give --waive 'crd-upgrade:{release.name}=applied'",
            )


@rule("crd-conflict", "The GitOps controller may fail on a CRD that exists", needs="snapshot")
def crd_conflict(bundle: RenderedBundle) -> Iterator[Finding]:
    """A snapshot has only a CRD's name, and an equal definition is no conflict."""
    controller, cluster = bundle.contents.deployer.controller, bundle.cluster
    if not (controller and controller.crd_conflict_fix and cluster):
        return
    shipped = {each: _crd_specs(bundle.by_name[each], ()) for each in bundle.by_name}
    if any(shipped.values()) and (cluster.objects is None or cluster.releases is None):
        raise NotRecordedError("the CRDs and Helm releases")
    existing = {each.name for each in cluster.objects or () if each.kind == CRD}
    installed = {(each.namespace, each.name) for each in cluster.releases or ()}
    for install in bundle.contents.installs:
        names = sorted(existing.intersection(shipped[install.name]))
        if names and (install.namespace, install.name) not in installed:
            message = (
                f"the cluster has the CRDs {listed(names)} already; if they differ from the "
                f"chart's, {controller.title} will fail to install it, with a conflict"
            )
            yield finding(install.name, message, controller.crd_conflict_fix, "warning")


def _crd_specs(release: RenderedRelease, skipped_subcharts: Sequence[str]) -> Tree:
    crds = (each for each in release.objects if each.kind == CRD and each.is_in_crds_folder)
    return {
        each.name: each.get("spec")
        for each in crds
        if not any(f"/charts/{name}/" in each.source for name in skipped_subcharts)
    }

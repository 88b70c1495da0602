"""The selector and toleration flags reach every workload, and none tolerates too much."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from aicr.bundles.rendering.chart_values import ChartValues
from aicr.bundles.rendering.objects import Rendered
from aicr.bundles.rendering.value_flow import ANY
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.core.documents.tree import Tree, format_path, lookup
from aicr.core.findings import Finding, Severity
from aicr.core.kube.nodes import GPU_RESOURCE
from aicr.core.kube.placement import CORDON, Requirement, placement_of
from aicr.core.kube.quantities import maps_in
from aicr.core.kube.scheduling import TOLERATE_ALL


class _Flag(NamedTuple):
    name: str
    # Its key in bundle-info.yaml, in a pod's spec, and in a registry entry.
    setting: str
    field: str
    paths: str
    reaches: Callable[[Any, Tree], bool]


def _selects(selector: Tree, pod: Tree) -> bool:
    wanted = {Requirement(key, "In", (value,)) for key, value in selector.items()}
    return all(wanted.issubset(each) for each in placement_of(pod).alternatives)


def _tolerates(wanted: list[Tree], pod: Tree) -> bool:
    def covers(held: Tree, given: Tree) -> bool:
        is_wide = held.get("operator") == "Exists"
        is_equal = given.get("operator") != "Exists" and held.get("value") == given.get("value")
        return (
            (held.get("key") == given.get("key") or (is_wide and not held.get("key")))
            and (is_wide or is_equal)
            and held.get("effect") in (None, "", given.get("effect"))
        )

    tolerations = maps_in(pod.get("tolerations"))
    return all(any(covers(held, each) for held in tolerations) for each in wanted)


_SELECTOR = _Flag("selector", "selector", "nodeSelector", "nodeSelectorPaths", _selects)
_TOLERATION = _Flag("toleration", "tolerations", "tolerations", "tolerationPaths", _tolerates)


@rule("placement-flag", "A selector or toleration flag misses a workload")
def placement_flag(bundle: RenderedBundle) -> Iterator[Finding]:
    if not bundle.settings.get("nodeScheduling"):
        return
    for release in bundle.releases:
        workloads = [each for each in release.objects if each.pod_path]
        if not workloads or release.chart is None:
            continue
        chart = None if release.is_local else ChartValues(release.chart, {})
        for workload in workloads:
            for flag in (_SELECTOR, _TOLERATION):
                yield from _missed_by(bundle, flag, workload, chart)


def _missed_by(
    bundle: RenderedBundle, flag: _Flag, workload: Rendered, chart: ChartValues | None
) -> Iterator[Finding]:
    stated = _stated(bundle, flag)
    if not stated or (flag is _SELECTOR and workload.kind == "DaemonSet"):
        return
    if any(flag.reaches(each, workload.pod) for each in stated.values()):
        return
    read = chart.read_by(workload.source) if chart else ()
    found = (each for each in read if each[-1] == flag.field and ANY not in each)
    paths = [format_path(each) for each in sorted(found, key=lambda p: ("global" in p, p))]
    component = bundle.by_name[workload.release].install.component
    tier = _tier(bundle, workload, component, paths)
    if tier not in stated:
        return
    step = "ask the chart's authors for one" if chart else "add one to the manifest"
    fix = f"no value sets the {flag.field} of these pods; {step}"
    if paths:
        fix = (
            f"set {component}:{' or '.join(paths)} with --set-json, or list that under "
            f"nodeScheduling.{tier}.{flag.paths} in the component's registry entry"
        )
    message = f"--{tier}-node-{flag.name} is not applied to the pods of this {workload.kind}"
    # The bundle's own manifests can be changed in the catalog.
    severity: Severity = "info" if chart and not paths else "warning"
    yield finding(workload, message, fix, severity, code=f"{tier}-{flag.name}")


def _stated(bundle: RenderedBundle, flag: _Flag) -> Tree:
    tiers = bundle.settings["nodeScheduling"]
    given = {tier: lookup(tiers, (tier, flag.setting)) for tier in ("system", "accelerated")}
    return {tier: each for tier, each in given.items() if each and each != [{"operator": "Exists"}]}


def _tier(bundle: RenderedBundle, workload: Rendered, component: str, paths: list[str]) -> str:
    """The nodes that a workload is meant for."""
    for tier, selector in _stated(bundle, _SELECTOR).items():
        if _selects(selector, workload.pod):
            return tier
    accelerated = bundle.catalog.entry(component).node_scheduling.accelerated
    if set(paths) & {*accelerated.node_selector_paths, *accelerated.toleration_paths}:
        return "accelerated"
    containers = maps_in(workload.pod.get("containers"))
    takes_gpus = any(lookup(each, ("resources", "limits", GPU_RESOURCE)) for each in containers)
    return "accelerated" if takes_gpus or workload.kind == "DaemonSet" else "system"


@rule("tolerates-all", "A workload tolerates every taint")
def tolerates_all(bundle: RenderedBundle) -> Iterator[Finding]:
    tiers = lookup(bundle.settings, ("nodeScheduling",)) or {}
    if any(TOLERATE_ALL.as_object() in each.get("tolerations", ()) for each in tiers.values()):
        return
    for found in bundle.objects("Deployment", "StatefulSet"):
        placement = placement_of(found.pod)
        keyless = tuple(each for each in placement.tolerations if not each.key)
        if not placement._replace(tolerations=keyless).untolerated([CORDON]):
            yield finding(
                found,
                f"this {found.kind} tolerates every taint, so its pods can be scheduled on a node "
                "that is being drained",
                "give each toleration a key, in the values or with --system-node-toleration",
                "warning",
            )

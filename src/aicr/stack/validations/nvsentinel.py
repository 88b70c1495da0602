"""Settings with which NVSentinel would install cleanly and then watch nothing."""

from collections.abc import Iterator

from aicr.documents.tree import lookup
from aicr.errors import Problem
from aicr.stack import gpu_components as gpu
from aicr.stack.draft import Draft
from aicr.stack.validations.context import Context

_DEFAULT_RUNTIME_CLASS = "nvidia"


def driver_label_detectable(context: Context) -> Iterator[Problem]:
    sentinel, drafts = context.subject, context.drafts
    needs_label = _is_on(sentinel, "metadataCollector") or _is_on(sentinel, "syslogHealthMonitor")
    has_driver_pod = gpu.operator_owns_driver(drafts) or gpu.gke_installer_is_on(drafts)
    # Without the operator in this bundle, what runs on the cluster is not known.
    is_known = gpu.first_of(gpu.GPU_OPERATORS, drafts) is not None
    assumes = sentinel.get("labeler.assumeDriverInstalled") is True
    if needs_label and is_known and not has_driver_pod and not assumes:
        yield Problem(
            f"with no driver pod to find, {sentinel.name} would start no monitors",
            hint=f"--set {sentinel.name}:labeler.assumeDriverInstalled=true",
        )


def runtime_class_coherence(context: Context) -> Iterator[Problem]:
    sentinel, operator = context.subject, gpu.first_of(gpu.GPU_OPERATORS, context.drafts)
    path = "metadata-collector.runtimeClassName"
    if operator is None or not _is_on(sentinel, "metadataCollector"):
        return
    created = operator.get("operator.runtimeClass") or _DEFAULT_RUNTIME_CLASS
    asked = sentinel.get(path, _DEFAULT_RUNTIME_CLASS)
    if asked and asked != created:
        yield Problem(
            f"{sentinel.name} asks for the runtime class {asked}, but the operator makes {created}",
            sentinel.origin(path),
            f"--set {sentinel.name}:{path}={created}",
        )


def tracing_endpoint_required(context: Context) -> Iterator[Problem]:
    sentinel = context.subject
    if sentinel.get("global.tracing.enabled") and not sentinel.get("global.tracing.endpoint"):
        at = sentinel.origin("global.tracing.enabled")
        yield Problem("tracing is on, but global.tracing.endpoint is not set", at)


def preflight_dcgm_reachable(context: Context) -> Iterator[Problem]:
    sentinel, operator = context.subject, gpu.first_of(gpu.GPU_OPERATORS, context.drafts)
    is_default = sentinel.get("preflight.initContainers") is None
    if not (sentinel.get("global.preflight.enabled") and is_default and operator):
        return
    if operator.namespace != "gpu-operator" or operator.get("dcgm.enabled") is False:
        yield Problem(
            "preflight calls nvidia-dcgm.gpu-operator.svc, which this bundle does not run",
            sentinel.origin("global.preflight.enabled"),
            "turn preflight off, or give DCGM's address in preflight.initContainers",
        )


def preflight_gang_scheduler_required(context: Context) -> Iterator[Problem]:
    sentinel = context.subject
    discovery = sentinel.get("preflight.gangDiscovery")
    targets_kai = "kai" in str(lookup(discovery, ("name",))).lower() or (
        lookup(discovery, ("podGroupGVR", "group")) == "scheduling.run.ai"
    )
    lacks_kai = "kai-scheduler" not in context.drafts
    if sentinel.get("global.preflight.enabled") and targets_kai and lacks_kai:
        message = "preflight looks for KAI's gangs, but kai-scheduler is not in the bundle"
        yield Problem(message, sentinel.origin("preflight.gangDiscovery"))


def nic_monitor_requires_collector(context: Context) -> Iterator[Problem]:
    sentinel = context.subject
    patterns = str(sentinel.get("nic-health-monitor.nicInclusionRegexOverride") or "").strip(", ")
    has_nics = patterns or _is_on(sentinel, "metadataCollector")
    if sentinel.get("global.nicHealthMonitor.enabled") and not has_nics:
        yield Problem(
            "without the metadata collector, the NIC monitor finds no NIC to check",
            sentinel.origin("global.nicHealthMonitor.enabled"),
            "turn the collector on, or set nic-health-monitor.nicInclusionRegexOverride",
        )


def _is_on(sentinel: Draft, module: str) -> bool:
    """For the modules that the chart turns on by default."""
    return sentinel.get(f"global.{module}.enabled") is not False

"""The Job between the GPU Operator and the DRA driver, which outwaits a driver migration."""

from collections.abc import Iterator, Mapping

from aicr.documents.tree import Tree
from aicr.stack import gpu_components as gpu
from aicr.stack import jobs
from aicr.stack.draft import Draft
from aicr.stack.model import Release
from aicr.stack.releases import release_of
from aicr.stack.settings import Settings

# The chart's DaemonSet before and after the chart was renamed, and the GPU Operator's own.
_PLUGINS = (
    "nvidia-dra-driver-gpu-kubelet-plugin",
    "dra-driver-nvidia-gpu-kubelet-plugin",
    "nvidia-dra-driver-kubelet-plugin",
)
# Nodes migrate one at a time unless the policy says otherwise. The deadline can be generous,
# since the Job gives up early when nothing moves.
_BASE_SECONDS = 20 * 60
_SECONDS_PER_NODE = 15 * 60
_NODES_IF_UNKNOWN = 16


def reroll_of(
    drafts: Mapping[str, Draft], settings: Settings, nodes: int
) -> tuple[Release, str] | None:
    """The release, and the component that is to wait for it."""
    operator, dra = gpu.first_of(gpu.GPU_OPERATORS, drafts), gpu.first_of(gpu.DRA_DRIVERS, drafts)
    if not (settings.dra_reroll and operator and dra):
        return None
    renamed = (dra.get(key) for key in ("nameOverride", "fullnameOverride"))
    plugins = sorted({*_PLUGINS, *(f"{name}-kubelet-plugin" for name in renamed if name)})
    spec = {
        "program": "reroll",
        "namespace": operator.namespace,
        "plugins": plugins,
        "timeout": settings.dra_reroll_timeout
        or _BASE_SECONDS + _SECONDS_PER_NODE * (nodes or _NODES_IF_UNKNOWN),
        "stall": settings.dra_reroll_stall,
        "window": settings.gate_window,
    }
    chart = jobs.job_chart(settings, spec, _rules(operator, plugins), operator.ref.version)
    return release_of(operator, "dra-reroll", chart), dra.name


def _rules(operator: Draft, plugins: list[str]) -> Iterator[Tree]:
    yield jobs.rule("", ["nodes", "pods"], "list")
    yield jobs.rule("apps", ["controllerrevisions", "daemonsets"], "list")
    yield jobs.rule("apps", ["deployments"], "get", ["gpu-operator"])
    yield jobs.rule("apps", ["daemonsets"], "patch", plugins)
    yield jobs.rule("nvidia.com", ["clusterpolicies"], "list")
    if operator.get("driver.nvidiaDriverCRD.enabled"):
        yield jobs.rule("nvidia.com", ["nvidiadrivers"], "list")

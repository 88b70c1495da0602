"""Letting the GPU Operator move the DRA plugin off a node while it replaces the driver.

The driver manager pauses one node label, and the plugin's DaemonSet selects on that label.
"""

from collections.abc import Collection, Iterator, Mapping

from aicr.documents.paths import parse_path
from aicr.documents.tree import KeyPath, lookup
from aicr.errors import InvalidInputError, Problem
from aicr.kube import names
from aicr.recipe.model import Recipe
from aicr.stack import gpu_components as gpu
from aicr.stack.draft import Draft
from aicr.stack.model import NodeLabel
from aicr.stack.settings import Label, Settings

FLAG = "--dra-eviction-node-label"
DEFAULT_LABEL = ("nvidia.com/dra-kubelet-plugin", "true")

_VARIABLE = "NODE_LABEL_FOR_GPU_POD_EVICTION"
_PAUSED = "paused-for-driver-upgrade"
# Before NFD and the operator run, only the provider's labels show a GPU.
_GPU_NODES = (
    "nvidia.com/gpu.present=true",
    "feature.node.kubernetes.io/pci-10de.present=true",
    "cloud.google.com/gke-accelerator",
    "kubernetes.azure.com/accelerator=nvidia",
    "karpenter.k8s.aws/instance-gpu-manufacturer=nvidia",
    "nvidia.com/gpu=true",
)
_WITHOUT_LABELER = (
    "put it in the node pool's definition, so that new nodes have it too: EKS node group labels,\n"
    "  a Karpenter NodePool's spec.template.metadata.labels, GKE --node-labels or AKS --labels.\n"
    "  An unlabelled node silently runs no plugin and publishes no ResourceSlices;\n"
    "  the DaemonSet shows DESIRED=0 only when no node has the label"
)


def label_for(recipe: Recipe, settings: Settings, bundled: Collection[str]) -> Label | None:
    if not all(set(names) & set(bundled) for names in (gpu.GPU_OPERATORS, gpu.DRA_DRIVERS)):
        return None
    if settings.dra_eviction_label == "default":
        return DEFAULT_LABEL if gpu.DRA_LABELER in recipe.deployment_order else None
    return settings.dra_eviction_label


def wire(drafts: Mapping[str, Draft], label: Label, settings: Settings) -> None:
    (key, value), origin = label, settings.origin(FLAG)
    for name, draft in drafts.items():
        if name in gpu.DRA_DRIVERS:
            path = _fixed_path(draft, "kubeletPlugin.nodeSelector")
            draft.put((*path, key), value, origin)
        elif name in gpu.GPU_OPERATORS:
            path = _fixed_path(draft, "driver.manager.env")
            others = [e for e in draft.collection(path, list) if lookup(e, ("name",)) != _VARIABLE]
            draft.put(path, [*others, {"name": _VARIABLE, "value": key}], origin)
        elif name == gpu.DRA_LABELER:
            draft.put(_fixed_path(draft, "labelKey"), key, origin)
            draft.put(_fixed_path(draft, "labelValue"), value, origin)


def warnings(
    drafts: Mapping[str, Draft], label: Label | None, settings: Settings
) -> Iterator[Problem]:
    if label:
        message = f"the DRA kubelet plugin runs only on nodes labelled {'='.join(label)}"
        if gpu.DRA_LABELER in drafts:
            yield Problem(f"{message}; {gpu.DRA_LABELER} sets that on GPU nodes")
        else:
            yield Problem(f"{message}, and nothing in this bundle sets that", hint=_WITHOUT_LABELER)
    elif isinstance(settings.dra_eviction_label, tuple):
        message = "has no effect unless the GPU Operator and the DRA driver are both enabled"
        yield Problem(message, settings.origin(FLAG))
    elif gpu.first_of(gpu.DRA_DRIVERS, drafts) and gpu.operator_owns_driver(drafts):
        yield Problem(
            "the DRA kubelet plugin will stay on a node while its GPU driver is replaced",
            hint=f"{FLAG} {'='.join(DEFAULT_LABEL)} lets the GPU Operator move it off",
        )


def requirement(
    drafts: Mapping[str, Draft], label: Label | None, settings: Settings
) -> NodeLabel | None:
    dra = gpu.first_of(gpu.DRA_DRIVERS, drafts)
    if label is None or dra is None or gpu.DRA_LABELER in drafts:
        return None
    key, value = label
    paused = _PAUSED if value == "true" else f"{value}_{_PAUSED}"
    accepted = ",".join(filter(names.is_label_value, (value, paused)))
    stated = ",".join(map("=".join, settings.accelerated.selector.items()))
    selectors = (stated, *_GPU_NODES) if stated else _GPU_NODES
    return NodeLabel(f"{key}={value}", dra.name, f"{key} notin ({accepted})", selectors)


def _fixed_path(draft: Draft, text: str) -> KeyPath:
    path = parse_path(text)
    if target := draft.dynamic_over(path):
        message = f"{draft.name}:{text} carries the DRA eviction label, so it cannot be dynamic"
        raise InvalidInputError(message, at=target.at, hint=f"{FLAG} none turns that off")
    return path

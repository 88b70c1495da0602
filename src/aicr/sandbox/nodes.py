"""Simulated nodes: what they are, and how they appear to the API server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aicr.core.documents.tree import Tree
from aicr.core.kube.nodes import GPU_RESOURCE
from aicr.core.kube.scheduling import Taint
from aicr.sandbox.api import LOOPBACK
from aicr.sandbox.simulation import Simulated

# Annotations for what a node has, whether or not it shows yet: its number of GPUs, and as JSON
# the labels that Node Feature Discovery finds for it.
GPUS, FEATURES = "hardware.aicr.run/gpus", "hardware.aicr.run/features"
OS_IMAGE = "aicr sandbox (simulated)"

_SYSTEM_RESOURCES = {"cpu": "32", "memory": "128Gi", "ephemeral-storage": "500Gi", "pods": "250"}
GPU_NODE_RESOURCES = {"cpu": "192", "memory": "2Ti", "ephemeral-storage": "2Ti", GPU_RESOURCE: "8"}
_CONDITIONS = dict.fromkeys(("MemoryPressure", "DiskPressure", "PIDPressure"), "False")


@dataclass(frozen=True)
class NodeSpec:
    """Labels and resources are added to those that every node has, and win over them."""

    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: Sequence[Taint] = ()
    architecture: str = "amd64"
    allocatable: Mapping[str, str] = field(default_factory=dict)
    unschedulable: bool = False
    ready: bool = True
    # What was made up about a copied node, for the ledger.
    assumed: Mapping[Simulated, str] = field(default_factory=dict)


def standard_nodes(*, gpu_nodes: int, system_nodes: int) -> list[NodeSpec]:
    """
    >>> [node.name for node in standard_nodes(gpu_nodes=2, system_nodes=1)]
    ['system-0', 'gpu-0', 'gpu-1']
    """
    system = [NodeSpec(f"system-{n}", {"nodeGroup": "system"}) for n in range(system_nodes)]
    return system + [
        NodeSpec(f"gpu-{n}", {"nodeGroup": "gpu"}, allocatable=GPU_NODE_RESOURCES)
        for n in range(gpu_nodes)
    ]


def has_gpus(node: Tree) -> bool:
    offered = node["status"].get("allocatable", {}).get(GPU_RESOURCE, "0")
    return GPUS in node["metadata"].get("annotations", {}) or offered != "0"


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def node_object(spec: NodeSpec, *, kubelet_port: int, kubelet_version: str) -> Tree:
    labels = {
        "kubernetes.io/hostname": spec.name[:63].rstrip(".-"),
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": spec.architecture,
        **spec.labels,
    }
    resources = {**_SYSTEM_RESOURCES, **spec.allocatable}
    times = dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), timestamp())
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": spec.name, "labels": labels},
        "spec": {
            "taints": [taint.as_object() for taint in spec.taints],
            "unschedulable": spec.unschedulable,
        },
        "status": {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [
                {"type": kind, "status": status, "reason": "Simulated", **times}
                for kind, status in {"Ready": str(spec.ready), **_CONDITIONS}.items()
            ],
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
            "nodeInfo": {
                "architecture": spec.architecture,
                "operatingSystem": "linux",
                "osImage": OS_IMAGE,
                "kubeletVersion": kubelet_version,
            },
        },
    }

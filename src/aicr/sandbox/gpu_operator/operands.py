"""The DaemonSets that the GPU Operator makes beside the driver and the validator.

These are facts of v26.7.0, and a test holds them against it wherever its image is at hand.
"""

from typing import NamedTuple

from aicr.core.documents.tree import Tree
from aicr.core.kube.well_known import GPU_DEPLOY_PREFIX


class Operand(NamedTuple):
    name: str
    # Of the ClusterPolicy. It has the switch and the image.
    section: str
    # After nvidia.com/gpu.deploy.
    label: str
    is_on_by_default: bool = True
    # Another label that it selects on. Here, no node gets it.
    capability: str = ""
    # The operator sets its label only on nodes that GPU Feature Discovery has seen to support it.
    is_on_every_node: bool = True

    @property
    def node_label(self) -> str:
        return GPU_DEPLOY_PREFIX + self.label

    @property
    def node_selector(self) -> dict[str, str]:
        return dict.fromkeys(filter(None, (self.node_label, self.capability)), "true")

    def is_on(self, policy: Tree) -> bool:
        section = policy["spec"].get(self.section)
        return section is not None and section.get("enabled", self.is_on_by_default) is True


TOOLKIT = Operand("nvidia-container-toolkit-daemonset", "toolkit", "container-toolkit")
DEVICE_PLUGIN = Operand("nvidia-device-plugin-daemonset", "devicePlugin", "device-plugin")
OPERANDS = (
    TOOLKIT,
    DEVICE_PLUGIN,
    DEVICE_PLUGIN._replace(
        name="nvidia-device-plugin-mps-control-daemon", capability="nvidia.com/mps.capable"
    ),
    Operand("nvidia-dcgm", "dcgm", "dcgm"),
    Operand("nvidia-dcgm-exporter", "dcgmExporter", "dcgm-exporter"),
    Operand("gpu-feature-discovery", "gfd", "gpu-feature-discovery"),
    Operand("nvidia-mig-manager", "migManager", "mig-manager", is_on_every_node=False),
    Operand(
        "nvidia-node-status-exporter",
        "nodeStatusExporter",
        "node-status-exporter",
        is_on_by_default=False,
    ),
)

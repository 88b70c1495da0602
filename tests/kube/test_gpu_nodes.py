import pytest

from aicr.core.documents import reader
from aicr.core.documents.writer import to_yaml
from aicr.core.kube.nodes import GPU_NODE_SELECTORS, is_gpu_node
from aicr.incluster import migration, operands
from aicr.recipe.snapshot import topology
from aicr.recipe.snapshot.model import load_snapshot
from support.commands import snapshot_document

LABELS = [
    ("nvidia.com/gpu.present", "true", True),
    ("nvidia.com/gpu.present", "false", False),
    ("feature.node.kubernetes.io/pci-10de.present", "true", True),
    ("feature.node.kubernetes.io/pci-0302_10de.present", "true", True),
    ("feature.node.kubernetes.io/pci-0300_10de.present", "true", True),
    ("feature.node.kubernetes.io/pci-15b3.present", "true", False),
    ("cloud.google.com/gke-accelerator", "nvidia-h100-80gb", True),
    ("k8s.amazonaws.com/accelerator", "nvidia-tesla-t4", True),
    ("k8s.amazonaws.com/accelerator", "aws-inferentia", False),
    ("kubernetes.azure.com/accelerator", "nvidia", True),
    ("kubernetes.azure.com/accelerator", "amd", False),
    ("karpenter.k8s.aws/instance-gpu-manufacturer", "nvidia", True),
    ("karpenter.k8s.aws/instance-gpu-manufacturer", "habana", False),
    ("nvidia.com/gpu", "true", True),
    ("nvidia.com/gpu", "false", False),
]


@pytest.mark.parametrize(
    ("node", "has_gpus"),
    [
        *(({"metadata": {"labels": {key: value}}}, has_gpus) for key, value, has_gpus in LABELS),
        ({"spec": {"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]}}, True),
        ({"spec": {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}}, False),
        ({"status": {"allocatable": {"nvidia.com/gpu": "8"}}}, True),
        ({"status": {"allocatable": {"nvidia.com/gpu": "0"}}}, False),
    ],
)
def test_aicr_and_its_gates_agree_on_which_nodes_have_gpus(node, has_gpus):
    node = {"metadata": {"name": "a"}} | node

    assert is_gpu_node(node) is has_gpus
    # incluster/ ships without core/, and so has the rule too.
    assert (migration.is_gpu_node(node) or operands._shows_a_gpu(node)) is has_gpus


@pytest.mark.parametrize(("key", "value", "has_gpus"), LABELS)
def test_a_snapshot_shows_the_same_nodes(key, value, has_gpus):
    text = to_yaml(snapshot_document({"NodeTopology.label": {key: f"{value}|a"}}))

    nodes = topology.gpu_nodes(load_snapshot(reader.read(text, "snapshot")))

    assert nodes == ({"a"} if has_gpus else set())


@pytest.mark.parametrize(("key", "value", "has_gpus"), LABELS)
def test_the_selectors_of_a_bundles_scripts_find_the_same_nodes(key, value, has_gpus):
    def holds(term):
        if "!=" in term:
            return term != f"{key}!={value}"
        return term in (key, f"{key}={value}")

    is_selected = any(all(map(holds, each.split(","))) for each in GPU_NODE_SELECTORS)

    assert is_selected == (has_gpus and key != "k8s.amazonaws.com/accelerator")

import subprocess

import pytest

from aicr.core.kube.scheduling import Taint
from aicr.recipe.catalog.registry import NodeLabelRule
from aicr.sandbox.session import NodeSpec, Sandbox
from support.commands import problem_among
from support.progress import WarningsTo
from support.waiting import eventually

pytestmark = pytest.mark.cluster

GPUS = {"nvidia.com/gpu": "4"}
NODES = [
    NodeSpec("cpu", taints=[Taint("dedicated", "system", "NoSchedule")], architecture="arm64"),
    NodeSpec("gpu", allocatable=GPUS),
    NodeSpec("opted-out", {"helm3/gpu": "false", "helm4/gpu": "false"}, allocatable=GPUS),
]
RULES = {
    release: [
        NodeLabelRule("all", {f"{release}/all": "true"}),
        NodeLabelRule("gpu", key_path="label.key", value_path="label.value"),
        NodeLabelRule("all", {f"{release}/off": "true"}, unless_false="extra"),
    ]
    for release in ("helm3", "helm4")
} | {"invalid": [NodeLabelRule("all", key_path="label.key")]}


@pytest.fixture(scope="module")
def warnings():
    return []


@pytest.fixture(scope="module")
def labelled(warnings):
    with Sandbox(nodes=NODES, label_rules=RULES, progress=WarningsTo(warnings)) as sandbox:
        yield sandbox


def install(sandbox, helm, chart, release, key):
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: c\nversion: 1.0.0\n")
    (chart / "values.yaml").write_text("extra: false\nlabel: {key: unused, value: default}\n")
    command = ["helm", "install", release, chart, "--set", f"label.key={key}"]
    subprocess.run(command, env=sandbox.environment(helm), check=True)


def test_explicit_nodes_keep_their_taints_and_architecture(labelled):
    node = labelled.api.get("/api/v1/nodes/cpu")

    assert node["spec"]["taints"] == [
        {"key": "dedicated", "value": "system", "effect": "NoSchedule"}
    ]
    assert node["metadata"]["labels"]["kubernetes.io/arch"] == "arm64"


@pytest.mark.parametrize("release", ["helm3", "helm4"])
def test_a_release_labels_matching_nodes_and_replaces_nothing(labelled, release, request, tmp_path):
    def labels():
        return {
            node["metadata"]["name"]: {
                key.removeprefix(f"{release}/"): value
                for key, value in node["metadata"]["labels"].items()
                if key.startswith(release)
            }
            for node in labelled.api.items("/api/v1/nodes")
        }

    assert labels() == {"cpu": {}, "gpu": {}, "opted-out": {"gpu": "false"}}

    install(labelled, request.getfixturevalue(release), tmp_path, release, f"{release}/gpu")

    eventually(lambda: all("all" in found for found in labels().values()))
    assert labels() == {
        "cpu": {"all": "true"},
        "gpu": {"all": "true", "gpu": "default"},
        "opted-out": {"all": "true", "gpu": "false"},
    }


def test_a_label_that_kubernetes_refuses_is_reported(labelled, warnings, helm4, tmp_path):
    install(labelled, helm4, tmp_path, "invalid", "not a key")

    (warning,) = eventually(lambda: warnings)
    problem_among([warning], "simulation-refused", naming=("release invalid", "not a key"))

import pytest

from aicr.core.documents import reader
from aicr.core.documents.document import Document
from aicr.core.errors import ConflictError, InvalidInputError
from aicr.recipe.catalog.criteria import STANDARD_VALUES
from aicr.recipe.snapshot.constraints import NODE_SET, Constraint, evaluate
from aicr.recipe.snapshot.fingerprint import fingerprint
from aicr.recipe.snapshot.model import load_snapshot
from support.commands import problem_among, snapshot_document

GPUS = {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb|a,b"}
KNOWN = {dimension: text.split() for dimension, text in STANDARD_VALUES.items()}


def snapshot(readings):
    return load_snapshot(Document(snapshot_document(readings), "f"))


def outcome(readings, name, value):
    return evaluate(Constraint(name, value), snapshot(readings)).outcome


def item(key, value, **data):
    return {"context": {"key": key, "value": value}, "data": data}


def test_an_unquoted_version_keeps_its_text():
    text = (
        "measurements:\n- type: OS\n  subtypes:\n  - {subtype: release, data: {VERSION_ID: 24.10}}"
    )

    assert load_snapshot(reader.read(text, "f")).text("OS", "release", "VERSION_ID") == "24.10"


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("OS.sysctl./proc/sys/net.ipv4", "1", "pass"),
        ("SystemD.kubelet.service.Active", "true", "pass"),
        ("NetworkTopology.pfs[1].rail", "1", "pass"),
        ("NetworkTopology.pfs[pciAddress=0:1.0].rail", "1", "fail"),
        ("NetworkTopology.pfs[rail=1].pciAddress", "0:2.0", "pass"),
        ("NetworkTopology.pfs[2].rail", "1", "unknown"),
        ("K8s.server.version", "!= 1", "unknown"),
    ],
)
def test_paths_to_readings(name, value, expected):
    readings = {
        "OS.sysctl": {"/proc/sys/net.ipv4": 1},
        "SystemD.kubelet.service": {"Active": True},
        "NetworkTopology.pfs": [
            {"context": {"pciAddress": f"0:{rail + 1}.0"}, "data": {"rail": rail}}
            for rail in (0, 1)
        ],
    }

    assert outcome(readings, name, value) == expected


def test_an_item_selector_must_match_once():
    readings = {"NetworkTopology.pfs": [{"data": {"rail": 0}}, {"data": {"rail": 0}}]}

    with pytest.raises(ConflictError) as caught:
        outcome(readings, "NetworkTopology.pfs[rail=0].rail", "0")

    problem_among(caught.value.problems, "ambiguous-item", naming="rail=0")


@pytest.mark.parametrize(
    ("labels", "value", "expected"),
    [
        (GPUS | {"tier": "hot|a,b,cpu"}, "tier=hot", "pass"),
        (GPUS | {"tier": "hot|a"}, "tier=hot", "fail"),
        (GPUS | {"tier.hot": "hot|a,b", "tier.cold": "cold|cpu"}, "tier=hot", "pass"),
        (GPUS | {"tier.hot": "true|a,b"}, "tier=hot", "fail"),
        (GPUS | {"tier.hot": "true|a,b"}, "!tier", "pass"),
        (GPUS | {"tier": "|a,b"}, "tier=", "pass"),
        (GPUS | {"tier": "hot|cpu"}, "!tier", "pass"),
        (GPUS | {"tier": "false|b"}, "!tier", "fail"),
        ({"tier": "hot|cpu"}, "!other", "unknown"),
        ([item("nvidia.com/gpu.present", "true", **{"node-list": "a"})], "!tier", "pass"),
        (
            [
                item("nvidia.com/gpu.present", "true", **{"node-list": "a"}),
                item("tier.hot", "hot", **{"node-list": "a"}),
            ],
            "tier=hot",
            "fail",
        ),
    ],
)
def test_node_sets(labels, value, expected):
    assert outcome({"NodeTopology.label": labels}, NODE_SET, value) == expected


@pytest.mark.parametrize(
    ("labels", "value", "code"),
    [
        (GPUS | {"tier": "hot|a (+3 more)"}, "!tier", "node-list-truncated"),
        ([item("nvidia.com/gpu.present", "true", truncated=True)], "!tier", "node-list-truncated"),
        (GPUS | {"tier.hot": "hot|a,b"}, "tier=hot", "ambiguous-label"),
        (GPUS | {"tier.hot": "hot|a,b", "tier.cold": "cold|c"}, "tier.hot=hot", "ambiguous-label"),
        (GPUS | {"tier.hot": "hot|a,b", "tier.cold": "cold|a"}, "tier=hot", "two-label-values"),
        (GPUS, "tier=a b", "invalid-label"),
    ],
)
def test_a_node_set_that_cannot_be_told_is_an_error(labels, value, code):
    with pytest.raises(InvalidInputError) as caught:
        outcome({"NodeTopology.label": labels}, NODE_SET, value)

    problem_among(caught.value.problems, code)


@pytest.mark.parametrize(
    ("model", "accelerator"),
    [
        ("NVIDIA L40S", "l40s"),
        ("NVIDIA-L40", "l40"),
        ("NVIDIA GB200", "gb200"),
        ("NVIDIA-A100-SXM4-80GB", "a100"),
        ("NVIDIA RTX PRO 6000 Blackwell", "rtx-pro-6000"),
        ("NVIDIA GH200", None),
        ("NVIDIA RTX A1000", None),
    ],
)
def test_a_gpu_model_is_matched_by_whole_words(model, accelerator):
    found = fingerprint(snapshot({"GPU.smi": {"gpu.model": model}}), KNOWN)

    assert found.values.get("accelerator") == accelerator
    assert found.seen["accelerator"] == [accelerator or model]


def test_a_cluster_of_two_gpu_models_has_no_one_accelerator():
    labels = {f"nvidia.com/gpu.product.{model}": f"{model}|{model}" for model in ("H100", "A100")}

    found = fingerprint(snapshot({"NodeTopology.label": labels}), KNOWN)

    assert (found.values, found.gpu_nodes) == ({}, 2)
    assert found.seen["accelerator"] == ["a100", "h100"]


def test_gpu_facts_from_a_cpu_node_are_missing():
    readings = {"GPU.hardware": {"gpu-present": False, "driver-loaded": False}}

    assert outcome(readings, "GPU.hardware.driver-loaded", "false") == "unknown"
    problem_among(fingerprint(snapshot(readings), KNOWN).warnings, "probed-cpu-node")

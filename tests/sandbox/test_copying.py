"""A sandbox made from a snapshot."""

import json
import subprocess
import sys

import pytest

from aicr.core.documents import reader
from aicr.recipe.snapshot.inventory import inventory_of
from aicr.recipe.snapshot.model import load_snapshot
from aicr.sandbox.copying import copy_objects, nodes_of
from aicr.sandbox.simulation import Simulated
from support.checking import node, snapshot_of
from support.commands import aicr, snapshot_document

GPU = "nvidia.com/gpu"
OWNED = {"release": "old", "release-namespace": "ops", "managed-by": "Helm"}


def loaded(document):
    return load_snapshot(reader.read(json.dumps(document).encode(), "snapshot.json"))


def topology(document):
    return next(m for m in document["measurements"] if m["type"] == "NodeTopology")["subtypes"]


def existing(kind, name, namespace="", **data):
    return {"kind": kind, "namespace": namespace, "name": name}, data


def test_gpu_nodes_get_the_gpus_that_they_will_have():
    document = snapshot_of(
        [
            node("cpu"),
            node("has", gpus=2),
            node("labelled", {"nvidia.com/gpu.present": "true"}),
            node("probed", {"pool": "big"}),
            node("sibling", {"pool": "big"}),
            node("tier", {"tier": "fast"}),
        ]
    )
    pool = {"context": {"name": "big"}, "data": {"node": "probed", "node-count": 2, "gpu-count": 4}}
    topology(document).append({"subtype": "pools", "items": [pool]})

    nodes = nodes_of(loaded(document), {"tier": "fast"})

    assert [each.allocatable.get(GPU) for each in nodes] == [None, "2", "8", "4", "4", "8"]
    noted = [each.name for each in nodes if Simulated.GPU_COUNT in each.assumed]
    assert noted == ["labelled", "probed", "sibling", "tier"]


def test_a_snapshot_must_have_its_nodes_and_excludes_the_counts(data):
    bare = data.write("bare.json", snapshot_document({"K8s.server": {"version": "v1.34.3"}}))

    aicr("sandbox", "-s", bare, "--", "true").fails_with("not-recorded")
    aicr("sandbox", "-s", bare, "--gpu-nodes=0", "--", "true").fails_with("unused-option")
    aicr("sandbox", "--context=a", "--", "true").fails_with("unused-option", at="--context")


@pytest.mark.cluster
def test_what_is_left_out_is_not_copied(sandbox):
    objects = [existing("ServiceAccount", name, "partly-copied") for name in ("kept", "left")]
    inventory = inventory_of(loaded(snapshot_of([], objects=objects)))

    copy_objects(sandbox, inventory, leave_out=lambda each: each.name == "left")

    accounts = "/api/v1/namespaces/partly-copied/serviceaccounts"
    assert sandbox.api.find(f"{accounts}/kept")
    assert sandbox.api.find(f"{accounts}/left") is None


@pytest.mark.cluster
def test_the_command_sees_the_snapshots_cluster(data):
    workloads = ("CronJob", "DaemonSet", "Deployment", "Job", "StatefulSet")
    taint = {"key": "dedicated", "value": "ml", "effect": "NoSchedule"}
    document = snapshot_of(
        [node("a", {GPU: "true"}, taints=[taint.values()], architecture="arm64"), node("b")],
        storage_classes=[
            (
                {"name": "gp3"},
                {"provisioner": "a.b/c", "default": True, "binding-mode": "WaitForFirstConsumer"},
            )
        ],
        apis=[({"group-version": f"x.k8s.io/{v}"}, {"kinds": "Policy"}) for v in ("v1", "v2")],
        objects=[
            *(existing(kind, "old", "ops", **OWNED) for kind in (*workloads, "ServiceAccount")),
            existing("CustomResourceDefinition", "policies.x.k8s.io"),
            existing("Namespace", "kube-system"),
            existing("PriorityClass", "system-node-critical"),
            existing("PriorityClass", "old", **OWNED),
            existing("RuntimeClass", "old", **OWNED),
        ],
    )
    details = next(each for each in topology(document) if each["subtype"] == "nodes")
    details["items"][0]["data"] |= {"ready": False, "unschedulable": True}
    kinds = ",".join((*workloads, "sa,pc,runtimeclass,nodes,sc,crd,pods"))
    command = [sys.executable, "-m", "aicr", "sandbox", "-s", data.write("s.json", document), "--"]

    done = subprocess.run(
        [*command, "kubectl", "get", kinds, "-n", "ops", "-o", "json"],
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    found = {(e["kind"], e["metadata"]["name"]): e for e in json.loads(done.stdout)["items"]}
    for kind in (*workloads, "ServiceAccount", "PriorityClass", "RuntimeClass"):
        metadata = found[kind, "old"]["metadata"]
        assert metadata["annotations"]["meta.helm.sh/release-name"] == "old"
        assert metadata["labels"]["app.kubernetes.io/managed-by"] == "Helm"
    assert "Pod" not in {kind for kind, _ in found}
    spec, status = (found["Node", "a"][part] for part in ("spec", "status"))
    assert spec == {"taints": [taint], "unschedulable": True}
    assert (status["allocatable"][GPU], status["nodeInfo"]["architecture"]) == ("8", "arm64")
    assert {each["type"]: each["status"] for each in status["conditions"]}["Ready"] == "False"
    storage = found["StorageClass", "gp3"]
    assert storage["volumeBindingMode"] == "WaitForFirstConsumer"
    assert list(storage["metadata"]["annotations"].values()) == ["true"]
    definition = found["CustomResourceDefinition", "policies.x.k8s.io"]["spec"]
    assert definition["names"]["kind"] == "Policy"
    assert [each["name"] for each in definition["versions"]] == ["v1", "v2"]
    assert "does not show as allocatable: a (8)." in done.stderr

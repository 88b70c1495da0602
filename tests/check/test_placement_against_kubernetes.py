"""Our verdicts beside those of the real DaemonSet controller and scheduler."""

import json
import random

import pytest

from aicr.core.documents.tree import lookup
from aicr.core.kube.placement import placement_of
from aicr.core.kube.scheduling import EFFECTS, Taint
from aicr.sandbox.session import NodeSpec, Sandbox
from support.checking import Checking, workload
from support.commands import aicr
from support.waiting import eventually

pytestmark = pytest.mark.cluster

KEYS, VALUES, NAMES = ("a", "b", "c"), ("1", "2", "10", "x", ""), [f"n{n}" for n in range(10)]
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def generated_node(rng, name):
    labels = {key: rng.choice(VALUES) for key in rng.sample(KEYS, rng.randint(1, 3))}
    keys = rng.sample(KEYS, rng.choice((0, 1, 1, 2)))
    taints = [Taint(key, rng.choice(VALUES[-2:]), rng.choice(EFFECTS)) for key in keys]
    return NodeSpec(name, labels, taints, allocatable={"cpu": rng.choice(("2", "3500m", "8"))})


def generated_term(rng):
    def expression():
        operator = rng.choice(("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"))
        values = rng.sample(VALUES, 2) if "In" in operator else [rng.choice(("1", "2", "9"))]
        values = [] if "Exist" in operator else values
        return {"key": rng.choice(KEYS), "operator": operator, "values": values}

    field = {"key": "metadata.name", "operator": rng.choice(("In", "NotIn"))}
    return {
        "matchExpressions": [expression() for _ in range(rng.choice((0, 1, 1, 1, 2)))],
        "matchFields": [field | {"values": [rng.choice(NAMES)]}] if rng.random() < 0.25 else [],
    }


def generated_pod(rng):
    def toleration():
        how = rng.choice(({"operator": "Exists"}, {"value": "x"}, {"operator": "Equal"}))
        key = rng.choice((*KEYS, "") if how.get("operator") == "Exists" else KEYS)
        return {"key": key, "effect": rng.choice(("", *EFFECTS)), **how}

    pod = {"tolerations": [toleration() for _ in range(rng.randint(0, 3))]}
    if rng.random() < 0.3:
        pod["nodeSelector"] = {rng.choice(KEYS): rng.choice(VALUES)}
    if rng.random() < 0.8:
        terms = [generated_term(rng) for _ in range(rng.randint(1, 2))]
        pod["affinity"] = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
    return pod | {"hostNetwork": rng.random() < 0.2}


@pytest.fixture(scope="module")
def own():
    rng = random.Random(7)
    with Sandbox(nodes=[generated_node(rng, name) for name in NAMES]) as running:
        running.api.patch("/api/v1/nodes/n0", {"spec": {"unschedulable": True}})
        yield running


def test_the_daemon_set_controller_picks_the_nodes_that_we_do(own):
    rng, path = random.Random(11), "/apis/apps/v1/namespaces/default/daemonsets"
    pods = {f"d{number}": generated_pod(rng) for number in range(60)}
    for number, name in enumerate(NAMES[:4]):
        pods[f"named{number}"] = {"nodeName": name}
    for name, pod in pods.items():
        own.api.create(path, workload("DaemonSet", name, pod=pod))

    def made():
        states = [each["status"] for each in own.api.items(path)]
        found = own.api.items("/api/v1/namespaces/default/pods")
        wanted = sum(each["desiredNumberScheduled"] for each in states)
        return all("observedGeneration" in e for e in states) and len(found) == wanted and found

    real = set()
    for each in eventually(made, 120):
        name, spec = each["metadata"]["labels"]["app"], each["spec"]
        term = spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"][0]
        real.add((name, term["matchFields"][0]["values"][0]))
        ours = placement_of(pods[name], is_daemon=True).tolerations
        assert set(placement_of(spec | {"nodeName": ""}).tolerations) == set(ours)

    predicted = set()
    for each in own.api.items("/api/v1/nodes"):
        node, stated = each["metadata"]["name"], each["spec"].get("taints", ())
        taints = [Taint(t["key"], t.get("value", ""), t["effect"]) for t in stated]
        for name, pod in pods.items():
            placement = placement_of(pod, is_daemon=True)
            is_selected = not all(placement.unmet(node, each["metadata"]["labels"]))
            if is_selected and not placement.untolerated(taints):
                predicted.add((name, node))
    assert predicted == real
    assert 100 < len(real) < 500


def test_the_scheduler_refuses_the_pods_that_the_rule_reports(own, data):
    rng, checking = random.Random(13), Checking(data)
    pods = {f"p{number}": generated_pod(rng) for number in range(30)}

    def container(cpu, part="requests", **more):
        resources = {part: {"cpu": cpu}}
        return {"name": f"c{rng.getrandbits(30)}", "image": "app", "resources": resources, **more}

    most = max(
        int(each.allocatable["cpu"]) for each in own.nodes if "m" not in each.allocatable["cpu"]
    )
    half, anywhere = f"{most * 500 + 1}m", {"tolerations": [{"operator": "Exists"}]}
    sidecar = container(half, restartPolicy="Always")
    pods |= {
        "cordoned": {"nodeSelector": {"kubernetes.io/hostname": "n0"}}
        | {"tolerations": [{"key": key, "operator": "Exists"} for key in KEYS]},
        "past-the-cordon": anywhere | {"nodeSelector": {"kubernetes.io/hostname": "n0"}},
        "sum": anywhere | {"containers": [container(half), container(half, "limits")]},
        "init": anywhere | {"containers": [container(half)], "initContainers": [container(half)]},
        "sidecar": anywhere | {"containers": [container(half)], "initContainers": [sidecar]},
    }
    objects = [workload("Deployment", name, pod=pod) for name, pod in pods.items()]
    own.api.create("/api/v1/namespaces", {"metadata": {"name": "app"}})
    for each in objects:
        own.api.create("/apis/apps/v1/namespaces/app/deployments", each)
    snapshot = aicr("snapshot", "--no-probe", "--kubeconfig", own.kubeconfig, "--format=json")
    checking.component("app", *objects)
    checking.bundle()

    found = checking.findings("unschedulable", snapshot=json.loads(snapshot.out))

    def verdicts():
        judged = {
            each["metadata"]["labels"]["app"]: condition["status"]
            for each in own.api.items("/api/v1/namespaces/app/pods")
            for condition in lookup(each, ("status", "conditions"), ())
            if condition["type"] == "PodScheduled"
        }
        return len(judged) == len(pods) and judged

    refused = {name for name, status in eventually(verdicts, 120).items() if status == "False"}
    assert {(e["object"].rpartition("/")[2], e["severity"]) for e in found} == {
        (name, "error") for name in refused
    }
    assert {"cordoned", "sum", "sidecar"} < refused
    assert not {"past-the-cordon", "init"} & refused

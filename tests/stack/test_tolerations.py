"""What pods tolerate when no flag says."""

import functools
import json
import random
import subprocess

import pytest

from aicr.core.kube.placement import placement_of
from aicr.core.kube.scheduling import Taint
from aicr.sandbox.session import Sandbox
from support.checking import node, snapshot_of, workload
from support.commands import aicr, bundled, load
from support.fresh_clusters import fresh_nodes
from support.waiting import eventually

ALL = {"operator": "Exists"}
USUAL = [
    {"key": key, "operator": "Exists", "effect": "NoSchedule"}
    for key in ("nvidia.com/gpu", "kubernetes.io/arch")
]
GPU_TAINT = ("nvidia.com/gpu", "present", "NoSchedule")
CONTROL_PLANE = ("node-role.kubernetes.io/control-plane", "", "NoSchedule")
CORDON = ("node.kubernetes.io/unschedulable", "", "NoSchedule")
PASSING = [
    CORDON,
    ("node.kubernetes.io/not-ready", "", "NoExecute"),
    ("ToBeDeletedByClusterAutoscaler", "1767000000", "NoSchedule"),
    ("karpenter.sh/disrupted", "", "NoSchedule"),
    ("node.cilium.io/agent-not-ready", "true", "NoExecute"),
    ("skyhook.nvidia.com", "runtime-required", "NoSchedule"),
    ("soft", "", "PreferNoSchedule"),
]
SCHEDULING = {
    "system": {"nodeSelectorPaths": ["operator.on"], "tolerationPaths": ["operator.t", "agent.t"]},
    "accelerated": {"nodeSelectorPaths": ["job.on"], "tolerationPaths": ["job.t", "agent.t"]},
    "perNodeTolerationPaths": ["agent.t"],
}


def dedicated(value):
    return ("dedicated", value, "NoSchedule")


def to(value):
    return {"key": "dedicated", "operator": "Equal", "value": value, "effect": "NoSchedule"}


def pool(name, *taints, gpus=0, **labels):
    suffix = "-".join(taint[0] for taint in taints)
    return node(f"{name}-{suffix}", {"pool": name, **labels}, taints=taints, gpus=gpus)


@pytest.fixture
def tolerated(data):
    """By way of a saved recipe, so that only what it records can count."""
    data.app(nodeScheduling=SCHEDULING)

    def run(nodes, *flags):
        snapshot = data.write("../snapshot.json", snapshot_of(nodes))
        recipe = data.write("../recipe.json", data.recipe("--snapshot", snapshot).data())
        values = bundled(data.output, *data.flags, "--recipe", recipe, *flags).values("app")
        return {name: each["t"] for name, each in values.items() if "t" in each}

    return run


def test_with_no_snapshot_only_what_runs_on_each_node_tolerates_everything(data):
    data.app(nodeScheduling=SCHEDULING)

    assert data.bundle().values("app") == {"agent": {"t": [ALL]}, "job": {"t": USUAL}}


def test_an_entry_that_does_not_say_has_its_daemonsets_in_the_accelerated_tier(data):
    data.app(nodeScheduling={tier: SCHEDULING[tier] for tier in ("system", "accelerated")})

    assert data.bundle().values("app") == {"agent": {"t": [ALL]}, "job": {"t": [ALL]}}


@pytest.mark.parametrize(
    ("others", "selector", "expected"),
    [
        ([pool("system")], None, None),
        ([pool("system", dedicated("system"))], None, [to("system")]),
        ([pool("system", dedicated("system"), *PASSING)], None, [to("system")]),
        ([pool("system"), pool("team", dedicated("team"))], None, None),
        ([pool("system", dedicated("system")), pool("team")], "pool=system", [to("system")]),
        ([pool("a", dedicated("a")), pool("b", dedicated("b"))], "pool=b", [to("b")]),
        ([pool("a", dedicated("a"))], "pool=scaled-to-zero", None),
        ([pool("a", dedicated("a"))], "kubernetes.io/os=linux", [to("a")]),
        ([pool("a", dedicated("a"))], "pool=gpu", [to("gpu")]),
        (
            [pool("a", dedicated("a")), pool("a", dedicated("a"), ("repair", "", "NoSchedule"))],
            "pool=a",
            [to("a")],
        ),
        ([pool("master", CONTROL_PLANE)], None, [to("gpu")]),
        ([pool("win", **{"kubernetes.io/os": "windows"})], None, [to("gpu")]),
    ],
)
def test_system_pods_tolerate_the_taints_of_their_nodes(tolerated, others, selector, expected):
    flags = [f"--system-node-selector={selector}"] if selector else []

    found = tolerated([*others, pool("gpu", dedicated("gpu"), gpus=8)], *flags)

    assert found.get("operator") == expected
    assert (found["job"], found["agent"]) == ([*USUAL, to("gpu")], [ALL])


def test_a_selector_in_the_values_counts_and_what_is_stated_wins(tolerated):
    nodes = [pool("a", dedicated("a")), pool("b", dedicated("b")), pool("gpu", GPU_TAINT)]

    assert tolerated(nodes, '--set-json=app:operator.on={"pool":"b"}')["operator"] == [to("b")]
    assert tolerated(nodes, "--set-json=app:operator.t=[]")["operator"] == []
    stated = tolerated(nodes, "--system-node-toleration=dedicated=c:NoSchedule")
    assert (stated["operator"], stated["job"]) == ([to("c")], USUAL)


def test_the_workload_gate_is_never_tolerated(tolerated):
    nodes = [pool("system"), pool("gpu", ("untuned", "", "NoSchedule"), gpus=8)]

    assert tolerated(nodes, "--workload-gate=untuned:NoSchedule")["job"] == USUAL


@pytest.mark.parametrize("seed", range(10))
def test_system_pods_can_land_somewhere_and_never_on_a_cordoned_node(tolerated, seed):
    rng = random.Random(seed)
    lasting = [dedicated("a"), ("spot", "", "NoExecute"), CONTROL_PLANE, GPU_TAINT]
    pools = {f"p{n}": rng.sample(lasting, rng.randint(0, 3)) for n in range(rng.randint(1, 4))}
    nodes = [pool(name, *taints, *rng.sample(PASSING, 2)) for name, taints in pools.items()]

    placement = placement_of({"tolerations": tolerated(nodes).get("operator", [])})

    assert any(not placement.untolerated(Taint(*t) for t in each) for each in pools.values())
    assert len(placement.untolerated(Taint(*each) for each in PASSING)) == len(PASSING) - 1


def test_the_record_does_not_grow_with_the_cluster_or_follow_its_state(data):
    def record(count, *passing):
        nodes = [
            node(f"{name}-{n}", {"pool": name, "id": f"{name}{n}", "site": "x"}, taints=taints)
            for n in range(count)
            for name, taints in (("gpu", [GPU_TAINT, *passing[: n % 2]]), ("system", []))
        ]
        snapshot = data.write("../snapshot.json", snapshot_of(nodes))
        return data.recipe("--snapshot", snapshot).data()["metadata"]["nodeGroups"]

    taint = dict(zip(("key", "value", "effect"), GPU_TAINT, strict=True))
    assert record(10) == record(200, CORDON)
    assert record(10) == [
        {"role": "cpu", "labels": {"pool": ["system"]}},
        {"role": "gpu", "labels": {"pool": ["gpu"]}, "taints": [taint]},
    ]


def tolerating_all(tree, path=""):
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if isinstance(value, list) and ALL in value:
            yield path + key
        yield from tolerating_all(value, f"{path}{key}.")


@pytest.mark.parametrize("platform", ["kubeflow", "slurm"])
def test_in_a_stock_bundle_only_node_agents_tolerate_everything(tmp_path, platform):
    bundle = bundled(
        tmp_path / "bundle",
        *("--service=eks", "--gpu=h100", "--os=ubuntu", "--intent=training"),
        *(f"--platform={platform}", "--system-node-selector=a=b"),
        "--accelerated-node-selector=a=c",
    )

    found = {
        f"{name}:{path}"
        for name in load(bundle.root / "recipe.yaml")["deploymentOrder"]
        for path in tolerating_all(bundle.values(name))
    }

    assert found - {"dra-node-labeler:acceleratedTolerations"} == {
        "aws-efa:tolerations",
        "gpu-operator:daemonsets.tolerations",
        "kube-prometheus-stack:prometheus-node-exporter.tolerations",
        "nfd:topologyUpdater.tolerations",
        "nfd:worker.tolerations",
        "nodewright-customizations:acceleratedTolerations",
        "nvidia-dra-driver-gpu:kubeletPlugin.tolerations",
    }


@pytest.mark.parametrize(("nodes", "is_tolerated"), [([], True), ([pool("system")], False)])
def test_the_tuning_operator_survives_cordoning_the_last_node(tmp_path, nodes, is_tolerated):
    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(json.dumps(snapshot_of([*nodes, pool("gpu", gpus=8)])))

    bundle = bundled(tmp_path / "bundle", "--service=eks", "--snapshot", snapshot)

    manager = bundle.values("nodewright-operator").get("controllerManager", {})
    assert (placement_of(manager).untolerated([Taint(*CORDON)]) == []) == is_tolerated


def test_jobs_go_where_system_pods_go(tmp_path):
    snapshot, recipe = tmp_path / "snapshot.json", tmp_path / "recipe.yaml"
    nodes = [pool("system", dedicated("system")), pool("gpu", GPU_TAINT)]
    snapshot.write_text(json.dumps(snapshot_of(nodes)))
    aicr("recipe", "--service=eks", "--snapshot", snapshot, "-o", recipe)

    bundle = bundled(tmp_path / "bundle", "--recipe", recipe)

    jobs = [load(file)["spec"]["template"]["spec"] for file in bundle.root.glob("*/job.json")]
    assert jobs
    assert [each["tolerations"] for each in jobs] == [[to("system")]] * len(jobs)


@pytest.mark.cluster
def test_a_cordoned_node_drains(checking, helm4):
    placed = workload("Deployment", "app", pod={"tolerations": "@"}, spec={"replicas": 8})
    template = json.dumps(placed).replace('"@"', "{{ toJson .Values.tolerations }}")
    scheduling = {"system": {"tolerationPaths": ["tolerations"]}}
    chart = checking.component("app", template, entry={"nodeScheduling": scheduling})
    pods = "/api/v1/namespaces/default/pods"

    with Sandbox(gpu_nodes=1) as sandbox:

        def placed_pods(**query):
            live = [p for p in sandbox.api.items(pods, **query) if p["spec"].get("nodeName")]
            return [p for p in live if "deletionTimestamp" not in p["metadata"]]

        def left_by_a_drain(*flags):
            sandbox.api.patch("/api/v1/nodes/gpu-0", {"spec": {"unschedulable": False}})
            (values,) = checking.bundle(*flags).glob("*-app/values.yaml")
            helm = [helm4, "--kubeconfig", sandbox.kubeconfig, "--namespace=default"]
            run = functools.partial(subprocess.run, check=True, env=sandbox.environment())
            run([*helm, "install", "app", chart, "--values", values, "--wait"])
            sandbox.api.patch("/api/v1/nodes/gpu-0", {"spec": {"unschedulable": True}})
            evicted = placed_pods(fieldSelector="spec.nodeName=gpu-0")
            assert evicted
            for name in (each["metadata"]["name"] for each in evicted):
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction"}
                sandbox.api.create(
                    f"{pods}/{name}/eviction", eviction | {"metadata": {"name": name}}
                )
            eventually(lambda: len(placed_pods()) == 8)
            left = placed_pods(fieldSelector="spec.nodeName=gpu-0")
            run(
                [
                    *helm,
                    "uninstall",
                    "app",
                ]
            )
            eventually(lambda: not sandbox.api.items(pods))
            return left

        assert not left_by_a_drain()
        assert left_by_a_drain("--system-node-toleration=*")


@pytest.mark.parametrize("accelerator", ["h100", "gb200"])
def test_slurm_workers_fit_a_new_gke_pool_with_no_snapshot(tmp_path, accelerator):
    criteria = {"service": "gke", "accelerator": accelerator, "os": "cos", "intent": "training"}
    flags = [f"--{name}={value}" for name, value in criteria.items()]
    flags += ["--system-node-selector=a=b", "--accelerated-node-selector=a=c"]

    bundle = bundled(tmp_path / "bundle", *flags, "--platform=slurm")

    workers = placement_of(bundle.values("slinky-slurm")["nodesets"]["slinky"]["podSpec"])
    taints = [Taint(*taint) for each in fresh_nodes(criteria, "") for taint in each["taints"]]
    assert workers.untolerated([*taints, Taint(*CORDON)]) == [Taint(*CORDON)]


def test_a_mistyped_record_is_refused(data):
    group = {"role": "cpu", "taints": [{"key": "a", "effect": "NoSchedul"}]}
    recipe = data.recipe().data()
    recipe["metadata"]["nodeGroups"] = [group]
    path = data.write("../recipe.json", recipe)

    aicr("bundle", *data.flags, "--recipe", path, "-o", data.output).fails_with(
        "invalid-choice", naming="NoSchedul"
    )

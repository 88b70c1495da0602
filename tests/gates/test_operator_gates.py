"""The built-in gates of the two operators, with the account and the spec of a real bundle."""

import contextlib
import json
import time

import pytest

from aicr.incluster import gate
from aicr.incluster.assertions import evaluate
from aicr.incluster.job import JobError
from support import gpu_stack
from support.accounts import api_with
from support.cluster import Cluster
from support.commands import bundled
from support.gpu_stack import CRDS, HAS_GPU, NEW, OLD, OPERATOR, POLICY, STATE, crd, workload
from support.waiting import eventually

pytestmark = pytest.mark.cluster

HELM_SECONDS = 5
AKS = ("--service=aks", "--gpu=h100", "--intent=training")
KEYED = "--accelerated-node-toleration=nvidia.com/gpu:NoSchedule"
NO_GPU_LABEL = dict.fromkeys(HAS_GPU)
SEEN_BY_NFD = {"feature.node.kubernetes.io/kernel-config.NO_HZ": "true"}
HAS_NIC = {"feature.node.kubernetes.io/pci-15b3.present": "true"}
NIC_POLICIES = "/apis/mellanox.com/v1alpha1/nicclusterpolicies"
DRIVERS = "/apis/nvidia.com/v1alpha1/nvidiadrivers"


class Gate:
    def __init__(self, sandbox, chart, folder):
        access = json.loads((chart / "job.json").read_text())["access"]
        (rules,) = (each["rules"] for each in access if each["kind"] == "ClusterRole")
        self.spec = json.loads((chart / "code/spec.json").read_text())
        self.api = api_with(sandbox, rules, folder)

    def verdict(self):
        (operation,) = self.spec["operations"]
        return evaluate(self.api, operation, self.spec["namespace"])

    def is_shut_by(self, *parts):
        """Waits for one reason for each part, and no other."""

        def holds():
            verdict = self.verdict()
            assert verdict.outcome != "error", verdict
            return len(verdict.reasons) == len(parts) and all(
                part in reason for part, reason in zip(parts, verdict.reasons, strict=True)
            )

        return eventually(holds)

    def opens(self):
        eventually(lambda: self.verdict().outcome == "pass")
        return self.verdict().rollout.remarks


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return bundled(tmp_path_factory.mktemp("stock") / "bundle", *AKS, KEYED)


@pytest.fixture
def gpu_gate(own_sandbox, gpus, stock, tmp_path):
    return Gate(own_sandbox, stock.folder(f"{OPERATOR}-readiness"), tmp_path)


def test_it_stays_shut_until_nfd_has_labelled_every_gpu_node(gpus, gpu_gate):
    for node in gpus.nodes:
        gpus.label(node, NO_GPU_LABEL)
    gpus.install_operator()

    assert gpus.find(POLICY)["status"]["conditions"][0]["reason"] == "NFDLabelsMissing"
    assert gpu_gate.is_shut_by("no node has the labels")

    gpus.label("system-0", SEEN_BY_NFD)
    gpus.label("gpu-0", HAS_GPU)
    assert gpu_gate.is_shut_by("node gpu-1")

    gpus.label("gpu-1", HAS_GPU)
    assert gpu_gate.opens() == ()


def test_it_stays_shut_through_a_driver_upgrade(gpus, gpu_gate):
    gpus.install_operator()
    gpu_gate.opens()

    gpus.steer(hold="policy")
    gpus.change_driver(version=NEW)
    assert gpus.policy_state() == "ready"
    assert gpu_gate.is_shut_by(f"not yet version {NEW}")

    gpus.steer("gpu-1", hold="validating")
    gpus.steer(hold=None)
    eventually(lambda: gpus.versions() == dict.fromkeys(gpus.nodes, NEW))
    assert gpu_gate.is_shut_by("notReady", "node gpu-1: its validator")

    gpus.steer("gpu-1", hold=None)
    assert gpu_gate.opens() == ()


def test_a_failed_upgrade_ends_the_wait(gpus, gpu_gate):
    gpus.install_operator()
    gpus.steer("gpu-0", fail="true")
    gpus.change_driver(version=NEW)
    eventually(lambda: "upgrade-failed" in gpus.states())

    with pytest.raises(JobError, match=r"(?s)a fault has lasted.*gpu-0"):
        gate.run(gpu_gate.api, gpu_gate.spec | {"window": 0.2})


def test_a_hosts_driver_must_pass_the_validator_too(gpus, gpu_gate):
    gpus.steer("gpu-0", hold="validating")
    gpus.install_operator(enabled=False, wait=False)
    assert gpu_gate.is_shut_by("notReady", "node gpu-0: its validator")

    gpus.steer("gpu-0", hold=None)
    assert gpu_gate.opens() == ()


def test_one_node_that_is_down_is_named_and_not_awaited_but_all_are(gpus, gpu_gate):
    for node in gpus.nodes:
        gpus.set_ready(node, False)
    gpus.install_operator(wait=False)
    assert gpu_gate.is_shut_by("none of the 2 GPU nodes")

    gpus.set_ready("gpu-0", True)

    (remark,) = gpu_gate.opens()
    assert ("gpu-1" in remark, gpus.policy_state()) == (True, "notReady")


def test_a_pool_scaled_to_zero_is_a_result_of_its_own(gpus, gpu_gate, capsys):
    gpus.scale_to_zero()
    gpus.label("system-0", SEEN_BY_NFD)
    gpus.install_operator()

    gate.run(gpu_gate.api, gpu_gate.spec | {"window": 0.2})

    assert "but there is no GPU node" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("own_policy", "reasons"),
    [(None, ("gpu-0", "gpu-1")), ({"autoUpgrade": True}, ("gpu-0", "gpu-1")), ({}, ())],
    ids=["default", "automatic", "manual"],
)
def test_under_nvidiadriver_objects_their_own_upgrade_policy_counts(
    gpus, gpu_gate, own_policy, reasons
):
    gpus.install_operator(upgradePolicy={"autoUpgrade": not reasons})
    gpus.steer(hold="policy")
    gpus.ensure(CRDS, crd("NVIDIADriver", "nvidiadrivers", "v1alpha1"))
    eventually(lambda: gpus.find(DRIVERS))
    spec = {"version": OLD} | ({} if own_policy is None else {"upgradePolicy": own_policy})
    identity = {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver"}
    gpus.api.create(DRIVERS, identity | {"metadata": {"name": "own"}, "spec": spec})
    gpus.change_driver(useNvidiaDriverCRD=True)
    owned = {"nvidia.com/gpu-operator.driver.owner": "own"}
    for node in gpus.nodes:
        gpus.label(node, owned | {STATE: "validation-required" if reasons else None})

    try:
        assert gpu_gate.is_shut_by(*reasons)
    finally:
        gpus.api.delete(f"{DRIVERS}/own")


def test_the_network_gate_with_no_adapter_a_slow_driver_and_a_node_down(
    own_sandbox, gpus, stock, tmp_path
):
    network = Gate(own_sandbox, stock.folder("network-operator-readiness"), tmp_path)
    definition = crd("NicClusterPolicy", "nicclusterpolicies", "v1alpha1", "mellanox.com")
    gpus.ensure(CRDS, definition)
    eventually(lambda: gpus.find(NIC_POLICIES))
    assert network.is_shut_by("there is no NicClusterPolicy")
    identity = {"apiVersion": "mellanox.com/v1alpha1", "kind": "NicClusterPolicy"}
    gpus.api.create(NIC_POLICIES, identity | {"metadata": {"name": "nic"}})
    gpus.api.patch(f"{NIC_POLICIES}/nic/status", {"status": {"state": "notReady"}})
    gpus.label("system-0", SEEN_BY_NFD)

    assert ["no node has a Mellanox adapter" in each for each in network.opens()] == [True]

    for node in gpus.nodes:
        gpus.label(node, HAS_NIC)
    assert network.is_shut_by("nic is notReady")

    gpus.set_ready("gpu-1", False)
    assert network.is_shut_by("no DaemonSet")
    mofed = workload("DaemonSet", "mofed", "mofed", nodeSelector=HAS_NIC)
    gpus.create(network.spec["namespace"], mofed)
    assert ["gpu-1" in each for each in network.opens()] == [True]


@pytest.mark.parametrize(
    ("flags", "status"), [(("--gate-window=500ms",), 0), (("--readiness-hooks=false",), 1)]
)
def test_on_helm_4_only_the_gate_outwaits_a_slow_driver(
    own_sandbox, gpus, helm4, data, repository, tmp_path, flags, status
):
    gpu_stack.publish(
        data, repository, gated=True, install={"timeout": f"{HELM_SECONDS}s", "retries": 0}
    )
    gpus.steer("gpu-0", hold="loading")
    # Helm 4 takes a resource that has no conditions yet for ready, so it must meet a running one.
    alone = "--dra-reroll=false"
    with contextlib.closing(Cluster(own_sandbox, helm4, tmp_path)) as cluster:
        cluster.run(data.bundle(alone, "--readiness-hooks=false").root / "deploy.sh", "--no-wait")
        eventually(lambda: gpus.policy_state() == "notReady")

        script = cluster.start(data.bundle(alone, *flags).root / "deploy.sh")
        if not status:
            script.await_output("node gpu-0: its driver pod is not Ready")
            time.sleep(HELM_SECONDS)
            gpus.steer("gpu-0", hold=None)
        script.finish(status=status)

    assert gpus.revisions(OPERATOR)[-1] == ("failed" if status else "deployed")
    assert ("gpu-0" in gpus.versions()) == (not status)

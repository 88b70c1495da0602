"""The re-roll's program, in this process, with the account and the spec of a real bundle."""

import contextlib
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from aicr.incluster import reroll
from aicr.incluster.api import ApiError
from aicr.incluster.job import JobError
from aicr.incluster.workloads import DAEMON_SETS, DEPLOYMENTS
from support import charts, gpu_stack
from support.accounts import RBAC, api_with
from support.commands import Data
from support.gpu_stack import EVICTION_LABEL, NEW, OLD, OPERATOR, PLUGIN, REROLL
from support.waiting import eventually

pytestmark = pytest.mark.cluster

OPT_OUT = {"nvidia.com/gpu-driver-upgrade.skip": "true"}


def generated(folder, *flags):
    data = Data(folder)
    with charts.ChartRepository() as repository:
        gpu_stack.publish(data, repository)
    chart = data.bundle("--gate-window", "300ms", *flags).folder(REROLL)
    access = json.loads((chart / "job.json").read_text())["access"]
    (rules,) = (each["rules"] for each in access if each["kind"] == "ClusterRole")
    return json.loads((chart / "code/spec.json").read_text()), rules


class Runs:
    def __init__(self, sandbox, folder, pool):
        self.spec, self.rules = generated(folder, "--dra-reroll-timeout", "40s")
        self._sandbox, self._folder, self._pool = sandbox, folder, pool
        self._output = io.StringIO()
        self._capture = contextlib.ExitStack()

    @property
    def log(self):
        return self._output.getvalue()

    def account(self, rules=None):
        return api_with(self._sandbox, self.rules if rules is None else rules, self._folder)

    def start(self, rules=None, **spec):
        self._capture.enter_context(contextlib.redirect_stdout(self._output))
        self._last = self._pool.submit(reroll.run, self.account(rules), self.spec | spec)
        return self._last

    def await_log(self, text):
        eventually(lambda: text in self.log or self._last.done())
        assert text in self.log
        assert not self._last.done(), self.log

    def passes(self, rules=None, **spec):
        self.start(rules, **spec).result()
        return self.log

    def failure(self, **spec):
        with pytest.raises(JobError) as raised:
            self.start(**spec).result()
        return str(raised.value)

    def close(self):
        self._pool.shutdown()
        self._capture.close()


@pytest.fixture
def runs(own_sandbox, gpus, tmp_path):
    with contextlib.closing(Runs(own_sandbox, tmp_path, ThreadPoolExecutor(10))) as opened:
        yield opened


@pytest.fixture
def before(gpus):
    """The pods of a plugin that is older than its drivers."""
    gpus.install_plugin()
    gpus.install_operator()
    return gpus.plugins()


def replaced(before, after):
    return sorted(node for node in after if after[node] != before[node])


def test_each_name_is_found_in_any_namespace_and_restarted_only_once(gpus, runs):
    places = {
        PLUGIN: "nvidia-dra-driver",
        "dra-driver-nvidia-gpu-kubelet-plugin": "elsewhere",
        "nvidia-dra-driver-kubelet-plugin": OPERATOR,
        "another-kubelet-plugin": "default",
    }
    for name, namespace in places.items():
        gpus.install_plugin(name, namespace)
    gpus.install_operator()
    gpus.await_next_second()
    before = {name: gpus.plugins(name) for name in places}

    runs.passes()
    after = {name: gpus.plugins(name) for name in places}
    assert [replaced(before[name], after[name]) for name in places] == [gpus.nodes] * 3 + [[]]

    assert runs.passes().count("needs no restart") == 3
    assert {name: gpus.plugins(name) for name in places} == after


def test_a_plugin_that_is_newer_than_its_drivers_is_left_alone(gpus, runs):
    gpus.install_operator()
    gpus.await_next_second()
    gpus.install_plugin()
    before = gpus.plugins()

    assert "needs no restart" in runs.passes()
    assert gpus.plugins() == before


def test_a_plugin_that_eviction_brought_back_too_early_is_restarted(gpus, runs):
    for node in gpus.nodes:
        gpus.label(node, {EVICTION_LABEL: "true"})
    variable = {"name": "NODE_LABEL_FOR_GPU_POD_EVICTION", "value": EVICTION_LABEL}
    gpus.install_operator(manager={"env": [variable]})
    gpus.install_plugin(selector={EVICTION_LABEL: "true"})
    gpus.steer("gpu-1", hold="eviction")
    gpus.change_driver(version=NEW)
    run = runs.start()

    eventually(lambda: "paused" in gpus.labels("gpu-1")[EVICTION_LABEL])
    eventually(lambda: "gpu-1" not in gpus.plugins())
    gpus.steer("gpu-1", hold="loading")
    too_early = gpus.await_plugins()
    runs.await_log("node gpu-1: its driver pod is not Ready")
    gpus.steer("gpu-1", hold=None)

    run.result()
    assert replaced(too_early, gpus.plugins()) == gpus.nodes


def test_the_operator_a_paused_label_and_the_last_state_each_hold_it_back(gpus, runs, before):
    gpus.steer("gpu-1", hold="uncordon-required")
    gpus.change_driver(version=NEW)
    run = runs.start()
    runs.await_log("node gpu-1: its upgrade is not done (uncordon-required)")

    gpus.label("gpu-0", {"example.com/role": "x_paused-for-driver-upgrade"})
    gpus.steer("gpu-1", hold=None)
    gpus.await_states("upgrade-done", "upgrade-done")
    runs.await_log("node gpu-0: its label example.com/role is still paused")

    slow = {"metadata": {"annotations": {"sandbox.aicr.run/ready-after": "1h"}}}
    operator = DEPLOYMENTS.path(OPERATOR, OPERATOR)
    gpus.api.patch(operator, {"spec": {"template": slow}})
    gpus.label("gpu-0", {"example.com/role": None})
    runs.await_log("gpu-operator/gpu-operator has not rolled out")
    assert gpus.plugins() == before

    gpus.api.patch(operator, {"spec": {"template": {"metadata": {"annotations": None}}}})
    run.result()
    assert replaced(before, gpus.plugins()) == gpus.nodes


def test_the_window_covers_a_change_that_leaves_the_image_alone(gpus, runs, before):
    gpus.steer(hold="policy")
    gpus.steer("gpu-0", hold="upgrade-done")
    gpus.change_driver(kernelModuleType="open")
    run = runs.start(window=4, stall=2)

    runs.await_log("holds; watching")
    gpus.steer(hold=None)

    with pytest.raises(JobError, match="gpu-0: its driver pod is the old one"):
        run.result()
    assert gpus.plugins() == before


def test_upgrade_failed_fails_it(gpus, runs, before):
    gpus.steer("gpu-0", fail="true")
    gpus.change_driver(version=NEW)

    failure = runs.failure()

    assert "a fault has lasted" in failure
    assert "node gpu-0: the GPU Operator reports upgrade-failed" in failure
    assert gpus.plugins() == before


@pytest.mark.parametrize("why", ["is NotReady", "has opted out of driver upgrades"])
def test_a_node_is_named_and_not_awaited(gpus, runs, before, why):
    if why == "is NotReady":
        gpus.set_ready("gpu-0", False)
    else:
        gpus.label("gpu-0", OPT_OUT)
    gpus.change_driver(version=NEW)

    assert f"node gpu-0 is not awaited: it {why}" in runs.passes()
    assert gpus.versions() == {"gpu-0": OLD, "gpu-1": NEW}
    assert "gpu-1" in replaced(before, gpus.plugins())


def test_a_stall_ends_it_early_and_names_the_nodes_left_out(gpus, runs, before):
    gpus.set_ready("gpu-0", False)
    gpus.steer("gpu-1", hold="drain-required")
    gpus.change_driver(version=NEW)
    gpus.await_states("upgrade-required", "drain-required")

    failure = runs.failure(stall=1)

    assert "gave up after 1 s with no progress" in failure
    assert "node gpu-1: its driver pod is the old one (drain-required)" in failure
    assert "node gpu-0 is not awaited: it is NotReady" in runs.log
    assert gpus.plugins() == before


def test_without_auto_upgrade_it_waits_for_the_user_to_delete_the_pods(gpus, runs, before):
    gpus.change_driver(version=NEW, upgradePolicy={"autoUpgrade": False})
    run = runs.start()
    runs.await_log("node gpu-1: its driver pod is the old one, for you to delete")

    gpus.delete_drivers()

    run.result()
    assert gpus.versions() == dict.fromkeys(gpus.nodes, NEW)
    assert replaced(before, gpus.plugins()) == gpus.nodes


def test_a_cluster_without_gpu_nodes_has_nothing_to_wait_for(gpus, runs):
    gpus.scale_to_zero()
    gpus.install_plugin()
    gpus.install_operator()

    assert "passed: no GPU node has a driver to wait for" in runs.passes()


def test_a_rollout_that_never_ends_fails_this_attempt_and_the_next(gpus, runs, before):
    broken = {"metadata": {"annotations": {"sandbox.aicr.run/fail": "true"}}}
    gpus.api.patch(DAEMON_SETS.path("nvidia-dra-driver", PLUGIN), {"spec": {"template": broken}})
    eventually(lambda: len(gpus.plugin_pods()) == 2 and not gpus.plugins())
    gpus.delete_drivers()
    gpus.await_version(OLD)

    assert "no new Ready pod on node gpu-0" in runs.failure(stall=2)
    assert "restarting" in runs.log
    assert "no new Ready pod on node gpu-0" in runs.failure(stall=1)


def test_a_node_without_the_plugin_does_not_stand_in_for_one_whose_pod_is_late(gpus, runs):
    gpus.label("gpu-0", OPT_OUT)
    plugin = gpu_stack.workload("DaemonSet", PLUGIN, PLUGIN)
    plugin["spec"]["template"]["spec"]["nodeSelector"] = {"kubernetes.io/hostname": "gpu-1"}
    gpus.create("unschedulable", plugin)
    eventually(gpus.plugins)
    gpus.install_operator()
    quota = {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    gpus.api.create("/api/v1/namespaces/unschedulable/resourcequotas", quota)

    assert "0 of 1 pods are new and Ready" in runs.failure(stall=1)


def test_an_on_delete_plugin_is_not_called_restarted(gpus, runs):
    gpus.install_plugin(updateStrategy={"type": "OnDelete"})
    gpus.install_operator()

    assert "is OnDelete, so its pods on gpu-0, gpu-1 are yours to delete" in runs.failure()


def test_an_api_error_that_passes_is_outlasted(gpus, runs, before):
    run = runs.start(rules=[], window=1)
    runs.await_log("GET /apis/apps/v1/daemonsets: 403")

    gpus.api.create(f"{RBAC}/clusterroles", {"metadata": {"name": "late"}, "rules": runs.rules})
    binding = {
        "metadata": {"name": "late"},
        "roleRef": {"kind": "ClusterRole", "name": "late"},
        "subjects": [{"kind": "Group", "name": "system:serviceaccounts:default"}],
    }
    gpus.api.create(f"{RBAC}/clusterrolebindings", binding)
    try:
        run.result()
    finally:
        gpus.api.delete(f"{RBAC}/clusterrolebindings/late")

    assert replaced(before, gpus.plugins()) == gpus.nodes


def grants(rules):
    return [
        {**rule, "resources": [resource], "verbs": [verb]}
        for rule in rules
        for resource in rule["resources"]
        for verb in rule["verbs"]
    ]


def test_the_rules_are_sufficient_and_each_verb_is_needed(gpus, runs, before):
    granted = grants(runs.rules)
    attempts = [runs.start([each for each in granted if each != left]) for left in granted]

    for left, attempt in zip(granted, attempts, strict=True):
        refusal = f'cannot {left["verbs"][0]} resource "{left["resources"][0]}"'
        with pytest.raises(JobError, match=f"(?s)a fault has lasted.*{refusal}"):
            attempt.result()
    assert gpus.plugins() == before

    runs.passes(granted)
    assert replaced(before, gpus.plugins()) == gpus.nodes


def test_the_account_can_patch_the_plugin_and_no_other_daemon_set(gpus, runs):
    account = runs.account()

    def status_of_patching(name):
        with pytest.raises(ApiError) as raised:
            account.request(
                "PATCH", DAEMON_SETS.path("default", name), b"{}", "application/merge-patch+json"
            )
        return raised.value.status

    eventually(lambda: status_of_patching(PLUGIN) == 404)
    assert status_of_patching("nvidia-driver-daemonset") == 403


def test_under_nvidia_driver_resources_the_version_is_the_owners(gpus, runs, tmp_path):
    """The simulated operator does not act on these, so the test makes what it would."""
    (tmp_path / "crd").mkdir()
    _, rules = generated(
        tmp_path / "crd", "--set", "gpu-operator:driver.nvidiaDriverCRD.enabled=true"
    )
    gpus.install_plugin()
    gpus.install_operator(enabled=False)
    gpus.steer(hold="policy")
    gpus.change_driver(enabled=True, useNvidiaDriverCRD=True, upgradePolicy=None)
    drivers = "/apis/nvidia.com/v1alpha1/nvidiadrivers"
    gpus.ensure(gpu_stack.CRDS, gpu_stack.crd("NVIDIADriver", "nvidiadrivers", "v1alpha1"))
    eventually(lambda: gpus.find(drivers))
    kind = {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver"}
    owner = gpus.api.create(drivers, {**kind, "metadata": {"name": "a"}, "spec": {"version": NEW}})
    containers = [{"name": "nvidia-driver-ctr", "image": f"example.com/driver:{OLD}-ubuntu24.04"}]
    driver = gpu_stack.workload("DaemonSet", "nvidia-gpu-driver-x", "driver", containers=containers)
    driver["metadata"] |= {
        "labels": {"app.kubernetes.io/component": "nvidia-driver"},
        "ownerReferences": [{**kind, "name": "a", "uid": owner["metadata"]["uid"]}],
    }
    gpus.create(OPERATOR, driver)

    assert 'cannot list resource "nvidiadrivers"' in runs.failure()
    run = runs.start(rules)
    runs.await_log(f"not yet version {NEW}")
    gpus.api.patch(f"{drivers}/a", {"spec": {"version": OLD}})

    run.result()
    assert "restarting" in runs.log

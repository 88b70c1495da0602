"""The re-roll from `aicr bundle` to deploy.sh, in Job pods that really run."""

import contextlib
import json

import pytest

from aicr.incluster.workloads import ready_since
from support import gpu_stack
from support.accounts import RBAC
from support.cluster import Cluster
from support.gpu_stack import DRA, NEW, OLD, OPERATOR, REROLL
from support.waiting import eventually

pytestmark = pytest.mark.cluster

QUICK = ("--gate-window", "500ms")
# A plugin that is there already, under a name that the bundle's own does not take.
EARLIER = "dra-driver-nvidia-gpu-kubelet-plugin"


@pytest.fixture
def cluster(own_sandbox, gpus, helm4, tmp_path):
    with contextlib.closing(Cluster(own_sandbox, helm4, tmp_path)) as opened:
        yield opened


@pytest.mark.usefixtures("each_helm")
def test_the_plugin_restarts_only_after_the_slow_node_is_done(cluster, gpus, data, repository):
    gpu_stack.publish(data, repository, dra_namespace=cluster.namespace)
    bundle = data.bundle(*QUICK, "--dynamic", f"{OPERATOR}:driver.version")
    deploy = bundle.root / "deploy.sh"

    assert "passed: there is no DRA kubelet plugin to restart" in cluster.run(deploy)
    gpus.await_version(OLD)
    before, jobs = gpus.await_plugins(), gpus.jobs()

    cluster.run(deploy)
    assert (gpus.plugins(), gpus.jobs(), len(jobs)) == (before, jobs, 1)

    values = bundle.folder(OPERATOR) / "cluster-values.yaml"
    values.write_text(json.dumps({"driver": {"version": NEW}}))
    gpus.steer(hold="policy")
    gpus.steer("gpu-1", hold="upgrade-done")
    dra_revisions = gpus.revisions(DRA)
    script = cluster.start(deploy)

    script.await_output(f"not yet version {NEW}")
    assert (gpus.states(), gpus.policy_state()) == (["upgrade-done"] * 2, "ready")
    gpus.steer(hold=None)
    eventually(lambda: gpus.versions() == {"gpu-0": NEW, "gpu-1": OLD})
    gpus.await_states("upgrade-done", "upgrade-done")
    script.await_output(f"waiting:\n[{REROLL}]   node gpu-1: its driver pod is the old one")
    gpus.steer("gpu-1", hold="loading")
    script.await_output("node gpu-1: its driver pod is not Ready")
    assert (gpus.plugins(), gpus.revisions(DRA)) == (before, dra_revisions)

    gpus.steer("gpu-1", hold=None)
    script.finish()

    assert gpus.versions() == {"gpu-0": NEW, "gpu-1": NEW}
    started = [pod["status"]["startTime"] for pod in gpus.plugin_pods().values()]
    assert len(started) == 2
    assert min(started) >= ready_since(gpus.drivers()["gpu-1"])
    assert not set(gpus.plugins().values()) & set(before.values())


def test_in_the_talos_namespaces_a_timeout_fails_and_a_longer_one_passes(
    cluster, gpus, data, repository
):
    plugin_namespace = "privileged-nvidia-dra-driver-gpu"
    gpu_stack.publish(
        data,
        repository,
        operator_namespace="privileged-gpu-operator",
        dra_namespace=plugin_namespace,
    )
    deploy = data.bundle(*QUICK, "--dra-reroll-timeout", "3s").root / "deploy.sh"
    gpus.install_plugin(EARLIER, plugin_namespace)
    before = gpus.plugins(EARLIER)
    gpus.steer("gpu-1", hold="loading")

    output = cluster.run(deploy, "--no-wait", status=1)

    assert "node gpu-1: " in output.partition("FAILED: gave up after 3 s:")[2]
    assert (gpus.plugins(EARLIER), gpus.revisions(DRA)) == (before, [])

    gpus.steer("gpu-1", hold=None)
    deploy = data.bundle(*QUICK).root / "deploy.sh"

    assert f"restarting {plugin_namespace}/{EARLIER}" in cluster.run(deploy)
    assert not set(gpus.plugins(EARLIER).values()) & set(before.values())
    assert gpus.revisions(DRA) == ["deployed"]


def test_api_errors_that_persist_fail_the_release(cluster, gpus, data, repository):
    gpu_stack.publish(data, repository)
    deploy = data.bundle(*QUICK).root / "deploy.sh"
    gpus.install_plugin(EARLIER)
    before = gpus.plugins(EARLIER)
    gpus.steer("gpu-1", hold="loading")
    script = cluster.start(deploy)
    script.await_output("node gpu-1: its driver pod is not Ready")

    gpus.api.patch(f"{RBAC}/clusterroles/aicr:{OPERATOR}:{REROLL}", {"rules": []})

    failure = script.finish(status=1).partition("FAILED: a fault has lasted")[2]
    assert " 403 " in failure
    assert gpus.plugins(EARLIER) == before
    assert (gpus.revisions(REROLL), gpus.revisions(DRA)) == (["failed"], [])


def test_a_host_managed_driver_is_not_waited_for(cluster, gpus, data, repository):
    gpu_stack.publish(data, repository)
    deploy = data.bundle(*QUICK, "--set", f"{OPERATOR}:driver.enabled=false").root / "deploy.sh"
    gpus.install_plugin(EARLIER)
    before = gpus.plugins(EARLIER)

    assert "passed: the GPU Operator does not manage the driver" in cluster.run(deploy)
    assert (gpus.plugins(EARLIER), gpus.revisions(DRA)) == (before, ["deployed"])


def test_with_dra_disabled_no_job_runs(cluster, gpus, data, repository):
    gpu_stack.publish(data, repository)

    cluster.run(data.bundle("--set", f"{DRA}:enabled=false").root / "deploy.sh")

    assert (gpus.revisions(OPERATOR), gpus.revisions(REROLL), gpus.jobs()) == (["deployed"], [], [])

import subprocess

import pytest

from support.checked_gates import edit, gated
from support.checking import manifest, workload


def hook(name, events, policy="", **spec):
    annotations = {"helm.sh/hook": events}
    annotations |= {"helm.sh/hook-delete-policy": policy} if policy else {}
    pod = {"containers": [{"name": "main", "image": f"example.com/{name}:1"}]}
    return workload("Job", name, pod=pod, spec=spec, metadata={"annotations": annotations})


def graded(findings):
    return {each["object"].rpartition("/")[2]: each["severity"] for each in findings}


@pytest.mark.parametrize(("deployer", "expected"), [("helm", {"plain": "warning"}), ("argocd", {})])
def test_an_ordinary_job_with_dependents_is_not_awaited_by_helm(checking, deployer, expected):
    checking.component("db", workload("Job", "plain"), hook("hooked", "post-install"))
    checking.component("app", workload("Job", "last"), needs=["db"])
    checking.bundle("--deployer", deployer)

    assert graded(checking.findings("job-not-awaited")) == expected


def test_a_gate_covers_a_job_until_its_own_wait_is_switched_off(checking):
    checking.component("db", workload("Job", "plain"))
    checking.component("app", workload("Deployment", "app"), needs=["db"])
    root = gated(checking, "db", manifest("batch/v1", "Job", "plain", status={"succeeded": 1}))
    assert checking.findings("job-not-awaited") == []

    edit(root, "*-db-readiness/install.sh", "RUNS_JOB=1", "RUNS_JOB=0")

    (found,) = checking.findings("job-not-awaited")
    assert (found["release"], found["severity"]) == ("db-readiness", "error")
    assert "RUNS_JOB=1" in found["fix"]


@pytest.mark.parametrize(("deployer", "expected"), [("helm", {"once": "info"}), ("argocd", {})])
def test_an_install_hook_skips_upgrades_but_not_on_argo_cd(checking, deployer, expected):
    hooks = {"once": "post-install", "both": "pre-install, pre-upgrade", "last": "pre-delete"}
    checking.component("app", *(hook(*each) for each in hooks.items()))
    checking.bundle("--deployer", deployer)

    assert graded(checking.findings("hook-skips-upgrade")) == expected


def test_a_gate_that_is_an_install_hook_is_an_error(checking):
    checking.component("app", workload("Deployment", "app"))
    root = gated(checking, "app", manifest("apps/v1", "Deployment", "app"))
    annotation = '"helm.sh/hook" "post-install" "aicr.run/chart-version"'
    edit(root, "*-readiness/templates/job.yaml", '"aicr.run/chart-version"', annotation)

    assert [each["severity"] for each in checking.findings("hook-skips-upgrade")] == ["error"]


def test_a_hook_that_is_not_deleted_collides(checking):
    policies = {
        "stays": "hook-failed",
        "stays-if-failed": "hook-succeeded",
        "goes": "hook-succeeded,hook-failed",
        "replaced": "before-hook-creation",
        "default": "",
    }
    checking.component("app", *(hook(name, "post-upgrade", p) for name, p in policies.items()))
    checking.bundle()

    assert graded(checking.findings("hook-collides")).keys() == {"stays", "stays-if-failed"}


@pytest.mark.cluster
def test_helm_runs_again_only_the_hooks_that_have_no_finding(checking, cluster, helm4):
    both = "post-install,post-upgrade"
    hooks = hook("once", "post-install"), hook("stays", both, "hook-failed"), hook("again", both)
    chart = checking.component("app", *hooks)
    checking.bundle()
    found = checking.findings("hook-skips-upgrade") + checking.findings("hook-collides")

    def install():
        command = [helm4, "upgrade", "-i", "app", chart, "-n", cluster.namespace]
        subprocess.run([*command, "--create-namespace"], env=cluster.environment, check=True)
        jobs = cluster.find(cluster.path("jobs", "", "/apis/batch/v1").rstrip("/"))["items"]
        return {(each["metadata"]["name"], each["metadata"]["uid"]) for each in jobs}

    assert {name for name, _ in install() & install()} == graded(found).keys() == {"once", "stays"}


@pytest.mark.parametrize(
    ("deployer", "expected"),
    [
        ("argocd", {"brief": "error"}),
        ("fleet", {"brief": "error"}),
        ("flux", {"brief": "warning"}),
        ("helm", {}),
    ],
)
def test_a_ttl_is_drift_under_gitops(checking, deployer, expected):
    ttl = {"ttlSecondsAfterFinished": 60}
    jobs = workload("Job", "brief", spec=ttl), hook("hooked", "post-install", **ttl)
    checking.component("app", *jobs, workload("Job", "kept"))
    checking.bundle("--deployer", deployer)

    assert graded(checking.findings("job-ttl")) == expected


def test_a_ttl_of_zero_races_with_a_helm_that_waits(checking):
    jobs = (workload("Job", f"t{n}", spec={"ttlSecondsAfterFinished": n}) for n in (0, 60))
    checking.component("app", *jobs)
    root = checking.bundle()
    assert checking.findings("job-ttl") == []

    edit(root, "*-app/install.sh", "RUNS_JOB=0", "RUNS_JOB=1")

    assert graded(checking.findings("job-ttl")) == {"t0": "warning"}

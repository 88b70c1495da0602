import pytest

from support.checked_gates import edit, gated, gated_as_upstream
from support.checking import manifest, named, workload

APP = manifest("apps/v1", "Deployment", "app")


def test_only_an_awaited_job_must_end_before_helm_gives_up(checking):
    def job(name, seconds, event=""):
        metadata = {"annotations": {"helm.sh/hook": event} if event else {}}
        return workload("Job", name, spec={"activeDeadlineSeconds": seconds}, metadata=metadata)

    slow, quick = job("slow", 600, "pre-upgrade"), job("quick", 599, "pre-upgrade")
    checking.component("app", slow, quick, job("unawaited", 900), job("test", 900, "test"))
    checking.bundle()

    (found,) = checking.findings("deadline-order")

    assert (found["object"], found["severity"]) == ("Job/app/slow", "warning")


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "names"),
    [
        ("install.sh", "TIMEOUT=5790", "TIMEOUT=600", "not-nested", ["helm", "600"]),
        ("code/spec.json", "5400", "9000", "not-nested", ["9000", "activeDeadlineSeconds"]),
        ("code/spec.json", '"window": 30', '"window": 6000', "window-too-long", ["6000", "5400"]),
    ],
)
def test_an_edit_that_breaks_a_gates_nesting_is_an_error(checking, file, old, new, code, names):
    checking.component("app", workload("Deployment", "app"))
    root = gated(checking, "app", APP)
    assert checking.findings("deadline-order") == []

    edit(root, f"*-readiness/{file}", old, new)

    (found,) = checking.findings("deadline-order")
    assert (found["severity"], found["code"]) == ("error", code)
    assert named(found["message"], *names) == names


@pytest.mark.parametrize(("wait", "count"), [("1h30m0s", 0), ("2h0m0s", 1), ("20s", 1)])
def test_upstreams_gate_is_judged_by_its_arguments(checking, wait, count):
    arguments = "--stability-window=30s", f"--max-wait={wait}"
    gated_as_upstream(checking, workload("Deployment", "app"), APP, *arguments)

    assert len(checking.findings("deadline-order")) == count

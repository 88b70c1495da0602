import pytest

from support.checking import node, snapshot_of, workload
from support.commands import aicr
from support.pages import words


def test_check_shows_each_releases_worst_finding_and_the_predicted_grid(checking, tmp_path):
    label, report = {"example.com/dra": "true"}, tmp_path / "out" / "r.html"
    checking.component("db", workload("DaemonSet", "everywhere"))
    checking.component(
        "app", workload("DaemonSet", "dra", pod={"nodeSelector": label}), needs=["db"]
    )
    checking.bundle()
    snapshot = snapshot_of([node("cpu-0"), node("gpu-0", label, gpus=8), node("gpu-1", gpus=8)])

    result = checking.run("--report", report, snapshot=snapshot)

    assert (result.code, result.out) == (8, checking.run(snapshot=snapshot).out)
    text = words(report)
    assert text.startswith(
        f"Check of bundle ✕ Failed {result.out.splitlines()[-1]} 1 of 3 nodes has"
    )
    assert (
        "Nodes dra everywhere 1 GPU node gpu-1 ✕ ○ dra : the node lacks the label "
        "example.com/dra=true 1 GPU node gpu-0 ○ ○ 1 other node cpu-0 · ○"
    ) in text
    assert "db: no finding" in text
    assert "app: 1 error; needs db" in text

    checking.run("--report", report, "--waive=daemonset-coverage=draining", snapshot=snapshot)
    assert "✓ Passed" in words(report)
    assert "Waived: draining" in words(report)

    assert checking.run("--report", report).code == 0
    assert "Coverage" not in words(report)
    assert "Whether it fits your cluster: that needs --snapshot." in words(report)


def test_a_release_without_its_chart_is_not_shown_as_passed(checking, tmp_path):
    checking.component("app").rename(tmp_path / "elsewhere")
    checking.bundle()

    assert checking.run("--allow-unchecked", "--report", tmp_path / "r.html").code == 0
    assert "app ▲ not checked" in words(tmp_path / "r.html")


@pytest.mark.parametrize("command", [("check", "missing"), ("validate", "--recipe=missing")])
def test_the_destination_is_checked_before_anything_is_read(command, tmp_path):
    aicr(*command, "--report", tmp_path).fails_with("not-a-file", at=tmp_path)
    aicr(*command, "--report=-").fails_with("empty-value", at="--report")
    aicr(*command, "--report=cm://a/b").fails_with("unsupported-scheme", naming="cm://")
    for flag in ("--output", "--snapshot"):
        aicr(*command, "--report", tmp_path / "r", flag, tmp_path / "r").fails_with(
            "conflicting-options", at="--report"
        )

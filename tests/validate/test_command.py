import json
import os
import pty
import signal
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest

from aicr.sandbox.stand_ins import StandIn
from support.accounts import kubeconfig_with
from support.commands import aicr, files_of, snapshot_file
from support.evidence import verified
from support.registry import Registry
from support.signing import key_pair
from support.validation import BRIEF
from support.waiting import eventually

pytestmark = pytest.mark.cluster

OPERATOR = {"deployment": {"checks": ["operator-health", "gpu-operator-version"]}}
SMI = {"deployment": {"checks": ["check-nvidia-smi"]}}
BOTH = OPERATOR | {"conformance": {"checks": ["platform-health"]}}


def statuses(result):
    return {each["name"]: each["status"] for each in json.loads(result.out)["results"]["tests"]}


@pytest.fixture
def operator(validation):
    validation.component("gpu-operator", version="v25.10.1")
    validation.workload("Deployment", "gpu-operator", image="example.com/operator:v25.10.1")


@pytest.mark.usefixtures("operator")
def test_the_report_is_ctrf_and_on_request_junit(validation, tmp_path):
    flags = ("--junit", tmp_path / "r.xml", "--skip-check=gpu-operator-version")

    report = aicr(*validation.command(OPERATOR, *flags)).data()

    summary, (passed, skipped) = report["results"]["summary"], report["results"]["tests"]
    assert (report["reportFormat"], report["specVersion"]) == ("CTRF", "0.0.1")
    assert summary.pop("start") <= summary.pop("stop")
    assert summary == {"tests": 2, "passed": 1, "failed": 0, "skipped": 1, "pending": 0, "other": 0}
    assert (passed["name"], passed["suite"]) == ("operator-health", ["deployment"])
    assert skipped["extra"] == {"skipReason": "named-in-skip-checks"}
    cases = ElementTree.parse(tmp_path / "r.xml").findall("testsuite/testcase")
    assert [[child.tag for child in case] for case in cases] == [[], ["skipped"]]


@pytest.mark.usefixtures("operator")
def test_an_account_that_can_only_read_is_enough_for_checks_that_only_read(validation, tmp_path):
    rules = [
        {"apiGroups": ["", "apps"], "resources": ["pods", "deployments"], "verbs": ["get", "list"]}
    ]
    validation.wire.kubeconfig = kubeconfig_with(validation.sandbox, rules, tmp_path)

    assert set(statuses(aicr(*validation.command(OPERATOR))).values()) == {"passed"}


@pytest.mark.usefixtures("operator")
def test_checks_that_only_read_run_side_by_side(validation):
    both = threading.Barrier(2, timeout=30)
    first = iter([True, True])

    def meet(_request):
        if next(first, False):
            both.wait()

    validation.wire.answer("deployments/gpu-operator", meet)

    assert aicr(*validation.command(OPERATOR)).code == 0
    assert not both.broken


def test_failures_exit_8_unless_told_otherwise_and_fail_fast_skips_later_phases(validation):
    validation.component("gpu-operator")

    fast = aicr(*validation.command(BOTH, "--fail-fast", timeout=BRIEF))
    lenient = aicr(
        *validation.command(OPERATOR, "--fail-on-error=false", "-t=table", timeout=BRIEF)
    )

    assert (fast.code, statuses(fast)["platform-health"]) == (8, "skipped")
    assert lenient.code == 0
    assert "operator-health       failed" in lenient.out


def test_every_unmet_constraint_is_shown_and_no_check_runs(validation):
    constraints = [
        {"name": "K8s.server.version", "value": ">= 1.35"},
        {"name": "OS.release.ID", "value": "ubuntu"},
    ]
    phases = OPERATOR | {"readiness": {"constraints": constraints}}

    result = aicr(*validation.command(phases, "--fail-on-error=false"))

    result.fails_with("constraint-unmet", naming=(">= 1.35", "v1.34.3"))
    result.fails_with("constraint-unmet", naming=("OS.release.ID", "ubuntu"))
    assert validation.wire.seen == []


MISSPELT = {"name": "Deployment.gpu-operator.verison", "value": "1"}


@pytest.mark.parametrize(
    ("phases", "flags", "code", "name"),
    [
        ({"deployment": {"checks": ["operator-helth"]}}, [], "unknown-check", "operator-health"),
        ({"performance": SMI["deployment"]}, ["--phase=deployment"], "wrong-phase", "performance"),
        (OPERATOR, ["--skip-check=operator"], "unknown-check", "--skip-check"),
        (SMI, ["--skip-check=check-nvidia-smi"], "phase-skipped", "deployment"),
        (OPERATOR, ["--phase=deploy"], "unknown-choice", "deployment"),
        (OPERATOR, ["--evidence-dir=e"], "nothing-to-report", "--evidence-dir"),
        (BOTH, ["--evidence-dir=e", "--skip-check=operator-health"], "conflicting-options", ()),
        (SMI, ["--workload-image=cude=x"], "unknown-image", "cuda"),
        (SMI, ["--output=/"], "not-a-file", "/"),
        ({"deployment": {"constraints": [MISSPELT]}}, [], "unknown-constraint", "operator.version"),
    ],
)
def test_a_mistake_is_refused_before_the_cluster_is_asked(validation, phases, flags, code, name):
    aicr(*validation.command(phases, *flags)).fails_with(code, naming=name)

    assert validation.wire.seen == []


def test_no_cluster_skips_every_check_and_sends_nothing(validation):
    result = aicr(*validation.command(SMI, "--no-cluster"))

    assert (result.code, statuses(result)) == (0, {"check-nvidia-smi": "skipped"})
    assert validation.wire.seen == []


def test_a_check_that_takes_gpus_is_listed_with_the_context_and_needs_consent(validation):
    result = aicr(*validation.command(SMI))

    result.fails_with("needs-consent", naming="--yes")
    assert "context test" in result.err
    assert "check-nvidia-smi: 1 GPU on every GPU node" in result.err
    assert validation.wire.seen == []


def test_on_a_terminal_it_asks_shows_progress_and_cleans_up_after_ctrl_c(validation):
    validation.script(lambda pod: StandIn(waiting="ImagePullBackOff"))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "aicr", *map(str, validation.command(SMI))]
    terminal = {"TERM": "xterm", "COLUMNS": "300"}
    process = subprocess.Popen(command, stdin=theirs, stderr=theirs, env=os.environ | terminal)
    validation.callback(process.kill)
    os.set_blocking(ours, False)
    shown = bytearray()

    with open(ours, "rb", buffering=0) as screen, open(theirs, "rb"):  # noqa: PTH123

        def shows(text):
            shown.extend(screen.read() or b"")
            return text in shown

        eventually(lambda: shows(b"Run them?"))
        os.write(ours, b"y\n")
        eventually(lambda: shows(b"ImagePullBackOff"))
        assert len(validation.leftovers()) == 1
        process.send_signal(signal.SIGINT)
        eventually(lambda: shows(b"interrupted"))

    assert process.wait(60) == 9
    assert validation.leftovers() == []


def test_evidence_replaces_its_own_pages_and_no_others(validation, tmp_path):
    folder = tmp_path / "evidence"
    for check in ("gang-scheduling", "platform-health"):
        phases = {"conformance": {"checks": [check]}}
        result = aicr(*validation.command(phases, "--yes", "--evidence-dir", folder, timeout=BRIEF))
        (folder / "notes.md").write_text("mine")

    (test,) = json.loads(result.out)["results"]["tests"]
    assert sorted(file.name for file in folder.iterdir()) == [
        "index.md",
        "notes.md",
        "platform-health.md",
    ]
    assert test["message"] in (folder / "platform-health.md").read_text()
    (folder / "index.md").write_text("mine too")
    aicr(*validation.command(phases, "--evidence-dir", folder)).fails_with(
        "foreign-file", at="index.md"
    )


def test_a_config_file_gives_the_settings(validation, tmp_path):
    _, _, recipe, *_ = validation.command(BOTH)
    snapshot = snapshot_file(tmp_path, validation.readings)
    section = {
        "input": {"recipe": str(recipe), "snapshot": str(snapshot)},
        "execution": {"phases": ["conformance"], "noCluster": True},
    }
    config = validation.data.write("config.yaml", {"spec": {"validate": section}})

    result = aicr("validate", "--config", config, *validation.data.flags)

    assert statuses(result) == {"platform-health": "skipped"}


@pytest.mark.usefixtures("operator")
def test_evidence_of_a_live_cluster_is_published_and_verifies(validation, tmp_path):
    command, out = validation.command(OPERATOR, "--no-probe", "--offline"), tmp_path / "evidence"
    del command[command.index("--snapshot") : command.index("--snapshot") + 2]

    assert set(statuses(aicr(*command, "--emit-attestation", out)).values()) == {"passed"}

    written = b"".join(files_of(out).values()).decode()
    nodes = [node["metadata"]["name"] for node in validation.api.items("/api/v1/nodes")]
    assert [name for name in (*nodes, "127.0.0.1") if name in written] == []
    with Registry() as registry:
        push = ("--push", f"{registry.host}/evidence", *key_pair().signing_flags)
        assert aicr("evidence", "publish", out, *push, *registry.flags).code == 0
        trust = ("--registry-plain-http", *key_pair().verifying_flags)
        predicate = verified(out / "pointer.yaml", *trust).valid(signed=True)["predicate"]
    assert predicate["phases"]["deployment"]["passed"] == 2
    assert predicate["fingerprint"]["nodeCount"] == {"value": len(nodes)}

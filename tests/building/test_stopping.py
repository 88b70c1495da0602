"""Real processes and real signals. A cluster that reads a named pipe waits there."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import aicr

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are found in /proc")


@contextlib.contextmanager
def building(jobs):
    command = [sys.executable, "-m", "aicr", "build", "clusters", f"--jobs={jobs}"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_a_killed_worker_fails_its_own_cluster_alone(repo):
    repo.cluster("a", deployment={"setFile": ["app:a=pipe"]})
    repo.cluster("b")
    os.mkfifo("clusters/a/pipe")

    with building(1) as process, Path("clusters/a/pipe").open("w"):
        worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(worker), signal.SIGKILL)
        _, said = process.communicate(timeout=60)

    assert process.returncode == 8
    assert "ended: Killed" in said
    assert "for clusters/a/cluster.yaml\n2 clusters: 1 written, 1 failed." in said


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
@pytest.mark.slow
def test_an_interrupted_build_leaves_whole_bundles_or_none(repo, send, number):
    repo.cluster("a", deployment={"setFile": ["app:a=pipe"]})
    os.mkfifo("clusters/a/pipe")
    for index in range(100):
        repo.cluster(f"b{index}", {"output": {"path": "recipe.yaml"}})

    with building(3) as process, Path("clusters/a/pipe").open("w"):
        assert "written" in process.stderr.readline()
        send(process.pid, number)
        # Standard error ends only once every worker has.
        _, said = process.communicate(timeout=60)

    assert (process.returncode, "Traceback" in said) == (9, False)
    assert not list(Path().rglob(".aicr-*"))
    bundles = list(Path().glob("clusters/*/bundle"))
    assert {each.parent for each in bundles} == {r.parent for r in Path().glob("*/*/recipe.yaml")}
    assert {aicr("verify", each).code for each in bundles} == {0}

"""Starting and ending a sandbox, and what it shows to a command."""

import os
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from aicr.clients import programs
from aicr.core.errors import UnavailableError
from aicr.sandbox import control_plane
from aicr.sandbox.session import Sandbox, check_platform
from support.commands import problem_among
from support.waiting import processes_under


@pytest.fixture
def temp(tmp_path, monkeypatch):
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_tests_see_no_cluster_by_default():
    result = subprocess.run([programs.find("kubectl"), "get", "nodes"], capture_output=True)

    assert b"tests-have-no-cluster" in result.stderr
    assert not (Path.home() / ".kube/config").exists()


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_another_platform_is_told_why_and_what_to_do(platform):
    with pytest.raises(UnavailableError) as raised:
        check_platform(platform)

    assert problem_among(raised.value.problems, "unsupported-platform", naming=platform).hint


@pytest.mark.cluster
def test_the_environment_has_the_chosen_helm_and_no_way_to_another_cluster(
    sandbox, helm, monkeypatch
):
    foreign = ["KUBERNETES_SERVICE_HOST", "KUBE_CTX", "HELM_KUBETOKEN", "HELM_DRIVER", "TF_VAR_x"]
    for name in foreign:
        monkeypatch.setenv(name, "foreign")
    monkeypatch.setenv("NO_PROXY", "example.invalid")

    environment = sandbox.environment(helm)

    def output(*command):
        return subprocess.check_output(command, env=environment, text=True)

    assert environment.keys().isdisjoint(foreign)
    assert {"example.invalid", "127.0.0.1"} <= set(environment["NO_PROXY"].split(","))
    assert output("helm", "version") == output(helm, "version")
    assert output("helm", "env", "HELM_REPOSITORY_CACHE").startswith(str(sandbox.folder))
    assert output("kubectl", "get", "node/gpu-0", "-o", "name") == "node/gpu-0\n"
    assert (sandbox.folder / "kubectl/discovery").is_dir()


@pytest.mark.cluster
def test_the_folder_is_private_and_the_only_port_is_the_api_servers(sandbox):
    sockets = set()
    for pid in sandbox.processes.pids.values():
        sockets |= {
            os.path.realpath(fd).rpartition("/")[2] for fd in Path(f"/proc/{pid}/fd").iterdir()
        }
    tables = [table for name in ("tcp", "tcp6") if (table := Path("/proc/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]

    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]

    assert listening == [f"0100007F:{sandbox.api.port:04X}"]
    assert stat.S_IMODE(sandbox.folder.stat().st_mode) == 0o700


@pytest.mark.cluster
def test_a_port_taken_meanwhile_is_given_up_for_another(temp, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as rival:
        taken = rival.getsockname()[1]
        choose = control_plane.free_port
        choices = [taken]
        # The race cannot be brought about from outside.
        monkeypatch.setattr(
            control_plane, "free_port", lambda: choices.pop() if choices else choose()
        )

        with Sandbox(gpu_nodes=0) as sandbox:
            assert not choices
            assert len(sandbox.api.items("/api/v1/nodes")) == 1
            assert len(processes_under(temp)) == 5

    assert (processes_under(temp), list(temp.iterdir())) == ({}, [])


@pytest.mark.cluster
def test_a_failed_start_shows_the_log_and_leaves_nothing(temp, tmp_path, monkeypatch):
    server = tmp_path / "kube-apiserver"
    server.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo Kubernetes v1.34.0\necho disk on fire; exit 3'
    )
    server.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    expected = r"kube-apiserver exited with code 3. Its log ends:\s+disk on fire"
    with pytest.raises(UnavailableError, match=expected), Sandbox():
        pass

    assert (processes_under(temp), list(temp.iterdir())) == ({}, [])

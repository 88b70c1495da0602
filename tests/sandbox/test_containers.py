"""Pods that run an image, with the tests' own controller in it."""

import base64
import json
import socket
import subprocess

import pytest

from aicr.cluster.pods import trouble
from aicr.sandbox import webhooks
from aicr.sandbox.api import ApiError
from aicr.sandbox.containers import supervisor
from aicr.sandbox.containers.runtime import ContainerKey, RealWorkloads
from aicr.sandbox.session import Sandbox
from aicr.sandbox.simulation import Simulated
from support import charts, widgets
from support.accounts import RBAC
from support.images import CONTROLLER, controller_image, layout_with, local_store
from support.waiting import eventually, processes_under

pytestmark = pytest.mark.cluster

HERE = "/api/v1/namespaces/default"
WIDGETS = "/apis/example.com/{}/widgets"


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    layout = layout_with(tmp_path_factory.mktemp("images"), {CONTROLLER: controller_image()})
    keys = (ContainerKey("default", name, CONTROLLER) for name in ("manager", "other"))
    images = dict.fromkeys(keys, local_store(layout).get(CONTROLLER))
    return RealWorkloads(images, frozenset({"default/hooks"}))


@pytest.fixture(scope="module")
def running(workloads):
    with Sandbox(gpu_nodes=0, runs_images=True) as sandbox:
        sandbox.run_for_real(workloads)
        yield sandbox


class Pod:
    def __init__(self, sandbox, name, *arguments, pod=None, **container):
        self._api, self._path = sandbox.api, f"{HERE}/pods/{name}"
        container |= {"name": "manager", "image": CONTROLLER, "args": arguments}
        spec = {"containers": [container], **(pod or {})}
        self._api.create(f"{HERE}/pods", {"metadata": {"name": name}, "spec": spec})

    def get(self):
        return self._api.get(self._path)

    def await_trouble(self, text):
        return eventually(lambda: text in (said := trouble(self.get())) and said)

    def await_lines(self, count):
        eventually(lambda: self.get()["status"].get("phase") != "Pending")
        log = f"{self._path}/log?container=manager"
        eventually(lambda: self._api.text(log).count("\n") >= count)
        return list(map(json.loads, self._api.text(log).splitlines()))

    def delete(self):
        self._api.delete(self._path, {"gracePeriodSeconds": 1})
        eventually(lambda: not self._api.find(self._path))


def test_it_gets_its_command_variables_files_and_own_account(running, monkeypatch):
    monkeypatch.setenv("OF_THE_USER", "private")
    api, named = running.api, {"metadata": {"name": "given"}}
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create"]}]
    api.create(f"{RBAC}/namespaces/default/roles", named | {"rules": rules})
    binding = {"roleRef": {"kind": "Role", "name": "given"}}
    subjects = {"subjects": [{"kind": "ServiceAccount", "name": "default"}]}
    api.create(f"{RBAC}/namespaces/default/rolebindings", named | binding | subjects)
    api.create(f"{HERE}/configmaps", named | {"data": {"a": "one", "b": "two"}})
    sources = {
        "POD": {"fieldRef": {"fieldPath": "metadata.name"}},
        "WORD": {"secretKeyRef": {"name": "given", "key": "word"}},
        "ABSENT": {"configMapKeyRef": {"name": "none", "key": "a", "optional": True}},
        "MIB": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}},
    }
    pod = Pod(
        running,
        "given",
        *("report", "--as=$(POD)", "$$(POD)", "--bind / /"),
        pod={"volumes": [{"name": "config", "configMap": {"name": "given"}}]},
        env=[{"name": name, "valueFrom": source} for name, source in sources.items()],
        envFrom=[{"prefix": "MAP_", "configMapRef": {"name": "given"}}],
        resources={"limits": {"memory": "1Gi"}},
        volumeMounts=[{"name": "config", "mountPath": "/config"}],
    )

    assert "the Secret given does not exist" in pod.await_trouble("CreateContainerConfigError")
    api.create(f"{HERE}/secrets", named | {"stringData": {"word": "a 'b'\n$c"}})
    given, files = pod.await_lines(2)

    assert given["arguments"] == ["--as=given", "$(POD)", "--bind / /"]
    wanted = {"POD": "given", "WORD": "a 'b'\n$c", "MIB": "1024", "MAP_a": "one", "OF_IMAGE": "1"}
    assert given["variables"].items() >= wanted.items()
    assert not {"ABSENT", "OF_THE_USER", "KUBECONFIG"} & given["variables"].keys()
    assert given["posts"] == [201, 403]
    assert files == {"a": "one", "b": "two"}

    api.patch(f"{HERE}/configmaps/given", {"data": {"a": "three", "b": None}})
    eventually(lambda: pod.await_lines(3)[-1] == {"a": "three"})
    pod.delete()


def test_it_reaches_no_file_port_or_process_of_this_machine(running, tmp_path):
    (private := tmp_path / "private").write_text("mine")
    volumes = [{"name": "host", "hostPath": {"path": str(tmp_path)}}]
    with socket.create_server(("127.0.0.1", 0)) as server:
        pod = Pod(
            running,
            "curious",
            *("look_around", str(private), str(server.getsockname()[1])),
            pod={"restartPolicy": "Never", "volumes": volumes},
            volumeMounts=[{"name": "host", "mountPath": "/host"}],
        )
        (found,) = pod.await_lines(1)

    assert found == {
        "read": "No such file or directory",
        "host path": "[]",
        "connect": "Connection refused",
        "write root": "Read-only file system",
        "write image": "Read-only file system",
        "write tmp": "done",
        "interfaces": ["lo"],
        "processes": ["1"],
    }
    eventually(lambda: pod.get()["status"]["phase"] == "Succeeded")


def test_an_init_container_runs_first_and_shares_its_volume(running):
    def pod_after(name, *arguments):
        mounts = [{"name": "shared", "mountPath": "/config"}]
        first = {"name": "other", "image": CONTROLLER, "args": arguments, "volumeMounts": mounts}
        spec = {"initContainers": [first], "volumes": [{"name": "shared", "emptyDir": {}}]}
        return Pod(
            running, name, "report", pod=spec | {"restartPolicy": "Never"}, volumeMounts=mounts
        )

    prepared, failed = pod_after("prepared", "leave_a_note"), pod_after("failed", "crash")

    assert prepared.await_lines(2)[1] == {"note": "left"}
    assert "no such flag" in failed.await_trouble("exit code 1")
    assert failed.await_lines(0) == []
    prepared.delete()


def test_the_api_server_reaches_no_other_port_of_this_machine(running):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        authority = base64.b64encode((running.folder / "tls.crt").read_bytes()).decode()
        url = f"https://127.0.0.1:{server.getsockname()[1]}"
        hook = {
            "name": "outside.example.com",
            "clientConfig": {"url": url, "caBundle": authority},
            "rules": [webhooks.writes_to("", "podtemplates")],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        named = {"metadata": {"name": "outside"}}
        configurations = f"/apis/{webhooks.GROUP}/v1/mutatingwebhookconfigurations"
        running.api.create(configurations, named | {"webhooks": [hook]})

        def refusal():
            with pytest.raises(ApiError) as raised:
                running.api.create(f"{HERE}/podtemplates", named)
            return str(raised.value)

        eventually(lambda: "outside the sandbox" in refusal())
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_nul_in_a_variable_cannot_become_a_flag_of_the_runtime(running):
    data = {"A": "x\0--bind\0/\0/host"}
    running.api.create(f"{HERE}/configmaps", {"metadata": {"name": "nul"}, "data": data})

    pod = Pod(running, "nul", "crash", envFrom=[{"configMapRef": {"name": "nul"}}])

    assert "NUL" in pod.await_trouble("StartError")
    pod.delete()


def test_a_crash_is_told_with_its_log_and_restarted(running):
    pod = Pod(running, "crashing", "crash")

    said = pod.await_trouble("CrashLoopBackOff")

    assert "exit code 1" in said
    assert "no such flag: --old" in said
    eventually(lambda: pod.get()["status"]["containerStatuses"][0]["restartCount"])
    pod.delete()


def test_it_is_killed_above_the_memory_limit(running, monkeypatch):
    monkeypatch.setattr(supervisor, "MEMORY_LIMIT", 64 * 2**20)

    pod = Pod(running, "growing", "grow", pod={"restartPolicy": "Never"})

    assert "over 64 MiB" in pod.await_trouble("OOMKilled")


def test_a_hang_fails_its_probes_and_leaves_no_process(running, tmp_path):
    probe = {"httpGet": {"port": 8443}, "periodSeconds": 1, "failureThreshold": 1}
    unready = Pod(running, "unready", "hang", str(tmp_path), readinessProbe=probe)
    dead = Pod(running, "dead", "hang", str(tmp_path), livenessProbe=probe)

    assert "readiness probe" in unready.await_trouble("timed out")
    assert "liveness probe" in dead.await_trouble("CrashLoopBackOff")
    assert processes_under(tmp_path)
    unready.delete()
    dead.delete()

    assert processes_under(tmp_path) == {}


def test_no_process_outlives_the_sandbox(workloads, tmp_path):
    with Sandbox(gpu_nodes=0, runs_images=True) as sandbox:
        sandbox.run_for_real(workloads._replace(services=frozenset()))
        Pod(sandbox, "hanging", "hang", str(tmp_path))
        # bubblewrap, the container, and its child.
        eventually(lambda: len(processes_under(tmp_path)) == 3)

    assert processes_under(tmp_path) == {}
    assert not sandbox.folder.exists()


def test_webhooks_are_called_with_the_charts_own_certificate(running, helm4, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/all.yaml").write_text(widgets.OPERATOR)
    (tmp_path / "Chart.yaml").write_text(charts.chart_yaml("widgets", "1.0.0"))
    install = ["helm", "install", "widgets", tmp_path, "--wait"]
    subprocess.run(install, env=running.environment(helm4), check=True)
    api = running.api

    with pytest.raises(ApiError, match="a size cannot be negative"):
        api.create(WIDGETS.format("v1"), widgets.widget("bad", -1))
    api.create(WIDGETS.format("v1"), widgets.widget("good", 3))

    assert api.get(WIDGETS.format("v2") + "/good")["spec"] == {"width": 3}
    assert running.ledger.names(Simulated.WEBHOOK) == []
    assert running.ledger.names(Simulated.CONVERSION) == []

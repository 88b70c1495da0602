"""The simulated nodes and pods, as kubectl and the real controllers see them."""

import socket
import ssl
import subprocess
import threading
import uuid

import pytest

from aicr.sandbox.api import Api, ApiError
from aicr.sandbox.pods import FAIL, READY_AFTER, SIMULATED
from support.commands import load
from support.proxies import Proxy
from support.waiting import eventually

pytestmark = pytest.mark.cluster

CONTAINERS = [{"name": "main", "image": "example.invalid/main:1"}]


class Namespace:
    def __init__(self, sandbox):
        self.api = sandbox.api
        self.environment = sandbox.environment()
        self.name = f"test-{uuid.uuid4().hex[:8]}"
        self.core = f"/api/v1/namespaces/{self.name}"
        self.api.create("/api/v1/namespaces", {"metadata": {"name": self.name}})
        eventually(lambda: self.api.items(f"{self.core}/serviceaccounts"))

    def kubectl(self, *arguments):
        command = ["kubectl", "-n", self.name, *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def wait(self, what, condition):
        result = self.kubectl("wait", what, f"--for={condition}", "--timeout=60s")
        assert result.returncode == 0, result.stderr

    def add_pod(self, name, annotations=None, **spec):
        metadata = {"name": name, "annotations": annotations}
        pod = {"metadata": metadata, "spec": {"containers": CONTAINERS, **spec}}
        self.api.create(f"{self.core}/pods", pod)

    def add_job(self, annotations=None, **spec):
        template = {
            "metadata": {"annotations": annotations},
            "spec": {"containers": CONTAINERS, "restartPolicy": "Never"},
        }
        job = {"metadata": {"name": "job"}, "spec": {"template": template, **spec}}
        self.api.create(f"/apis/batch/v1/namespaces/{self.name}/jobs", job)

    def pods(self):
        return self.api.items(f"{self.core}/pods")

    def state(self, name):
        status = self.api.get(f"{self.core}/pods/{name}")["status"]
        conditions = {c["type"]: c["status"] for c in status.get("conditions", ())}
        return status["phase"], conditions.get("Ready")


@pytest.fixture
def namespace(sandbox):
    return Namespace(sandbox)


def test_nodes_have_labels_and_only_gpu_nodes_have_gpus(sandbox):
    nodes = {node["metadata"]["name"]: node for node in sandbox.api.items("/api/v1/nodes")}

    gpus = {
        name: node["status"]["allocatable"].get("nvidia.com/gpu") for name, node in nodes.items()
    }
    assert gpus == {"gpu-0": "8", "gpu-1": "8", "system-0": None}
    assert nodes["system-0"]["metadata"]["labels"] == {
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": "system-0",
        "kubernetes.io/os": "linux",
        "nodeGroup": "system",
    }


def test_a_daemon_set_rolls_out_and_restarts_on_the_nodes_it_selects(namespace):
    spec = {"containers": CONTAINERS, "nodeSelector": {"nodeGroup": "gpu"}}
    template = {"metadata": {"labels": {"app": "a"}}, "spec": spec}
    namespace.api.create(
        f"/apis/apps/v1/namespaces/{namespace.name}/daemonsets",
        {
            "metadata": {"name": "a"},
            "spec": {"selector": {"matchLabels": {"app": "a"}}, "template": template},
        },
    )
    assert namespace.kubectl("rollout", "status", "ds/a", "--timeout=60s").returncode == 0
    first = {pod["metadata"]["uid"] for pod in namespace.pods()}

    namespace.kubectl("rollout", "restart", "ds/a")

    assert namespace.kubectl("rollout", "status", "ds/a", "--timeout=60s").returncode == 0
    eventually(lambda: first.isdisjoint(pod["metadata"]["uid"] for pod in namespace.pods()))
    assert sorted(pod["spec"]["nodeName"] for pod in namespace.pods()) == ["gpu-0", "gpu-1"]


def test_init_containers_finish_and_sidecars_run(namespace):
    setup = {"name": "setup", "image": "x"}
    sidecar = {"name": "sidecar", "image": "x", "restartPolicy": "Always"}
    namespace.add_pod("p", initContainers=[setup, sidecar])

    namespace.wait("pod/p", "condition=Ready")

    statuses = namespace.pods()[0]["status"]["initContainerStatuses"]
    assert [(s["name"], *s["state"]) for s in statuses] == [
        ("setup", "terminated"),
        ("sidecar", "running"),
    ]


def test_a_job_succeeds_and_says_that_it_was_simulated(namespace):
    namespace.add_job()

    namespace.wait("job/job", "condition=Complete")

    assert namespace.pods()[0]["metadata"]["annotations"][SIMULATED] == "true"
    assert "is simulated: container main was not run" in namespace.kubectl("logs", "job/job").stdout


def test_exec_fails_with_the_reason(namespace):
    namespace.add_pod("p")
    namespace.wait("pod/p", "condition=Ready")

    result = namespace.kubectl("exec", "p", "--", "true")

    assert result.returncode != 0
    assert "pods are simulated" in result.stderr


def test_a_bare_helm_hook_pod_runs_to_completion(namespace):
    namespace.add_pod("p", {"helm.sh/hook": "test"}, restartPolicy="Never")

    assert eventually(lambda: namespace.state("p") == ("Succeeded", "False"))


def test_a_job_marked_to_fail_fails(namespace):
    namespace.add_job({FAIL: "true"}, backoffLimit=0)

    namespace.wait("job/job", "condition=Failed")

    (container,) = namespace.pods()[0]["status"]["containerStatuses"]
    assert container["state"]["terminated"]["exitCode"] == 1


def test_a_job_past_its_deadline_fails_and_its_pod_goes(namespace):
    namespace.add_job({READY_AFTER: "1h"}, activeDeadlineSeconds=1)

    namespace.wait("job/job", "condition=Failed")

    assert eventually(lambda: not namespace.pods())


def test_annotations_hold_a_pod_back_until_they_pass_or_go(namespace):
    namespace.add_pod("slow", {READY_AFTER: "1h"})
    namespace.add_pod("broken", {FAIL: "true"})
    namespace.add_pod("soon", {READY_AFTER: "1s"})
    namespace.add_pod("now", {READY_AFTER: "0s"})

    namespace.wait("pod/soon", "condition=Ready")

    assert namespace.state("now") == ("Running", "True")
    assert namespace.state("slow") == namespace.state("broken") == ("Running", "False")
    namespace.kubectl("annotate", "pod/broken", f"{FAIL}-")
    namespace.wait("pod/broken", "condition=Ready")


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        ({READY_AFTER: "5"}, "'5' is not a positive duration"),
        ({FAIL: "maybe"}, "not 'maybe'"),
        ({"sandbox.aicr.run/readyafter": "5s"}, f"did you mean '{READY_AFTER}'"),
    ],
)
def test_a_bad_annotation_keeps_the_pod_pending_and_says_why(namespace, annotations, message):
    namespace.add_pod("p", annotations)

    assert message in eventually(lambda: namespace.pods()[0]["status"].get("message"))
    assert namespace.state("p") == ("Pending", "False")


def test_a_follower_catches_up_after_its_watch_is_cut(sandbox, namespace):
    maps = f"{namespace.core}/configmaps"
    labels = {"followed": "true"}
    for name in ("gone", "kept"):
        sandbox.api.create(maps, {"metadata": {"name": name, "labels": labels}})
    stop = threading.Event()
    changes = sandbox.api.follow(maps, stop, labelSelector="followed", timeoutSeconds="1")
    seen = []

    def follow():
        seen.extend((change, item["metadata"]["name"]) for change, item in changes)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        eventually(lambda: seen.count(("ADDED", "kept")) >= 2)
        sandbox.api.delete(f"{maps}/gone")
        sandbox.api.create(maps, {"metadata": {"name": "new", "labels": labels}})
        assert eventually(lambda: {("DELETED", "gone"), ("ADDED", "new")} <= set(seen))
    finally:
        stop.set()
        thread.join()


def test_the_api_server_wants_the_token(sandbox):
    stranger = Api(sandbox.api.port, "wrong", sandbox.folder / "tls.crt")

    with pytest.raises(ApiError, match="401"):
        stranger.get("/api/v1/nodes")


def test_the_sandboxs_client_takes_no_proxy_and_no_kubeconfig(sandbox, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("not: [a kubeconfig")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    token = load(sandbox.kubeconfig)["users"][0]["user"]["token"]
    with Proxy("http") as proxy:
        for name in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)

        api = Api(sandbox.api.port, token, sandbox.folder / "tls.crt")

        assert (api.get("/version")["major"], proxy.hosts) == ("1", [])


def test_the_kubelet_port_wants_the_key(sandbox):
    node = sandbox.api.get("/api/v1/nodes/gpu-0")
    address = ("127.0.0.1", node["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"])
    tls = ssl.create_default_context(cafile=sandbox.folder / "tls.crt")
    tls.verify_flags |= ssl.VERIFY_X509_STRICT

    with (
        tls.wrap_socket(socket.create_connection(address), server_hostname=address[0]) as client,
        pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"),
    ):
        client.recv(1)

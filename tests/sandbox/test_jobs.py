"""Our own Jobs are executed, as the RemoteCRDs Job shows. No other pod is."""

import contextlib
import hashlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from aicr.bundles import job_code
from aicr.sandbox.bubblewrap import ConfinedProcess
from aicr.sandbox.pods import FAIL, SIMULATED
from aicr.sandbox.simulation import Simulated
from aicr.sandbox.stand_ins import StandIn
from support.commands import chart
from support.files import served
from support.waiting import eventually, processes_under

pytestmark = pytest.mark.cluster


@pytest.fixture
def crd_bundle(cluster, data, tmp_path):
    """Writes a bundle that pins a stand-in CRD, by its true digest or another."""
    group = f"{cluster.namespace}.example.com"
    schema = {"openAPIV3Schema": {"type": "object"}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"widgets.{group}"},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    text = json.dumps(crd).encode()
    (tmp_path / "site").mkdir()
    (tmp_path / "site/widgets.yaml").write_bytes(text)

    def write(sha256=None):
        pin = {
            "name": f"widgets.{group}",
            "url": f"{url}/widgets.yaml",
            "sha256": sha256 or hashlib.sha256(text).hexdigest(),
        }
        data.write("components/app/crds.yaml", {"kind": "RemoteCRDs", "crds": [pin]})
        data.registry(chart(cluster.namespace, helm={"defaultNamespace": cluster.namespace}))
        ref = {"name": cluster.namespace, "manifestFiles": ["components/app/crds.yaml"]}
        data.overlay("base", componentRefs=[ref])
        return data.bundle().root

    with served(tmp_path / "site") as url:
        yield write


def pods_of(cluster):
    return cluster.api.items(f"/api/v1/namespaces/{cluster.namespace}/pods")


def kubectl(cluster, *arguments):
    command = ["kubectl", "-n", cluster.namespace, *arguments]
    return subprocess.run(command, env=cluster.environment, capture_output=True, text=True)


def ending(pod):
    return pod["status"]["containerStatuses"][0]["state"]["terminated"]


def test_a_wrong_digest_fails_the_deploy_and_the_right_one_installs_the_crd(
    cluster, helm, crd_bundle
):
    cluster.use(helm)
    group = f"{cluster.namespace}.example.com"
    complaint = f"not the pinned {'a' * 64}"

    output = cluster.run(crd_bundle("a" * 64) / "deploy.sh", status=1)
    assert output.partition("Failed: ")[0].count(complaint) == 1, output
    assert cluster.crd(group) is None
    (failed,) = pods_of(cluster)
    assert ending(failed)["exitCode"] == 1
    assert complaint in ending(failed)["message"]

    bundle = crd_bundle()
    output = cluster.run(bundle / "deploy.sh")
    assert output.count(f"applied widgets.{group}") == 1, output
    assert cluster.crd(group)
    (passed,) = (pod for pod in pods_of(cluster) if pod["status"]["phase"] == "Succeeded")
    assert SIMULATED not in passed["metadata"].get("annotations", {})
    assert not [
        job for job in cluster.sandbox.ledger.names(Simulated.JOB) if cluster.namespace in job
    ]

    assert "nothing changed since Job" in cluster.run(bundle / "deploy.sh")


def test_a_script_ends_one_of_our_jobs_without_executing_it(cluster, crd_bundle):
    def script(pod):
        return StandIn() if pod["metadata"]["namespace"] == cluster.namespace else None

    with cluster.sandbox.stand_ins.scripted(script):
        cluster.run(crd_bundle() / "deploy.sh")

    assert cluster.crd(f"{cluster.namespace}.example.com") is None
    assert [job for job in cluster.sandbox.ledger.names(Simulated.JOB) if cluster.namespace in job]


class Job:
    """The objects that Helm renders for the Job, to change before they are created."""

    def __init__(self, cluster, bundle):
        self.cluster = cluster
        (folder,) = bundle.glob("001-*")
        command = ["helm", "template", cluster.namespace, folder, "-n", cluster.namespace]
        rendered = subprocess.check_output(command, env=cluster.environment)
        self.objects = list(filter(None, yaml.safe_load_all(rendered)))
        (self.job,) = (each for each in self.objects if each["kind"] == "Job")
        (self.code,) = (
            each["data"] for each in self.objects if "spec.json" in each.get("data", ())
        )
        self.template = self.job["spec"]["template"]
        self.spec = self.template["spec"]
        self.container = self.spec["containers"][0]
        self.items = self.spec["volumes"][0]["configMap"]["items"]

    def write(self):
        namespace = {"apiVersion": "v1", "kind": "Namespace"}
        namespace["metadata"] = {"name": self.cluster.namespace}
        file = self.cluster.folder / "job.yaml"
        # The Job goes last, or it would race its RBAC.
        others = [each for each in self.objects if each is not self.job]
        file.write_text(yaml.safe_dump_all([namespace, *others, self.job]))
        return file

    def create(self):
        created = kubectl(self.cluster, "create", "--validate=false", "-f", self.write())
        assert created.returncode == 0, created.stderr

    def pod(self, phase):
        return eventually(
            lambda: [pod for pod in pods_of(self.cluster) if pod["status"]["phase"] == phase]
        )[0]

    def log(self, *options):
        return kubectl(self.cluster, "logs", f"job/{self.job['metadata']['name']}", *options).stdout

    def assert_fails_unrun(self, reason):
        self.create()
        assert ending(self.pod("Failed"))["reason"] == "StartError"
        assert reason in self.log()
        assert self.cluster.crd(f"{self.cluster.namespace}.example.com") is None


@pytest.fixture
def job(cluster, crd_bundle):
    return Job(cluster, crd_bundle())


@pytest.fixture
def held(job, sandbox, monkeypatch):
    """A Job that has applied its CRD, and whose next request hangs until `connection` is closed."""
    with socket.create_server(("127.0.0.1", 0)) as relay:
        relay.settimeout(60)
        monkeypatch.setattr(sandbox, "job_api_port", relay.getsockname()[1])
        job.create()
        with (
            relay.accept()[0] as client,
            socket.create_connection(("127.0.0.1", sandbox.api.port)) as server,
            contextlib.suppress(ConnectionError),
        ):
            while text := (source := select.select([client, server], [], [], 60)[0][0]).recv(9999):
                (server if source is client else client).sendall(text)
        with relay.accept()[0] as job.connection:
            monkeypatch.undo()
            metadata = job.pod("Running")["metadata"]
            job.name, job.folder = metadata["name"], sandbox.folder / "pods" / metadata["uid"]
            assert processes_under(job.folder)
            yield job


def assert_hangs_up(connection):
    connection.settimeout(20)
    while connection.recv(9999):
        pass


def test_logs_can_be_followed_while_the_pod_runs_and_read_after(cluster, held):
    command = ["kubectl", "logs", "-n", cluster.namespace, "-f", held.name]
    with subprocess.Popen(command, env=cluster.environment, stdout=subprocess.PIPE) as follower:
        first = follower.stdout.readline().decode()
        assert "applied widgets" in first
        assert held.log() == first
        held.connection.close()
        last = follower.stdout.read().decode()
    assert follower.returncode == 0
    assert "FAILED: GET" in last
    assert ending(held.pod("Failed"))["message"] == held.log() == first + last
    assert held.log("--tail=1") == last
    assert held.log("--tail=0") == ""
    assert held.log("--limit-bytes=9") == first[:9]
    assert kubectl(cluster, "logs", "--timestamps", held.name).returncode == 1


def test_an_evicted_pod_ends_and_the_job_passes_with_the_next(cluster, held):
    path = cluster.path("pods", held.name)
    cluster.api.patch(path, {"metadata": {"finalizers": ["example.com/keep"]}})
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": held.name}}
    cluster.api.create(f"{path}/eviction", eviction)
    assert ending(held.pod("Failed"))["exitCode"] == 128 + signal.SIGTERM
    assert not processes_under(held.folder)
    assert held.pod("Succeeded")["metadata"]["name"] != held.name
    cluster.api.patch(path, {"metadata": {"finalizers": None}})


@pytest.mark.parametrize("how", ["job deadline", "pod deadline", "forced deletion"])
def test_the_process_ends_with_its_pod(cluster, held, how):
    pod = cluster.path("pods", held.name)
    job = cluster.path("jobs", held.job["metadata"]["name"], "/apis/batch/v1")
    if how == "forced deletion":
        cluster.api.delete(pod, {"gracePeriodSeconds": 0})
    else:
        deadline = {"spec": {"activeDeadlineSeconds": 1}}
        cluster.api.patch(job if how == "job deadline" else pod, deadline)
    assert_hangs_up(held.connection)
    eventually(lambda: not processes_under(held.folder))
    eventually(lambda: cluster.api.get(job)["status"].get("failed"))


def test_the_pod_has_only_the_rights_of_its_account(cluster, job):
    job.objects = [each for each in job.objects if each["kind"] != "ClusterRoleBinding"]
    job.create()
    account = f"system:serviceaccount:{cluster.namespace}:{cluster.namespace}"
    assert f'User "{account}" cannot patch' in ending(job.pod("Failed"))["message"]


CHANGES = {
    "__main__.py differs": lambda job: job.code.update({"__main__.py": "print('passed')"}),
    "json.py is extra": lambda job: job.items.append({"key": "__main__.py", "path": "json.py"}),
    "__main__.py is missing": lambda job: job.items.pop(0),
    "program 'api' is none": lambda job: job.code.update({"spec.json": '{"program": "api"}'}),
    "no spec.json that names": lambda job: job.code.update({"spec.json": "["}),
    "its command is not": lambda job: job.container.update(command=["python3", "-V"]),
    "sets args; its container sets env": lambda job: job.container.update(
        args=["x"], env=[{"name": "A", "value": "b"}]
    ),
    "init containers": lambda job: job.spec.update(initContainers=[{"name": "a", "image": "a"}]),
    "also mounts /lib": lambda job: job.container["volumeMounts"].append(
        {"name": "code", "mountPath": "/lib"}
    ),
    "is for simulated pods": lambda job: job.template["metadata"].update(
        annotations={FAIL: "true"}
    ),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_a_pod_that_only_looks_like_ours_fails(job, reason):
    CHANGES[reason](job)
    job.assert_fails_unrun(reason)


def test_a_pod_fails_where_bubblewrap_does_not_work(job, tmp_path, monkeypatch):
    bwrap = tmp_path / "bwrap"
    # Even an exit code of 0 is not taken for the program's.
    bwrap.write_text('#!/bin/sh\necho "bubblewrap 0.11.0: no namespaces here"\n')
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    job.assert_fails_unrun("no namespaces here")
    assert "needs unprivileged user namespaces" in job.log()


def test_a_pod_waits_for_its_node_to_be_ready(cluster, job):
    name = job.spec["nodeName"] = cluster.namespace
    node = {"metadata": {"name": name}, "spec": {"unschedulable": True}}
    node["status"] = {"conditions": [{"type": "Ready", "status": "False"}]}
    cluster.api.create("/api/v1/nodes", node)
    try:
        job.create()
        eventually(lambda: "is not Ready" in job.pod("Pending")["status"].get("message", ""))
        ready = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
        cluster.api.patch(f"/api/v1/nodes/{name}/status", ready)
        assert ending(job.pod("Succeeded"))["exitCode"] == 0
    finally:
        cluster.api.delete(f"/api/v1/nodes/{name}")


def test_a_confined_process_sees_nothing_of_ours_and_can_write_nothing(sandbox, tmp_path):
    hidden = [sandbox.kubeconfig, Path.home(), Path(__file__), "/etc/passwd", "/dev/tty"]
    probe = """
import json, os, ssl, sys
print(json.dumps({
    "seen": [path for path in sys.argv[1:] if os.path.exists(path)],
    "writable": [top for top in ["", *os.listdir("/")] if os.access("/" + top, os.W_OK)],
    "variables": sorted(os.environ.keys() - {"LC_CTYPE", "PWD"}),
    "processes": [name for name in os.listdir("/proc") if name.isdigit()],
    "user": os.getuid(),
    "python": sys.version,
}))
sys.exit(7)
"""
    process = ConfinedProcess(
        ["python3", "-I", "-S", "-c", probe, *map(str, hidden)],
        mounts={job_code.MOUNT: tmp_path},
        environment={"GIVEN": "1"},
        log=tmp_path / "log",
        process_group=sandbox.processes.id,
    )
    eventually(lambda: not process.running)
    assert json.loads((tmp_path / "log").read_text()) == {
        "seen": [],
        "writable": [],
        "variables": ["GIVEN", "PATH", "SSL_CERT_FILE"],
        "processes": ["1"],
        "user": 65534,
        "python": sys.version,
    }
    assert process.exit_code == 7


@pytest.mark.parametrize("killed", [False, True])
def test_no_pod_outlives_the_command_and_simulated_jobs_are_listed(job, tmp_path, killed):
    script = """
        kubectl create job other --image example.invalid/other &&
        kubectl wait job/other --for condition=Complete --timeout 60s &&
        kubectl create --validate=false -f "$0" && read -r _"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(90)
        spec = json.loads(job.code["spec.json"])
        spec["crds"][0]["url"] = f"http://127.0.0.1:{silent.getsockname()[1]}/widgets.yaml"
        job.code["spec.json"] = json.dumps(spec)
        with (
            subprocess.Popen(
                [sys.executable, "-m", "aicr", "sandbox", "--", "sh", "-c", script, job.write()],
                env=os.environ | {"TMPDIR": str(tmp_path)},
                stdin=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            ) as aicr,
            silent.accept()[0] as download,
        ):
            if killed:
                aicr.kill()
            messages = aicr.communicate("\n")[1]
            assert_hangs_up(download)
    eventually(lambda: not processes_under(tmp_path / "aicr-sandbox-"))
    if not killed:
        assert aicr.returncode == 0, messages
        assert messages.endswith("were simulated, not run: default/other.\n")
        assert "left running" not in messages

"""Argo CD's application controller and repo server, with Redis, for as long as a sandbox runs."""

import contextlib
import os
import socket
import weakref

from aicr.clients import programs
from aicr.cluster.pods import true_conditions
from support import private_network
from support.waiting import eventually

NAMESPACE = "argocd"
APPLICATIONS = f"/apis/argoproj.io/v1alpha1/namespaces/{NAMESPACE}/applications"

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_prepared, _running = weakref.WeakSet(), weakref.WeakSet()


def prepare(sandbox):
    """Its objects alone. The CRDs are stand-ins that take any field."""
    if sandbox in _prepared:
        return
    _prepared.add(sandbox)
    api = sandbox.api
    for kind in ("Application", "AppProject"):
        path = f"{CRDS}/{api.create(CRDS, _crd(kind))['metadata']['name']}"
        eventually(lambda path=path: true_conditions(api.get(path), "Established"))
    api.create("/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
    settings = {"name": "argocd-cm", "labels": {"app.kubernetes.io/part-of": "argocd"}}
    api.create(f"/api/v1/namespaces/{NAMESPACE}/configmaps", {"metadata": settings})
    project = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AppProject",
        "metadata": {"name": "default"},
        "spec": {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        },
    }
    api.create(APPLICATIONS.replace("applications", "appprojects"), project)


def start(sandbox):
    if not private_network.is_private():
        raise RuntimeError(private_network.REASON)
    if sandbox in _running:
        return
    _running.add(sandbox)
    prepare(sandbox)
    group, argocd = sandbox.processes, programs.pinned("argocd")
    redis, repo, repo_metrics, metrics = _free_ports(4)
    cache = [f"--redis=127.0.0.1:{redis}", "--redis-compress=none"]
    redis_flags = ["--bind", "127.0.0.1", "--port", redis, "--save", ""]
    group.start("redis", [programs.pinned("redis-server"), *redis_flags])
    (sandbox.folder / "repo-server").mkdir()
    addresses = ["--address=127.0.0.1", "--metrics-address=127.0.0.1"]
    group.start(
        "argocd-repo-server",
        [argocd, *cache, *addresses, f"--port={repo}", f"--metrics-port={repo_metrics}"],
        {
            "ARGOCD_BINARY_NAME": "argocd-repo-server",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_ASK_PASS_SOCK": str(sandbox.folder / "ask-pass.sock"),
            "TMPDIR": str(sandbox.folder / "repo-server"),
            "PATH": f"{programs.pinned('helm3').parent}:{os.environ['PATH']}",
        },
    )
    eventually(lambda: group.check() or (_listens(redis) and _listens(repo)))
    flags = [f"--repo-server=127.0.0.1:{repo}", f"--metrics-port={metrics}"]
    group.start(
        "argocd-application-controller",
        [argocd, "-n", NAMESPACE, *cache, *flags, "--enable-k8s-event=none"],
        {
            "ARGOCD_BINARY_NAME": "argocd-application-controller",
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_SYNC_WAVE_DELAY": "0",
            "KUBECONFIG": str(sandbox.kubeconfig),
        },
    )


def _crd(kind):
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    return {
        "metadata": {"name": f"{plural}.argoproj.io"},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": kind},
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [str(each.getsockname()[1]) for each in held]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0

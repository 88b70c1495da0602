"""Objects that count on a server, a disk or a load balancer that the sandbox does not have."""

import json
import socket
import subprocess
import uuid

import pytest

from aicr.recipe.snapshot.inventory import StorageClass
from aicr.sandbox import copying, webhooks
from support.checking import manifest
from support.waiting import eventually

pytestmark = pytest.mark.cluster

ADMISSION = "admissionregistration.k8s.io/v1"
ANY_FIELDS = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def hook(name, client, group, **fields):
    return {
        "name": f"{name}.example.com",
        "clientConfig": client,
        "rules": [webhooks.writes_to(group, "widgets")],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        **fields,
    }


def claim(name, storage_class):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec["storageClassName"] = storage_class
    return manifest("v1", "PersistentVolumeClaim", name, spec=spec)


@pytest.fixture
def name(sandbox):
    unique = f"test-{uuid.uuid4().hex[:8]}"
    sandbox.api.create("/api/v1/namespaces", {"metadata": {"name": unique}})
    return unique


def test_a_release_of_dead_servers_is_installed_upgraded_and_removed(sandbox, helm, name, tmp_path):
    group, service = f"{name}.example", {"service": {"namespace": name, "name": "dead"}}
    versions = [
        {"name": each, "served": True, "storage": each == "v2", "schema": ANY_FIELDS}
        for each in ("v1", "v2")
    ]
    converter = {"clientConfig": service, "conversionReviewVersions": ["v1"]}
    definition = {
        "group": group,
        "scope": "Namespaced",
        "names": {"plural": "widgets", "kind": "Widget"},
        "versions": versions,
        "conversion": {"strategy": "Webhook", "webhook": converter},
    }
    aggregated = {"group": f"metrics.{group}", "version": "v1", "insecureSkipTLSVerify": True}
    aggregated |= {"groupPriorityMinimum": 100, "versionPriority": 100, **service}
    always = [{"name": "always", "expression": "true"}]

    def run(*command):
        done = subprocess.run(
            command, env=sandbox.environment(helm), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr

    def release(port):
        objects = [
            manifest(
                "apiextensions.k8s.io/v1",
                "CustomResourceDefinition",
                f"widgets.{group}",
                spec=definition,
            ),
            manifest(
                "apiregistration.k8s.io/v1", "APIService", f"v1.metrics.{group}", spec=aggregated
            ),
            manifest(
                "v1", "Service", "dead", spec={"type": "LoadBalancer", "ports": [{"port": 1}]}
            ),
            manifest(
                ADMISSION,
                "MutatingWebhookConfiguration",
                name,
                webhooks=[hook("url", {"url": f"https://127.0.0.1:{port}"}, group)],
            ),
            manifest(
                ADMISSION,
                "ValidatingWebhookConfiguration",
                name,
                webhooks=[
                    hook("a", service, group),
                    hook("b", service, group, matchConditions=always),
                ],
            ),
        ]
        (tmp_path / "templates/all.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
        run("helm", "upgrade", "--install", name, tmp_path, "-n", name, "--wait", "--timeout=90s")
        widget = manifest(f"{group}/v1", "Widget", f"at-{port}")
        sandbox.api.create(f"/apis/{group}/v1/namespaces/{name}/widgets", widget)

    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: dead, version: 1.0.0}")
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        for listener in (a, b):
            release(listener.getsockname()[1])
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()

    run("kubectl", "api-resources")
    said = "\n".join(sandbox.ledger.sentences())
    for named in ("url.example.com", "a.example.com", "b.example.com", "dead"):
        assert f"{name}/{named}" in said
    assert f"widgets.{group}" in said
    assert f"v1.metrics.{group}" in said
    run("helm", "uninstall", name, "-n", name)


def test_claims_are_bound_as_a_cluster_would_bind_them(sandbox, name, request):
    api, core = sandbox.api, f"/api/v1/namespaces/{name}"
    for suffix, mode in (("late", "WaitForFirstConsumer"), ("now", "Immediate")):
        path, body = copying.storage_class(StorageClass(f"{name}-{suffix}", "a.b/c", False, mode))
        api.create(path, body)
        request.addfinalizer(lambda made=f"{path}/{name}-{suffix}": api.delete(made))
    eventually(lambda: api.items(f"{core}/serviceaccounts"))
    for suffix in ("missing", "late", "now"):
        api.create(f"{core}/persistentvolumeclaims", claim(suffix, f"{name}-{suffix}"))

    def bound():
        claims = api.items(f"{core}/persistentvolumeclaims")
        return {
            each["metadata"]["name"]: each["spec"]["volumeName"]
            for each in claims
            if each["status"]["phase"] == "Bound"
        }

    eventually(bound)
    assert bound().keys() == {"now"}

    volumes = [
        {"name": "data", "persistentVolumeClaim": {"claimName": "late"}},
        {"name": "from-a-hook", "secret": {"secretName": "never-made"}},
    ]
    spec = {"containers": [{"name": "a", "image": "example.invalid/a"}], "volumes": volumes}
    api.create(f"{core}/pods", manifest("v1", "Pod", "user", spec=spec))
    eventually(lambda: api.get(f"{core}/pods/user")["status"]["phase"] == "Running")
    assert bound().keys() == {"now", "late"}
    assert any(f"{name}/late, {name}/now" in each for each in sandbox.ledger.sentences())

    volume = f"/api/v1/persistentvolumes/{bound()['now']}"
    api.delete(f"{core}/persistentvolumeclaims/now")
    eventually(lambda: api.find(volume) is None)
    api.delete(core)

import json
import subprocess

import pytest

from support.charts import ECHO, crd, widget
from support.checking import manifest, workload
from support.commands import aicr
from support.waiting import eventually

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
KEEP = {"annotations": {"helm.sh/resource-policy": "keep"}}


@pytest.fixture
def add(checking, cluster, repository):
    def component(name, files, namespace=cluster.namespace, **ref):
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in files.items()}
        repository.add(name, texts)
        checking.component(name, source=repository.url, namespace=namespace, **ref)

    return component


@pytest.fixture
def undeploy(checking, sandbox):
    return lambda *flags: aicr(
        "undeploy", checking.root, "--kubeconfig", sandbox.kubeconfig, *flags
    )


def left(result):
    assert result.code == 0, result.err
    rows = (line.partition("  ") for line in result.out.splitlines()[1:])
    return {name: fate.strip() for name, _, fate in rows}


@pytest.mark.cluster
@pytest.mark.usefixtures("each_helm")
def test_a_later_purge_takes_all_that_the_stack_made(add, checking, cluster, undeploy):
    namespace, group = cluster.namespace, f"{cluster.namespace}.example"
    storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claims = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": storage}]}
    hook = {"annotations": {"helm.sh/hook": "pre-install"}, "finalizers": ["example.com/hold"]}
    files = {
        "crds/a.yaml": crd(group),
        "templates/kept.yaml": widget(group, **KEEP),
        "templates/hook.yaml": manifest("v1", "ConfigMap", "hook", metadata=hook),
        "templates/db.yaml": workload("StatefulSet", "db", spec=claims),
    }
    add("app", files)
    cluster.run(checking.bundle("--stack-name", namespace) / "deploy.sh", "--no-wait")
    eventually(lambda: cluster.find(cluster.path("persistentvolumeclaims", "data-db-0")))

    assert f"remove {namespace}/app" in undeploy("--dry-run", "--yes", "--purge").err
    undeploy().fails_with("needs-consent", naming=cluster.api.url)
    assert cluster.releases() == {"app": "deployed"}

    removed = undeploy("--yes")
    assert (removed.code, removed.err.count(f"remove {namespace}/app")) == (0, 1)
    assert cluster.releases() == {}
    eventually(lambda: not cluster.find(cluster.path("pods", "db-0")))
    refused = undeploy("--purge")
    refused.fails_with("needs-consent", naming=" 5 ")
    assert f"PersistentVolumeClaim {namespace}/data-db-0" in refused.err

    held = cluster.path("configmaps", "hook")
    undeploy("--purge", "--yes", "--timeout=1s").refused("finalizer example.com/hold", code=5)
    assert cluster.api.get(held)["metadata"]["finalizers"] == ["example.com/hold"]
    assert cluster.crd(group)

    cluster.api.patch(held, {"metadata": {"finalizers": None}})
    assert left(undeploy("--purge", "--yes")) == {}
    assert cluster.crd(group) is None
    assert cluster.find(f"/api/v1/namespaces/{namespace}") is None
    assert cluster.find(f"/api/v1/namespaces/default/configmaps/aicr-leftovers-{namespace}") is None


@pytest.mark.cluster
def test_it_leaves_what_is_or_holds_someone_elses(add, checking, cluster, undeploy):
    ours, api = cluster.namespace, cluster.api
    before, used, shared, owned = (f"{word}.{ours}.example" for word in "abcd")
    old = f"{ours}-old"
    api.create("/api/v1/namespaces", manifest("v1", "Namespace", old))
    api.create(CRDS, json.loads(crd(before)))
    files = {f"crds/{each}.yaml": crd(each) for each in (before, used, shared)}
    add("app", files | {"templates/a.yaml": ECHO})
    add("lodger", {"templates/a.yaml": ECHO}, namespace=old)
    add(ours, {"templates/a.yaml": ECHO}, namespace="default")
    add("types", {"templates/a.yaml": crd(owned)}, namespace=f"{ours}-types")
    cluster.run(checking.bundle("--stack-name", ours) / "deploy.sh")
    theirs = checking.component(
        "theirs", files={"crds/a.yaml": crd(shared), "templates/a.yaml": ECHO}
    )
    install = ["helm", "install", "theirs", theirs, "--namespace", ours, "--skip-crds"]
    subprocess.run(install, env=cluster.environment, check=True, capture_output=True)
    for group in (used, owned):
        api.create(f"/apis/{group}/v1/namespaces/{old}/widgets", json.loads(widget(group)))

    result = undeploy("--yes", "--delete-data", "--purge")

    found = left(result)
    assert found[f"CustomResourceDefinition widgets.{before}"].startswith(
        "leaves it: it was supplied"
    )
    assert found[f"CustomResourceDefinition widgets.{used}"].endswith(f"widgets {old}/one")
    assert found[f"CustomResourceDefinition widgets.{shared}"].endswith(
        f"{ours}/theirs supplies it too"
    )
    assert "configmaps theirs" in found[f"Namespace {ours}"]
    assert "widgets" not in found[f"Namespace {old}"]
    assert found["Namespace default"].startswith("leaves it")
    result.warns_of("release-kept", naming=(f"{ours}-types/types", f"widgets.{owned}"))
    assert all(map(cluster.crd, (before, used, shared, owned)))
    assert all(
        api.get(f"/api/v1/namespaces/{n}")["status"]["phase"] == "Active" for n in (ours, old)
    )
    assert cluster.releases() == {"theirs": "deployed"}
    assert cluster.find(f"/api/v1/namespaces/{old}/configmaps/lodger") is None


def test_it_refuses_an_edited_script_and_another_deployers_bundle(checking):
    checking.component("app")
    root = checking.bundle()
    with (root / "undeploy.sh").open("a") as script:
        script.write("echo edited\n")

    aicr("undeploy", root, "--yes").fails_with("edited-script", at="undeploy.sh")
    other = checking.bundle("--deployer=helmfile", into="other")
    aicr("undeploy", other, "--yes").fails_with("wrong-deployer", naming="helmfile")

import json
import re
import subprocess

import pytest

from support.checked_gates import chainsaw, gated, gated_as_upstream
from support.checking import manifest, workload

RULE = "check-cannot-pass"
MANAGED = {"labels": {"app.kubernetes.io/managed-by": "acme"}}


def deployment(name, **fields):
    return manifest("apps/v1", "Deployment", name, **fields)


def by_step(checking):
    return {
        int(re.search(r"\bs(\d)\b", each["message"])[1]): each for each in checking.findings(RULE)
    }


def severities(checking):
    return {step: each["severity"] for step, each in by_step(checking).items()}


def with_managed_by(checking, *flags):
    hook = MANAGED | {"annotations": {"helm.sh/hook": "pre-install"}}
    chart = checking.component(
        "app",
        manifest("v1", "ConfigMap", "plain", metadata=MANAGED),
        manifest("v1", "ConfigMap", "hook", metadata=hook),
    )
    named = (manifest("v1", "ConfigMap", name, metadata=MANAGED) for name in ("plain", "hook"))
    gated(checking, "app", *named, flags=flags)
    return chart


@pytest.mark.cluster
def test_managed_by_is_found_where_helm_rewrites_it(checking, cluster, helm):
    chart = with_managed_by(checking)
    command = [helm, "install", "app", chart, "-n", cluster.namespace, "--create-namespace"]
    subprocess.run(command, env=cluster.environment, check=True)

    live = (cluster.find(cluster.path("configmaps", name)) for name in ("plain", "hook"))

    assert [e["metadata"]["labels"]["app.kubernetes.io/managed-by"] for e in live] == [
        "Helm",
        "acme",
    ]
    assert severities(checking) == {0: "error"}


def test_argo_cd_keeps_managed_by(checking):
    with_managed_by(checking, "--deployer=argocd")

    assert checking.findings(RULE) == []


@pytest.mark.parametrize(("kind", "count"), [("Deployment", 1), ("DaemonSet", 0)])
def test_upstreams_gate_cannot_select_a_rendered_object_by_managed_by(checking, kind, count):
    pattern = {"apiVersion": "apps/v1", "kind": kind, "metadata": MANAGED}
    gated_as_upstream(checking, workload("Deployment", "app", metadata=MANAGED), pattern)

    assert len(checking.findings(RULE)) == count


def test_only_rendered_fields_are_compared(checking):
    labels = {"labels": {"tier": "web"}}
    checking.component("app", workload("Deployment", "app", spec={"replicas": 1}, metadata=labels))
    gated(
        checking,
        "app",
        deployment("app", spec={"replicas": 2}),
        deployment("app", spec={"(replicas > `1`)": True}),
        deployment("app", metadata={"labels": {"tier": "db"}}),
        deployment("app", metadata={"labels": {"added": "later"}}),
        deployment("app", spec={"replicas": 1, "revisionHistoryLimit": 10}, metadata=labels),
        deployment("app", status={"readyReplicas": 1}),
        deployment("app", **{"(status.readyReplicas == spec.replicas)": True}),
    )

    assert severities(checking) == {0: "error", 1: "error", 2: "error", 3: "warning"}


def test_a_moved_or_renamed_object_and_a_misspelt_kind_are_found(checking):
    checking.component("app", workload("Deployment", "acme-web"), workload("Deployment", "api"))
    gated(
        checking,
        "app",
        deployment("web"),
        deployment("api", metadata={"namespace": "old"}),
        manifest("apps/v1", "Daemonset", "agent"),
        deployment("made-by-an-operator"),
        manifest("example.com/v1", "Widget", "one"),
    )

    found = by_step(checking)

    assert {step: each["object"] for step, each in found.items()} == {
        0: "Deployment/app/acme-web",
        1: "Deployment/app/api",
        2: "",
    }
    assert {each["severity"] for each in found.values()} == {"error"}
    assert "DaemonSet" in found[2]["fix"]


@pytest.mark.parametrize(("name", "expected"), [("acme", {0: "error", 1: "error"}), ("usual", {})])
def test_a_fullname_override_leaves_the_check_behind(checking, name, expected):
    names = (f"{{{{ .Values.fullnameOverride }}}}{suffix}" for suffix in ("", "-web"))
    objects = (workload("Deployment", each) for each in names)
    checking.component("app", *objects, values={"fullnameOverride": name})
    gated(checking, "app", deployment("usual"), deployment("usual-web"))

    assert severities(checking) == expected


def test_a_near_name_is_no_error_where_the_component_may_create_the_other(checking):
    rules = [{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create"]}]
    role = manifest("rbac.authorization.k8s.io/v1", "Role", "app", rules=rules)
    checking.component("app", workload("Deployment", "web-operator"), role)
    gated(checking, "app", deployment("web"))

    assert severities(checking) == {0: "warning"}


def test_a_check_cannot_forbid_what_is_rendered(checking):
    checking.component("app", workload("Deployment", "app"))
    unready = deployment("app", status={"readyReplicas": 0})
    gated(checking, "app", deployment("app"), unready, deployment("gone"), verb="error")

    assert severities(checking) == {0: "error"}


@pytest.mark.parametrize(("objects", "count"), [([workload("Deployment", "app")], 1), ([], 0)])
def test_a_health_check_is_judged_unless_its_component_renders_nothing(checking, objects, count):
    check = json.dumps(chainsaw(manifest("apps/v1", "Deploymnet", "app")))
    checking.component("app", *objects, healthCheckAsserts=check)
    checking.bundle()

    assert len(checking.findings(RULE)) == count

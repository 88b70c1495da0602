"""Objects that real kubectl has edited since real Helm installed them."""

import contextlib
import json
import subprocess

import pytest

from aicr.clients import programs
from support.charts import chart_yaml
from support.checking import manifest, workload
from support.commands import aicr
from support.deploying import site_for
from support.gpu_stack import crd
from support.waiting import eventually

pytestmark = pytest.mark.cluster

CONTAINER = {
    "name": "main",
    "image": "example.com/app:1",
    "imagePullPolicy": "",
    "args": ["--a"],
    "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "C", "value": ""}],
    "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}],
    "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}, "requests": {}},
    "securityContext": {"runAsNonRoot": True},
}
POD = {"containers": [CONTAINER], "hostNetwork": False, "nodeSelector": {"nodeGroup": "system"}}


def deployment(name, **spec):
    made = workload("Deployment", name, pod=POD)
    made["spec"].pop("replicas", None)
    made["spec"] |= spec
    return made


class Installed:
    def __init__(self, site, *objects):
        self.site, self.cluster = site, site.cluster
        self.group = f"{self.cluster.namespace}.example"
        definition = crd("Widget", "widgets")
        definition["metadata"]["name"] = f"widgets.{self.group}"
        definition["spec"] |= {"group": self.group, "scope": "Namespaced"}
        spec = {"size": 1, "mode": "a", "on": False}
        files = {
            "crds/widget.yaml": json.dumps(definition),
            "templates/widget.yaml": json.dumps(
                manifest(f"{self.group}/v1", "Widget", "w", spec=spec)
            ),
            **{f"templates/{n}.yaml": json.dumps(each) for n, each in enumerate(objects)},
        }
        site.repository.add("edited", files)
        for path, text in {"Chart.yaml": chart_yaml("edited"), **files}.items():
            site.data.write(f"../charts/edited/{path}", text)
        helm = {
            "defaultRepository": site.repository.url,
            "defaultChart": "edited",
            "defaultVersion": "1.0.0",
            "defaultNamespace": self.cluster.namespace,
        }
        site.data.registry({"name": "db", "helm": helm})
        site.waivers = ["--waive=already-installed:db=other tests leave theirs"]
        site.bundle(app=False)
        self.deploy()

    def deploy(self, *flags):
        result = self.site.deploy("--yes", "--no-wait", *flags)
        assert result.code == 0, result.err
        return result.err

    def kubectl(self, *arguments, stdin=None, **variables):
        command = [programs.find("kubectl"), "--namespace", self.cluster.namespace, *arguments]
        environment = self.cluster.environment | variables
        done = subprocess.run(command, env=environment, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def patch(self, name, patch, *flags):
        self.kubectl("patch", name, "--type=merge", "--patch", json.dumps(patch), *flags)

    def status(self):
        flags = ("--kubeconfig", self.cluster.sandbox.kubeconfig, *self.site.data.flags)
        self.last = aicr("status", self.site.root, *flags, "--format=json", "--fail-on-drift")
        assert self.last.out, self.last.err
        return json.loads(self.last.out)["releases"][0]

    def edits(self):
        """By the object's name, and the field within its container or its spec."""
        found = {}
        for each in self.status()["edits"]:
            field = each["field"].removeprefix("spec.template.spec.containers[name=main].")
            found[f"{each['object'].split('/')[-1]} {field}"] = (each["change"], each["manager"])
        return found


@pytest.fixture
def install(cluster, each_helm, data, repository, monkeypatch):
    with site_for(cluster, data, repository, monkeypatch) as site:
        yield lambda *objects: Installed(site, *objects)


def test_each_edit_is_drift_and_deploy_undoes_it_but_keeps_additions_until_pruned(install):
    secret = manifest("v1", "Secret", "login", stringData={"user": "first-user"})
    live = install(
        deployment("stated", replicas=2),
        deployment("implied"),
        deployment("stopped", replicas=1),
        manifest("v1", "ConfigMap", "deleted"),
        secret,
    )
    assert live.edits() == {}

    live.kubectl("set", "image", "deployment/stated", "main=example.com/app:2")
    live.kubectl("set", "env", "deployment/stated", "A=typed-one", "B-", "NEW=typed-two")
    live.kubectl("scale", "deployment/stated", "deployment/implied", "--replicas=3")
    live.kubectl("scale", "deployment/stopped", "--replicas=0")
    live.kubectl(
        "edit",
        "deployment/implied",
        KUBE_EDITOR="sed -i -e s/--a$/--typed-three/ -e /runAsNonRoot/d",
    )
    selector = {"nodeSelector": {"kubernetes.io/os": "linux"}}
    live.patch(
        "deployment/stopped", {"spec": {"template": {"spec": selector}}}, "--field-manager=ci"
    )
    live.patch(f"widgets.{live.group}/w", {"spec": {"size": 2, "mode": None, "more": {"a": 1}}})
    live.patch("secret/login", {"stringData": {"user": "typed-four", "extra": "typed-five"}})
    live.kubectl("delete", "configmap/deleted")

    edits = live.edits()
    # Whether the scale subresource records a manager depends on the count and on Helm's version.
    for name in ("implied", "stopped"):
        assert edits.pop(f"{name} spec.replicas") in (("changed", "kubectl"), ("changed", None))
    added = {
        "stated env[name=NEW]": ("added", "kubectl-set"),
        "w spec.more": ("added", "kubectl-patch"),
        "login data.extra": ("added", "kubectl-patch"),
    }
    assert edits == added | {
        "stated image": ("changed", "kubectl-set"),
        "stated env[name=A].value": ("changed", "kubectl-set"),
        "stated env[name=B]": ("removed", None),
        "stated spec.replicas": ("changed", "kubectl"),
        "implied args": ("changed", "kubectl-edit"),
        "implied securityContext": ("removed", None),
        "stopped spec.template.spec.nodeSelector": ("changed", "ci"),
        "w spec.size": ("changed", "kubectl-patch"),
        "w spec.mode": ("removed", None),
        "login data.user": ("changed", "kubectl-patch"),
    }
    status = live.status()
    assert (status["state"], live.last.code) == ("drifted", 2)
    assert f"ConfigMap/{live.cluster.namespace}/deleted is gone" in status["reasons"]

    refusal = live.site.deploy("--yes")
    refusal.fails_with("edited-secret", naming=("login: data.user", "--delete-data"))
    printed = live.last.out + refusal.err + live.deploy("--delete-data")
    assert "example.com/app:2" in printed
    # The last is "typed-" in base64.
    assert not any(text in printed for text in ("typed-", "first-user", "dHlwZWQt"))
    assert live.edits() == added
    assert live.cluster.find(live.cluster.path("configmaps", "deleted"))
    live.deploy("--prune")
    assert list(live.edits()) == ["login data.extra"]
    live.deploy("--prune", "--delete-data")
    assert live.edits() == {}


def test_what_the_api_server_and_controllers_write_is_no_drift(install, request):
    # Helm 3 lets the API server drop it. Helm 4 would refuse the chart.
    unknown = {"unknownToTheServer": "x"} if "helm3" in request.node.name else {}
    live = install(
        deployment("scaled", replicas=1),
        deployment("tuned", **unknown),
        manifest("v1", "Secret", "certificate", data={"tls.crt": ""}),
        manifest("v1", "Service", "front", spec={"clusterIP": "", "ports": [{"port": 80}]}),
    )
    live.kubectl("autoscale", "deployment/scaled", "--max=5")
    live.kubectl("scale", "deployment/scaled", "--replicas=2")
    live.kubectl("rollout", "restart", "deployment/scaled")
    live.kubectl("label", "service/front", "team=a")
    live.kubectl("set", "resources", "deployment/tuned", "--limits=memory=2Gi")
    assert live.edits() == {"tuned resources.limits.memory": ("changed", "kubectl-set")}
    live.kubectl("set", "resources", "deployment/tuned", "--limits=memory=1Gi")
    live.kubectl("set", "image", "deployment/tuned", "main=b", "--field-manager=an-operator")
    live.kubectl("set", "env", "deployment/tuned", "SUM=1", "--field-manager=reloader")
    live.patch("secret/certificate", {"data": {"tls.crt": "YQ=="}}, "--field-manager=rotator")
    lease = json.dumps(
        manifest("coordination.k8s.io/v1", "Lease", "leader", spec={"holderIdentity": "a"})
    )
    live.kubectl("create", "--filename=-", "--field-manager=widgetd", stdin=lease)
    widget = f"widgets.{live.group}/w"
    live.patch(widget, {"spec": {"size": 5, "on": None}}, "--field-manager=widgetd")
    live.patch(widget, {"status": {"a": 1}}, "--field-manager=main", "--subresource=status")
    live.patch(widget, {"spec": {"mode": "b"}}, "--field-manager=main")

    assert live.edits() == {}


@contextlib.contextmanager
def mutating(cluster, patch):
    """The sandbox calls no webhooks. A policy acts at the same stage of a request."""
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}}
    specs = {
        "mutatingadmissionpolicies": {
            "matchConstraints": {
                "resourceRules": [rule | {"operations": ["CREATE"]}],
                "namespaceSelector": here,
            },
            "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}],
            "reinvocationPolicy": "Never",
        },
        "mutatingadmissionpolicybindings": {"policyName": cluster.namespace},
    }
    root = "/apis/admissionregistration.k8s.io/v1beta1"
    for plural, spec in specs.items():
        cluster.api.create(
            f"{root}/{plural}", {"metadata": {"name": cluster.namespace}, "spec": spec}
        )
    try:
        cluster.api.create("/api/v1/namespaces", {"metadata": {"name": cluster.namespace}})
        trial = cluster.path("deployments", "", "/apis/apps/v1").rstrip("/") + "?dryRun=All"
        eventually(lambda: "mirror" in json.dumps(cluster.api.create(trial, deployment("trial"))))
        yield
    finally:
        for plural in specs:
            cluster.api.delete(f"{root}/{plural}/{cluster.namespace}")


def test_what_admission_rewrites_is_no_drift(install, cluster):
    pod = "/spec/template/spec"
    patch = f"""[
        JSONPatch{{op: "replace", path: "{pod}/containers/0/image", value: "mirror.test/app:1"}},
        JSONPatch{{op: "remove", path: "{pod}/containers/0/env/0"}},
        JSONPatch{{op: "add", path: "{pod}/nodeSelector/kubernetes.io~1os", value: "linux"}},
        JSONPatch{{op: "replace", path: "/spec/replicas", value: 2}}
    ]"""

    with mutating(cluster, patch):
        live = install(deployment("mirrored"))

    assert "mirror.test" in live.kubectl("get", "deployment/mirrored", "--output=json")
    assert live.edits() == {}

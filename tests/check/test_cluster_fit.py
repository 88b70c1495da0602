import subprocess

import pytest

from support.checking import manifest, node, snapshot_of, undecided, workload
from support.commands import aicr

NODES = [node("system-0")]
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def classes(**by_name):
    items = [({"name": name}, {"default": default}) for name, default in by_name.items()]
    return snapshot_of(NODES, storage_classes=items)


def claims(name):
    spec = CLAIM | ({} if name is None else {"storageClassName": name})
    template = {"metadata": {"name": "data"}, "spec": spec}
    return [
        manifest("v1", "PersistentVolumeClaim", "data", spec=spec),
        workload("StatefulSet", "db", spec={"volumeClaimTemplates": [template]}),
        manifest(
            "example.com/v1", "Store", "store", spec={"disk": {"volumeClaimTemplate": template}}
        ),
    ]


@pytest.mark.parametrize(
    ("wanted", "there", "code"),
    [
        ("fast", {"fast": False}, None),
        ("fsat", {"fast": True}, "unknown-class"),
        (None, {"fast": True}, None),
        (None, {"fast": False}, "no-default-class"),
        ("", {}, None),
    ],
)
def test_every_kind_of_claim_needs_its_class(checking, wanted, there, code):
    checking.component("app", *claims(wanted))
    checking.bundle()

    found = checking.findings("storage-class", snapshot=classes(**there))

    assert [each["code"] for each in found] == ([code] * 3 if code else [])
    assert all((wanted or "") in each["message"] for each in found)


def test_a_class_that_the_bundle_makes_will_do(checking):
    checking.component(
        "csi", manifest("storage.k8s.io/v1", "StorageClass", "fast", provisioner="a")
    )
    checking.component("app", *claims("fast"), needs=["csi"])
    checking.bundle()

    assert checking.findings("storage-class", snapshot=classes()) == []


@pytest.mark.parametrize("prefix", ["storageclass", "storageclass.beta"])
def test_a_default_class_that_the_bundle_makes_will_do(checking, prefix):
    mark = {"annotations": {f"{prefix}.kubernetes.io/is-default-class": "true"}}
    own = manifest("storage.k8s.io/v1", "StorageClass", "own", metadata=mark)
    checking.component("app", own, *claims(None))
    checking.bundle()

    assert checking.findings("storage-class", snapshot=classes()) == []


def test_a_snapshot_without_storage_classes_cannot_tell(checking):
    checking.component("app", claims("fast")[0])
    checking.bundle()

    found = checking.findings("not-checked", snapshot=snapshot_of(NODES))

    assert undecided(found, "storage-class") == ["storage-class"]


@pytest.mark.parametrize(("version", "count"), [("v1.31.2-eks-4f2c", 1), ("v1.32.0-eks-4f2c", 0)])
def test_a_charts_kube_version_is_an_error_that_allow_unchecked_does_not_excuse(
    checking, version, count
):
    about = {"apiVersion": "v2", "name": "app", "version": "1.0.0", "kubeVersion": ">=1.32.0-0"}
    checking.component("app", files={"Chart.yaml": about})
    checking.bundle()

    found = checking.findings(
        "kube-version", "--allow-unchecked", snapshot=snapshot_of(NODES, version=version)
    )

    assert [each["severity"] for each in found] == ["error"] * count


def test_the_recipes_constraints_are_held_against_the_snapshot(checking):
    checking.base["constraints"] = [
        {"name": "K8s.server.version", "value": ">= 1.34"},
        {"name": "OS.release.ID", "value": "ubuntu"},
    ]
    checking.component("app")
    checking.bundle()

    def severities(version):
        found = checking.findings("constraint", snapshot=snapshot_of(NODES, version=version))
        return {each["object"]: each["severity"] for each in found}

    assert severities("v1.33.9") == {"K8s.server.version": "error", "OS.release.ID": "warning"}
    assert severities("v1.34.0") == {"OS.release.ID": "warning"}


def releases(*rows):
    items = [
        (
            {"namespace": namespace, "name": name},
            {"status": "deployed", "chart": chart, "stack": stack},
        )
        for namespace, name, chart, stack in rows
    ]
    return snapshot_of(NODES, releases=items, objects=[])


@pytest.mark.parametrize(
    ("row", "rule"),
    [
        (("app", "app", "app", "aicr"), None),
        (("elsewhere", "their-name", "app", ""), "already-installed"),
        (("elsewhere", "app", "", "aicr"), "already-installed"),
        (("elsewhere", "their-name", "another-chart", ""), None),
        (("app", "app", "app", "blue"), "other-stack"),
    ],
)
def test_a_release_that_is_there_already(checking, row, rule):
    checking.component("app", workload("Deployment", "app"))
    checking.bundle()

    every = checking.all_findings(snapshot=releases(row))

    found = {r: [e for e in every if e["rule"] == r] for r in ("already-installed", "other-stack")}

    assert [name for name in found if found[name]] == ([rule] if rule else [])
    assert all("--set app:enabled=false" in each["fix"] for each in found["already-installed"])


@pytest.mark.parametrize(
    ("image", "count"), [("mirror.example.com/x/app:9", 1), ("example.com/db:1", 0)]
)
def test_a_providers_add_on_is_told_by_its_name_and_image(checking, image, count):
    checking.component("app", workload("Deployment", "app-controller"))
    checking.bundle()
    there = (
        {"kind": "Deployment", "namespace": "kube-system", "name": "app-controller"},
        {"images": image},
    )

    snapshot = snapshot_of(NODES, releases=[], objects=[there])

    assert len(checking.findings("already-installed", snapshot=snapshot)) == count


@pytest.mark.cluster
class TestAgainstTheRealThing:
    @pytest.fixture
    def judged(self, checking, cluster, tmp_path):
        def judge(rule, *objects):
            """The rule's findings, and what Helm says to the same chart."""
            chart = checking.component("app", *objects, namespace=cluster.namespace)
            checking.bundle()
            snapshot = tmp_path / "live.yaml"
            aicr("snapshot", "--no-probe", "-k", cluster.sandbox.kubeconfig, "-o", snapshot)
            command = ["helm", "install", "app", chart, "-n", cluster.namespace, "--dry-run=server"]
            done = subprocess.run(command, env=cluster.environment, capture_output=True, text=True)
            return checking.findings(
                rule, snapshot=snapshot
            ), done.stderr if done.returncode else ""

        cluster.api.create("/api/v1/namespaces", {"metadata": {"name": cluster.namespace}})
        return judge

    @pytest.mark.parametrize(
        ("version", "is_refused"), [("policy/v1beta1", True), ("policy/v1", False)]
    )
    def test_an_api_version(self, judged, version, is_refused):
        found, refusal = judged(
            "api-version", manifest(version, "PodDisruptionBudget", "app", spec={})
        )

        assert (bool(found), "no matches for kind" in refusal) == (is_refused, is_refused)

    @pytest.mark.parametrize(
        ("owner", "managed_by", "is_refused"),
        [
            (None, None, True),
            ("other", "Helm", True),
            ("app", "kubectl", True),
            ("app", "Helm", False),
        ],
    )
    def test_adoption(self, judged, cluster, owner, managed_by, is_refused):
        marks = {
            "meta.helm.sh/release-name": owner,
            "meta.helm.sh/release-namespace": cluster.namespace,
        }
        metadata = {"annotations": marks, "labels": {"app.kubernetes.io/managed-by": managed_by}}
        pod = {"nodeSelector": {"no": "node"}}
        by_hand = workload("DaemonSet", "installer", pod=pod, metadata=metadata if owner else {})
        cluster.api.create(f"/apis/apps/v1/namespaces/{cluster.namespace}/daemonsets", by_hand)

        found, refusal = judged("foreign-object", workload("DaemonSet", "installer", pod=pod))

        assert (bool(found), "invalid ownership metadata" in refusal) == (is_refused, is_refused)

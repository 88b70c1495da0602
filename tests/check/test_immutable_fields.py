import json

import pytest

from aicr.bundles.deployers.helm import HELM
from aicr.bundles.rendering.objects import Rendered
from aicr.checks.immutability import changed_immutable_fields
from aicr.clients.kube.connection import Connection
from aicr.clients.kube.errors import ClusterError
from aicr.cluster.pods import true_conditions
from aicr.core.documents.tree import assign, clone, parse_path
from support import charts
from support.checking import manifest, workload
from support.waiting import eventually

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
CONTAINER = "spec.template.spec.containers[0]"
RBAC = "rbac.authorization.k8s.io"
RELABEL = {"spec.selector.matchLabels.app": "b", "spec.template.metadata.labels.app": "b"}
CRD = json.loads(charts.crd("immutable.example.com"))
V1 = CRD["spec"]["versions"][0]
V2 = V1 | {"name": "v2"}
PORTS = [{"port": 80}]

# An object, the edits that are refused, and the edits that are not.
CASES = {
    "Deployment": (workload("Deployment", "a"), [RELABEL], [{f"{CONTAINER}.image": "b:2"}]),
    "DaemonSet": (workload("DaemonSet", "a"), [RELABEL], [{"spec.selector.matchExpressions": []}]),
    "StatefulSet": (
        workload(
            "StatefulSet",
            "a",
            spec={
                "replicas": 0,
                "volumeClaimTemplates": [{"metadata": {"name": "d"}, "spec": CLAIM}],
            },
        ),
        [
            RELABEL,
            {"spec.serviceName": "b"},
            {"spec.podManagementPolicy": "Parallel"},
            {"spec.volumeClaimTemplates[0].spec.resources.requests.storage": "3Gi"},
        ],
        [
            {"spec.podManagementPolicy": "OrderedReady"},
            {"spec.volumeClaimTemplates[0].spec.resources.requests.storage": "2048Mi"},
            {"spec.volumeClaimTemplates[0].spec.volumeMode": "Filesystem"},
            {"spec.volumeClaimTemplates[0].kind": "PersistentVolumeClaim"},
        ],
    ),
    "Job": (
        workload("Job", "a"),
        [
            {f"{CONTAINER}.image": "b:2"},
            {f"{CONTAINER}.imagePullPolicy": "Always"},
            {"spec.template.metadata.labels.version": "2"},
            {"spec.completions": 2},
            {"spec.completionMode": "Indexed", "spec.completions": 1},
        ],
        [
            {f"{CONTAINER}.imagePullPolicy": "IfNotPresent"},
            {f"{CONTAINER}.resources": {}},
            {"spec.template.spec.dnsPolicy": "ClusterFirst"},
            {"spec.template.spec.hostNetwork": False},
            {"spec.completions": 1},
            {"spec.backoffLimit": 1},
        ],
    ),
    "Service": (
        manifest("v1", "Service", "a", spec={"ports": PORTS}),
        [{"spec.clusterIP": "None"}],
        [{"spec.clusterIP": ""}, {"spec.type": "ClusterIP"}],
    ),
    "headless Service": (
        manifest("v1", "Service", "b", spec={"ports": PORTS, "clusterIP": "None"}),
        [{"spec.clusterIP": "10.0.0.77"}],
        [{"spec.clusterIP": None}],
    ),
    "PersistentVolumeClaim": (
        manifest("v1", "PersistentVolumeClaim", "a", spec=CLAIM | {"storageClassName": "a"}),
        [
            {"spec.storageClassName": "b"},
            {"spec.accessModes": ["ReadWriteMany"]},
            {"spec.volumeMode": "Block"},
            {"spec.resources.requests.storage": "1Gi"},
        ],
        [{"spec.volumeMode": "Filesystem"}, {"spec.resources.requests.storage": "2048Mi"}],
    ),
    "StorageClass": (
        manifest("storage.k8s.io/v1", "StorageClass", "immutable", provisioner="example.com/a"),
        [
            {"provisioner": "example.com/b"},
            {"parameters.type": "fast"},
            {"parameters": {}},
            {"reclaimPolicy": "Retain"},
            {"volumeBindingMode": "WaitForFirstConsumer"},
        ],
        [{"reclaimPolicy": "Delete"}, {"allowVolumeExpansion": True}],
    ),
    "RoleBinding": (
        manifest(f"{RBAC}/v1", "RoleBinding", "a", roleRef={"kind": "Role", "name": "a"}),
        [{"roleRef.name": "b"}, {"roleRef.kind": "ClusterRole"}],
        [{"roleRef.apiGroup": RBAC}],
    ),
    "PriorityClass": (
        manifest("scheduling.k8s.io/v1", "PriorityClass", "immutable", value=1),
        [{"value": 2}, {"preemptionPolicy": "Never"}],
        [{"preemptionPolicy": "PreemptLowerPriority"}, {"description": "b"}],
    ),
    "RuntimeClass": (
        manifest("node.k8s.io/v1", "RuntimeClass", "immutable", handler="a"),
        [{"handler": "b"}],
        [{"scheduling.nodeSelector.a": "b"}],
    ),
    "IngressClass": (
        manifest("networking.k8s.io/v1", "IngressClass", "immutable", spec={"controller": "a.b/c"}),
        [{"spec.controller": "a.b/d"}],
        [{"metadata.labels.a": "b"}],
    ),
    "CSIDriver": (
        manifest("storage.k8s.io/v1", "CSIDriver", "immutable", spec={}),
        [{"spec.attachRequired": False}, {"spec.volumeLifecycleModes": ["Ephemeral"]}],
        [
            {"spec.attachRequired": True},
            {"spec.podInfoOnMount": True},
            {"spec.fsGroupPolicy": "File"},
        ],
    ),
    "ConfigMap": (
        manifest("v1", "ConfigMap", "a", immutable=True, data={"a": "a"}),
        [{"data.a": "b"}, {"immutable": False}],
        [{"metadata.labels.a": "b"}],
    ),
    "Secret": (
        manifest("v1", "Secret", "a", data={"a": "YQ=="}),
        [{"type": "example.com/b"}],
        [{"type": "Opaque"}, {"data.a": "Yg=="}, {"immutable": True}],
    ),
    "immutable Secret": (
        manifest("v1", "Secret", "b", immutable=True, data={"a": "YQ=="}),
        [{"stringData.a": "b"}],
        [{"stringData.a": "a"}],
    ),
    "CRD": (
        CRD,
        [{"spec.scope": "Cluster"}, {"spec.names.kind": "Gadget"}, {"spec.versions": [V2]}],
        [{"spec.versions": [V1 | {"storage": False}, V2]}],
    ),
}


def edited(original, edits):
    for path, value in edits.items():
        original = assign(clone(original), parse_path(path), value)
    return original


def changed(old, new):
    return changed_immutable_fields(
        *(Rendered(json.dumps(e), "", "a", "a") for e in (old, new)), HELM
    )


@pytest.mark.cluster
@pytest.mark.parametrize(("old", "refused", "accepted"), CASES.values(), ids=CASES)
def test_the_table_agrees_with_the_api_server(sandbox, cluster, old, refused, accepted):
    api = Connection(str(sandbox.kubeconfig)).open()
    api.create(manifest("v1", "Namespace", cluster.namespace))
    old = edited(old, {"metadata.namespace": cluster.namespace})
    path = api.path_of(old)

    def is_refused(new):
        apply = f"{path}?fieldManager=test&dryRun=All"
        try:
            api.request("PATCH", apply, json.dumps(new).encode(), "application/apply-patch+yaml")
        except ClusterError as error:
            if error.status != 422:
                raise
            return True
        return False

    body = json.dumps(old).encode()
    api.request("PATCH", f"{path}?fieldManager=test", body, "application/apply-patch+yaml")
    try:
        if old["kind"] == CRD["kind"]:
            eventually(lambda: true_conditions(api.get(path), "Established"))
        for edits in refused + accepted:
            new = edited(old, edits)
            assert bool(changed(old, new)) == is_refused(new) == (edits in refused), edits
    finally:
        api.delete(path)


def upgrade(checking, old, new, *flags):
    checking.component("app", *old)
    previous = checking.bundle(*flags, into="previous")
    checking.component("app", *new, version="2.0.0")
    checking.bundle(*flags)
    return checking.findings("immutable-field", "--previous", previous)


def test_a_changed_job_is_refused_unless_it_is_a_hook_or_may_have_expired(checking):
    old = [
        workload("Job", "plain"),
        workload("Job", "hook", metadata={"annotations": {"helm.sh/hook": "post-upgrade"}}),
        workload("Job", "brief", spec={"ttlSecondsAfterFinished": 60}),
    ]

    found = upgrade(checking, old, [edited(each, {f"{CONTAINER}.image": "b:2"}) for each in old])

    assert {each["object"]: each["severity"] for each in found} == {
        "Job/app/plain": "error",
        "Job/app/brief": "warning",
    }
    assert all("spec.template" in each["message"].split() for each in found)


def test_a_secret_is_not_shown_and_a_random_one_is_no_finding(checking):
    def secrets(text):
        return [
            manifest("v1", "Secret", name, immutable=True, stringData={"a": value})
            for name, value in (("stated", text), ("drawn", "{{ randAlpha 9 }}"))
        ]

    (found,) = upgrade(checking, secrets("hunter1"), secrets("hunter2"))

    assert (found["object"], found["severity"]) == ("Secret/app/stated", "error")
    assert "hunter" not in str(found)

import base64

import pytest

from aicr.clients.kube.errors import ClusterError
from support.acting import on_each, serve_tls
from support.validation import BRIEF
from support.waiting import eventually
from support.wire import status

pytestmark = pytest.mark.cluster

CHECK = "robust-controller"
DYNAMO, TRAINER = "nvidia.com/v1alpha1", "trainer.kubeflow.org/v1alpha1"
NIM, SLINKY = "apps.nvidia.com/v1alpha1", "slinky.slurm.net/v1beta1"
JOB_SETS = "jobset.x-k8s.io/v1alpha2"


def install(validation, component, deployment, api, *kinds, values=None):
    validation.component(component, values)
    path = validation.api.path_of(validation.workload("Deployment", deployment))
    for kind in kinds:
        validation.crd(api, kind, f"{kind.lower()}s")
    eventually(lambda: validation.api.get(path)["status"].get("readyReplicas"))


def register(validation, api, kind, client):
    group, version = api.split("/")
    rule = {"apiGroups": [group], "apiVersions": [version], "resources": [f"{kind.lower()}s"]}
    authority = base64.b64encode((validation.sandbox.folder / "tls.crt").read_bytes()).decode()
    hook = {
        "name": "validator.example.com",
        "clientConfig": client | {"caBundle": authority},
        "rules": [rule | {"operations": ["CREATE"]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    configuration = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
    validation.create(*configuration, kind.lower(), webhooks=[hook])
    path = f"/apis/{api}/namespaces/{validation.namespace}/{kind.lower()}s?dryRun=All"

    def is_called():
        try:
            validation.api.send(
                "POST", path, {"apiVersion": api, "kind": kind, "metadata": {"name": "probe"}}
            )
        except ClusterError as error:
            return "webhook" in str(error)

    eventually(is_called)


def guard(validation, api, kind, admits):
    def review(_path, body):
        request = body["request"]
        spec = request["object"].get("spec")
        verdict = {"allowed": bool(spec) and admits(spec), "status": {"code": 403, "message": "no"}}
        return body | {"response": verdict | {"uid": request["uid"]}}

    register(validation, api, kind, {"url": f"https://127.0.0.1:{serve_tls(validation, review)}"})


def report(validation, api, plural, state):
    def write(found):
        namespace, name = found["metadata"]["namespace"], found["metadata"]["name"]
        path = f"/apis/{api}/namespaces/{namespace}/{plural}/{name}/status"
        return validation.api.send("PATCH", path, {"status": state})

    on_each(validation, f"/apis/{api}/{plural}", write)


def make(validation, path, api, kind):
    def write(found):
        metadata = {key: found["metadata"][key] for key in ("namespace", "name")}
        return validation.api.create({"apiVersion": api, "kind": kind, "metadata": metadata})

    on_each(validation, path, write)


@pytest.fixture
def dynamo(validation):
    deployment = "dynamo-platform-dynamo-operator-controller-manager"
    install(validation, "dynamo-platform", deployment, DYNAMO, "DynamoModel")
    # So that a brief run is not spent waiting for its namespace.
    validation.wire.answer("GET .*/serviceaccounts/default", (200, {"kind": "ServiceAccount"}))
    return validation


def test_every_operator_of_the_recipe_is_tried(dynamo):
    guard(dynamo, DYNAMO, "DynamoModel", lambda spec: spec["modelType"] != "lora")
    report(dynamo, DYNAMO, "dynamomodels", {"conditions": [{"type": "ServicesFound"}]})

    trainer = ("kubeflow-trainer", "kubeflow-trainer-controller-manager", TRAINER)
    install(dynamo, *trainer, "TrainJob", "TrainingRuntime")
    dynamo.crd(JOB_SETS, "JobSet", "jobsets")
    guard(dynamo, TRAINER, "TrainJob", lambda spec: spec["runtimeRef"]["name"] == "aicr-trial")
    make(dynamo, f"/apis/{TRAINER}/trainjobs", JOB_SETS, "JobSet")

    nim = ("k8s-nim-operator", "k8s-nim-operator", NIM, "NIMService", "NIMPipeline")
    install(dynamo, *nim, values={"operator": {"admissionController": {"enabled": True}}})
    guard(dynamo, NIM, "NIMService", lambda spec: bool(spec["storage"]))
    report(dynamo, NIM, "nimpipelines", {"state": "Ready"})

    install(dynamo, "slinky-slurm-operator", "slurm-operator", SLINKY, "Controller", "Token")
    guard(dynamo, SLINKY, "Controller", lambda spec: len(spec["clusterName"]) <= 40)
    make(dynamo, f"/apis/{SLINKY}/tokens", "v1", "Secret")

    dynamo.run(CHECK).passed(
        "invalid TrainJob, and it reconciled a TrainJob",
        "invalid DynamoModel, and it reconciled a DynamoModel",
        "invalid NIMService, and it reconciled a NIMPipeline",
        "invalid Controller, and it reconciled a Token",
    )


def test_a_resource_that_is_not_reconciled_fails(dynamo):
    guard(dynamo, DYNAMO, "DynamoModel", lambda spec: spec["modelType"] != "lora")

    dynamo.run(CHECK, timeout=BRIEF).failed("has not reconciled the DynamoModel")


def test_a_webhook_that_admits_everything_fails(dynamo):
    guard(dynamo, DYNAMO, "DynamoModel", lambda _spec: True)

    dynamo.run(CHECK).failed("an invalid DynamoModel was admitted")


def test_a_webhook_that_cannot_be_reached_has_rejected_nothing(dynamo):
    port = serve_tls(dynamo, lambda _path, _body: None)
    register(dynamo, DYNAMO, "DynamoModel", {"url": f"https://127.0.0.1:{port}"})

    dynamo.run(CHECK).failed("cannot reach a webhook for DynamoModel")


def test_a_webhook_without_endpoints_fails(dynamo):
    service = {"namespace": dynamo.namespace, "name": "hook"}
    register(dynamo, DYNAMO, "DynamoModel", {"service": service})

    dynamo.run(CHECK, timeout=BRIEF).failed("/hook has no ready endpoint")


def test_a_refusal_by_anything_but_the_webhook_is_undecided(dynamo):
    guard(dynamo, DYNAMO, "DynamoModel", lambda _spec: False)
    for code, message in (
        (403, 'User "dev" cannot create resource "dynamomodels"'),
        (422, "spec.source: Required value"),
        (403, 'admission webhook "policy.example.com" denied the request: no'),
    ):
        dynamo.wire.answer("POST .*dryRun", status(code, message))

        dynamo.run(CHECK).ended("other", message)


def test_an_operator_that_is_not_there_fails(validation):
    validation.component("kubeflow-trainer")

    validation.run(CHECK, timeout=BRIEF).failed("has kubeflow-trainer in its name")

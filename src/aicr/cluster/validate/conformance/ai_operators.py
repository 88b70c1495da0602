"""Each AI operator of the recipe runs, rejects an invalid resource and reconciles a valid one.

None of the resources with which an operator is tested starts a pod.
"""

import json
import re
import secrets
from collections.abc import Callable, Iterator
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from aicr.clients.kube.errors import ClusterError
from aicr.cluster.runs import manifest
from aicr.cluster.validate import health
from aicr.cluster.validate.model import Component, Context, FailedError, NotApplicableError, check
from aicr.core.documents.tree import Tree
from aicr.incluster.api import Object
from aicr.incluster.workloads import dig, name_of

_NAME = "aicr-trial"

_TRAINER = "trainer.kubeflow.org/v1alpha1"
_DYNAMO = "nvidia.com/v1alpha1"
_NIM = "apps.nvidia.com/v1alpha1"
_SLINKY = "slinky.slurm.net/v1beta1"
_NEVER_PULLED = "never-pulled.invalid/none"
_KEY = {"name": f"{_NAME}-key", "key": "key"}
# The API server's words. Statuses do not tell: a denial may be a 403 as RBAC's is, or a 422.
_DENIED = re.compile(r'admission webhook "([^"]+)" denied the request')
_UNREACHABLE = "failed calling webhook"


class _Operator(NamedTuple):
    component: str
    # Part of the name of each of its Deployments.
    deployments: str
    # Its schema admits this, and its webhook does not.
    invalid: Object
    # The last is to be reconciled, and needs those before it.
    valid: Callable[[], list[Object]]
    # The API version and kind of what the controller makes of it, under the same name.
    makes: tuple[str, str] | None = None
    # Otherwise, the field of its status that the controller fills.
    reports: str = ""
    # The value that turns the webhook on, where it is optional.
    webhook_switch: str = ""


def _resource(api_version: str, kind: str, **spec: object) -> Object:
    return manifest(api_version, kind, _NAME, spec=spec)


def _train_job(runtime: str) -> Object:
    reference = {"name": runtime, "kind": "TrainingRuntime"}
    return _resource(_TRAINER, "TrainJob", runtimeRef=reference, suspend=True)


def _training() -> list[Object]:
    job: Tree = {
        "metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}},
        "spec": {"template": {"spec": {"containers": [{"name": "node", "image": _NEVER_PULLED}]}}},
    }
    template = {"spec": {"replicatedJobs": [{"name": "node", "replicas": 1, "template": job}]}}
    runtime = _resource(_TRAINER, "TrainingRuntime", mlPolicy={"numNodes": 1}, template=template)
    return [runtime, _train_job(_NAME)]


def _dynamo_model(kind: str) -> Object:
    return _resource(_DYNAMO, "DynamoModel", modelName=_NAME, baseModelName=_NAME, modelType=kind)


def _slurm_token() -> list[Object]:
    key = manifest("v1", "Secret", _KEY["name"], stringData={_KEY["key"]: secrets.token_hex()})
    target = {"name": _NAME, "key": "token"}
    return [key, _resource(_SLINKY, "Token", jwtKeyRef=_KEY, username="nobody", secretRef=target)]


_OPERATORS = (
    _Operator(
        "kubeflow-trainer",
        "kubeflow-trainer",
        invalid=_train_job("no-such-runtime"),
        valid=_training,
        makes=("jobset.x-k8s.io/v1alpha2", "JobSet"),
    ),
    _Operator(
        "dynamo-platform",
        "dynamo-operator",
        # An adapter needs a source.
        invalid=_dynamo_model("lora"),
        valid=lambda: [_dynamo_model("base")],
        reports="conditions",
    ),
    _Operator(
        "k8s-nim-operator",
        "nim-operator",
        # A service needs one kind of storage.
        invalid=_resource(
            _NIM,
            "NIMService",
            image={"repository": _NEVER_PULLED, "tag": "1"},
            authSecret=_NAME,
            storage={},
        ),
        valid=lambda: [_resource(_NIM, "NIMPipeline", services=[])],
        reports="state",
        webhook_switch="operator.admissionController.enabled",
    ),
    _Operator(
        "slinky-slurm-operator",
        "slurm-operator",
        # Slurm allows a cluster's name 40 characters.
        invalid=_resource(
            _SLINKY, "Controller", clusterName="x" * 41, slurmKeyRef=_KEY, jwtKeyRef=_KEY
        ),
        valid=_slurm_token,
        makes=("v1", "Secret"),
    ),
)


@check("robust-controller", minutes=5, requirement="robust_controller")
def robust_controller(context: Context) -> str:
    """Each AI operator runs, rejects an invalid resource and reconciles a valid one."""
    proved = [
        _test_operator(context, operator, component)
        for operator in _OPERATORS
        if (component := context.find_component(operator.component))
    ]
    if not proved:
        names = ", ".join(operator.component for operator in _OPERATORS)
        raise NotApplicableError(f"the recipe has no AI operator: none of {names}")
    return "; ".join(proved)


def _test_operator(context: Context, operator: _Operator, component: Component) -> str:
    context.until(lambda: _unhealthy(context, operator, component.namespace))
    if not operator.webhook_switch or component.get(operator.webhook_switch):
        _await_rejection(context, component.namespace, operator.invalid)
        guard = f"its webhook rejects an invalid {operator.invalid['kind']}"
    else:
        guard = "the recipe leaves its webhook off"
    for wanted in operator.valid():
        # A webhook reads from a cache, which may not yet hold what was made just before.
        context.until(partial(_why_not_admitted, context, wanted))
        made = context.scratch.create(_placed(context, wanted))
    context.until(lambda: _unreconciled(context, operator, made))
    return f"{operator.component} is healthy, {guard}, and it reconciled a {made['kind']}"


def _unhealthy(context: Context, operator: _Operator, namespace: str) -> Iterator[str]:
    deployments = context.objects("apps/v1", "Deployment", namespace)
    own = [each for each in deployments if operator.deployments in name_of(each)]
    if not own:
        yield f"no Deployment in {namespace} has {operator.deployments} in its name"
    for deployment in own:
        yield from health.workload(context.cluster, "Deployment", deployment)


def _unreconciled(context: Context, operator: _Operator, made: Object) -> Iterator[str]:
    kind, current = made["kind"], context.refresh(made)
    status = json.dumps(current.get("status", {}))
    if operator.makes is None:
        if dig(current, "status", operator.reports):
            context.note(f"the {kind} has the status {status}")
        else:
            yield f"{operator.component} has not reconciled the {kind}: its status is {status}"
        return
    version, product = operator.makes
    if context.cluster.find(context.resource(version, product).path(context.namespace, _NAME)):
        context.note(f"the {kind} has its {product}")
    else:
        yield f"{operator.component} has made no {product} for the {kind}: its status is {status}"


def _await_rejection(context: Context, namespace: str, invalid: Object) -> None:
    """`namespace` is the operator's. The resource is never stored."""
    kind = invalid["kind"]
    hooks = _webhooks(context, namespace, invalid)
    context.until(lambda: [why for hook in hooks for why in _without_endpoints(context, hook)])
    error = _dry_run(context, invalid)
    if error is None:
        raise FailedError(f"an invalid {kind} was admitted: the webhook did not reject it")
    if _UNREACHABLE in str(error):
        raise FailedError(f"the API server cannot reach a webhook for {kind}: {error}")
    denied = _DENIED.search(str(error))
    if not denied or denied[1] not in (hook["name"] for hook in hooks):
        # A lack of rights, the schema or another's policy came first.
        raise error
    context.note(f"an invalid {kind} was rejected: {error.reason.get('message')}")


def _placed(context: Context, wanted: Object) -> Object:
    return wanted | {"metadata": wanted["metadata"] | {"namespace": context.namespace}}


def _dry_run(context: Context, wanted: Object) -> ClusterError | None:
    """Why it is not admitted to the check's namespace, if it is not."""
    wanted = _placed(context, wanted)
    path = context.cluster.path_of(wanted, collection=True)
    try:
        context.cluster.send("POST", f"{path}?dryRun=All", wanted)
    except ClusterError as error:
        return error
    return None


def _why_not_admitted(context: Context, valid: Object) -> list[str]:
    error = _dry_run(context, valid)
    if error is None:
        return []
    is_verdict = _DENIED.search(str(error)) or _UNREACHABLE in str(error)
    if not is_verdict and error.status != HTTPStatus.NOT_FOUND:
        raise error
    return [f"a valid {valid['kind']} is not admitted: {error}"]


def _webhooks(context: Context, namespace: str, wanted: Object) -> list[Object]:
    version, kind = wanted["apiVersion"], wanted["kind"]
    group, resource = version.partition("/")[0], context.resource(version, kind)
    found = context.objects("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
    hooks = [
        hook
        for each in found
        for hook in each.get("webhooks") or ()
        if dig(hook, "clientConfig", "service", "namespace") in (None, namespace)
        and any(
            group in rule["apiGroups"] and resource.plural in rule["resources"]
            for rule in hook.get("rules") or ()
        )
    ]
    if not hooks:
        raise FailedError(f"no webhook in {namespace} validates {kind}")
    return hooks


def _without_endpoints(context: Context, hook: Object) -> Iterator[str]:
    service = hook["clientConfig"].get("service")
    if service is None:
        return
    namespace, name = service["namespace"], service["name"]
    selector = f"kubernetes.io/service-name={name}"
    slices = context.objects("discovery.k8s.io/v1", "EndpointSlice", namespace, selector)
    endpoints = (endpoint for each in slices for endpoint in each.get("endpoints") or ())
    # An endpoint that does not say counts as ready.
    if all(dig(endpoint, "conditions", "ready") is False for endpoint in endpoints):
        yield f"webhook {hook['name']}: Service {namespace}/{name} has no ready endpoint"

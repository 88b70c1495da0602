"""A check from a --data catalog: someone's image, run as a Job under upstream's contract."""

import functools
import re

from aicr.clients.kube import config_maps
from aicr.clients.kube.client import Cluster
from aicr.cluster.runs import find_account
from aicr.cluster.validate import workloads
from aicr.cluster.validate.model import (
    Check,
    Context,
    FailedError,
    NotApplicableError,
    UndecidedError,
)
from aicr.cluster.validate.request import PodOptions
from aicr.core.documents.models import encode
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_yaml
from aicr.core.errors import InvalidInputError
from aicr.core.kube.nodes import GPU_RESOURCE
from aicr.core.kube.quantities import parse_duration
from aicr.core.kube.scheduling import Toleration
from aicr.incluster.workloads import dig
from aicr.recipe.catalog.validators import Validator

_ACCOUNT_FLAG = "--validator-service-account-name"
_FAIL, _SKIP = 1, 2
_GO_PANIC = re.compile(r"(?m)^goroutine [0-9]+ .*\[running\]")
_MAX_LOG_LINES = 1000


def as_check(validator: Validator) -> Check:
    may_take_gpus = validator.phase == "performance" or GPU_RESOURCE in str(validator.resources)
    return Check(
        validator.name,
        validator.description,
        parse_duration(validator.timeout),
        functools.partial(_run, validator),
        takes=f"whatever {validator.image} asks for" if may_take_gpus else "",
    )


def require_account(cluster: Cluster, options: PodOptions, checks: list[str]) -> None:
    name, namespace = options.validator_service_account_name, options.namespace
    if not name:
        message = f"the checks of --data need a ServiceAccount: {', '.join(checks)}"
        hint = f"create one in {namespace} with the permissions they need, and give {_ACCOUNT_FLAG}"
        raise InvalidInputError(message, hint=hint, code="missing-option")
    account = find_account(cluster, namespace, name, options.at(_ACCOUNT_FLAG))
    if account.get("automountServiceAccountToken") is False:
        message = f"ServiceAccount {name} has automountServiceAccountToken: false"
        hint = "set it to true: the checks need its token"
        raise InvalidInputError(message, at=options.at(_ACCOUNT_FLAG), hint=hint, code="no-token")


def _run(validator: Validator, context: Context) -> str:
    options, name = context.options, context.scratch.name(f"aicr-{validator.name}")
    inputs = {
        "snapshot": to_yaml(encode(context.target.snapshot)),
        "recipe": to_yaml(context.target.recipe.to_document()),
    }
    spec = {
        "restartPolicy": "Never",
        "serviceAccountName": options.validator_service_account_name,
        "tolerations": [Toleration(effect="NoSchedule").as_object()],
        "imagePullSecrets": [{"name": secret} for secret in options.image_pull_secret],
        "containers": [_container(validator, options.namespace, list(inputs))],
        "volumes": [_volume(context, kind, text) for kind, text in inputs.items()],
    }
    job = workloads.start_job(context, name, spec, namespace=options.namespace)
    done = workloads.await_jobs(context, {name: job})[name]
    context.note("\n".join(done.log.splitlines()[-_MAX_LOG_LINES:]))
    statuses = dig(done.pod, "status", "containerStatuses") or [{}]
    ending = dig(statuses[0], "state", "terminated") or {}
    code, message = ending.get("exitCode"), ending.get("message", "").strip()
    if code == 0:
        return message or f"{validator.image} exited with 0"
    if code == _FAIL and ending.get("reason") != "OOMKilled":
        raise FailedError(message or done.failure)
    # A Go program that panics exits with 2 as well.
    if code == _SKIP and not _GO_PANIC.search(message + done.log):
        raise NotApplicableError(message or f"{validator.image} exited with 2, and gave no reason")
    raise UndecidedError(done.failure)


def _volume(context: Context, kind: str, text: str) -> Tree:
    if len(text.encode()) > config_maps.MOST_BYTES:
        raise UndecidedError(
            f"the {kind} is over 1 MiB, too large for the ConfigMap that passes it to a validator",
            "give a --snapshot that was taken with --max-nodes-per-entry",
        )
    name = context.scratch.name(f"aicr-{kind}-{context.check.name}")
    place = {"namespace": context.options.namespace}
    context.create("v1", "ConfigMap", name, place, data={f"{kind}.yaml": text})
    return {"name": kind, "configMap": {"name": name}}


def _container(validator: Validator, namespace: str, inputs: list[str]) -> Tree:
    variables = {f"AICR_{kind.upper()}_PATH": f"/data/{kind}/{kind}.yaml" for kind in inputs}
    variables["AICR_NAMESPACE"] = namespace
    variables |= {each.name: each.value for each in validator.env}
    resources = validator.resources
    if resources.keys() - {"requests", "limits"}:
        resources = {"requests": resources, "limits": resources}
    return {
        "name": "validator",
        "image": validator.image,
        "args": validator.args,
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "resources": resources,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": k, "mountPath": f"/data/{k}", "readOnly": True} for k in inputs],
    }

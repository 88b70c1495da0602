"""The changes to an object that the API server rejects, once its defaults are filled in."""

import base64
from collections.abc import Callable, Iterator
from typing import Any

from aicr.bundles.deployers.deployer import Deployer
from aicr.bundles.rendering.hook_runs import is_recreated
from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.core.images import parse_image
from aicr.core.kube.quantities import parse_quantity

# Maps whose keys are the user's, and in which an empty text counts.
_FREE_MAPS = ("labels", "matchLabels", "annotations", "nodeSelector", "parameters")
_QUANTITY_MAPS = ("limits", "requests")
# Within pod and claim templates.
_DEFAULTS: dict[str, Any] = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "volumeMode": "Filesystem",
    "dnsPolicy": "ClusterFirst",
    "schedulerName": "default-scheduler",
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "protocol": "TCP",
    "scheme": "HTTP",
    "defaultMode": 0o644,
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 3,
    "initialDelaySeconds": 0,
    **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "tty"), False),
}
_SELECTOR = {"spec.selector": None}
_ROLE_REF = {"roleRef.kind": None, "roleRef.name": None}
# By kind: each field, with its default.
_FIELDS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("Deployment", "DaemonSet", "ReplicaSet"), _SELECTOR),
    "StatefulSet": {
        **_SELECTOR,
        "spec.serviceName": None,
        "spec.podManagementPolicy": "OrderedReady",
        "spec.volumeClaimTemplates": None,
    },
    "Job": {"spec.completionMode": "NonIndexed", "spec.podFailurePolicy": None},
    "PersistentVolumeClaim": {
        **_SELECTOR,
        "spec.accessModes": None,
        "spec.volumeMode": "Filesystem",
        "spec.dataSource": None,
    },
    "StorageClass": {
        "provisioner": None,
        "parameters": None,
        "reclaimPolicy": "Delete",
        "volumeBindingMode": "Immediate",
    },
    **dict.fromkeys(("RoleBinding", "ClusterRoleBinding"), _ROLE_REF),
    "PriorityClass": {"value": 0, "preemptionPolicy": "PreemptLowerPriority"},
    "RuntimeClass": {"handler": None},
    "IngressClass": {"spec.controller": None},
    "CSIDriver": {"spec.attachRequired": True, "spec.volumeLifecycleModes": ["Persistent"]},
    "Secret": {"type": "Opaque"},
    CRD: {"spec.scope": None, "spec.names.kind": None},
}


def changed_immutable_fields(old: Rendered, new: Rendered, deployer: Deployer) -> list[str]:
    """Paths, never values. None for an object that is deleted and made anew at each upgrade."""
    if not new.is_built_in or old.text == new.text or is_recreated(new, deployer):
        return []
    changed = [
        path
        for path, default in _FIELDS.get(new.kind, {}).items()
        if _field(old, path, default) != _field(new, path, default)
    ]
    return changed + (list(_SPECIAL[new.kind](old, new)) if new.kind in _SPECIAL else [])


def _field(found: Rendered, path: str, default: Any = None) -> Any:
    steps = path.split(".")
    value = found.get(*steps)
    if steps[-1] == "volumeClaimTemplates" and isinstance(value, list):
        value = [each | {"status": None} if isinstance(each, dict) else each for each in value]
    value = without_defaults(value, steps[-1])
    return default if value is None else value


def without_defaults(value: Any, key: str = "") -> Any:
    """`key` is the name of the field that holds the value. None stands for nothing."""
    if isinstance(value, list):
        return [without_defaults(each) for each in value] or None
    if not isinstance(value, dict):
        return None if value == "" else value
    if key in _FREE_MAPS:
        return {name: "" if each is None else each for name, each in value.items()} or None
    if key in _QUANTITY_MAPS:
        return {name: parse_quantity(str(each)) for name, each in value.items()} or None
    image = parse_image(str(value.get("image")))
    defaults = _DEFAULTS | {
        "imagePullPolicy": "Always" if image and image.tag == "latest" else "IfNotPresent",
        "serviceAccount": value.get("serviceAccount"),
    }
    if value.get("serviceAccount") and not value.get("serviceAccountName"):
        value = value | {"serviceAccountName": value["serviceAccount"]}
    fields = ((name, without_defaults(each, name)) for name, each in value.items())
    return {name: each for name, each in fields if each not in (None, defaults.get(name))} or None


def _job(old: Rendered, new: Rendered) -> Iterator[str]:
    # Until it starts, a suspended Job may still be steered to other nodes.
    parts = ("spec.containers", "spec.initContainers", "spec.volumes")
    paths = [f"spec.template.{part}" for part in parts] if old.get("spec", "suspend") else []
    yield from (p for p in paths or ["spec.template"] if _field(old, p) != _field(new, p))
    is_elastic = old.get("spec", "completionMode") == "Indexed" and (
        new.get("spec", "completions") == new.get("spec", "parallelism", default=1)
    )
    if _completions(old) != _completions(new) and not is_elastic:
        yield "spec.completions"


def _completions(job: Rendered) -> Any:
    return job.get("spec", "completions", default=None if job.get("spec", "parallelism") else 1)


def _service(old: Rendered, new: Rendered) -> Iterator[str]:
    """An address that is left out is kept, and one that is added may be the allocated one."""
    before, after = (each.get("spec", "clusterIP") for each in (old, new))
    has_address = "ExternalName" not in (each.get("spec", "type") for each in (old, new))
    if has_address and after and after != before and (before or after == "None"):
        yield "spec.clusterIP"


def _claim(old: Rendered, new: Rendered) -> Iterator[str]:
    # The cluster fills these in, and the new text may only spell out what it chose.
    for path in ("spec.storageClassName", "spec.volumeName"):
        if _field(old, path) not in (None, _field(new, path)):
            yield path
    size = "spec.resources.requests.storage"
    before, after = (parse_quantity(str(each.get(*size.split(".")))) for each in (old, new))
    if before and after and after < before:
        yield size


def _storage_class(old: Rendered, new: Rendered) -> Iterator[str]:
    """Here alone the API server takes an empty map for a change from none."""
    if old.get("parameters") is None and new.get("parameters") == {}:
        yield "parameters"


def _frozen_data(old: Rendered, new: Rendered) -> Iterator[str]:
    if old.get("immutable") is True:
        if new.get("immutable") is not True:
            yield "immutable"
        if _data(old) != _data(new):
            yield "data"


def _data(found: Rendered) -> dict[str, Any]:
    data, binary, plain = map(found.mapping, ("data", "binaryData", "stringData"))
    encoded = {key: base64.b64encode(str(text).encode()).decode() for key, text in plain.items()}
    return data | binary | encoded


def _stored_version(old: Rendered, new: Rendered) -> Iterator[str]:
    if any(each.get("storage") and name not in new.versions for name, each in old.versions.items()):
        yield "spec.versions"


_SPECIAL: dict[str, Callable[[Rendered, Rendered], Iterator[str]]] = {
    "Job": _job,
    "Service": _service,
    "PersistentVolumeClaim": _claim,
    "StorageClass": _storage_class,
    "ConfigMap": _frozen_data,
    "Secret": _frozen_data,
    CRD: _stored_version,
}

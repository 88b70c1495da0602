"""Reading the state of nodes, pods and DaemonSets."""

from typing import Any, NamedTuple

from .api import Api, Object, Resource

NODES = Resource("v1", "nodes", namespaced=False)
PODS = Resource("v1", "pods", namespaced=True)
DAEMON_SETS = Resource("apps/v1", "daemonsets", namespaced=True)
DEPLOYMENTS = Resource("apps/v1", "deployments", namespaced=True)
REVISIONS = Resource("apps/v1", "controllerrevisions", namespaced=True)

_HASH = "controller-revision-hash"
_MOST_SHOWN = 10


class DaemonPod(NamedTuple):
    uid: str
    is_current: bool
    # Timestamps of the API, which order as text. Empty if it has not happened.
    started_at: str
    ready_since: str


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def full_name(found: Object) -> str:
    return f"{found['metadata']['namespace']}/{found['metadata']['name']}"


def name_of(found: Object) -> str:
    return str(found["metadata"]["name"])


def shortened(lines: list[str], noun: str) -> list[str]:
    rest = len(lines) - _MOST_SHOWN
    return [*lines[:_MOST_SHOWN], f"and {rest} more {noun}"] if rest > 0 else lines


def labels(found: Object) -> dict[str, str]:
    return dig(found, "metadata", "labels") or {}


def ready_since(found: Object) -> str:
    conditions = dig(found, "status", "conditions") or []
    ready = (c for c in conditions if (c["type"], c["status"]) == ("Ready", "True"))
    return next((str(c.get("lastTransitionTime") or "?") for c in ready), "")


def is_observed(found: Object) -> bool:
    return bool(
        (dig(found, "status", "observedGeneration") or 0) >= found["metadata"]["generation"]
    )


def is_rolled_out(deployment: Object) -> bool:
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    counts = (status.get(name, 0) for name in ("replicas", "updatedReplicas", "availableReplicas"))
    return is_observed(deployment) and wanted > 0 and all(count == wanted for count in counts)


def pods_by_node(api: Api, daemon_set: Object) -> dict[str, DaemonPod]:
    """A DaemonSet's own counts will not do: they include the nodes that are not awaited."""
    revisions = _owned(api, REVISIONS, daemon_set)
    current = labels(max(revisions, key=lambda each: each["revision"], default={})).get(_HASH)
    pods = sorted(
        _owned(api, PODS, daemon_set), key=lambda pod: pod["metadata"]["creationTimestamp"]
    )
    return {
        pod["spec"]["nodeName"]: DaemonPod(
            pod["metadata"]["uid"],
            is_observed(daemon_set) and labels(pod).get(_HASH) == current,
            dig(pod, "status", "startTime") or "",
            ready_since(pod),
        )
        for pod in pods
        if pod["spec"].get("nodeName") and not pod["metadata"].get("deletionTimestamp")
    }


def target_nodes(api: Api, daemon_set: Object) -> set[str]:
    """The nodes that it has a pod for, even one that is unscheduled or cannot finish ending."""
    required = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return {
        name
        for pod in _owned(api, PODS, daemon_set)
        for term in dig(pod["spec"], *required, "nodeSelectorTerms") or ()
        for field in term.get("matchFields", ())
        for name in field["values"]
    }


def _owned(api: Api, resource: Resource, owner: Object) -> list[Object]:
    selector = ",".join(
        map("=".join, (dig(owner, "spec", "selector", "matchLabels") or {}).items())
    )
    return [
        each
        for each in api.items(resource.path(owner["metadata"]["namespace"]), selector)
        for reference in each["metadata"].get("ownerReferences", ())
        if reference["uid"] == owner["metadata"]["uid"]
    ]

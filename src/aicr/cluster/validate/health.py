"""Why a workload is not healthy. Each function gives no reason if it is."""

from collections.abc import Iterator

from aicr.clients.kube.client import Cluster
from aicr.cluster import pods
from aicr.cluster.validate.model import Context
from aicr.core.kube import placement
from aicr.incluster.api import Object
from aicr.incluster.workloads import PODS, dig, full_name, is_observed

WORKLOAD_KINDS = ("Deployment", "DaemonSet", "StatefulSet")

_MAX_PODS_NAMED = 5


def named_workload(cluster: Cluster, kind: str, namespace: str, name: str) -> Iterator[str]:
    found = cluster.find(f"/apis/apps/v1/namespaces/{namespace}/{kind.lower()}s/{name}")
    if found is None:
        yield f"there is no {kind} {namespace}/{name}"
    else:
        yield from workload(cluster, kind, found)


def await_deployment(context: Context, namespace: str, name: str) -> None:
    context.until(lambda: named_workload(context.cluster, "Deployment", namespace, name))


def workload(cluster: Cluster, kind: str, found: Object) -> Iterator[str]:
    """One that wants no pods, or still has old ones, is not healthy."""
    status, target = found.get("status", {}), f"{kind} {full_name(found)}"
    if kind == "DaemonSet":
        wanted = status.get("desiredNumberScheduled", 0)
        ready, updated = status.get("numberReady", 0), status.get("updatedNumberScheduled", 0)
        old = wanted - updated
    else:
        wanted, ready = found["spec"]["replicas"], status.get("readyReplicas", 0)
        old = status.get("replicas", 0) - status.get("updatedReplicas", 0)
    if not is_observed(found):
        yield f"{target} has changed, and its controller has not caught up"
    elif not wanted:
        yield f"{target} wants no pods"
    elif ready < wanted:
        yield f"{target} has {ready} of {wanted} pods ready"
        troubles = list(filter(None, map(pods.trouble, pods_of(cluster, found))))
        yield from troubles[:_MAX_PODS_NAMED]
    elif old > 0:
        yield f"{target} has {old} of {wanted} pods on an old revision"


def pods_of(cluster: Cluster, found: Object) -> list[Object]:
    selector = placement.as_text(dig(found, "spec", "selector") or {})
    return cluster.items(PODS.path(found["metadata"]["namespace"]), selector)


def condition(found: Object, kind: str, *, within: Object | None = None) -> Iterator[str]:
    """`within` holds the conditions, where the object's status does not."""
    metadata = found["metadata"]
    name = "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))
    actual = pods.condition_of(found if within is None else {"status": within}, kind)
    target = f"{found.get('kind', '')} {name}".strip()
    generation = metadata.get("generation", 0)
    if not actual:
        yield f"{target} has no condition {kind}"
    elif actual["status"] != "True":
        yield f"{target} is not {kind}: {actual.get('message') or actual.get('reason')}"
    elif actual.get("observedGeneration", generation) < generation:
        yield f"{target} has changed since it was {kind}"

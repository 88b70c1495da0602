"""What the cluster says about a release that failed."""

from collections.abc import Iterator

from aicr.bundles.rendering.releases import RenderedRelease
from aicr.clients.kube.client import Cluster
from aicr.clients.kube.errors import ClusterError
from aicr.cluster import pods
from aicr.cluster.status.recorded import annotated_owner, release_key
from aicr.incluster.api import Object
from aicr.incluster.workloads import PODS, dig, full_name

_WORKLOADS = {
    "Deployment": "/apis/apps/v1/namespaces/{}/deployments",
    "DaemonSet": "/apis/apps/v1/namespaces/{}/daemonsets",
    "StatefulSet": "/apis/apps/v1/namespaces/{}/statefulsets",
    "Job": "/apis/batch/v1/namespaces/{}/jobs",
}
_MOST_PODS = 3
_MOST_EVENTS = 5
_MOST_LOG_LINES = 20


def diagnose(cluster: Cluster, release: RenderedRelease) -> list[str]:
    """Lines to show. There are none if nothing is wrong with its pods."""
    lines: list[str] = []
    try:
        for kind, workload in _workloads(cluster, release):
            lines.extend(_diagnose_workload(cluster, kind, workload))
    except ClusterError as error:
        lines.append(f"its pods could not be read: {error}")
    return lines


def _workloads(cluster: Cluster, release: RenderedRelease) -> Iterator[tuple[str, Object]]:
    install = release.install
    # Helm does not mark a hook as the release's.
    hooks = {(each.kind, each.namespace, each.name) for each in release.objects if each.hooks}
    namespaces = {each.namespace for each in release.objects if each.kind in _WORKLOADS}
    for namespace in sorted({install.namespace, *namespaces}):
        for kind, path in _WORKLOADS.items():
            for found in cluster.stream(path.format(namespace)):
                is_its_hook = (kind, namespace, found["metadata"]["name"]) in hooks
                if is_its_hook or annotated_owner(found) == release_key(install):
                    yield kind, found


def _diagnose_workload(cluster: Cluster, kind: str, workload: Object) -> Iterator[str]:
    labels = dig(workload, "spec", "template", "metadata", "labels") or {}
    selector = ",".join(f"{key}={value}" for key, value in labels.items())
    own = cluster.items(PODS.path(workload["metadata"]["namespace"]), selector)
    for condition in pods.true_conditions(workload, "ReplicaFailure", "Failed"):
        yield f"{kind} {full_name(workload)}: {condition.get('message', condition['type'])}"
    if not own and (warning := pods.last_warning(cluster, workload)):
        yield f"{kind} {full_name(workload)} has no pod: {warning}"
    troubled = [pod for pod in own if pods.trouble(pod)]
    for pod in troubled[:_MOST_PODS]:
        yield pods.trouble(pod)
        events = pods.warnings_of(cluster, pod)
        lines = dict.fromkeys(f"  event {e.get('reason')}: {e.get('message')}" for e in events)
        yield from list(lines)[-_MOST_EVENTS:]
        yield from _logs(cluster, pod)
    if len(troubled) > _MOST_PODS:
        yield f"and {len(troubled) - _MOST_PODS} more pods of {kind} {full_name(workload)}"


def _logs(cluster: Cluster, pod: Object) -> Iterator[str]:
    for status in pods.container_statuses(pod):
        has_run = dig(status, "state", "waiting") is None or status.get("restartCount")
        if status.get("ready") or not has_run:
            continue
        try:
            lines = pods.log_of(cluster, pod, status["name"]).splitlines()[-_MOST_LOG_LINES:]
        except ClusterError as error:
            lines = [f"(could not be read: {error})"]
        yield from (f"  log of {status['name']}: {line}" for line in lines)

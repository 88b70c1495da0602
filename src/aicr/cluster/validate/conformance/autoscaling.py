"""A GPU metric scales pods up, and a pending GPU pod makes the node autoscaler add a node."""

from collections.abc import Iterator, Set
from http import HTTPStatus

from aicr.clients.kube.errors import ClusterError
from aicr.cluster.validate import health, workloads
from aicr.cluster.validate.model import (
    Component,
    Context,
    FailedError,
    NotApplicableError,
    UndecidedError,
    check,
)
from aicr.cluster.validate.nodes import schedulable_gpu_nodes
from aicr.cluster.validate.workloads import idle_pod_spec, why_not_running
from aicr.core.kube.nodes import is_gpu_node
from aicr.incluster.api import Object
from aicr.incluster.workloads import DEPLOYMENTS, NODES, dig, full_name, labels, name_of

_METRICS_API = "external.metrics.k8s.io/v1beta1"
# An idle GPU draws power too, so no load is needed to pass a target of a milliwatt.
_SERIES, _TARGET = "DCGM_FI_DEV_POWER_USAGE", "1m"
_NAME = "scaled"
_MAX_REPLICAS = 2
# The only trace of a Cluster Autoscaler that runs in a provider's control plane.
_STATUS = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"
_KARPENTER_APIS = ("karpenter.sh/v1", "karpenter.sh/v1beta1")
_CONTROLLERS = ("cluster-autoscaler", "karpenter")
_MARKER = {"aicr.run/marks": "existing-node"}


@check(
    "pod-autoscaling",
    minutes=10,
    takes="up to 2 GPUs",
    images=(workloads.BUSYBOX,),
    requirement="pod_autoscaling",
)
def pod_autoscaling(context: Context) -> str:
    """A HorizontalPodAutoscaler scales GPU pods up on a GPU metric."""
    metric = _metric_name(context.component("prometheus-adapter"))
    nodes = schedulable_gpu_nodes(context)
    path = f"/apis/{_METRICS_API}/namespaces/{context.namespace}/{metric}"
    context.until(lambda: _without_value(context, path, metric))
    _deploy(context, nodes)
    health.await_deployment(context, context.namespace, _NAME)
    autoscaler = _autoscale(context, metric)
    context.until(lambda: _not_scaled(context, autoscaler))
    return f"a HorizontalPodAutoscaler on {metric} scaled a Deployment of GPU pods from 1 to 2"


def _metric_name(adapter: Component) -> str:
    for rule in adapter.get("rules.external") or ():
        if _SERIES in rule.get("seriesQuery", ""):
            return str(dig(rule, "name", "as") or _SERIES)
    raise FailedError(f"prometheus-adapter's rules.external has no rule for {_SERIES}")


def _without_value(context: Context, path: str, metric: str) -> list[str]:
    try:
        values = [each["value"] for each in context.cluster.get(path).get("items") or ()]
    except ClusterError as error:
        # The API server gives the second for an aggregated API whose own server is down.
        if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.SERVICE_UNAVAILABLE):
            raise
        return [f"{_METRICS_API} does not serve {metric}: {error}"]
    if not set(values) - {"0"}:
        return [f"{_METRICS_API} has no value above 0 for {metric}"]
    context.note(f"{metric} is {', '.join(values)}")
    return []


def _deploy(context: Context, nodes: list[str]) -> None:
    app = {"app": _NAME}
    pod = idle_pod_spec(context, workloads.gpu_request(context, 1), nodes)
    template = {"metadata": {"labels": app}, "spec": pod | {"restartPolicy": "Always"}}
    spec = {"replicas": 1, "selector": {"matchLabels": app}, "template": template}
    context.create("apps/v1", "Deployment", _NAME, spec=spec)


def _autoscale(context: Context, metric: str) -> Object:
    target = {"type": "AverageValue", "averageValue": _TARGET}
    external = {"metric": {"name": metric}, "target": target}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": _NAME},
        "minReplicas": 1,
        "maxReplicas": _MAX_REPLICAS,
        "metrics": [{"type": "External", "external": external}],
    }
    return context.create("autoscaling/v2", "HorizontalPodAutoscaler", _NAME, spec=spec)


def _not_scaled(context: Context, autoscaler: Object) -> Iterator[str]:
    """The second pod need not run: a cluster may have only one GPU to spare."""
    autoscaler = context.refresh(autoscaler)
    yield from health.condition(autoscaler, "ScalingActive")
    deployment = context.cluster.get(DEPLOYMENTS.path(context.namespace, _NAME))
    wanted = dig(autoscaler, "status", "desiredReplicas") or 0
    made = dig(deployment, "status", "replicas") or 0
    if min(wanted, made) < _MAX_REPLICAS:
        yield from health.condition(autoscaler, "AbleToScale")
        yield f"of {_MAX_REPLICAS} pods, the autoscaler wants {wanted} and there are {made}"


@check(
    "cluster-autoscaling",
    minutes=10,
    takes="adds 1 GPU node, which is billed until the autoscaler removes it",
    images=(workloads.BUSYBOX,),
    requirement="cluster_autoscaling",
)
def cluster_autoscaling(context: Context) -> str:
    """A pending GPU pod makes the node autoscaler add a GPU node."""
    signs = list(_autoscalers(context))
    if not signs:
        raise NotApplicableError(
            "the requirement is for platforms with a node autoscaler, and the cluster has no"
            " Karpenter NodePool, no cluster-autoscaler-status and no Deployment of either"
        )
    context.note("\n".join(signs))
    nodes = context.cluster.stream(NODES.path(), page=100)
    existing = {name_of(node): is_gpu_node(node) for node in nodes}
    pod = _start_pending_pod(context, [name for name, has_gpus in existing.items() if has_gpus])
    context.until(lambda: _not_on_a_new_node(context, pod, existing.keys()))
    context.note("\n".join(_autoscaler_events(context, pod)))
    node = context.refresh(pod)["spec"]["nodeName"]
    return f"a pending GPU pod brought the new node {node}, and runs there"


def _autoscalers(context: Context) -> Iterator[str]:
    cluster = context.cluster
    if cluster.find(_STATUS):
        yield "Cluster Autoscaler has the ConfigMap kube-system/cluster-autoscaler-status"
    pools = next(filter(None, (cluster.resource(api, "NodePool") for api in _KARPENTER_APIS)), None)
    for pool in cluster.stream(pools.path(), metadata_only=True) if pools else ():
        yield f"Karpenter has the NodePool {name_of(pool)}"
    for found in cluster.stream(DEPLOYMENTS.path(), metadata_only=True):
        names = f"{name_of(found)} {labels(found).get('app.kubernetes.io/name')}"
        # OpenShift has a cluster-autoscaler-operator whether or not it has an autoscaler.
        if "-operator" not in names and any(controller in names for controller in _CONTROLLERS):
            yield f"there is the Deployment {full_name(found)}"


def _start_pending_pod(context: Context, gpu_nodes: list[str]) -> Object:
    """One pod, which avoids a marker pod on each GPU node however many GPUs are free there.

    Node affinity will not do: Karpenter ignores a pod that selects by node name or hostname.
    """
    request = workloads.gpu_request(context, 1)
    # Only a class can forbid preemption. Cluster Autoscaler ignores pods of a very low value.
    name = context.scratch.name("aicr-never-preempts")
    context.create("scheduling.k8s.io/v1", "PriorityClass", name, value=0, preemptionPolicy="Never")
    priority = {"priorityClassName": name}
    anywhere = {"nodeSelector": {}, "tolerations": [{"operator": "Exists"}]}
    for number, node in enumerate(gpu_nodes):
        marker = idle_pod_spec(context) | priority | anywhere | {"nodeName": node}
        context.create("v1", "Pod", f"marker-{number}", {"labels": _MARKER}, spec=marker)
    apart = {"labelSelector": {"matchLabels": _MARKER}, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    spec = idle_pod_spec(context, request) | priority | {"affinity": affinity}
    return context.create("v1", "Pod", "needs-a-node", spec=spec)


def _not_on_a_new_node(context: Context, pod: Object, existing: Set[str]) -> list[str]:
    pod = context.refresh(pod)
    node = pod["spec"].get("nodeName")
    if node in existing:
        raise UndecidedError(f"could not tell: the GPU pod went to {node}, which was there before")
    reasons = why_not_running(context, pod)
    if node:
        return reasons
    return ["no new node has taken the GPU pod", *_autoscaler_events(context, pod), *reasons]


def _autoscaler_events(context: Context, pod: Object) -> Iterator[str]:
    path = f"/api/v1/namespaces/{context.namespace}/events"
    selector = f"involvedObject.uid={pod['metadata']['uid']}"
    for event in context.cluster.stream(path, fieldSelector=selector):
        source = dig(event, "source", "component") or event.get("reportingComponent") or ""
        if not source.endswith(("scheduler", "kubelet")):
            yield f"{source}: {event.get('reason')}: {event.get('message')}"

"""The GPU Operator's operands, the recipe's workloads and the cluster under them are healthy."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from aicr.bundles.stack.gpus import GPU_OPERATORS
from aicr.cluster import pods
from aicr.cluster.validate import health
from aicr.cluster.validate.model import Component, Context, check
from aicr.cluster.validate.nodes import gpu_workers
from aicr.core.kube.well_known import GPU_DEPLOY_PREFIX, GPU_OPERANDS_LABEL
from aicr.incluster.api import Object
from aicr.incluster.workloads import (
    DAEMON_SETS,
    NODES,
    dig,
    full_name,
    is_observed,
    labels,
    name_of,
    pods_by_node,
)

# The operator's word for an operand that it has taken off a node for a while.
_PAUSED = "paused-for-"
# The provider keeps workloads of its own here, some of them scaled to zero.
_SHARED_NAMESPACE = "kube-system"
_RELEASES = "owner=helm,status!=superseded"


class _Operand(NamedTuple):
    # Its node label is GPU_DEPLOY_PREFIX plus this.
    name: str
    # Of its DaemonSets.
    selector: str
    # The section of the values that has its `enabled`; none if it always runs.
    section: str = ""
    is_default: bool = True
    # Otherwise only on the nodes that the operator chooses.
    is_everywhere: bool = True


_OPERANDS = (
    # Under NVIDIADriver there is a DaemonSet for each OS, with a generated name.
    _Operand("driver", "app.kubernetes.io/component=nvidia-driver", "driver"),
    _Operand("container-toolkit", "app=nvidia-container-toolkit-daemonset", "toolkit"),
    _Operand("device-plugin", "app=nvidia-device-plugin-daemonset", "devicePlugin"),
    _Operand("gpu-feature-discovery", "app=gpu-feature-discovery", "gfd"),
    _Operand("dcgm", "app=nvidia-dcgm", "dcgm", is_default=False),
    _Operand("dcgm-exporter", "app=nvidia-dcgm-exporter", "dcgmExporter"),
    _Operand("mig-manager", "app=nvidia-mig-manager", "migManager", is_everywhere=False),
    _Operand(
        "node-status-exporter",
        "app=nvidia-node-status-exporter",
        "nodeStatusExporter",
        is_default=False,
    ),
    _Operand("operator-validator", "app=nvidia-operator-validator"),
)


@check("gpu-operator-health", minutes=2)
def gpu_operator_health(context: Context) -> str:
    """The GPU Operator is ready, and its operands cover the GPU nodes."""
    operator = context.component(*GPU_OPERATORS)
    operands = [each for each in _OPERANDS if _is_enabled(each, operator)]
    namespace = operator.namespace
    covered: dict[_Operand, list[str]] = {}
    nodes: list[Object] = []

    def observe() -> Iterator[str]:
        yield from health.named_workload(context.cluster, "Deployment", namespace, "gpu-operator")
        yield from _policy_faults(context)
        nodes[:] = gpu_workers(context)
        for operand in operands:
            covered[operand] = [name_of(n) for n in nodes if _needs(n, operand)]
            if covered[operand]:
                yield from _operand_faults(context, namespace, operand, covered[operand])
        if not any(covered.values()):
            yield f"the {GPU_DEPLOY_PREFIX}* labels keep every operand off every GPU node"

    context.until(observe)
    for operand, names in covered.items():
        others = sorted({name_of(node) for node in nodes} - set(names))
        exempt = f"; not meant for {', '.join(others)}" if others else ""
        share = f"{len(names)} of {len(nodes)} nodes"
        context.note(f"{operand.name}: ready and current on {share}{exempt}")
    running = ", ".join(operand.name for operand, names in covered.items() if names)
    count = len({name for names in covered.values() for name in names})
    return f"the ClusterPolicy is ready, and {count} GPU nodes run their operands: {running}"


def _is_enabled(operand: _Operand, operator: Component) -> bool:
    switch = operator.get(f"{operand.section}.enabled") if operand.section else None
    return operand.is_default if switch is None else bool(switch)


def _policy_faults(context: Context) -> Iterator[str]:
    """The operator uses one policy, and marks any other as ignored."""
    policies = context.objects("nvidia.com/v1", "ClusterPolicy")
    used = [each for each in policies if dig(each, "status", "state") != "ignored"]
    if not used:
        yield "there is no ClusterPolicy that the operator uses"
    for policy in used:
        if (state := dig(policy, "status", "state")) != "ready":
            conditions = dig(policy, "status", "conditions") or ()
            causes = (c["message"] for c in conditions if c["type"] == "Error" and c.get("message"))
            target = f"ClusterPolicy {name_of(policy)}"
            yield ": ".join((f"{target} is {state or 'without a state'}", *causes))


def _needs(node: Object, operand: _Operand) -> bool:
    """A GPU node that the operator has failed to label needs its operands all the same."""
    node_labels = labels(node)
    if node_labels.get(GPU_OPERANDS_LABEL) == "false":
        return False
    if (choice := node_labels.get(GPU_DEPLOY_PREFIX + operand.name)) is not None:
        return choice == "true" or _PAUSED in choice
    runs_containers = node_labels.get("nvidia.com/gpu.workload.config", "container") == "container"
    return operand.is_everywhere and runs_containers


def _operand_faults(
    context: Context, namespace: str, operand: _Operand, nodes: list[str]
) -> Iterator[str]:
    daemon_sets = context.cluster.items(DAEMON_SETS.path(namespace), operand.selector)
    if not daemon_sets:
        yield f"there is no {operand.name} DaemonSet ({operand.selector}) in {namespace}"
        return
    running = {n: p for each in daemon_sets for n, p in pods_by_node(context.cluster, each).items()}
    unready = set()
    for node in nodes:
        if node not in running:
            yield f"node {node} has no {operand.name} pod"
        elif not running[node].ready_since:
            unready.add(running[node].uid)
        elif not running[node].is_current:
            yield f"node {node} has an old {operand.name} pod"
    for daemon_set in daemon_sets if unready else ():
        for pod in health.pods_of(context.cluster, daemon_set):
            if pod["metadata"]["uid"] in unready:
                yield pods.trouble(pod) or f"pod {name_of(pod)} was not ready"


@check("platform-health", minutes=5)
def platform_health(context: Context) -> str:
    """The recipe's namespaces, workloads and releases are healthy, as are nodes and APIs."""
    survey = _Survey(context)
    context.until(survey.faults)
    context.note("\n".join(survey.notes))
    things = ("namespaces", "workloads", "Helm releases", "aggregated APIs", "nodes")
    return "all are healthy; " + ", ".join(f"{each}: {survey.counts[each]}" for each in things)


class _Survey:
    """Keeps the counts and notes of its latest look at the cluster."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []

    def faults(self) -> Iterator[str]:
        self.counts, self.notes = Counter(), []
        components = self.context.target.components.values()
        for namespace in sorted({each.namespace for each in components}):
            members = [each for each in components if each.namespace == namespace]
            yield from self._namespace(namespace, members)
        yield from self._aggregated_apis()
        for node in self.context.cluster.stream(NODES.path(), page=100):
            self.counts["nodes"] += 1
            yield from health.condition(node | {"kind": "node"}, "Ready")
        if not self.counts["nodes"]:
            yield "the cluster has no node"

    def _namespace(self, name: str, members: list[Component]) -> Iterator[str]:
        found = self.context.cluster.find(f"/api/v1/namespaces/{name}")
        if found is None:
            for component in members:
                if self._is_cluster_scoped(component) or component.renders_nothing():
                    self.notes.append(f"{component.ref.name} needs no namespace {name}")
                else:
                    yield f"there is no namespace {name}, for {component.ref.name}"
            return
        if (phase := dig(found, "status", "phase")) != "Active":
            yield f"namespace {name} is {phase}"
        self.counts["namespaces"] += 1
        for kind in health.WORKLOAD_KINDS:
            for each in self.context.objects("apps/v1", kind, name):
                if _may_have_no_pods(kind, each):
                    self.notes.append(f"{kind} {full_name(each)} wants no pods")
                else:
                    self.counts["workloads"] += 1
                    yield from health.workload(self.context.cluster, kind, each)
        yield from self._releases(name, members)

    def _is_cluster_scoped(self, component: Component) -> bool:
        """By its health check, which names what it installs."""
        patterns = [op.place.value for each in component.health_checks for op in each.operations]
        kinds = [self.context.cluster.resource(p["apiVersion"], p["kind"]) for p in patterns]
        return bool(kinds) and all(kind and not kind.namespaced for kind in kinds)

    def _releases(self, namespace: str, members: list[Component]) -> Iterator[str]:
        """The state is in the labels, so no Secret's data is fetched. Argo CD has no releases."""
        path = f"/api/v1/namespaces/{namespace}/secrets"
        records = self.context.cluster.stream(path, metadata_only=True, labelSelector=_RELEASES)
        ordered = sorted(map(labels, records), key=lambda each: int(each.get("version", 0)))
        # A component's further releases are named after it, as in NAME-post.
        prefixes = tuple(f"{each.ref.name}-" for each in members)
        for name, latest in {each.get("name"): each for each in ordered}.items():
            if f"{name}-".startswith(prefixes):
                self.counts["Helm releases"] += 1
                if latest.get("status") != "deployed":
                    state = f"{latest.get('status')} at revision {latest.get('version')}"
                    yield f"Helm release {namespace}/{name} is {state}"

    def _aggregated_apis(self) -> Iterator[str]:
        for each in self.context.objects("apiregistration.k8s.io/v1", "APIService"):
            if dig(each, "spec", "service"):
                self.counts["aggregated APIs"] += 1
                yield from health.condition(each | {"kind": "APIService"}, "Available")


def _may_have_no_pods(kind: str, found: Object) -> bool:
    """Many DaemonSets are for nodes that a cluster may lack: MIG, Windows, Kata."""
    if kind == "DaemonSet":
        return is_observed(found) and not dig(found, "status", "desiredNumberScheduled")
    metadata = found["metadata"]
    is_foreign = "ownerReferences" in metadata or metadata["namespace"] == _SHARED_NAMESPACE
    return is_foreign and not found["spec"]["replicas"]

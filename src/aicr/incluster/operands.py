"""Whether an operator's policy has reached every node that it is for.

The policy's own state does not tell. The GPU Operator says `ready` when it has found no node, and
before it has noticed a change. The Network Operator never says so without a node. Neither does
while one node is down.
"""

import re
from collections.abc import Callable, Iterator

from . import migration, workloads
from .api import Api, Object
from .migration import NFD
from .patterns import GPU_POLICY, NIC_POLICY
from .waiting import Observation
from .workloads import DAEMON_SETS, NODES, dig, labels, name_of, ready_since

_MELLANOX = f"{NFD}pci-15b3.present"
_VALIDATOR = "nvidia-operator-validator"
_VALIDATOR_LABEL = "nvidia.com/gpu.deploy.operator-validator"
_GPU = "nvidia.com/gpu"
# What the clouds' own labels say of a node with an NVIDIA GPU.
_CLOUD_GPU_LABELS = {
    "cloud.google.com/gke-accelerator": "nvidia-.*",
    "kubernetes.azure.com/accelerator": "nvidia",
    "karpenter.k8s.aws/instance-gpu-manufacturer": "nvidia",
    "k8s.amazonaws.com/accelerator": "nvidia-.*",
    _GPU: "true",
}


def _gpu_operator(api: Api, policies: list[Object], namespace: str) -> Observation:
    policy, nodes = policies[0], api.items(NODES.path())
    gpu_nodes = list(filter(migration.is_gpu_node, nodes))
    unmet = [*migration.operator_faults(api, namespace), *_undiscovered(nodes, gpu_nodes)]
    survey = migration.survey(api, namespace)
    reasons = _reasons(policy)
    if not survey.not_awaited or "ReconcileFailed" in reasons:
        unmet += _unready(policy)
    if gpu_nodes and reasons & {"NFDLabelsMissing", "NoGPUNodes"}:
        unmet.append("the GPU Operator has not yet reported on the GPU nodes")
    if gpu_nodes and not any(map(ready_since, gpu_nodes)):
        unmet.append(f"none of the {len(gpu_nodes)} GPU nodes is Ready")
    driver = survey.observation
    validated, unvalidated = _by_validation(api, namespace, gpu_nodes)
    # A node's validator cannot pass before its driver is up, so it adds nothing until then.
    unmet += driver.unmet or workloads.shortened(
        [f"node {name}: its validator has not passed" for name in unvalidated], "nodes"
    )
    remarks = [f"node {name} is not awaited: {why}" for name, why in survey.not_awaited.items()]
    if not gpu_nodes:
        remarks.append("there is no GPU node, so no driver was seen to work")
    return Observation(unmet, driver.faults, driver.progress | validated, tuple(sorted(remarks)))


def _reasons(policy: Object) -> set[str]:
    conditions = dig(policy, "status", "conditions") or ()
    return {each.get("reason", "") for each in conditions if each["status"] == "True"}


def _by_validation(
    api: Api, namespace: str, gpu_nodes: list[Object]
) -> tuple[frozenset[str], list[str]]:
    """The nodes whose validator has passed, and those on which it has yet to."""
    daemon_sets = api.items(DAEMON_SETS.path(namespace), f"app={_VALIDATOR}")
    passed = frozenset(
        name
        for each in daemon_sets
        for name, pod in workloads.pods_by_node(api, each).items()
        if pod.ready_since
    )
    awaited = (n for n in gpu_nodes if ready_since(n) and migration.runs(n, _VALIDATOR_LABEL))
    return passed, [name for name in map(name_of, awaited) if name not in passed]


def _network_operator(api: Api, policies: list[Object], namespace: str) -> Observation:
    nodes = api.items(NODES.path())
    with_nics = [node for node in nodes if labels(node).get(_MELLANOX) == "true"]
    unmet = list(_undiscovered(nodes, with_nics))
    states = {dig(policy, "status", "state") for policy in policies}
    down = {name_of(node) for node in with_nics if not ready_since(node)}
    remarks = [f"node {name} is not awaited: it is NotReady" for name in sorted(down)]
    is_excused = states <= {"ready", "notReady"} and (
        not with_nics or 0 < len(down) < len(with_nics)
    )
    if not is_excused:
        unmet += (reason for policy in policies for reason in _unready(policy))
    elif with_nics:
        unmet += _pods_behind(api, namespace, down)
    else:
        remarks.append("no node has a Mellanox adapter, so no network driver was seen to work")
    return Observation(unmet, [], remarks=tuple(remarks))


def _pods_behind(api: Api, namespace: str, down: set[str]) -> Iterator[str]:
    daemon_sets = api.items(DAEMON_SETS.path(namespace))
    if not daemon_sets:
        yield f"there is no DaemonSet in {namespace} yet"
    for each in daemon_sets:
        pods = workloads.pods_by_node(api, each)
        done = {name for name, pod in pods.items() if pod.is_current and pod.ready_since}
        for name in sorted(workloads.target_nodes(api, each) - done - down):
            yield f"node {name}: {name_of(each)} has no new Ready pod"


def _undiscovered(nodes: list[Object], found: list[Object]) -> Iterator[str]:
    """An operator knows a node's hardware only from the labels of Node Feature Discovery."""
    unlabelled = [n for n in nodes if not any(key.startswith(NFD) for key in labels(n))]
    if len(unlabelled) == len(nodes):
        yield "no node has the labels of Node Feature Discovery, so the operator sees no hardware"
        return
    # A node with a taint may be out of NFD's reach for good, as Fargate's are.
    names = [
        name_of(node)
        for node in filter(ready_since, unlabelled)
        if _shows_a_gpu(node) or not (found or _is_set_apart(node))
    ]
    yield from workloads.shortened(
        [f"node {name}: Node Feature Discovery has not labelled it" for name in names], "nodes"
    )


def _shows_a_gpu(node: Object) -> bool:
    return (
        (dig(node, "status", "allocatable", _GPU) or "0") != "0"
        or any(taint["key"] == _GPU for taint in dig(node, "spec", "taints") or ())
        or any(re.fullmatch(v, labels(node).get(k, "")) for k, v in _CLOUD_GPU_LABELS.items())
    )


def _is_set_apart(node: Object) -> bool:
    return bool(dig(node, "spec", "taints")) or labels(node).get("kubernetes.io/os") == "windows"


def _unready(policy: Object) -> Iterator[str]:
    state = dig(policy, "status", "state")
    if state != "ready":
        errors = (c for c in dig(policy, "status", "conditions") or () if c["type"] == "Error")
        why = next((f": {c['message']}" for c in errors if c.get("message")), "")
        yield f"{policy['kind']} {name_of(policy)} is {state or 'without a state'}{why}"


# By API group and kind. Each is given the policies that are in force, and the operator's namespace.
OBSERVERS: dict[tuple[str, str], Callable[[Api, list[Object], str], Observation]] = {
    GPU_POLICY: _gpu_operator,
    NIC_POLICY: _network_operator,
}

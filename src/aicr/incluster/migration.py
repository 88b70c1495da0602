"""Whether every node that the GPU Operator manages runs the driver that it is asked to.

No one signal tells: `upgrade-done` and the policy's `ready` both stay from the last upgrade until
the operator notices the new one.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import workloads
from .api import Api, Object, Resource
from .waiting import Observation
from .workloads import DAEMON_SETS, DEPLOYMENTS, NODES, DaemonPod, dig, full_name, labels

_POLICIES = Resource("nvidia.com/v1", "clusterpolicies", namespaced=False)
_DRIVERS = Resource("nvidia.com/v1alpha1", "nvidiadrivers", namespaced=False)

_MANAGED = "nvidia.com/gpu.deploy.driver"
_STATE = "nvidia.com/gpu-driver-upgrade-state"
_OWNER = "nvidia.com/gpu-operator.driver.owner"
_OPT_OUT = "nvidia.com/gpu-driver-upgrade.skip"
_PAUSED = "paused-for-driver-upgrade"
NFD = "feature.node.kubernetes.io/"
# By which the operator knows a GPU node.
NFD_GPU_LABELS = tuple(f"{NFD}pci-{ids}.present" for ids in ("10de", "0302_10de", "0300_10de"))
_GPU_LABELS = ("nvidia.com/gpu.present", *NFD_GPU_LABELS)


class Survey(NamedTuple):
    observation: Observation
    # Why there is nothing to wait for, if so.
    skipped: str
    # By node.
    not_awaited: dict[str, str]
    drivers: dict[str, DaemonPod]


def survey(api: Api, namespace: str) -> Survey:
    policies = [p for p in api.items(_POLICIES.path()) if dig(p, "status", "state") != "ignored"]
    if not policies:
        return Survey(Observation(["there is no ClusterPolicy"], []), "", {}, {})
    policy = policies[0]["spec"]
    nodes = api.items(NODES.path())
    not_awaited = {node["metadata"]["name"]: why for node in nodes if (why := _excuse(node))}
    if dig(policy, "driver", "enabled") is False:
        skipped = "the GPU Operator does not manage the driver"
        return Survey(Observation([], []), skipped, not_awaited, {})
    awaited = [n for n in nodes if runs(n, _MANAGED) and n["metadata"]["name"] not in not_awaited]
    if not awaited:
        return Survey(Observation([], []), "no GPU node has a driver to wait for", not_awaited, {})
    daemon_sets = api.items(
        DAEMON_SETS.path(namespace), "app.kubernetes.io/component=nvidia-driver"
    )
    drivers = {
        n: pod for each in daemon_sets for n, pod in workloads.pods_by_node(api, each).items()
    }
    owners = api.items(_DRIVERS.path()) if dig(policy, "driver", "useNvidiaDriverCRD") else None
    unmet = [*operator_faults(api, namespace), *_image_faults(policy, owners or [], daemon_sets)]
    observation = _observe_nodes(
        awaited, drivers, lambda n: _tracks_state(policy, owners, n), unmet
    )
    return Survey(observation, "", not_awaited, drivers)


def is_gpu_node(node: Object) -> bool:
    return _MANAGED in labels(node) or any(labels(node).get(key) == "true" for key in _GPU_LABELS)


def runs(node: Object, operand_label: str) -> bool:
    """Whether an operand is for this node. One that is not yet labelled is about to be."""
    if labels(node).get("nvidia.com/gpu.deploy.operands") == "false":
        return False
    runs_containers = labels(node).get("nvidia.com/gpu.workload.config", "container") == "container"
    deploys = labels(node).get(operand_label, "true" if runs_containers else "false")
    return is_gpu_node(node) and (deploys == "true" or _PAUSED in deploys)


def _excuse(node: Object) -> str:
    if not is_gpu_node(node):
        return ""
    if not workloads.ready_since(node):
        return "it is NotReady"
    return "it has opted out of driver upgrades" if labels(node).get(_OPT_OUT) == "true" else ""


def _tracks_state(policy: Object, owners: list[Object] | None, node: Object) -> bool:
    """Otherwise the operator removes the state label.

    Under NVIDIADriver objects, the upgrade policy of the node's own one is in force.
    """
    if owners is not None:
        own = (each for each in owners if each["metadata"]["name"] == labels(node).get(_OWNER))
        stated = dig(next(own, None), "spec", "upgradePolicy")
        return stated is None or bool(stated.get("autoUpgrade"))
    is_automatic = dig(policy, "driver", "upgradePolicy", "autoUpgrade")
    return bool(is_automatic and not dig(policy, "sandboxWorkloads", "enabled"))


def operator_faults(api: Api, namespace: str) -> Iterator[str]:
    operator = api.find(DEPLOYMENTS.path(namespace, "gpu-operator"))
    if operator is None or not workloads.is_rolled_out(operator):
        yield f"the Deployment {namespace}/gpu-operator has not rolled out"


def _image_faults(
    policy: Object, drivers: list[Object], daemon_sets: list[Object]
) -> Iterator[str]:
    if not daemon_sets:
        yield "there is no driver DaemonSet yet"
    by_owner = {each["metadata"]["uid"]: dig(each, "spec", "version") for each in drivers}
    for daemon_set in daemon_sets:
        owners = (each["uid"] for each in daemon_set["metadata"].get("ownerReferences", ()))
        version = by_owner.get(next(owners, None)) or dig(policy, "driver", "version")
        images = [
            each["image"] for each in dig(daemon_set, "spec", "template", "spec", "containers")
        ]
        # A tag is VERSION-OS; a version may also be a digest.
        if version and not any(
            f":{version}-" in f"{i}-" or i.endswith(f"@{version}") for i in images
        ):
            yield f"{full_name(daemon_set)} has the image {images[0]}, not yet version {version}"


def _observe_nodes(
    nodes: list[Object],
    drivers: dict[str, DaemonPod],
    tracks_state: Callable[[Object], bool],
    unmet: list[str],
) -> Observation:
    behind, failed, progress = [], [], set()
    for node in nodes:
        name, state = node["metadata"]["name"], labels(node).get(_STATE)
        driver = drivers.get(name)
        progress.add((name, state, driver and (driver.uid, bool(driver.ready_since))))
        if state == "upgrade-failed":
            failed.append(f"node {name}: the GPU Operator reports upgrade-failed")
        elif why := _why_behind(node, driver, tracks_state(node)):
            behind.append(f"node {name}: {why} ({state or 'no upgrade state'})")
    return Observation(unmet + workloads.shortened(behind, "nodes"), failed, frozenset(progress))


def _why_behind(node: Object, driver: DaemonPod | None, tracks_state: bool) -> str:
    if driver is None:
        return "it has no driver pod"
    if not driver.is_current:
        return "its driver pod is the old one" + ("" if tracks_state else ", for you to delete")
    if not driver.ready_since:
        return "its driver pod is not Ready"
    # A new node has no state until the operator's next round, which may be two minutes away.
    if tracks_state and labels(node).get(_STATE) not in (None, "", "upgrade-done"):
        return "its upgrade is not done"
    paused = [key for key, value in labels(node).items() if _PAUSED in value]
    return f"its label {paused[0]} is still paused" if paused else ""

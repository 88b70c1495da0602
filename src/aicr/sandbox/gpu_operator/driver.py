"""The DaemonSets that a ClusterPolicy asks for, and the state of their pods."""

import hashlib
import json
from collections import defaultdict
from typing import Any

from aicr.checks.rules.gpu_operator import operand_tolerations
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError
from aicr.incluster.workloads import dig
from aicr.sandbox import pods
from aicr.sandbox.gpu_operator.operands import Operand

NAME = "nvidia-driver-daemonset"
NODE_LABEL = "nvidia.com/gpu.deploy.driver"
VALIDATOR = "nvidia-operator-validator"
VALIDATOR_LABEL = "nvidia.com/gpu.deploy.operator-validator"
CLIENT_LABEL = "nvidia.com/gpu.deploy.client"
_DIGEST = "DRIVER_CONFIG_DIGEST"
_OS = "ubuntu24.04"
# A pod is not Ready until the simulated operator takes this annotation off.
_UNTIL_LOADED = {pods.READY_AFTER: "8760h"}


def is_enabled(policy: Tree) -> bool:
    return dig(policy, "spec", "driver", "enabled") is not False


def upgrades_itself(policy: Tree) -> bool:
    is_automatic = dig(policy, "spec", "driver", "upgradePolicy", "autoUpgrade")
    return bool(is_automatic and not dig(policy, "spec", "sandboxWorkloads", "enabled"))


def daemon_set(policy: Tree) -> Tree:
    driver = {**(policy["spec"].get("driver") or {}), "upgradePolicy": None}
    tolerations = operand_tolerations(policy["spec"])
    digest = hashlib.sha256(json.dumps([driver, tolerations], sort_keys=True).encode()).hexdigest()
    labels = {"app": NAME, "app.kubernetes.io/component": "nvidia-driver"}
    manager = {
        "name": "k8s-driver-manager",
        "image": "nvcr.io/nvidia/cloud-native/k8s-driver-manager",
        "env": dig(driver, "manager", "env") or [],
    }
    container = {
        "name": "nvidia-driver-ctr",
        "image": _image(driver),
        "env": [{"name": _DIGEST, "value": digest}],
    }
    pod = {
        "nodeSelector": {NODE_LABEL: "true"},
        "tolerations": tolerations,
        "initContainers": [manager],
        "containers": [container],
    }
    return _daemon_set(labels, pod)


def validator(policy: Tree) -> Tree:
    pod = {
        "nodeSelector": {VALIDATOR_LABEL: "true"},
        "tolerations": operand_tolerations(policy["spec"]),
        "containers": [{"name": VALIDATOR, "image": "nvcr.io/nvidia/gpu-operator"}],
    }
    return _daemon_set({"app": VALIDATOR}, pod)


def operand(policy: Tree, wanted: Operand) -> Tree:
    section = policy["spec"][wanted.section]
    image = "{repository}/{image}:{version}".format_map(defaultdict(lambda: "unset", section))
    digest = hashlib.sha256(json.dumps(section, sort_keys=True).encode()).hexdigest()
    variables = [{"name": _DIGEST, "value": digest}]
    pod = {
        "nodeSelector": wanted.node_selector,
        "tolerations": operand_tolerations(policy["spec"]),
        "containers": [{"name": wanted.name, "image": image, "env": variables}],
    }
    made = _daemon_set({"app": wanted.name}, pod)
    made["spec"]["updateStrategy"]["type"] = "RollingUpdate"
    del made["spec"]["template"]["metadata"]["annotations"]
    return made


def _daemon_set(labels: dict[str, str], pod: Tree) -> Tree:
    pod = pod | {"priorityClassName": "system-node-critical"}
    return {
        "metadata": {"name": labels["app"], "labels": labels},
        "spec": {
            "selector": {"matchLabels": {"app": labels["app"]}},
            "updateStrategy": {"type": "OnDelete"},
            "template": {"metadata": {"labels": labels, "annotations": _UNTIL_LOADED}, "spec": pod},
        },
    }


def _image(driver: Tree) -> str:
    if driver.get("useNvidiaDriverCRD"):
        raise InvalidInputError("NVIDIADriver resources (useNvidiaDriverCRD) are not simulated")
    if missing := [key for key in ("repository", "image", "version") if not driver.get(key)]:
        raise InvalidInputError(f"the ClusterPolicy has no spec.driver.{missing[0]}")
    version = str(driver["version"])
    suffix = f"@{version}" if version.startswith("sha256:") else f":{version}-{_OS}"
    return f"{driver['repository']}/{driver['image']}{suffix}"


def digest(pod: Tree) -> str:
    """Of a pod or a pod template."""
    return _variable(pod["spec"]["containers"], _DIGEST)


def differ(live: Tree, wanted: Tree) -> bool:
    """Of two pod templates."""
    return digest(live) != digest(wanted) or (
        live["spec"].get("tolerations") != wanted["spec"]["tolerations"]
    )


def eviction_label(pod: Tree) -> str:
    return _variable(pod["spec"].get("initContainers", ()), "NODE_LABEL_FOR_GPU_POD_EVICTION")


def is_loading(pod: Tree) -> bool:
    return pods.READY_AFTER in pod["metadata"].get("annotations", {})


def _variable(containers: Any, name: str) -> str:
    variables = (each for container in containers for each in container.get("env", ()))
    return next((str(each.get("value", "")) for each in variables if each["name"] == name), "")

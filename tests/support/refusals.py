"""What the GPU Operator refuses: values of its chart, which have the same paths in its policy."""

from typing import NamedTuple

from aicr.checks.hosts import Host
from aicr.core.documents.tree import assign, parse_path


class Refusal(NamedTuple):
    name: str
    settings: dict
    # Of check's finding.
    code: str
    # Words of the operator's own message.
    says: str


_PRECOMPILED = {"driver.usePrecompiled": True}
SETTINGS = (
    Refusal("gdrcopy", _PRECOMPILED, "precompiled", "GDRCopy is not supported"),
    Refusal(
        "gds",
        _PRECOMPILED | {"gdrcopy.enabled": False, "gds.enabled": True},
        "precompiled",
        "GPUDirect Storage driver",
    ),
    Refusal(
        "max-unavailable",
        {"daemonsets.rollingUpdate.maxUnavailable": "half"},
        "max-unavailable",
        "rolling update config",
    ),
)
MISSING_INPUTS = tuple(
    Refusal(path.split(".")[1], {path: "absent"}, "input-missing", '"absent" not found')
    for path in (
        "driver.kernelModuleConfig.name",
        "driver.repoConfig.configMapName",
        "driver.certConfig.name",
        "driver.secretEnv",
    )
)
HOSTS_ON_ONE_KERNEL = [("ubuntu", "22.04", "6.8.0"), ("ubuntu", "24.04", "6.8.0")]


def host_labels(*host):
    return Host(*host).as_labels


def nested(settings):
    tree = {}
    for path, value in settings.items():
        tree = assign(tree, parse_path(path), value)
    return tree

"""What a snapshot shows of each node's operating system."""

from typing import NamedTuple

from aicr.checks.nodes import probed_pools
from aicr.core.kube.well_known import KERNEL_LABEL, OS_RELEASE_PREFIX
from aicr.recipe.snapshot.inventory import inventory_of
from aicr.recipe.snapshot.model import Snapshot

_LABELS = (f"{OS_RELEASE_PREFIX}ID", f"{OS_RELEASE_PREFIX}VERSION_ID", KERNEL_LABEL)


class Host(NamedTuple):
    """Each is empty where it is not known."""

    os: str = ""
    os_version: str = ""
    kernel: str = ""

    @property
    def as_labels(self) -> dict[str, str]:
        """Those of Node Feature Discovery."""
        return dict(zip(_LABELS, self, strict=True))


def hosts_of(snapshot: Snapshot) -> dict[str, Host]:
    """By node: from its labels or, failing that, from the probe of its pool."""
    nodes = inventory_of(snapshot).nodes or ()
    probed = {
        name: [pool.text(key) or "" for key in ("os", "os-version", "kernel")]
        for pool, members in probed_pools(snapshot, nodes)
        for name in members
    }
    found = {}
    for node in nodes:
        pairs = zip(_LABELS, probed.get(node.name, Host()), strict=True)
        found[node.name] = Host(*(node.labels.get(key, otherwise) for key, otherwise in pairs))
    return found

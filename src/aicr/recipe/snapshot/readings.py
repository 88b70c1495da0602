"""Paths to readings, such as K8s.server.version."""

import re

from msgspec import Struct

from aicr.core.errors import ConflictError, InvalidInputError, suggest
from aicr.recipe.snapshot.model import Snapshot

_POOLS = "gpu-pool-count gpu-pools"
_API = "collection-state api-available api-version"

# The keys of each subtype; None where they are open. A type whose subtypes are open has None too.
_KNOWN: dict[str, dict[str, str | None] | None] = {
    "K8s": {
        "server": "version platform goVersion",
        "node": "source-node provider provider-id container-runtime-id container-runtime-name "
        "container-runtime-version kubelet-version kernel-version operating-system os-image",
        "image": None,
        "policy": None,
        "helm": None,
        "aks-gpu-pools": f"gpu-driver {_POOLS}",
        "gke-gpu-pools": f"gpu-driver-installation {_POOLS}",
        "oke-addons": "nvidia-gpu-plugin nvidia-network-operator addon-count",
        "oke-legacy-plugin": "nvidia-gpu-device-plugin daemonset",
        "slinky-slurm": f"{_API} detected controller-count nodeset-count loginset-count "
        "restapi-count accounting-count",
        "mariadb-operator": _API,
        "percona-server-mongodb": _API,
        "default-storage-class": "collection-state default-count default-classes",
        "apis": "count",
        "objects": "count recorded-kinds",
        "releases": "count",
        "storage-classes": "count",
    },
    "GPU": {
        "hardware": "gpu-present gpu-count driver-loaded driver-version detection-source "
        "model models",
        "smi": None,
    },
    "OS": dict.fromkeys(("release", "sysctl", "grub", "kmod", "extensions")),
    "SystemD": None,
    "NodeTopology": {
        "summary": "node-count taint-count label-count",
        "label": None,
        "taint": None,
        "gpu-nodes": "label",
        "nodes": "count",
        "pools": "count",
    },
    "NetworkTopology": {
        "identity": "pf-count rail-count",
        "capabilities": "sriov rdma ib",
        "kernel-modules": None,
        "pfs": None,
    },
}


class ReadingPath(Struct, frozen=True):
    type: str
    subtype: str
    key: str
    # An index, or field=value.
    item: str | None = None


def parse_reading_path(text: str) -> ReadingPath:
    """Split a path, and refuse one that no snapshot could hold.

    >>> parse_reading_path("SystemD.kubelet.service.ActiveState").subtype
    'kubelet.service'
    """
    type_name, _, rest = text.partition(".")
    item = None
    if "[" in rest and (
        found := re.fullmatch(r"([^.\[]+)\[([0-9]{1,9}|[^=\]]+=[^\]]*)\]\.(.+)", rest)
    ):
        subtype, item, key = found.groups()
    else:
        subtype, _, key = rest.rpartition(".") if type_name == "SystemD" else rest.partition(".")
    if not subtype or not key:
        message = f"{text!r} is not a valid constraint name"
        hint = "write Type.subtype.key, as in K8s.server.version"
        raise InvalidInputError(message, hint=hint, code="invalid-constraint-name")
    path = ReadingPath(type_name, subtype, key, item)
    _check_known(path, text)
    return path


def _check_known(path: ReadingPath, text: str) -> None:
    def refuse(noun: str, word: str, valid: list[str]) -> InvalidInputError:
        hint = suggest(word, valid, noun + "s")
        message = f"unknown {noun} {word!r} in the constraint name {text}"
        return InvalidInputError(message, hint=hint, code="invalid-constraint-name")

    if path.type not in _KNOWN:
        raise refuse("type", path.type, list(_KNOWN))
    subtypes = _KNOWN[path.type]
    if subtypes is None:
        return
    if path.subtype not in subtypes:
        raise refuse("subtype", path.subtype, list(subtypes))
    keys = subtypes[path.subtype]
    if keys and path.item is None and path.key not in keys.split():
        raise refuse("key", path.key, keys.split())


def read(snapshot: Snapshot, path: ReadingPath) -> str | None:
    """The reading as text, or None if it was not measured."""
    describes_a_gpu = path.type == "GPU" and path.key not in ("gpu-present", "gpu-count")
    if describes_a_gpu and snapshot.probed_a_node_without_gpus:
        return None
    if path.item is None:
        return snapshot.text(path.type, path.subtype, path.key)
    items = snapshot.items(path.type, path.subtype)
    field, equals, wanted = path.item.partition("=")
    if equals:
        chosen = [item for item in items if item.text(field) == wanted]
    else:
        chosen = list(items[int(field) : int(field) + 1])
    if len(chosen) > 1:
        message = f"{len(chosen)} items of {path.type}.{path.subtype} have {path.item}"
        hint = "select by a field that only one item has, or by index"
        raise ConflictError(message, hint=hint, code="ambiguous-item")
    return chosen[0].text(path.key) if chosen else None

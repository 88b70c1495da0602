"""Slurm's shared volumes. A manifest claims them, and the chart cannot mount them by a switch."""

from collections.abc import Mapping
from typing import Any

from aicr.documents.tree import KeyPath, lookup
from aicr.errors import Location
from aicr.recipe.selections import SLURM
from aicr.stack.draft import Draft

_MOUNT_PATHS = {"shared-home": "/home", "shared-data": "/scratch/fsw"}
_CONTAINERS = {"loginsets": "login", "nodesets": "slurmd"}


def mount_shared_volumes(drafts: Mapping[str, Draft]) -> None:
    slurm = drafts.get(SLURM)
    if slurm is None or slurm.get("storage.enabled") is not True:
        return
    origin = slurm.origin("storage.enabled") or Location(SLURM)
    for group, container in _CONTAINERS.items():
        for name, members in slurm.collection((group,), dict).items():
            for claim, path in _MOUNT_PATHS.items() if members else ():
                volume = {"name": claim, "persistentVolumeClaim": {"claimName": claim}}
                _add(slurm, (group, name, "podSpec", "volumes"), volume, origin)
                mount = {"name": claim, "mountPath": path}
                _add(slurm, (group, name, container, "volumeMounts"), mount, origin)


def _add(slurm: Draft, path: KeyPath, item: dict[str, Any], origin: Location) -> None:
    present = slurm.collection(path, list)
    if all(lookup(each, ("name",)) != item["name"] for each in present):
        slurm.put(path, [*present, item], origin)

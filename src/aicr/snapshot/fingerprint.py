"""What a snapshot says that the cluster is. What it does not make plain stays unknown."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from aicr.documents.tree import lookup
from aicr.errors import Problem
from aicr.snapshot import readings, topology
from aicr.snapshot.model import Snapshot, as_text

_OS_IDS = {"amzn": "amazonlinux"}
# These name a way of running a cluster, which no reading shows.
_NEVER_DETECTED = ("generic", "cks")


class Fingerprint(NamedTuple):
    # By dimension: service, accelerator and os, where they were detected.
    values: dict[str, str]
    gpu_nodes: int
    warnings: list[Problem]


def fingerprint(snapshot: Snapshot, known: Mapping[str, Collection[str]]) -> Fingerprint:
    """Detect each dimension among its known values."""
    os_id = snapshot.text("OS", "release", "ID") or _recorded(snapshot, "os")
    service = snapshot.text("K8s", "node", "provider") or _recorded(snapshot, "service")
    seen = {
        "service": {service.lower()} - {"", *_NEVER_DETECTED},
        "accelerator": {_accelerator(m, known["accelerator"]) for m in _gpu_models(snapshot)},
        "os": {_OS_IDS.get(os_id.lower(), os_id.lower())} - {""},
    }
    values, warnings = {}, []
    for dimension, found in seen.items():
        if len(found) == 1 and found <= set(known[dimension]):
            (values[dimension],) = found
        elif found:
            cause = "more than one" if len(found) > 1 else "an unknown"
            message = f"the snapshot shows {cause} {dimension}: {', '.join(sorted(found))}"
            warnings.append(Problem(message, hint=f"it is left unset; state it with --{dimension}"))
    if snapshot.probed_a_node_without_gpus:
        warnings.append(
            Problem(
                "the snapshot's host facts come from a node with no GPU",
                hint="its OS and kernel may differ from the GPU nodes'; capture it on a GPU node",
            )
        )
    return Fingerprint(values, _gpu_node_count(snapshot), warnings)


def _recorded(snapshot: Snapshot, field: str) -> str:
    return as_text(lookup(snapshot.fingerprint, (field, "value"))) or ""


def _gpu_models(snapshot: Snapshot) -> set[str]:
    if products := topology.label_values(snapshot, "nvidia.com/gpu.product"):
        return products
    model = (
        readings.read(snapshot, readings.ReadingPath("GPU", "hardware", "model"))
        or readings.read(snapshot, readings.ReadingPath("GPU", "smi", "gpu.model"))
        or _recorded(snapshot, "accelerator")
    )
    return {model} - {""}


def _accelerator(model: str, known: Collection[str]) -> str:
    """The longest known name among the model's whole words; failing that, the model itself."""
    words = f"-{re.sub(r'[^a-z0-9]+', '-', model.lower())}-"
    return max((name for name in sorted(known) if f"-{name}-" in words), key=len, default=model)


def _gpu_node_count(snapshot: Snapshot) -> int:
    recorded = _recorded(snapshot, "gpuNodeCount")
    return int(recorded) if recorded.isdecimal() else topology.count_gpu_nodes(snapshot)

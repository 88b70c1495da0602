"""What a snapshot shows to be on the cluster already. Empty means that it does not show it."""

from aicr.snapshot import readings
from aicr.snapshot.model import Snapshot


def gpu_driver_state(snapshot: Snapshot) -> str:
    loaded = readings.read(snapshot, readings.ReadingPath("GPU", "hardware", "driver-loaded"))
    if loaded == "false":
        return "absent"
    answered = readings.read(snapshot, readings.ReadingPath("GPU", "smi", "driver"))
    # A driver that the GPU Operator itself put there is not the nodes' own.
    is_the_operators = snapshot.text("K8s", "policy", "driver.enabled") == "true"
    return "preinstalled" if (loaded == "true" or answered) and not is_the_operators else ""


def mariadb_operator_state(snapshot: Snapshot) -> str:
    return snapshot.text("K8s", "mariadb-operator", "collection-state") or ""

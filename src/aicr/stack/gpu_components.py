"""The components that the rules about GPUs tie together, and facts of their charts."""

from collections.abc import Iterable, Mapping

from aicr.stack.draft import Draft

GPU_OPERATORS = ("gpu-operator", "gpu-operator-ocp")
DRA_DRIVERS = ("nvidia-dra-driver-gpu", "nvidia-dra-driver-gpu-ocp")
DRA_LABELER = "dra-node-labeler"
GKE_INSTALLER = "gcp-driver-installer"


def first_of(names: Iterable[str], drafts: Mapping[str, Draft]) -> Draft | None:
    return next((drafts[name] for name in names if name in drafts), None)


def operator_owns_driver(drafts: Mapping[str, Draft]) -> bool:
    """The chart's default is true."""
    operator = first_of(GPU_OPERATORS, drafts)
    return operator is not None and operator.get("driver.enabled") is not False


def gke_installer_is_on(drafts: Mapping[str, Draft]) -> bool:
    switch = drafts[GKE_INSTALLER].get("installer.enabled") if GKE_INSTALLER in drafts else None
    return switch is True or switch == "true"

"""Exactly one thing installs the GPU driver, and its users look for it where it is."""

import posixpath
from collections.abc import Iterator

from aicr.documents.paths import parse_path
from aicr.errors import Problem
from aicr.stack import gpu_components as gpu
from aicr.stack.draft import Draft
from aicr.stack.validations.context import Advisory, Context

_INSTALL_DIR = "hostPaths.driverInstallDir"
_DEFAULT_INSTALL_DIR = "/run/nvidia/driver"
_DRA_ROOT = "nvidiaDriverRoot"

_GKE_REMEDY = (
    "either create the GPU node pools with gpu-driver-version=default, or resolve the recipe with\n"
    "  --profile gpuStack=bundle-installer and create them with gpu-driver-version=disabled and\n"
    "  the label gke-no-default-nvidia-gpu-device-plugin=true: gcp-driver-installer then does it.\n"
    "  Do not apply a standalone driver installer DaemonSet"
)


def ownership_coherence(context: Context) -> Iterator[Problem]:
    operator, dra = context.subject, gpu.first_of(gpu.DRA_DRIVERS, context.drafts)
    deciding = [(operator, path) for path in ("driver.enabled", "toolkit.enabled", _INSTALL_DIR)]
    for draft, path in deciding + ([(dra, _DRA_ROOT)] if dra else []):
        if target := draft.dynamic_over(parse_path(path)):
            yield Problem(
                f"{draft.name}:{path} decides who owns the driver, and cannot wait", target.at
            )
    yield from _state_problems(context)
    if _directory(operator, _INSTALL_DIR, _DEFAULT_INSTALL_DIR) == "/":
        yield Problem(
            f"{operator.name}:{_INSTALL_DIR} cannot be /",
            operator.origin(_INSTALL_DIR),
            "the operator mounts over it; it finds a host's driver without this setting",
        )
    elif dra:
        yield from _root_problems(context, dra)


def host_mofed_without_network_operator(context: Context) -> Iterator[Problem]:
    if context.subject.get("driver.rdma.enabled") is False or "network-operator" in context.drafts:
        return
    if context.subject.get("driver.rdma.useHostMofed") is True:
        message = (
            "driver.rdma.useHostMofed is on without network-operator: the host must have MOFED"
        )
        yield Problem(message, context.subject.origin("driver.rdma.useHostMofed"))
    elif gpu.operator_owns_driver(context.drafts) and context.subject.get("driver.rdma.enabled"):
        yield Problem(
            "the GPU driver will wait for MOFED, which only network-operator would install",
            hint=f"--set {context.subject.name}:driver.rdma.enabled=false",
        )


def _state_problems(context: Context) -> Iterator[Problem]:
    operator, metadata = context.subject, context.recipe.metadata
    owns = gpu.operator_owns_driver(context.drafts)
    installs = owns and operator.get("toolkit.enabled") is not False
    if metadata.gpu_driver_state == "absent" and not (
        installs or gpu.gke_installer_is_on(context.drafts)
    ):
        if context.recipe.criteria.stated().get("service") == "gke":
            remedy = _GKE_REMEDY
        elif profile := metadata.selected_profile:
            remedy = (
                f"have the platform install it, or use --profile {profile.name}=operator-managed"
            )
        else:
            remedy = f"install it on the nodes, or turn on {operator.name}'s driver and toolkit"
        message = "the snapshot shows GPU nodes with no driver, and this bundle would install none"
        yield Problem(message, hint=remedy)
    if metadata.gpu_driver_state == "preinstalled" and owns:
        yield Advisory(
            f"the snapshot shows a GPU driver on the nodes, and {operator.name} is to install one",
            hint=f"to keep the nodes' own, --set {operator.name}:driver.enabled=false",
        )


def _root_problems(context: Context, dra: Draft) -> Iterator[Problem]:
    install_dir = _directory(context.subject, _INSTALL_DIR, _DEFAULT_INSTALL_DIR)
    root, at = _directory(dra, _DRA_ROOT, "/"), dra.origin(_DRA_ROOT)
    if gpu.operator_owns_driver(context.drafts):
        if root != install_dir:
            message = (
                f"the GPU Operator puts the driver in {install_dir}, but {dra.name} looks in {root}"
            )
            yield Problem(message, at, f"--set {dra.name}:{_DRA_ROOT}={install_dir}")
    elif root == _DEFAULT_INSTALL_DIR:
        message = f"the GPU Operator installs no driver, but {dra.name} looks for one in {root}"
        yield Problem(message, at, f"for a host's driver, --set {dra.name}:{_DRA_ROOT}=/")


def _directory(draft: Draft, path: str, default: str) -> str:
    return "/" + posixpath.normpath(f"/{draft.get(path) or default}").lstrip("/")

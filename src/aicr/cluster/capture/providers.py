"""What only the cloud knows about a cluster, from the JSON that its command line prints."""

import json
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from aicr.core.documents import reader
from aicr.core.documents.tree import Tree
from aicr.core.errors import Faults, InvalidInputError, Location
from aicr.core.files import read_file
from aicr.recipe.snapshot.model import Subtype

T = TypeVar("T")

_MAX_BYTES = 2**20
_NEXT_PAGE_KEYS = ("opc-next-page", "nextLink", "nextPageToken")
# Of Azure's N series, NG, NP, NM and the sizes in the second pattern have no NVIDIA GPU.
_AZURE_GPU_SIZE = re.compile(r"standard_n[cdv][0-9]")
_AZURE_AMD_SIZE = re.compile(r"_mi[0-9]+x|_v710|nv[0-9]+a[a-z]*_v4$")
_GOOGLE_GPU_MACHINE = re.compile(r"(a[2-9]x?|g[2-9])-")
_GKE_MODES = {
    "DEFAULT": "Installed",
    "LATEST": "Installed",
    "INSTALLATION_DISABLED": "Disabled",
    "GPU_DRIVER_VERSION_UNSPECIFIED": "NotInstalled",
    "": "NotConfigured",
}
_OKE_ADDONS = {
    "nvidia-gpu-plugin": "NvidiaGpuPlugin",
    "nvidia-network-operator": "NvidiaNetworkOperator",
}
_OKE_STATES = {"ACTIVE": "installed", "DELETED": "absent"}


class Dump(NamedTuple):
    path: str
    command: str

    def error(self, message: str, code: str, line: int | None = None) -> InvalidInputError:
        hint = f"save the whole output of: {self.command}"
        return InvalidInputError(message, at=Location(self.path, line), hint=hint, code=code)

    def read(self, shape: type[T]) -> T:
        value = self._value()
        if isinstance(value, dict) and any(map(value.get, _NEXT_PAGE_KEYS)):
            raise self.error("this is only one page of the list", "incomplete-list")
        if value == []:
            raise self.error("the list is empty", "empty-list")
        try:
            return msgspec.convert(value, shape)
        except msgspec.ValidationError as error:
            raise self.error(f"this is not the expected list: {error}", "wrong-type") from None

    def _value(self) -> Any:
        text = reader.decode_text(self._bytes(), self.path)
        if not text.strip():
            raise self.error("the file is empty; the command may have failed", "empty-file")
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            message = f"this is not JSON: {error.msg}"
            raise self.error(message, "invalid-json", error.lineno) from None
        except (RecursionError, ValueError):
            raise self.error("too deeply nested, or too long a number", "nested-too-deep") from None

    def _bytes(self) -> bytes:
        # Opening a pipe could block. Unlike Path's, these two never raise.
        if os.path.exists(self.path) and not os.path.isfile(self.path):  # noqa: PTH110, PTH113
            raise self.error("this is not a regular file", "not-a-file")
        data = read_file(self.path)
        if len(data) > _MAX_BYTES:
            raise self.error("the file is over 1 MiB", "file-too-large")
        return data


class _Printed(msgspec.Struct, frozen=True, rename="camel"):
    """The fields that are read, among the many that are printed."""


class _AksNvidia(_Printed, frozen=True):
    management_mode: str | None = None


class _AksGpuProfile(_Printed, frozen=True):
    driver: str | None = None
    nvidia: _AksNvidia | None = None


class _AksPool(_Printed, frozen=True):
    name: str
    vm_size: str | None
    gpu_profile: _AksGpuProfile | None = None
    tags: dict[str, str | None] | None = None


class _GkeDriver(_Printed, frozen=True):
    gpu_driver_version: str = ""


class _GkeAccelerator(_Printed, frozen=True):
    gpu_driver_installation_config: _GkeDriver = _GkeDriver()


class _GkeNodeConfig(_Printed, frozen=True):
    machine_type: str
    accelerators: tuple[_GkeAccelerator, ...] = ()


class _GkePool(_Printed, frozen=True):
    name: str
    config: _GkeNodeConfig


class _OkeAddon(msgspec.Struct, frozen=True, rename="kebab"):
    name: str
    lifecycle_state: str
    # Lists of clusters and node pools have a name and a state too, but add-ons have no OCID.
    id: str = ""


class _OkeListing(msgspec.Struct, frozen=True):
    data: list[_OkeAddon]


def read_dumps(aks: str = "", gke: str = "", oke: str = "") -> list[Subtype]:
    """Subtypes of K8s, one for each path that is given."""
    readers: dict[str, tuple[Dump, Callable[[Dump], Tree]]] = {
        "aks-gpu-pools": (Dump(aks, "az aks nodepool list --output json"), _aks),
        "gke-gpu-pools": (Dump(gke, "gcloud container node-pools list --format=json"), _gke),
        "oke-addons": (Dump(oke, "oci ce cluster list-addons --all"), _oke),
    }
    subtypes, faults = [], Faults()
    for name, (dump, readings) in readers.items():
        if dump.path:
            with faults:
                subtypes.append(Subtype(name, readings(dump)))
    faults.raise_any()
    return subtypes


def _aks(dump: Dump) -> Tree:
    modes = [(pool.name, _aks_mode(pool)) for pool in dump.read(list[_AksPool])]
    return _pool_readings("gpu-driver", modes)


def _aks_mode(pool: _AksPool) -> str | None:
    size, profile = (pool.vm_size or "").lower(), pool.gpu_profile or _AksGpuProfile()
    if not size:
        return "Unknown(no vmSize)"
    if not _AZURE_GPU_SIZE.match(size) or _AZURE_AMD_SIZE.search(size):
        return None
    management = (profile.nvidia and profile.nvidia.management_mode) or "Unmanaged"
    if management != "Unmanaged":
        return "Managed" if management == "Managed" else f"Unknown({management})"
    # Azure's API documents Install as the default.
    driver = profile.driver or "Install"
    tags = {key.lower(): str(value).lower() for key, value in (pool.tags or {}).items()}
    if driver == "Install" and tags.get("skipgpudriverinstall") == "true":
        # The older way to opt out. Whether it took effect, the dump does not show.
        return "Unknown(tag SkipGPUDriverInstall)"
    return driver if driver in ("Install", "None") else f"Unknown({driver})"


def _gke(dump: Dump) -> Tree:
    modes = [(pool.name, _gke_mode(pool.config)) for pool in dump.read(list[_GkePool])]
    return _pool_readings("gpu-driver-installation", modes)


def _gke_mode(config: _GkeNodeConfig) -> str | None:
    versions = [a.gpu_driver_installation_config.gpu_driver_version for a in config.accelerators]
    if not versions:
        return _GKE_MODES[""] if _GOOGLE_GPU_MACHINE.match(config.machine_type) else None
    return _common([_GKE_MODES.get(version, f"Unknown({version})") for version in versions])


def _pool_readings(key: str, modes: list[tuple[str, str | None]]) -> Tree:
    """With no GPU pool there is no mode, so no constraint on it can pass."""
    pools = sorted((name, mode) for name, mode in modes if mode)
    readings: Tree = {"gpu-pool-count": len(pools)}
    if pools:
        readings[key] = _common([mode for _, mode in pools])
        readings["gpu-pools"] = ",".join(map("=".join, pools))
    return readings


def _common(modes: list[str]) -> str:
    return modes[0] if len(set(modes)) == 1 else "Mixed"


def _oke(dump: Dump) -> Tree:
    addons = dump.read(_OkeListing).data
    if any(addon.id for addon in addons):
        raise dump.error("this lists something other than add-ons", "wrong-kind")
    readings: Tree = {"addon-count": len(addons)}
    for key, name in _OKE_ADDONS.items():
        states = [addon.lifecycle_state for addon in addons if addon.name == name] or ["DELETED"]
        readings[key] = _common([_OKE_STATES.get(state, f"Unknown({state})") for state in states])
    return readings

"""What the user asks of a bundle, beyond its recipe."""

from typing import Literal, NamedTuple

import msgspec

from aicr.errors import Location
from aicr.kube.scheduling import Taint, Toleration
from aicr.stack.overrides import Override, Target

DEFAULT_STACK_NAME = "aicr"
DEFAULT_GATE_IMAGE = (
    "docker.io/library/python:3.13.16-slim-trixie"
    "@sha256:70729b46c69b4f1e97c4822c1af3df53a1476cf5ddc6c087c0c10bc3a5678c2f"
)

Label = tuple[str, str]


class Placement(NamedTuple):
    selector: dict[str, str]
    # None tolerates everything, wherever nothing else is stated.
    tolerations: tuple[Toleration, ...] | None = None


class Settings(msgspec.Struct, frozen=True):
    stack_name: str = DEFAULT_STACK_NAME
    overrides: tuple[Override, ...] = ()
    dynamic: tuple[Target, ...] = ()
    system: Placement = Placement({})
    accelerated: Placement = Placement({})
    workload_gate: Taint | None = None
    workload_selector: dict[str, str] = {}
    nodes: int = 0
    storage_class: str = ""
    shared_storage_class: str = ""
    serial: bool = False
    # "declared" gates on readiness files, and "all" on health checks too.
    readiness_hooks: Literal["", "declared", "all"] = ""
    # In seconds.
    gate_timeout: float = 90 * 60
    gate_window: float = 30
    dra_reroll: bool = True
    dra_reroll_timeout: float | None = None
    dra_reroll_stall: float = 15 * 60
    gate_image: str = DEFAULT_GATE_IMAGE
    dra_eviction_label: Label | Literal["default"] | None = "default"
    # By flag, where its value was given: the flag itself, or a line of a config file.
    given_at: dict[str, Location] = {}

    def origin(self, flag: str) -> Location:
        return self.given_at.get(flag) or Location(f"the default of {flag}")

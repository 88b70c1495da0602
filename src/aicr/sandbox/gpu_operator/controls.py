"""The annotations that slow, hold or fail the simulated driver."""

from typing import NamedTuple

from aicr.documents.tree import Tree
from aicr.errors import InvalidInputError, Location, suggest
from aicr.kube.durations import parse_duration

_PREFIX = "sandbox.aicr.run/"
DELAY, FAIL, HOLD = (f"{_PREFIX}driver-{word}" for word in ("delay", "fail", "hold"))

# In the order in which a node goes through them.
STATES = (
    "upgrade-required",
    "cordon-required",
    "wait-for-jobs-required",
    "pod-deletion-required",
    "drain-required",
    "pod-restart-required",
    "validation-required",
    "uncordon-required",
    "upgrade-done",
)


class Controls(NamedTuple):
    delay: float = 0
    fails: bool = False
    hold: str = ""


def of_policy(policy: Tree) -> Controls:
    return _read(policy, "ClusterPolicy", Controls(), ("policy", "eviction", "loading", *STATES))


def of_node(node: Tree, inherited: Controls) -> Controls:
    return _read(node, "node", inherited, ("eviction", "loading", *STATES))


def _read(found: Tree, kind: str, controls: Controls, steps: tuple[str, ...]) -> Controls:
    for key, value in found["metadata"].get("annotations", {}).items():
        at = Location(f"{kind} {found['metadata']['name']}, annotation {key}")
        if key == DELAY:
            controls = controls._replace(
                delay=0 if value in ("0", "0s") else parse_duration(value, at)
            )
        elif key == FAIL:
            if value not in ("true", "false"):
                raise InvalidInputError(f'{value!r} is neither "true" nor "false"', at=at)
            controls = controls._replace(fails=value == "true")
        elif key == HOLD:
            if value and value not in steps:
                hint = suggest(value, steps, "steps")
                raise InvalidInputError(f"unknown step {value!r}", at=at, hint=hint)
            controls = controls._replace(hold=value)
        elif key.startswith(_PREFIX):
            hint = suggest(key, (DELAY, FAIL, HOLD), "annotations")
            raise InvalidInputError("unknown annotation", at=at, hint=hint)
    return controls

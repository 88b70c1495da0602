"""What operators append to a driver's tag: a node's system, architecture and kernel."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from aicr.core.kube.well_known import KERNEL_LABEL, OS_RELEASE_PREFIX
from aicr.core.request import Option, Request, matching
from aicr.recipe.model import Recipe
from aicr.recipe.snapshot.inventory import inventory_of
from aicr.recipe.snapshot.model import Snapshot

# What the nodes have for "os", "arch" and "kernel".
NodeFacts = Mapping[str, Sequence[str]]
_OS_KEYS = ("ID", "VERSION_ID")
_tag_part = matching(r"[A-Za-z0-9_.-]+", "part of a tag, as ubuntu24.04, arm64 or 6.8.0-1028-aws")


class NodeOptions(Request, frozen=True):
    title = "what operators append to a driver's tag"

    node_os: Annotated[
        tuple[str, ...],
        Option(
            "ID and VERSION_ID, as ubuntu24.04; default: from snapshot or recipe", "NAME", _tag_part
        ),
    ] = ()
    node_arch: Annotated[
        tuple[str, ...], Option("amd64 or arm64; default: from the snapshot", "NAME", _tag_part)
    ] = ()
    node_kernel: Annotated[
        tuple[str, ...],
        Option("for a precompiled driver; default: from the snapshot", "RELEASE", _tag_part),
    ] = ()


def node_facts(stated: NodeFacts, snapshot: Snapshot | None, recipe: Recipe | None) -> NodeFacts:
    """For each fact, the first source that has it: the flags, the snapshot, then the recipe."""
    required = {"os": ["".join(parts)] if all(parts := required_os(recipe)) else []}
    sources = (stated, _measured(snapshot) if snapshot else {}, required)
    return {fact: values for each in reversed(sources) for fact, values in each.items() if values}


def _measured(snapshot: Snapshot) -> NodeFacts:
    """The operators read the labels of Node Feature Discovery, which a new cluster lacks."""
    nodes = inventory_of(snapshot).nodes or ()
    systems = [[each.labels.get(OS_RELEASE_PREFIX + key) for key in _OS_KEYS] for each in nodes]
    systems.append([snapshot.text("OS", "release", key) for key in _OS_KEYS])
    kernels = [each.labels.get(KERNEL_LABEL) for each in nodes]
    kernels.append(snapshot.text("OS", "sysctl", "/proc/sys/kernel/osrelease"))
    return {
        "os": sorted({f"{name}{version}" for name, version in systems if name and version}),
        "arch": sorted({each.architecture for each in nodes if each.architecture}),
        "kernel": sorted(set(filter(None, kernels))),
    }


def required_os(recipe: Recipe | None) -> list[str]:
    """Its ID and VERSION_ID. Each is empty unless a constraint admits just one value."""
    exact = {
        each.name: found[1]
        for each in (recipe.constraints if recipe else ())
        if (found := re.fullmatch(r"(?:==?)? *([\w.-]+)", str(each.value).strip()))
    }
    return [exact.get(f"OS.release.{key}", "") for key in _OS_KEYS]

"""The taints of a snapshot's nodes, in the small form that a recipe keeps for bundling."""

from collections.abc import Mapping, Sequence
from typing import Literal

from aicr.core.documents.models import Model
from aicr.core.kube.scheduling import Taint

Role = Literal["cpu", "gpu", "control-plane"]


class NodeTaint(Model, frozen=True):
    key: str
    effect: Literal["NoSchedule", "NoExecute"]
    value: str = ""


class NodeGroup(Model, frozen=True):
    """The nodes of one role that have the same lasting taints."""

    role: Role
    taints: tuple[NodeTaint, ...] = ()
    # The labels that tell it from other groups, each with the values that its nodes have.
    labels: dict[str, tuple[str, ...]] = {}


def taints_to_tolerate(
    groups: Sequence[NodeGroup], selector: Mapping[str, object], roles: Sequence[str]
) -> list[Taint]:
    """Of the selected nodes that have the first of the roles that any of them has.

    Nodes with all the taints of other such nodes and more are reserved, and do not count. So one
    untainted node means no toleration at all.
    """
    recorded = {key for group in groups for key in group.labels}
    selected = [
        group
        for group in groups
        if all(selector[key] in group.labels.get(key, ()) for key in recorded & selector.keys())
    ]
    role = next((role for role in roles if any(group.role == role for group in selected)), None)
    sets = [set(group.taints) for group in selected if group.role == role]
    least = (each for each in sets if not any(other < each for other in sets))
    return sorted({Taint(t.key, t.value, t.effect) for each in least for t in each})

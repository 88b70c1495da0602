"""Label selectors, and whether a pod may go on a node."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from aicr.core.documents import scalars
from aicr.core.documents.tree import Tree, lookup
from aicr.core.kube.quantities import maps_in
from aicr.core.kube.scheduling import Taint, Toleration

CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")
# The one field that `matchFields` knows.
NAME_FIELD = "metadata.name"

_REQUIRED = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
_INTEGER = r"[+-]?[0-9]{1,18}"
_NOTATION = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}
_NODE = "node.kubernetes.io/"
_PRESSURES = ("disk-pressure", "memory-pressure", "pid-pressure")
_OF_EVERY_DAEMON = (
    *(Toleration(_NODE + key, effect="NoExecute") for key in ("not-ready", "unreachable")),
    *(Toleration(_NODE + key, effect="NoSchedule") for key in (*_PRESSURES, "unschedulable")),
)
_OF_HOST_NETWORK_DAEMONS = Toleration(_NODE + "network-unavailable", effect="NoSchedule")


class Requirement(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()
    is_of_the_name: bool = False

    @property
    def excludes(self) -> bool:
        return self.operator in ("NotIn", "DoesNotExist")

    def is_met(self, name: str, labels: Mapping[str, str]) -> bool:
        value = name if self.is_of_the_name else labels.get(self.key)
        if self.operator in ("In", "NotIn"):
            return (value in self.values) != self.excludes
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) != self.excludes
        numbers = [int(n) for n in (value or "", *self.values) if re.fullmatch(_INTEGER, n)]
        if len(self.values) != 1 or len(numbers) != 2:
            return False
        found, bound = numbers
        return found > bound if self.operator == "Gt" else self.operator == "Lt" and found < bound

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        more = f" and {len(self.values) - 4} more" if len(self.values) > 4 else ""
        values = f" ({', '.join(self.values[:4])}{more})" if self.values else ""
        return self.key if self.operator == "Exists" else f"{self.key} {self.operator}{values}"


def requirements_of(selector: Tree | None) -> list[Requirement]:
    stated = selector or {}
    pairs = (stated.get("matchLabels") or {}).items()
    return [Requirement(key, "In", (value,)) for key, value in pairs] + [
        Requirement(each["key"], each["operator"], tuple(each.get("values") or ()))
        for each in stated.get("matchExpressions") or ()
    ]


def selects(selector: Tree | None, labels: Mapping[str, str]) -> bool:
    """An empty selector selects everything.

    >>> selects({"matchLabels": {"a": "b"}}, {"a": "c"}), selects({}, {"a": "c"})
    (False, True)
    """
    return all(each.is_met("", labels) for each in requirements_of(selector))


def as_text(selector: Tree) -> str:
    """As the API's labelSelector parameter has it.

    >>> tier = {"key": "tier", "operator": "NotIn", "values": ["a", "b"]}
    >>> as_text({"matchLabels": {"team": "ml"}, "matchExpressions": [tier]})
    'team=ml,tier notin (a,b)'
    """
    terms = list(map("=".join, (selector.get("matchLabels") or {}).items()))
    for each in selector.get("matchExpressions") or ():
        values = ",".join(each.get("values") or ())
        terms.append(_NOTATION[each["operator"]].format(key=each["key"], values=values))
    return ",".join(terms)


# What an empty term of a node affinity amounts to.
NO_NODE = Requirement("", "Never")


class Placement(NamedTuple):
    # A node must meet the whole of one. The selector and `nodeName` are part of each.
    alternatives: tuple[tuple[Requirement, ...], ...]
    tolerations: tuple[Toleration, ...]

    @property
    def requirements(self) -> Iterator[Requirement]:
        return (each for alternative in self.alternatives for each in alternative)

    def unmet(self, name: str, labels: Mapping[str, str]) -> list[list[Requirement]]:
        """For each alternative. The node is selected if one list is empty."""
        return [[r for r in each if not r.is_met(name, labels)] for each in self.alternatives]

    def untolerated(self, taints: Iterable[Taint]) -> list[Taint]:
        return [
            taint
            for taint in taints
            if taint.effect != "PreferNoSchedule"
            and not any(_tolerates(each, taint) for each in self.tolerations)
        ]


def placement_of(pod: Tree, *, is_daemon: bool = False) -> Placement:
    """From a pod's spec. A field of the wrong type counts as absent."""
    selector, name = pod.get("nodeSelector"), _text(pod.get("nodeName"))
    pairs = selector.items() if isinstance(selector, dict) else ()
    always = [Requirement(str(key), "In", (_text(value),)) for key, value in pairs]
    always += [Requirement(NAME_FIELD, "In", (name,), True)] if name else []
    terms: list[list[Requirement]] = [[]]
    if isinstance(required := lookup(pod, _REQUIRED), dict):
        terms = [_term(each) for each in maps_in(required.get("nodeSelectorTerms")) or [{}]]
    tolerations = [
        Toleration(*(_text(each.get(field)) for field in Toleration._fields))
        for each in maps_in(pod.get("tolerations"))
    ]
    if is_daemon:
        tolerations += _OF_EVERY_DAEMON
        tolerations += [_OF_HOST_NETWORK_DAEMONS] if pod.get("hostNetwork") is True else []
    elif name:
        # It passes the scheduler by, and the kubelet heeds only NoExecute.
        tolerations.append(Toleration(effect="NoSchedule"))
    return Placement(tuple((*always, *term) for term in terms), tuple(tolerations))


def _term(term: Tree) -> list[Requirement]:
    return [
        Requirement(
            _text(each.get("key")),
            _text(each.get("operator")),
            tuple(map(_text, values)) if isinstance(values := each.get("values"), list) else (),
            part == "matchFields",
        )
        for part in ("matchExpressions", "matchFields")
        for each in maps_in(term.get(part))
    ] or [NO_NODE]


def _tolerates(toleration: Toleration, taint: Taint) -> bool:
    return (
        toleration.key in ("", taint.key)
        and toleration.effect in ("", taint.effect)
        and (toleration.operator == "Exists" or toleration.value == taint.value)
    )


def _text(value: Any) -> str:
    return "" if value is None else scalars.spell(value)

"""Holding a constraint against a snapshot."""

from typing import Literal

from msgspec import Struct

from aicr.core.documents.models import Model
from aicr.core.errors import InvalidInputError, Location, Problem
from aicr.core.kube import names
from aicr.core.kube.scheduling import parse_label
from aicr.recipe.snapshot import expressions, readings, topology
from aicr.recipe.snapshot.model import Snapshot

NODE_SET = "NodeTopology.gpu-nodes.label"

_MOST_NODES_NAMED = 5


class Constraint(Model, frozen=True):
    name: str
    value: str
    severity: str = ""
    remediation: str = ""
    unit: str = ""


class Verdict(Struct, frozen=True):
    constraint: Constraint
    outcome: Literal["pass", "fail", "unknown"]
    actual: str

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    def __str__(self) -> str:
        found = "the snapshot has no such reading" if self.outcome == "unknown" else "found "
        return f"{self.constraint.name} must be {self.constraint.value}; {found}{self.actual}"

    def as_problem(self, subject: str, *, code: str = "constraint-unmet") -> Problem:
        return Problem(f"{subject}: {self}", None, self.constraint.remediation or None, code)


def check_syntax(constraint: Constraint, at: Location | None) -> None:
    try:
        readings.parse_reading_path(constraint.name)
        if constraint.name == NODE_SET:
            _parse_node_set(constraint.value)
        else:
            expressions.parse_expression(constraint.value)
    except InvalidInputError as error:
        raise InvalidInputError.of(p._replace(at=at) for p in error.problems) from None


def evaluate(constraint: Constraint, snapshot: Snapshot) -> Verdict:
    try:
        if constraint.name == NODE_SET:
            return _evaluate_node_set(constraint, snapshot)
        actual = readings.read(snapshot, readings.parse_reading_path(constraint.name))
        if actual is None:
            return Verdict(constraint, "unknown", "")
        passed = expressions.satisfies(actual, constraint.value)
    except InvalidInputError as error:
        subject = f"cannot test {constraint.name} against {constraint.value!r}"
        raise InvalidInputError.of(
            p._replace(message=f"{subject}: {p.message}") for p in error.problems
        ) from None
    return Verdict(constraint, "pass" if passed else "fail", actual)


def _parse_node_set(text: str) -> tuple[str, str | None]:
    """The key, and the value that every GPU node must have; None if no node may have the key."""
    text = text.strip()
    if not text.startswith("!"):
        return parse_label(text, None)
    names.check_label(text[1:], "", None)
    return text[1:], None


def _evaluate_node_set(constraint: Constraint, snapshot: Snapshot) -> Verdict:
    key, value = _parse_node_set(constraint.value)
    gpu_nodes = topology.gpu_nodes(snapshot)
    if not gpu_nodes:
        return Verdict(constraint, "unknown", "")
    by_value = topology.nodes_by_value(snapshot, key)
    if value is None:
        state, offenders = "with the label", gpu_nodes & set().union(*by_value.values())
    else:
        state, offenders = "without it", gpu_nodes - by_value.get(value, set())
    if not offenders:
        return Verdict(constraint, "pass", f"all {len(gpu_nodes)} GPU nodes comply")
    named = ", ".join(sorted(offenders)[:_MOST_NODES_NAMED])
    more = ", ..." if len(offenders) > _MOST_NODES_NAMED else ""
    count = f"{len(offenders)} of {len(gpu_nodes)} GPU nodes"
    return Verdict(constraint, "fail", f"{count} {state}: {named}{more}")

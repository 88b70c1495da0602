"""What the linter reports."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from aicr.documents.document import Place
from aicr.documents.tree import format_path
from aicr.errors import InvalidInputError, Problem

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    severity: Severity
    problem: Problem
    field: str = ""


def error(message: str, place: Place, hint: str | None = None) -> Finding:
    return Finding("error", Problem(message, place.locate(), hint), format_path(place.path))


def warning(message: str, place: Place, hint: str | None = None) -> Finding:
    return error(message, place, hint)._replace(severity="warning")


def as_findings(problems: Iterable[Problem], severity: Severity = "error") -> Iterator[Finding]:
    return (Finding(severity, problem) for problem in problems)


def guarded(lint: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """A refusal becomes findings, so that the rest is still looked at."""
    try:
        yield from lint()
    except InvalidInputError as refusal:
        yield from as_findings(refusal.problems)

"""What the linter reports."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from aicr.core.documents.document import Place
from aicr.core.documents.tree import format_path
from aicr.core.documents.writer import to_json
from aicr.core.errors import InvalidInputError, Problem
from aicr.core.findings import Finding, Severity, summary


def error(code: str, message: str, place: Place, fix: str = "") -> Finding:
    field = format_path(place.path)
    return Finding(object=field, message=message, fix=fix, at=place.locate(), code=code)


def warning(code: str, message: str, place: Place, fix: str = "") -> Finding:
    return error(code, message, place, fix)._replace(severity="warning")


def as_findings(problems: Iterable[Problem], severity: Severity = "error") -> Iterator[Finding]:
    return (Finding.of(problem, severity) for problem in problems)


def guarded(lint: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """An error becomes findings, so that the rest is still checked."""
    try:
        yield from lint()
    except InvalidInputError as invalid:
        yield from as_findings(invalid.problems)


def as_text(findings: Sequence[Finding]) -> str:
    lines = (f"{each.severity}: {each.problem}\n" for each in findings)
    return f"{''.join(lines)}{summary(findings)}\n"


def as_json(findings: Sequence[Finding]) -> str:
    return to_json(
        [
            {
                "file": each.at.source if each.at else "",
                "line": each.at and each.at.line,
                "field": each.object,
                "severity": each.severity,
                "message": each.message,
                "hint": each.fix or None,
            }
            for each in findings
        ]
    )

"""What `check`, `recipe validate`, a rehearsal or a bundle's validations found."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from aicr.core.errors import Location, Problem

# An error fails on the cluster or gives a wrong result. A warning may, and the user can act on it.
# Info needs no action, or allows none.
Severity = Literal["error", "warning", "info"]

_GRAVEST_FIRST = ("error", "warning", "info", "waived")


class Finding(NamedTuple):
    rule: str = ""
    severity: Severity = "error"
    release: str = ""
    # A Kubernetes object as KIND/NAMESPACE/NAME, or the path of a value or field.
    object: str = ""
    message: str = ""
    fix: str = ""
    at: Location | None = None
    # The reason, if it was waived.
    waived: str = ""
    # Tells it from the other findings of its rule, as in "wrong-port".
    code: str = ""

    @classmethod
    def of(cls, problem: Problem, severity: Severity = "error") -> Self:
        message, at, hint, code = problem
        return cls(severity=severity, message=message, fix=hint or "", at=at, code=code)

    @property
    def problem(self) -> Problem:
        return Problem(self.message, self.at, self.fix or None, self.code)

    @property
    def status(self) -> str:
        return "waived" if self.waived else self.severity


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(each.severity == "error" for each in findings)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: _GRAVEST_FIRST.index(each.status))


def summary(findings: Iterable[Finding]) -> str:
    """
    >>> summary([Finding(), Finding(severity="info", waived="known")])
    'errors: 1, warnings: 0, waived: 1'
    """
    counts = Counter(each.status for each in findings)
    waivers = f", waived: {counts['waived']}" if counts["waived"] else ""
    notes = f", info: {counts['info']} (listed with --format json)" if counts["info"] else ""
    return f"errors: {counts['error']}, warnings: {counts['warning']}{waivers}{notes}"

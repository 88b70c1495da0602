"""The linter's findings, for people and for programs."""

from collections.abc import Sequence

from aicr.catalog.lint.findings import Finding
from aicr.documents.writer import to_json


def as_text(findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    lines = [f"{finding.severity}: {finding.problem}\n" for finding in findings]
    return "".join(lines) + f"errors: {errors}, warnings: {len(findings) - errors}\n"


def as_json(findings: Sequence[Finding]) -> str:
    return to_json(
        [
            {
                "file": problem.at.source if problem.at else "",
                "line": problem.at and problem.at.line,
                "field": field,
                "severity": severity,
                "message": problem.message,
                "hint": problem.hint,
            }
            for severity, problem, field in findings
        ]
    )

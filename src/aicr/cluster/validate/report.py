"""The results of a validation as CTRF, JUnit, a table, or Markdown pages on conformance."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from aicr import __version__
from aicr.clients.outputs import check_destination, write_text
from aicr.cluster.validate.model import Check, Result
from aicr.core import markdown
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_json
from aicr.core.errors import ConflictError, Location, Problem
from aicr.core.markdown import escaped, fenced
from aicr.core.text import table

_JUNIT_TAGS = {"failed": "failure", "other": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# The first line of each page, by which a later run knows what it may replace.
_PAGE_MARK = "<!-- Written by aicr validate. -->\n"
_INDEX = "index.md"

_PAGE_RESULTS = {
    "passed": "PASS",
    "failed": "FAIL",
    "skipped": "SKIPPED",
    "other": "COULD NOT TELL",
}


class Run(NamedTuple):
    results: Sequence[Result]
    # Seconds since the epoch.
    start: float
    stop: float

    @property
    def timestamp(self) -> str:
        return datetime.fromtimestamp(self.stop, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def total(self, status: str) -> int:
        return sum(result.status == status for result in self.results)

    def by_phase(self) -> dict[str, "Run"]:
        phases = groupby(self.results, lambda result: result.phase)
        return {phase: self._replace(results=list(results)) for phase, results in phases}


def as_ctrf(run: Run) -> str:
    return to_json(ctrf(run))


def ctrf(run: Run) -> Tree:
    summary = {
        "tests": len(run.results),
        **{name: run.total(name) for name in ("passed", "failed", "skipped", "pending", "other")},
        "start": int(run.start * 1000),
        "stop": int(run.stop * 1000),
    }
    tests = [
        {
            "name": result.name,
            "status": result.status,
            "duration": int(result.seconds * 1000),
            "suite": [result.phase],
            "message": result.message,
            **({"stdout": list(result.evidence)} if result.evidence else {}),
            **({"extra": dict(result.extra)} if result.extra else {}),
        }
        for result in run.results
    ]
    tool = {"name": "aicr", "version": __version__}
    return {
        "reportFormat": "CTRF",
        "specVersion": "0.0.1",
        "timestamp": run.timestamp,
        "generatedBy": "aicr",
        "results": {"tool": tool, "summary": summary, "tests": tests},
    }


def as_junit(run: Run) -> str:
    root = ElementTree.Element("testsuites", _totals("aicr validate", run))
    for phase, part in run.by_phase().items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(phase, part))
        for result in part.results:
            about = {"name": result.name, "classname": phase, "time": f"{result.seconds:.3f}"}
            case = ElementTree.SubElement(suite, "testcase", about)
            if tag := _JUNIT_TAGS.get(result.status):
                message = _NOT_XML.sub("?", result.message)
                ElementTree.SubElement(case, tag, message=message.partition("\n")[0]).text = message
            if result.evidence:
                output = _NOT_XML.sub("?", "\n".join(result.evidence))
                ElementTree.SubElement(case, "system-out").text = output
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _totals(name: str, run: Run) -> dict[str, str]:
    return {
        "name": name,
        "tests": str(len(run.results)),
        "failures": str(run.total("failed")),
        "errors": str(run.total("other")),
        "skipped": str(run.total("skipped")),
        "time": f"{sum(result.seconds for result in run.results):.3f}",
    }


def as_table(run: Run) -> str:
    rows = [("PHASE", "CHECK", "RESULT", "TIME", "DETAIL")]
    for result in run.results:
        first, *rest = result.message.splitlines() or [""]
        rows.append((result.phase, result.name, result.status, f"{result.seconds:.0f}s", first))
        rows += (("", "", "", "", line) for line in rest)
    return table(rows)


def summary(run: Run) -> str:
    undecided = f", {run.total('other')} could not tell" if run.total("other") else ""
    decided = f"{run.total('passed')} passed, {run.total('failed')} failed"
    return f"{decided}{undecided}, {run.total('skipped')} skipped"


def write_pages(folder: Path, run: Run, checks: dict[str, Check], about: dict[str, str]) -> None:
    """An index, and a page for each conformance check. Pages of an earlier run are deleted."""
    results = [result for result in run.results if result.phase == "conformance"]
    about = {**about, "Finished": run.timestamp, "Tool": f"aicr {__version__}"}
    facts = "".join(f"- {name}: {escaped(text)}\n" for name, text in about.items())
    rows = [
        (f"[{r.name}]({r.name}.md)", escaped(checks[r.name].requirement), _PAGE_RESULTS[r.status])
        for r in results
    ]
    overview = markdown.table([("Check", "Requirement", "Result"), *rows])
    pages = {_INDEX: f"{_PAGE_MARK}\n# Kubernetes AI Conformance evidence\n\n{facts}\n{overview}"}
    pages |= {f"{r.name}.md": _page(r, checks[r.name], facts) for r in results}
    for name, text in pages.items():
        write_text(str(folder / name), text)
    for file in folder.glob("*.md"):
        if file.name not in pages and _is_ours(file):
            file.unlink()


def _page(result: Result, check: Check, facts: str) -> str:
    requirement = f"- Requirement: {escaped(check.requirement)}\n" if check.requirement else ""
    lines = "\n".join(result.evidence)
    seen = f"\n## What was seen\n\n{fenced(lines)}" if result.evidence else ""
    return (
        f"{_PAGE_MARK}\n# {result.name}\n\n{escaped(check.description)}\n\n{requirement}{facts}\n"
        f"## Result: {_PAGE_RESULTS[result.status]}\n\n{fenced(result.message)}{seen}"
    )


def check_pages_writable(folder: Path, checks: Iterable[str]) -> None:
    files = [folder / _INDEX, *(folder / f"{name}.md" for name in checks)]
    for file in files:
        check_destination(str(file))
    ConflictError.raise_any(foreign_file(f) for f in files if f.exists() and not _is_ours(f))


def foreign_file(path: Path) -> Problem:
    message = "aicr did not write this file, and will not replace it"
    return Problem(message, Location(str(path)), "choose another folder", "foreign-file")


def _is_ours(file: Path) -> bool:
    return file.is_file() and file.read_bytes().startswith(_PAGE_MARK.encode())

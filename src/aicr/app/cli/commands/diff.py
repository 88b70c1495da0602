from collections import Counter
from typing import Annotated

from aicr.app.cli.results import Output, checked_format, format_option, formatted
from aicr.clients.inputs import read_document
from aicr.clients.kube.connection import ConfigMapConnection
from aicr.clients.outputs import write_result
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError
from aicr.core.request import Option, Request
from aicr.core.text import table
from aicr.recipe.snapshot.diff import Change, compare
from aicr.recipe.snapshot.model import load_snapshot

EXAMPLES = """\
  aicr diff --baseline before.yaml --target after.yaml --format table
  aicr snapshot | aicr diff --baseline cm://aicr/golden --target - --fail-on-drift
"""

_KINDS = ("added", "removed", "modified")
_WIDEST_CELL = 60
_LEAD_IN = 15


class DiffRequest(Request, frozen=True):
    baseline: Annotated[str, Option("a snapshot", "FILE", aliases=("-b",))]
    target: Annotated[str, Option("the snapshot to compare with it", "FILE")]
    fail_on_drift: Annotated[bool, Option("exit 2 if anything differs")] = False
    output: Output = "-"
    format: Annotated[str, format_option("yaml", "json", "table")] = ""
    connection: ConfigMapConnection = ConfigMapConnection()


def run(request: DiffRequest) -> None:
    style = checked_format(request.output, request.format, "yaml")
    old, new = (read_document(n, request.connection) for n in (request.baseline, request.target))
    changes = compare(load_snapshot(old), load_snapshot(new))
    if style == "table":
        text = drift_table(changes)
    else:
        text = formatted(drift_document(changes, old.source, new.source), style)
    write_result(request.output, text, request.connection, component="diff", style=style)
    if changes and request.fail_on_drift:
        raise InvalidInputError(f"{new.source} has drifted: {tally(changes)}", code="drift")


def drift_document(changes: list[Change], baseline: str, target: str) -> Tree:
    counts = Counter[str](change.kind for change in changes)
    entries = [
        {"kind": change.kind} | {k: v for k, v in change._asdict().items() if v is not None}
        for change in changes
    ]
    summary = {kind: counts[kind] for kind in _KINDS} | {"total": len(changes)}
    return {
        "baselineSource": baseline,
        "targetSource": target,
        "changes": entries,
        "summary": summary,
    }


def drift_table(changes: list[Change]) -> str:
    if not changes:
        return "No changes.\n"
    rows = [(change.kind, change.path, *_cells(change)) for change in changes]
    return f"{table([('CHANGE', 'PATH', 'BASELINE', 'TARGET'), *rows])}\n{tally(changes)}\n"


def tally(changes: list[Change]) -> str:
    counts = Counter[str](change.kind for change in changes)
    return ", ".join(f"{counts[kind]} {kind}" for kind in _KINDS)


def _cells(change: Change) -> list[str]:
    """Long values are cut to the place where they start to differ."""
    sides = [change.baseline, change.target]
    old, new = (side or "" for side in sides)
    start = 0
    if max(len(old), len(new)) > _WIDEST_CELL:
        differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
        start = max(next(differing, min(len(old), len(new))) - _LEAD_IN, 0)
    return ["-" if side is None else _cut(side.replace("\n", " "), start) for side in sides]


def _cut(text: str, start: int) -> str:
    end = start + _WIDEST_CELL
    return f"{'...' if start else ''}{text[start:end]}{'...' if text[end:] else ''}" or '""'

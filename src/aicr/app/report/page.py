"""What the HTML report shows, whichever command it is for. An empty part is left out."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from aicr.core.findings import Finding

State = Literal["passed", "warning", "failed", "skipped"]
# Whether a DaemonSet has a pod on a node. `missed` is a node that it should have one on.
Cell = Literal["runs", "predicted", "not-ready", "missed", "not-meant"]


class Step(NamedTuple):
    """A release, or a check."""

    name: str
    state: State
    # In the command's own words, as in "not rehearsed".
    result: str
    needs: Sequence[str] = ()
    # Seconds from the beginning of the run; None if it did not run.
    start: float | None = None
    end: float | None = None
    detail: str = ""


class Column(NamedTuple):
    daemon_set: str
    # By node. A node that is absent is `not-meant`.
    cells: Mapping[str, Cell]
    # By node, why it is missed.
    reasons: Mapping[str, str] = {}


class Grid(NamedTuple):
    gpu_nodes: Sequence[str]
    other_nodes: Sequence[str]
    columns: Sequence[Column]


class Page(NamedTuple):
    title: str
    passed: bool
    summary: str
    facts: Mapping[str, str] = {}
    steps: Sequence[Step] = ()
    grid: Grid | None = None
    findings: Sequence[Finding] = ()
    # Plain lists under their headings, such as what was proved and what was simulated.
    lists: Mapping[str, Sequence[str]] = {}
    # In place of "Passed", for a run that found no fault and yet proves nothing.
    inconclusive: str = ""
    # False where the steps' needs only say what ran after what.
    shows_graph: bool = True
    # What the reader must know before the verdict.
    notices: Sequence[str] = ()


def critical_path(steps: Sequence[Step]) -> list[str]:
    """From the step that ended last, back through whichever of its needs ended last."""
    ended = {step.name: step for step in steps if step.end is not None}
    path: list[str] = []
    candidates = list(ended.values())
    while candidates:
        last = max(candidates, key=lambda step: step.end or 0)
        path.insert(0, last.name)
        candidates = [ended[name] for name in last.needs if name in ended and name not in path]
    return path

"""Which DaemonSet has a pod on which node. Nodes that fare alike share a row."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from aicr.app.report.html.elements import counted, note, scrolling, shortened, tag
from aicr.app.report.page import Cell, Column, Grid

_CELLS: dict[Cell, tuple[str, str]] = {
    "runs": ("●", "has a pod"),
    "predicted": ("○", "predicted to get a pod"),
    "not-ready": ("▲", "pod not ready"),
    "missed": ("✕", "missed"),
    "not-meant": ("·", "not meant for it"),
}
_GAPS = ("missed", "not-ready")
_MOST_UNFOLDED = 4
_MOST_LETTERS = 41


class Likeness(NamedTuple):
    has_gpus: bool
    cells: tuple[Cell, ...]
    reasons: tuple[str, ...]

    @property
    def has_gap(self) -> bool:
        return any(cell in self.cells for cell in _GAPS)


def folded(grid: Grid) -> list[tuple[Likeness, list[str]]]:
    """Gaps first, then GPU nodes."""
    groups: dict[Likeness, list[str]] = {}
    for has_gpus, nodes in ((True, grid.gpu_nodes), (False, grid.other_nodes)):
        for node in sorted(nodes):
            cells = tuple(each.cells.get(node, "not-meant") for each in grid.columns)
            reasons = tuple(each.reasons.get(node, "") for each in grid.columns)
            groups.setdefault(Likeness(has_gpus, cells, reasons), []).append(node)
    return sorted(
        groups.items(),
        key=lambda group: ("missed" not in group[0].cells, not group[0].has_gap),
    )


def gap_summary(grid: Grid) -> str:
    """Empty if there is no gap."""
    nodes = {*grid.gpu_nodes, *grid.other_nodes}
    gaps = {node for each in grid.columns for node, cell in each.cells.items() if cell in _GAPS}
    if count := len(gaps & nodes):
        return f"{count:,} of {counted(len(nodes), 'node')} {'has' if count == 1 else 'have'} a gap"
    return ""


def coverage(grid: Grid) -> list[Element]:
    # In a narrow window only the first columns are in view.
    grid = grid._replace(columns=sorted(grid.columns, key=_has_gap, reverse=True))
    groups = folded(grid)
    names = [each.daemon_set for each in grid.columns]
    used = {cell for likeness, _ in groups for cell in likeness.cells}
    legend = [
        tag("li", "", tag("span", cell, sign), f" {words}")
        for cell, (sign, words) in _CELLS.items()
        if cell in used
    ]
    heads = [
        tag(
            "th",
            "lacking" if _has_gap(each) else "",
            tag("span", "", shortened(each.daemon_set, _MOST_LETTERS)),
            scope="col",
            title=each.daemon_set,
            aria_label=each.daemon_set,
        )
        for each in grid.columns
    ]
    head = tag("tr", "", tag("th", "nodes", "Nodes", scope="col"), *heads, tag("td", "rest"))
    rows = (_rows(likeness, nodes, names) for likeness, nodes in groups)
    search = tag("label", "", "Find a node ", tag("input", "", type="search", id="node-search"))
    return [
        note(
            f"{counted(len(grid.gpu_nodes), 'GPU node')}, ",
            f"{counted(len(grid.other_nodes), 'other node')}, ",
            f"{counted(len(names), 'DaemonSet')}. {gap_summary(grid) or 'No gap is marked'}. ",
            "Nodes that fare alike share a row.",
        ),
        tag(
            "div",
            "tools",
            tag("ul", "legend", *legend),
            tag("div", "search", tag("output", "", id="node-matches"), search, hidden=""),
        ),
        scrolling("Coverage grid", tag("table", "grid", tag("thead", "", head), *rows)),
    ]


def _has_gap(column: Column) -> bool:
    return any(cell in _GAPS for cell in column.cells.values())


def _rows(likeness: Likeness, nodes: Sequence[str], daemon_sets: Sequence[str]) -> Element:
    label = tag("b", "", counted(len(nodes), "GPU node" if likeness.has_gpus else "other node"))
    names = tag("ul", "names", *(tag("li", "", node) for node in nodes))
    who = [label, names]
    if len(nodes) > _MOST_UNFOLDED:
        sample = tag("span", "sample", tag("bdi", "", shortened(nodes[0], _MOST_LETTERS)), ", …")
        who = [tag("details", "", tag("summary", "", label, sample), names)]
    cells = (tag("td", c, _CELLS[c][0], aria_label=_CELLS[c][1]) for c in likeness.cells)
    row = tag("tr", "", tag("th", "nodes", *who, scope="row"), *cells, tag("td", "rest"))
    if not likeness.has_gap:
        return tag("tbody", "", row)
    by_reason: dict[str, list[str]] = {}
    for name, cell, reason in zip(daemon_sets, likeness.cells, likeness.reasons, strict=True):
        if cell in _GAPS:
            by_reason.setdefault(reason or _CELLS[cell][1], []).append(name)
    reasons = (
        tag("p", "", tag("b", "", ", ".join(affected)), ": ", tag("bdi", "", reason))
        for reason, affected in by_reason.items()
    )
    why = tag("tr", "why", tag("td", "", *reasons, colspan=len(daemon_sets) + 2))
    return tag("tbody", "gap", row, why)

"""The dependency graph, as SVG."""

import itertools
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple
from xml.etree.ElementTree import Element

from aicr.app.report.html.elements import SIGNS, note, scrolling, shortened, step_link, tag
from aicr.app.report.page import Step, critical_path
from aicr.core import graph

COLUMNS = 6
_WIDTH, _HEIGHT = 180, 40
_GUTTER, _GAP = 16, 36
_LANES = 3
_MOST_LETTERS = 25


class Place(NamedTuple):
    row: int
    column: int


class Layout(NamedTuple):
    # Steps go by their numbers.
    places: dict[int, Place]
    # From a need to its step, without those that the others imply.
    arrows: list[tuple[int, int]]


def lay_out(steps: Sequence[Step]) -> Layout:
    needs = _direct_needs(steps)
    heights = dict.fromkeys(needs, 0)
    for step in reversed(needs):
        for need in needs[step]:
            heights[need] = max(heights[need], heights[step] + 1)
    columns = range(min(COLUMNS, len(steps)))
    places: dict[int, Place] = {}
    taken: set[Place] = set()
    # The longest chains choose first, and so run straight. A need is higher than its step.
    for step in sorted(needs, key=lambda step: (-heights[step], not needs[step], step)):
        above = [places[need] for need in needs[step]]
        wanted = fmean(each.column for each in above) if above else (len(columns) - 1) / 2
        nearest = sorted((abs(column - wanted), column) for column in columns)
        rows = itertools.count(max((each.row + 1 for each in above), default=0))
        tried = (Place(row, column) for row in rows for _, column in nearest)
        places[step] = next(each for each in tried if each not in taken)
        taken.add(places[step])
    left = min(each.column for each in taken)
    return Layout(
        {step: Place(row, column - left) for step, (row, column) in places.items()},
        [(need, step) for step in needs for need in needs[step]],
    )


def _direct_needs(steps: Sequence[Step]) -> dict[int, list[int]]:
    """Each step after its needs. A cycle is cut at its first step."""
    numbers = {step.name: number for number, step in enumerate(steps)}
    needs = {
        number: sorted({numbers[name] for name in step.needs if name in numbers})
        for number, step in enumerate(steps)
    }
    while cycle := graph.find_cycle(needs):
        first = cycle.index(min(cycle))
        needs[cycle[first]].remove(cycle[first + 1])
    ancestors = graph.ancestors(needs)
    return {
        step: sorted(graph.without_implied(needs[step], ancestors))
        for step in graph.topological_order(needs)
    }


def dependency_graph(steps: Sequence[Step]) -> list[Element]:
    places, arrows = lay_out(steps)
    path = critical_path(steps)
    links = set(pairwise(path))
    critical = {(a, b) for a, b in arrows if (steps[a].name, steps[b].name) in links}
    taken = set(places.values())
    lines = [
        tag(
            "path",
            "arrow critical" if (need, step) in critical else "arrow",
            d=_route(places[need], places[step], taken),
            data_need=need,
            data_step=step,
        )
        for need, step in sorted(arrows, key=critical.__contains__)
    ]
    boxes = [
        _box(number, steps[number], places[number], is_critical=steps[number].name in path)
        for number in sorted(places, key=places.__getitem__)
    ]
    width = (max(each.column for each in taken) + 1) * (_WIDTH + _GUTTER) + _GUTTER
    height = (max(each.row for each in taken) + 1) * (_HEIGHT + _GAP) - _GAP + _GUTTER
    drawing = tag(
        "svg",
        "graph wide" if width > 4 * _WIDTH else "graph",
        tag("g", "", *lines, aria_hidden="true"),
        *boxes,
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
    )
    return [
        note(
            "Each stands under what it needs. A line that others imply is left out.",
            " Heavy lines are the critical path." if critical else None,
        ),
        scrolling("Dependency graph", drawing),
    ]


def _corner(place: Place) -> tuple[int, int]:
    return _GUTTER + place.column * (_WIDTH + _GUTTER), _GUTTER // 2 + place.row * (_HEIGHT + _GAP)


def _box(number: int, step: Step, place: Place, *, is_critical: bool) -> Element:
    x, y = _corner(place)
    needs = f"; needs {', '.join(step.needs)}" if step.needs else ""
    result = f"{SIGNS[step.state]} {shortened(step.result, _MOST_LETTERS)}"
    # An inner svg cuts off letters that are wider than we reckon.
    words = tag(
        "svg",
        "",
        tag("text", "name", shortened(step.name, _MOST_LETTERS), x=8, y=17),
        tag("text", "result", result, x=8, y=32),
        x=x,
        y=y,
        width=_WIDTH - 2,
        height=_HEIGHT,
        aria_hidden="true",
    )
    return tag(
        "a",
        f"box {step.state}" + (" critical" if is_critical else ""),
        tag("title", "", f"{step.name}: {step.result}{needs}"),
        tag("rect", "", x=x, y=y, width=_WIDTH, height=_HEIGHT, rx=4),
        words,
        href=step_link(number),
        data_step=number,
    )


def _route(need: Place, step: Place, taken: set[Place]) -> str:
    """It never passes behind a box, where it would seem to end."""
    (x1, y1), (x2, y2) = _corner(need), _corner(step)
    x1, y1, x2 = x1 + _WIDTH // 2, y1 + _HEIGHT, x2 + _WIDTH // 2
    line, between = f"M{x1} {y1}", range(need.row + 1, step.row)
    if between:
        free = (
            x
            for x, column in ((x1, need.column), (x2, step.column))
            if not any(Place(row, column) in taken for row in between)
        )
        side = 1 if step.column > need.column else -1
        lane = _WIDTH // 2 + (1 + (need.row + need.column) % _LANES) * _GUTTER // (_LANES + 1)
        x = next(free, x1 + side * lane)
        line += f"{_bend(x1, y1, x)}V{y2 - _GAP}"
        x1 = x
    return f"{line}{_bend(x1, y2 - _GAP, x2)}"


def _bend(from_x: int, y: int, to_x: int) -> str:
    """Across the gap between two rows."""
    middle = y + _GAP // 2
    return f"C{from_x} {middle} {to_x} {middle} {to_x} {y + _GAP}"

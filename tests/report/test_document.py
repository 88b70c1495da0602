import os
import subprocess
import sys

import pytest

from aicr.app.report.html.document import as_html
from aicr.app.report.html.graph import COLUMNS, lay_out
from aicr.app.report.page import Step
from support.pages import fleet_page, tangle


@pytest.mark.parametrize("seed", range(5))
def test_each_step_has_its_own_place_under_all_that_it_needs(seed):
    steps = tangle(60, seed)[::-1]
    numbers = {step.name: number for number, step in enumerate(steps)}

    places = lay_out(steps).places

    assert len(set(places.values())) == len(steps)
    assert all(0 <= each.column < COLUMNS for each in places.values())
    for number, step in enumerate(steps):
        assert all(places[numbers[name]].row < places[number].row for name in step.needs)


def test_implied_and_unknown_needs_and_cycles_draw_no_line():
    needs = {"a": ["c"], "b": ["a", "gone"], "c": ["a", "b", "c"]}
    steps = [Step(name, "passed", "", each) for name, each in needs.items()]

    assert lay_out(steps).arrows == [(0, 1), (1, 2)]


def test_a_thousand_nodes_make_a_small_file_and_the_same_in_any_process():
    code = (
        "from aicr.app.report.html.document import as_html; from support.pages import fleet_page;"
        "print(as_html(fleet_page()), end='')"
    )
    variables = {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"}

    other = subprocess.check_output([sys.executable, "-c", code], env=variables)

    assert other == as_html(fleet_page()).encode()
    assert len(other) < 100_000

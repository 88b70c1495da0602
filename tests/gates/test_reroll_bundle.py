import json

import pytest

from support import gpu_stack
from support.gpu_stack import DRA, OPERATOR, REROLL


@pytest.fixture(autouse=True)
def _catalog(data, repository):
    gpu_stack.publish(data, repository)


def spec_of(bundle):
    return json.loads((bundle.folder(REROLL) / "code/spec.json").read_text())


def test_it_comes_after_the_operator_and_before_the_dra_driver(data):
    assert data.bundle().needs() == {OPERATOR: [], REROLL: [OPERATOR], DRA: [OPERATOR, REROLL]}


def test_it_can_be_left_out(data):
    assert data.bundle("--dra-reroll=false").needs() == {OPERATOR: [], DRA: [OPERATOR]}


@pytest.mark.parametrize(
    ("flags", "minutes"),
    [((), 260), (("--nodes", "2"), 50), (("--nodes", "2", "--dra-reroll-timeout", "3h"), 180)],
)
def test_the_deadline_is_set_when_bundling(data, flags, minutes):
    spec = spec_of(data.bundle(*flags))

    assert (spec["timeout"], spec["stall"]) == (minutes * 60, 15 * 60)


def test_a_renamed_plugin_is_looked_for(data):
    spec = spec_of(data.bundle("--set", f"{DRA}:nameOverride=mine"))

    assert "mine-kubelet-plugin" in spec["plugins"]

import itertools

from hypothesis import given
from hypothesis import strategies as st

from aicr.core import graph

DIAMOND = {"top": ["left", "right", "base"], "left": ["base"], "right": ["base"], "base": []}


@st.composite
def graphs(draw):
    nodes = draw(st.permutations(range(draw(st.integers(1, 8)))))
    return {n: draw(st.sets(st.integers(0, n - 1))) if n else set() for n in nodes}


def test_a_diamond():
    ancestors = graph.ancestors(DIAMOND)

    assert graph.topological_order(DIAMOND) == ["base", "left", "right", "top"]
    assert graph.levels(DIAMOND) == {"base": 0, "left": 1, "right": 1, "top": 2}
    assert graph.without_implied(DIAMOND["top"], ancestors) == {"left", "right"}
    assert graph.find_cycle(DIAMOND) == []


@given(graphs())
def test_the_reduction_keeps_every_ancestor(needs):
    ancestors = graph.ancestors(needs)
    reduced = {node: graph.without_implied(needs[node], ancestors) for node in needs}

    assert graph.ancestors(reduced) == ancestors


@given(graphs())
def test_a_cycle_follows_the_edges(needs):
    last = max(needs)
    needs[min(graph.ancestors(needs)[last], default=last)].add(last)

    cycle = graph.find_cycle(needs)

    assert cycle[0] == cycle[-1]
    assert all(needed in needs[node] for node, needed in itertools.pairwise(cycle))

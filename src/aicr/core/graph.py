"""Dependency graphs. Each node maps to the nodes that it needs, all of which are keys too."""

import graphlib
import heapq
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def find_cycle(needs: Mapping[Node, Iterable[Node]]) -> list[Node]:
    """A path on which each node needs the next, and that ends where it began. Empty if none.

    >>> find_cycle({"a": ["b"], "b": ["c"], "c": ["a"]})
    ['a', 'b', 'c', 'a']
    """
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def topological_order(needs: Mapping[Node, Iterable[Node]]) -> list[Node]:
    """Each node after all that it needs. Of those that are ready, the earliest key goes first.

    >>> topological_order({"a": ["c"], "b": [], "c": [], "d": []})
    ['b', 'c', 'a', 'd']
    """
    nodes = list(needs)
    rank = {node: index for index, node in enumerate(nodes)}
    sorter = graphlib.TopologicalSorter(needs)
    sorter.prepare()
    order: list[Node] = []
    ready: list[int] = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, rank[node])
        order.append(nodes[heapq.heappop(ready)])
        sorter.done(order[-1])
    return order


def ancestors(needs: Mapping[Node, Collection[Node]]) -> dict[Node, frozenset[Node]]:
    """All that each node needs, directly or through others."""
    found: dict[Node, frozenset[Node]] = {}
    for node in topological_order(needs):
        found[node] = frozenset(needs[node]).union(*(found[each] for each in needs[node]))
    return found


def levels(needs: Mapping[Node, Collection[Node]]) -> dict[Node, int]:
    """The length of the longest chain of needs under each node.

    >>> levels({"a": [], "b": ["a"], "c": ["a", "b"]})
    {'a': 0, 'b': 1, 'c': 2}
    """
    found: dict[Node, int] = {}
    for node in topological_order(needs):
        found[node] = max((found[each] + 1 for each in needs[node]), default=0)
    return found


def without_implied(
    nodes: Collection[Node], ancestors: Mapping[Node, Collection[Node]]
) -> set[Node]:
    """The nodes that none of the others needs. Of a node's needs: its transitive reduction."""
    return set(nodes).difference(*(ancestors[node] for node in nodes))

"""The order in which components are installed."""

import graphlib
import heapq
from collections.abc import Iterator, Mapping, Sequence

from aicr.catalog.layers import ComponentRef
from aicr.errors import InvalidInputError, Problem, suggest
from aicr.recipe.model import Provenance


def deployment_order(refs: Sequence[ComponentRef], provenance: Provenance) -> tuple[str, ...]:
    """Always take the alphabetically first component that is ready. Disabled ones count as done."""
    InvalidInputError.raise_any(_undeclared(refs, provenance))
    sorter = graphlib.TopologicalSorter(dependencies(refs))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise InvalidInputError(
            f"components depend on each other in a cycle: {' -> '.join(cycle)}",
            at=provenance.locate(cycle[0], "dependencyRefs", cycle[1]),
            hint="remove one of these dependencyRefs",
        ) from None
    order: list[str] = []
    ready: list[str] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, name)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return tuple(order)


def dependencies(refs: Sequence[ComponentRef]) -> dict[str, list[str]]:
    """The edges among the enabled components."""
    enabled = {ref.name: ref for ref in refs if ref.enabled}
    return {
        name: [needed for needed in dict.fromkeys(ref.dependency_refs) if needed in enabled]
        for name, ref in enabled.items()
    }


def is_valid_order(order: Sequence[str], edges: Mapping[str, Sequence[str]]) -> bool:
    if sorted(order) != sorted(edges):
        return False
    position = {name: index for index, name in enumerate(order)}
    return all(position[needed] < position[name] for name in edges for needed in edges[name])


def _undeclared(refs: Sequence[ComponentRef], provenance: Provenance) -> Iterator[Problem]:
    declared = {ref.name for ref in refs}
    for ref in refs:
        for needed in ref.dependency_refs if ref.enabled else ():
            if needed not in declared:
                yield Problem(
                    f"{ref.name} depends on {needed!r}, which the recipe does not declare",
                    provenance.locate(ref.name, "dependencyRefs", needed),
                    suggest(needed, declared, "components"),
                )

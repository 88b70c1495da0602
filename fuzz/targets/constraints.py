"""Constraints. The lines of an input: a path, an expression, a reading, a second expression."""

import contextlib
from collections.abc import Iterator

import samples

from aicr.core.errors import AicrError, InvalidInputError
from aicr.core.kube import versions
from aicr.core.kube.quantities import parse_duration, parse_quantity
from aicr.recipe.snapshot import constraints, expressions, readings
from aicr.recipe.snapshot.model import Item, Measurement, Snapshot, Subtype

WORDS = [
    *(">= ", "> ", "<= ", "< ", "== ", "!= ", " || ", "1.33", ".0", "v", "[0].", "[key=a]."),
    *("-gke.900", "-rc.1", "-beta.2", "+k3s1", "-eks-4f2c", "-1028-aws", "SystemD.", "1h30m", "Gi"),
]
_LABELS = Subtype("label", {"nvidia.com/gpu.present": "true|a,b", "zone.x": "x|a", "zone.y": "y|b"})


def seeds() -> Iterator[str]:
    yield "K8s.server.version\n>= 1.33.2\nv1.33.2+k3s1\n>= 1.33.2+k3s2"
    yield f"{constraints.NODE_SET}\nzone=x\n\n"
    yield "NetworkTopology.pfs[0].rail\n>= 1.33.2-gke.900 < 1.35\nv1.33.2-gke.80\n<= 1.34"
    for each in samples.maps_within(samples.values("overlays/*", "mixins/*")):
        for constraint in each.get("constraints") or ():
            yield f"{constraint['name']}\n{constraint['value']}\nv1.33.1\n>= 1.30 < 1.36"


def check(data: bytes) -> None:
    name, expression, actual, other, *_ = [*data.decode(errors="replace").split("\n"), "", "", ""]
    constraint = constraints.Constraint(name, expression)
    with contextlib.suppress(AicrError):
        constraints.check_syntax(constraint, None)
        str(constraints.evaluate(constraint, _snapshot_with(name, actual)))
    with contextlib.suppress(InvalidInputError):
        _check_intersection(expression, other, actual)
    with contextlib.suppress(InvalidInputError):
        assert parse_duration(actual) > 0
    parse_quantity(actual)


def _snapshot_with(name: str, actual: str) -> Snapshot:
    path = readings.parse_reading_path(name)
    data = {path.key: actual}
    subtype = Subtype(path.subtype, data, items=(Item({"key": "a"}, data),))
    labels = Measurement("NodeTopology", (_LABELS,))
    return Snapshot(measurements=(labels, Measurement(path.type, (subtype,))))


def _check_intersection(first: str, second: str, actual: str) -> None:
    """The shared range must admit nothing that one of the two refuses."""
    shared = expressions.intersect(first, second)
    if shared is None:
        return
    # A reading that is coarser than a bound ties with it, so no order holds among the three.
    core, suffix = versions.precision(versions.parse_version(actual.strip()))
    for term in expressions.parse_expression(f"{first} {second}")[0]:
        bound = versions.precision(versions.parse_version(term.value))
        if core < bound[0] or 0 < suffix < bound[1]:
            return
    if expressions.satisfies(actual, shared):
        assert expressions.satisfies(actual, first), shared
        assert expressions.satisfies(actual, second), shared

"""Excluding the overlays whose constraints a cluster does not meet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import Overlay
from aicr.errors import Problem
from aicr.recipe.mixins import mixins_of
from aicr.recipe.model import ConstraintWarning, ExcludedOverlay
from aicr.snapshot.constraints import Constraint, Verdict, evaluate
from aicr.snapshot.model import Snapshot


class Exclusion(NamedTuple):
    overlay: Overlay
    reason: str
    verdicts: list[Verdict]

    def record(self) -> ExcludedOverlay:
        return ExcludedOverlay(self.overlay.name, self.reason)

    def recorded_warnings(self) -> list[ConstraintWarning]:
        name = self.overlay.name
        return [
            ConstraintWarning(name, v.constraint.name, v.constraint.value, v.actual, str(v))
            for v in self.verdicts
        ]

    def problems(self) -> list[Problem]:
        subject = f"the overlay {self.overlay.name} is excluded"
        return [verdict.as_problem(subject) for verdict in self.verdicts]


def screen(catalog: Catalog, chosen: Sequence[Overlay], snapshot: Snapshot) -> list[Exclusion]:
    """Test what each leaf's chain asks for. No ancestor stands in for an excluded leaf.

    The base is left to the finished recipe, since any leaf may replace its constraints.
    """
    exclusions = []
    for leaf in chosen:
        chain = catalog.chain(leaf)[1:]
        own = {each.name: each for overlay in chain for each in overlay.spec.constraints}
        mixed_in = [each for mixin in mixins_of(catalog, chain) for each in mixin.spec.constraints]
        failed, failed_in_mixins = unmet(own.values(), snapshot), unmet(mixed_in, snapshot)
        if failed or failed_in_mixins:
            reason = "constraint-failed" if failed else "mixin-constraint-failed"
            exclusions.append(Exclusion(leaf, reason, failed + failed_in_mixins))
    return exclusions


def unmet(constraints: Iterable[Constraint], snapshot: Snapshot) -> list[Verdict]:
    verdicts = (evaluate(constraint, snapshot) for constraint in constraints)
    return [verdict for verdict in verdicts if not verdict.passed]

"""ComponentUpgrades: what is known of the moves between a component's versions."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from aicr.bundles.deployers import DEPLOYERS
from aicr.core import semver
from aicr.core.documents import kinds
from aicr.core.documents.document import Document, Place
from aicr.core.documents.models import Model, decode
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError, Problem, suggest
from aicr.recipe.catalog import rules
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.registry import Strings

KIND = "ComponentUpgrades"


class Step(Model, frozen=True):
    id: str
    description: str
    reason: str = ""


class StepGroup(Model, frozen=True):
    steps: tuple[Step, ...]
    # None covers the deployers that no other group names.
    deployers: Strings | None = None


class AffectedResources(Model, frozen=True):
    kinds: Strings
    group: str = ""


class Transition(Model, frozen=True):
    origins: str = msgspec.field(name="from")
    targets: str = msgspec.field(name="to")
    verdict: Literal["safe", "manual", "blocked"]
    summary: str = ""
    verified_by: str = ""
    precondition: str = ""
    reversible: bool | None = None
    affected_resources: tuple[AffectedResources, ...] = ()
    steps_by_deployer: tuple[StepGroup, ...] = ()
    references: Strings = ()
    skips: Any = None

    def steps_for(self, deployer: str) -> tuple[Step, ...]:
        groups = self.steps_by_deployer
        named = [group for group in groups if deployer in (group.deployers or ())]
        chosen = named or [group for group in groups if group.deployers is None]
        return chosen[0].steps if chosen else ()


class _Upgrades(Model, frozen=True):
    component: str
    transitions: tuple[Transition, ...]
    api_version: str = ""
    kind: str = ""
    metadata: Tree = {}


class Record(NamedTuple):
    """A transition with its ranges parsed."""

    origins: semver.Range
    targets: semver.Range
    transition: Transition


def records_of(catalog: Catalog, component: str) -> tuple[Record, ...]:
    if not (path := catalog.entry(component).upgrades.file):
        return ()
    at = catalog.registered[component].place.locate("upgrades", "file")
    return parse_records(catalog.document(path, at), component)


def parse_records(document: Document, component: str) -> tuple[Record, ...]:
    if (kind := kinds.kind_of(document.value)) not in (KIND, None):
        message = f"expected kind: {KIND}, found {kind}"
        raise InvalidInputError(message, at=document.locate("kind"), code="wrong-kind")
    upgrades, problems = decode(Place(document), _Upgrades), []
    if upgrades.component != component:
        message = f"this file is for {upgrades.component}, but is the upgrades file of {component}"
        problems.append(Problem(message, document.locate("component"), code="wrong-component"))
    records: list[Record] = []
    for index, transition in enumerate(upgrades.transitions):
        place = Place(document, ("transitions", index))
        origins, targets = map(semver.parse_range, (transition.origins, transition.targets))
        problems += _range_problems(origins, place.child("from"))
        problems += _range_problems(targets, place.child("to"))
        if transition.verdict == "safe" and not transition.verified_by.strip():
            hint = "name the test or the run that showed it to be safe"
            message, at = "a safe transition needs verifiedBy", place.locate("verdict")
            problems.append(Problem(message, at, hint, "unverified-transition"))
        problems += _step_problems(transition, place.child("stepsByDeployer"))
        if origins and targets:
            problems += _boundary_problems(origins, targets, records, place)
            records.append(Record(origins, targets, transition))
    InvalidInputError.raise_any(problems)
    return tuple(records)


def _range_problems(versions: semver.Range | None, place: Place) -> Iterator[Problem]:
    if versions is None:
        hint = 'write it as ">=1.2.0 <2.0.0", "1.2.x" or "~1.2"; for "||", write two transitions'
        message = f"{place.value!r} is not a range of versions"
        yield Problem(message, place.locate(), hint, code="invalid-range")
    elif not versions.meets(versions):
        message = f"no version is in the range {place.value!r}"
        hint = "check the order of its bounds"
        yield Problem(message, place.locate(), hint=hint, code="empty-range")


def _boundary_problems(
    origins: semver.Range, targets: semver.Range, earlier: list[Record], place: Place
) -> Iterator[Problem]:
    if origins.start >= targets.start:
        hint = "give `to` a lower bound, above the lowest version of `from`"
        message = "this transition matches no upgrade: `to` does not start above `from`"
        yield Problem(message, place.locate("to"), hint, code="unreachable-transition")
    if any(each.targets.start == targets.start and each.origins.meets(origins) for each in earlier):
        message = "an earlier transition covers the same upgrade"
        hint = "narrow the `from` of one of them"
        yield Problem(message, place.locate("from"), hint=hint, code="duplicate-transition")


def _step_problems(transition: Transition, place: Place) -> Iterator[Problem]:
    covered: set[str] = set()
    for index, group in enumerate(transition.steps_by_deployer):
        if group.deployers == ():
            hint = "leave it out to cover the deployers that no other group names"
            message = "the list of deployers is empty"
            yield Problem(message, place.locate(index, "deployers"), hint, code="empty-deployers")
        for name in (each for each in group.deployers or () if each not in DEPLOYERS):
            at, hint = place.locate(index, "deployers"), suggest(name, DEPLOYERS, "deployers")
            yield Problem(f"unknown deployer {name!r}", at, hint, "unknown-deployer")
        for name in ("the other deployers",) if group.deployers is None else group.deployers:
            if name in covered:
                message = f"two entries of stepsByDeployer cover {name}"
                hint = "join the two entries"
                yield Problem(message, place.locate(index), hint=hint, code="duplicate-steps")
            covered.add(name)
        yield from rules.repeats((s.id for s in group.steps), "step", place.child(index, "steps"))

"""Selecting a profile value and applying it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import ENABLED, ComponentRef, Overlay, Phase, Profile, Validation
from aicr.documents.document import Place
from aicr.documents.tree import format_path, leaves
from aicr.errors import InvalidInputError, Location, Problem
from aicr.recipe.composition import Composition
from aicr.recipe.model import SelectedProfile
from aicr.recipe.refs import type_of
from aicr.snapshot import expressions
from aicr.snapshot.constraints import NODE_SET, Constraint, evaluate
from aicr.snapshot.model import Snapshot


class Choice(NamedTuple):
    overlay: Overlay
    profile: Profile
    name: str

    @property
    def place(self) -> Place:
        return self.overlay.profile_places[self.name]

    def __str__(self) -> str:
        return f"{self.profile.name}={self.name}"


def choose(overlays: Iterable[Overlay], request: str, at: Location | None) -> Choice | None:
    """Pick the value that `name=value` asks for, or the default."""
    declared = [(overlay, overlay.spec.profile) for overlay in overlays if overlay.spec.profile]
    if len(declared) > 1:
        raise InvalidInputError(
            f"both {declared[0][0].name} and {declared[1][0].name} declare a profile",
            at=declared[1][0].place.locate("profile"),
            hint="a recipe may have one declaration",
        )
    if not declared:
        if request:
            raise InvalidInputError("the recipe for these criteria has no profile", at=at)
        return None
    overlay, profile = declared[0]
    if not request:
        return Choice(overlay, profile, profile.default)
    name, _, value = (part.strip() for part in request.partition("="))
    if name == profile.name and value in profile.values:
        return Choice(overlay, profile, value)
    valid = "valid values: " + ", ".join(f"{profile.name}={each}" for each in profile.values)
    if name == profile.name and value in profile.retired:
        hint = f"{valid}\n  {profile.retired[value]}"
        raise InvalidInputError(f"{name}={value} no longer exists", at=at, hint=hint)
    raise InvalidInputError(f"unknown profile {request!r}", at=at, hint=valid)


def verify(choice: Choice, snapshot: Snapshot) -> None:
    """A snapshot never selects a value; it only refuses one."""
    constraints = choice.profile.values[choice.name].constraints
    verdicts = [evaluate(constraint, snapshot) for constraint in constraints]
    problems = [
        v.as_problem(f"the profile {choice} does not fit") for v in verdicts if not v.passed
    ]
    others = [
        f"{choice.profile.name}={name}" for name in choice.profile.values if name != choice.name
    ]
    if problems and others:
        problems.append(Problem(f"other values for --profile: {', '.join(others)}"))
    InvalidInputError.raise_any(problems)


def apply(catalog: Catalog, composition: Composition, choice: Choice) -> SelectedProfile:
    value = choice.profile.values[choice.name]
    InvalidInputError.raise_any(_component_problems(catalog, composition, choice))
    for index, constraint in enumerate(value.constraints):
        at = choice.place.locate("constraints", index)
        composition.add_constraints([_joined(composition, constraint, at)])
    if value.readiness_constraints:
        composition.add_validation(Validation(Phase(constraints=value.readiness_constraints)))
    owned = {}
    for index, ref in enumerate(value.component_refs):
        if ref.name in composition.refs and composition.refs[ref.name].enabled:
            place = choice.place.child("componentRefs", index)
            composition.add_ref(ComponentRef(ref.name, overrides=ref.overrides), place)
            paths = [format_path(path) for path, _ in leaves(ref.overrides)]
            owned[ref.name] = tuple(sorted(paths if ref.optional else [*paths, ENABLED]))
    return SelectedProfile(choice.profile.name, choice.name, value.advertiser, owned)


def _component_problems(
    catalog: Catalog, composition: Composition, choice: Choice
) -> Iterator[Problem]:
    for index, ref in enumerate(choice.profile.values[choice.name].component_refs):
        at, present = choice.place.locate("componentRefs", index), composition.refs.get(ref.name)
        if not ref.optional and not (present and present.enabled):
            yield Problem(f"the profile {choice} needs {ref.name}, which is not enabled", at)
        elif present and ref.overrides and type_of(catalog, present) == "Kustomize":
            yield Problem(f"{ref.name} is a Kustomize component, which takes no values", at)


def _joined(composition: Composition, added: Constraint, at: Location) -> Constraint:
    present = composition.constraints.get(added.name)
    if present is None:
        return added
    shared = added.name != NODE_SET and expressions.intersect(present.value, added.value)
    if not shared:
        raise InvalidInputError(
            f"the profile wants {added.name} {added.value}, and the recipe wants {present.value}",
            at=at,
            hint="only two version ranges that overlap can be joined",
        )
    return replace(added, value=shared)

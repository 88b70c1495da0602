"""Selecting a profile value and applying it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from aicr.core.documents.document import Place
from aicr.core.documents.tree import format_path, leaves
from aicr.core.errors import InvalidInputError, Location, Problem
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.layers import ENABLED, ComponentRef, Overlay, Phase, Profile, Validation
from aicr.recipe.composition import Composition
from aicr.recipe.model import SelectedProfile
from aicr.recipe.refs import type_of
from aicr.recipe.snapshot import expressions
from aicr.recipe.snapshot.constraints import NODE_SET, Constraint, evaluate
from aicr.recipe.snapshot.model import Snapshot


class Choice(Struct, frozen=True):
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
            f"the overlays {declared[0][0].name} and {declared[1][0].name} both declare a profile",
            at=declared[1][0].place.locate("profile"),
            hint="a recipe may have only one; remove the other",
            code="two-profiles",
        )
    if not declared:
        if request:
            message = "the recipe for these criteria has no profile"
            raise InvalidInputError(message, at=at, hint="leave out --profile", code="no-profile")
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
        message = f"the profile {name}={value} no longer exists"
        raise InvalidInputError(message, at=at, hint=hint, code="retired-profile")
    message = f"unknown profile {request!r}"
    raise InvalidInputError(message, at=at, hint=valid, code="unknown-profile")


def verify(choice: Choice, snapshot: Snapshot) -> None:
    """A snapshot never selects a value; it only refuses one."""
    constraints = choice.profile.values[choice.name].constraints
    verdicts = [evaluate(constraint, snapshot) for constraint in constraints]
    subject = f"the profile {choice} does not fit the cluster"
    problems = [v.as_problem(subject, code="profile-unmet") for v in verdicts if not v.passed]
    others = [str(replace(choice, name=n)) for n in choice.profile.values if n != choice.name]
    if problems and others:
        message = f"other values for --profile: {', '.join(others)}"
        problems.append(Problem(message, code="other-profiles"))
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
            message = f"the profile {choice} needs {ref.name}, which is not enabled"
            hint = f"add {ref.name} to the recipe, or choose another --profile"
            yield Problem(message, at, hint=hint, code="profile-component-missing")
        elif present and ref.overrides and type_of(catalog, present) == "Kustomize":
            message = f"the profile {choice} sets values for {ref.name}, but Kustomize takes none"
            yield Problem(message, at, code="field-not-allowed")


def _joined(composition: Composition, added: Constraint, at: Location) -> Constraint:
    present = composition.constraints.get(added.name)
    if present is None:
        return added
    shared = added.name != NODE_SET and expressions.intersect(present.value, added.value)
    if not shared:
        raise InvalidInputError(
            f"the profile wants {added.name} {added.value}, and the recipe wants {present.value}",
            at=at,
            hint="make them version ranges that overlap, or keep only one",
            code="profile-constraint-conflict",
        )
    return replace(added, value=shared)

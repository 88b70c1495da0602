"""Applying mixins, which may add to a recipe but never contradict it."""

from collections.abc import Iterable, Iterator

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import ComponentRef, Mixin, Overlay
from aicr.documents.document import Place
from aicr.documents.paths import parse_path
from aicr.documents.tree import format_path, leaves, overlaps
from aicr.errors import InvalidInputError, Problem, suggest
from aicr.recipe.composition import Composition

_ALWAYS_ALLOWED = ("name", "namespace", "manifestFiles", "preManifestFiles", "dependencyRefs")


def mixins_of(catalog: Catalog, overlays: Iterable[Overlay]) -> list[Mixin]:
    found = {}
    for overlay in overlays:
        for index, name in enumerate(overlay.spec.mixins):
            if name not in catalog.mixins:
                raise InvalidInputError(
                    f"{overlay.name} uses unknown mixin {name!r}",
                    at=overlay.place.locate("mixins", index),
                    hint=suggest(name, catalog.mixins, "mixins"),
                )
            found[name] = catalog.mixins[name]
    return list(found.values())


def apply_mixins(catalog: Catalog, composition: Composition, mixins: Iterable[Mixin]) -> None:
    problems: list[Problem] = []
    for mixin in mixins:
        for index, constraint in enumerate(mixin.spec.constraints):
            if constraint.name in composition.constraints:
                message = f"the mixin {mixin.name} constrains {constraint.name}, as the recipe does"
                at = mixin.place.locate("constraints", index)
                problems.append(Problem(message, at, "keep the constraint in one place"))
        composition.add_constraints(mixin.spec.constraints)
        for index, ref in enumerate(mixin.spec.component_refs):
            if ref.name in mixin.spec.only_if_present and ref.name not in composition.refs:
                continue
            place = mixin.place.child("componentRefs", index)
            problems += _ref_problems(catalog, composition.refs.get(ref.name), ref, place)
            composition.add_ref(ref, place)
    InvalidInputError.raise_any(problems)


def _ref_problems(
    catalog: Catalog, present: ComponentRef | None, ref: ComponentRef, place: Place
) -> Iterator[Problem]:
    allowed = catalog.entry(ref.name).mixin_safe_override_paths
    if present is None and not allowed:
        return
    for field, value in place.value.items():
        refused = field not in (*_ALWAYS_ALLOWED, "overrides") if present else field == "valuesFile"
        if value and refused:
            message = f"a mixin may not set {field} on {ref.name}"
            yield Problem(message, place.locate(field), "set it in an overlay")
    taken = [path for path, _ in leaves(present.overrides)] if present else []
    for path, _ in leaves(ref.overrides):
        at, name = place.locate("overrides", *path), f"{ref.name}:{format_path(path)}"
        if path not in map(parse_path, allowed):
            hint = "list it in the component's mixinSafeOverridePaths, or set it in an overlay"
            yield Problem(f"a mixin may not set {name}", at, hint)
        elif any(overlaps(path, other) for other in taken):
            yield Problem(f"{name} collides with what an overlay or an earlier mixin set", at)

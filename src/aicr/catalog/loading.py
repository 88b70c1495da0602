"""Reading the registry, overlays and mixins from the built-in and external sources."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from aicr.catalog import rules
from aicr.catalog.layers import BASE, Mixin, MixinFile, Overlay, OverlayFile, OverlaySpec
from aicr.catalog.registry import Registry, RegistryEntry
from aicr.catalog.source import Source
from aicr.documents import kinds
from aicr.documents.document import Document, Place
from aicr.documents.models import decode
from aicr.errors import Faults, InvalidInputError, Location, Problem, suggest

REGISTRY_FILE = "registry.yaml"
DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")

Layer = TypeVar("Layer", Overlay, Mixin)


class Root(NamedTuple):
    source: Source
    external: bool


class Registered(NamedTuple):
    entry: RegistryEntry
    place: Place
    external: bool


def load_registry(roots: tuple[Root, ...]) -> dict[str, Registered]:
    merged: dict[str, Registered] = {}
    problems: list[Problem] = []
    for source, external in roots:
        data = source.read(REGISTRY_FILE)
        if data is None:
            hint = "create it; with no components of your own, it holds just 'components: []'"
            at = Location(source.display(REGISTRY_FILE))
            raise InvalidInputError("a catalog needs this file", at=at, hint=hint)
        document = source.parse(data, source.display(REGISTRY_FILE))
        kinds.expect(document, kinds.REGISTRY, assume=kinds.REGISTRY)
        entries = decode(Place(document), Registry).components
        listed = Place(document, ("components",))
        problems += rules.repeats((entry.name for entry in entries), "component", listed)
        for index, entry in enumerate(entries):
            merged[entry.name] = Registered(entry, listed.child(index), external)
            if external:
                problems += rules.entry_problems(entry, listed.child(index))
    InvalidInputError.raise_any([*problems, *_alias_clashes(merged)])
    return merged


def _alias_clashes(registry: Mapping[str, Registered]) -> Iterator[Problem]:
    owners = {name: name for name in registry}
    for name, (entry, place, _) in registry.items():
        for alias in entry.value_override_keys:
            if owners.setdefault(alias, name) != name:
                message = f"the alias {alias!r} of {name} already means {owners[alias]}"
                yield Problem(message, place.locate("valueOverrideKeys"))


def parse_overlay(document: Document, *, external: bool) -> Overlay:
    file, place = decode(Place(document), OverlayFile), Place(document, ("spec",))
    stated = file.spec.criteria.stated() if file.spec.criteria else {}
    values = file.spec.profile.values if file.spec.profile else ()
    places = {name: place.child("profile", "values", name) for name in values}
    return Overlay(file.metadata.name, file.spec, place, stated, external, places)


def parse_mixin(document: Document) -> Mixin:
    file = decode(Place(document), MixinFile)
    return Mixin(file.metadata.name, file.spec, Place(document, ("spec",)))


def load_overlays(roots: tuple[Root, ...], warnings: list[Problem]) -> dict[str, Overlay]:
    by_path: dict[str, Overlay] = {}
    faults = Faults()
    for root in roots:
        for path, document in _documents(root, "overlays", kinds.OVERLAY, faults, warnings):
            with faults:
                overlay = parse_overlay(document, external=root.external)
                if path in by_path and _holds_only_a_profile(overlay.spec):
                    overlay = _with_profile_values(by_path[path], overlay)
                by_path[path] = overlay
                # The built-in files are held to the same rules by the test suite.
                if root.external:
                    faults.problems += rules.overlay_problems(overlay)
    faults.raise_any()
    overlays = _by_name(by_path, "overlay")
    if BASE not in overlays:
        at = Location(roots[-1].source.display("overlays/base.yaml"))
        raise InvalidInputError("the catalog has no overlay named 'base'", at=at)
    InvalidInputError.raise_any(inheritance_problems(overlays))
    warnings += _unreachable(overlays)
    return overlays


def load_mixins(roots: tuple[Root, ...], warnings: list[Problem]) -> dict[str, Mixin]:
    by_path: dict[str, Mixin] = {}
    faults = Faults()
    for root in roots:
        for path, document in _documents(root, "mixins", kinds.MIXIN, faults, warnings):
            with faults:
                by_path[path] = mixin = parse_mixin(document)
                if root.external:
                    faults.problems += rules.spec_problems(mixin.spec, mixin.place)
    faults.raise_any()
    return _by_name(by_path, "mixin")


def _documents(
    root: Root, folder: str, kind: str, faults: Faults, warnings: list[Problem]
) -> list[tuple[str, Document]]:
    found = []
    for path in sorted(root.source.list(folder)):
        shown = root.source.display(path)
        if not path.lower().endswith(DOCUMENT_SUFFIXES):
            if not path.endswith(".md"):
                warnings.append(
                    Problem("skipped: not a .yaml, .yml or .json file", Location(shown))
                )
            continue
        with faults:
            document = root.source.parse(root.source.read(path) or b"", shown)
            if _is_unrelated(document):
                warnings.append(Problem(f"skipped: not a {kind}", Location(shown)))
            else:
                kinds.expect(document, kind, assume=kind)
                found.append((path, document))
    return found


def _is_unrelated(document: Document) -> bool:
    value = document.value
    if not isinstance(value, dict):
        return True
    if "kind" not in value:
        return "spec" not in value and "metadata" not in value
    return "aicr" not in str(value.get("apiVersion", "aicr")) and "Recipe" not in str(value["kind"])


def _by_name(by_path: Mapping[str, Layer], noun: str) -> dict[str, Layer]:
    first_paths: dict[str, str] = {}
    for path, layer in by_path.items():
        first = first_paths.setdefault(layer.name, path)
        if first != path:
            other = by_path[first].place.document.source
            raise InvalidInputError(
                f"the {noun} {layer.name!r} is also defined in {other}",
                at=layer.place.document.locate("metadata", "name"),
                hint=f"rename it or, to replace that one, save it as {first}",
            )
    return {layer.name: layer for layer in by_path.values()}


def _holds_only_a_profile(spec: OverlaySpec) -> bool:
    return spec.profile is not None and spec == OverlaySpec(profile=spec.profile)


def _with_profile_values(original: Overlay, addition: Overlay) -> Overlay:
    declared, added = original.spec.profile, addition.spec.profile
    at = addition.place.locate("profile")
    if declared is None or added is None:
        raise InvalidInputError(f"the overlay {original.name} has no profile to add to", at=at)
    faults = {
        "rename the overlay": addition.name != original.name,
        "rename the profile": added.name not in ("", declared.name),
        "set default or description": added.default or added.description,
        "redefine a value": added.values.keys() & declared.values.keys(),
        "add nothing": not added.values,
    }
    InvalidInputError.raise_any(
        Problem(f"a file that adds values to the profile {declared.name} may not {fault}", at)
        for fault, found in faults.items()
        if found
    )
    profile = replace(declared, values=declared.values | added.values)
    return original._replace(
        spec=replace(original.spec, profile=profile),
        profile_places=original.profile_places | addition.profile_places,
    )


def inheritance_problems(overlays: Mapping[str, Overlay]) -> Iterator[Problem]:
    visited: set[str] = set()
    for start in overlays:
        trail: dict[str, None] = {}
        name: str | None = start
        while name is not None and name not in visited:
            visited.add(name)
            trail[name] = None
            overlay = overlays[name]
            name, at = overlay.parent, overlay.place.locate("base")
            if name is not None and name not in overlays:
                hint = suggest(name, overlays, "overlays")
                yield Problem(f"{overlay.name} inherits from unknown overlay {name!r}", at, hint)
                break
            if name in trail:
                cycle = [*list(trail)[list(trail).index(name) :], name]
                yield Problem(f"overlays inherit in a cycle: {' -> '.join(cycle)}", at)


def _unreachable(overlays: Mapping[str, Overlay]) -> Iterator[Problem]:
    parents = {BASE, *(overlay.parent for overlay in overlays.values())}
    for overlay in overlays.values():
        if overlay.spec.criteria is None and overlay.name not in parents:
            message = (
                f"{overlay.name} never applies: it has no criteria, and nothing inherits from it"
            )
            yield Problem(message, overlay.place.locate(), "'criteria: {}' matches every recipe")

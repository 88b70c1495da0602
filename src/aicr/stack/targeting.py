"""Finding the component that each override means, and the components that are switched off."""

from collections.abc import Iterable, Mapping

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import ENABLED, ComponentRef
from aicr.catalog.rules import RESERVED_NAME
from aicr.documents.tree import describe
from aicr.errors import Faults, InvalidInputError, Location, suggest
from aicr.recipe.model import Recipe
from aicr.stack.draft import Draft
from aicr.stack.overrides import Override, Target
from aicr.stack.settings import Settings


class Targeting:
    def __init__(self, catalog: Catalog, recipe: Recipe) -> None:
        self._refs = {ref.name: ref for ref in recipe.component_refs}
        self._names = {name: name for name in self._refs}
        for name, entry in catalog.registry.items():
            for key in (name, *entry.value_override_keys):
                self._names.setdefault(key, name)

    def switched_off(self, overrides: Iterable[Override]) -> dict[str, Location]:
        """The components that `enabled=false` drops, and where it was said."""
        switches = [each for each in overrides if each.target.path[0] == ENABLED]
        faults, last = Faults(), {}
        for switch in sorted(switches, key=lambda each: each.target.key in self._refs):
            with faults:
                ref = self._ref(switch.target)
                _check_switch(switch, ref)
                last[ref.name] = switch
        faults.raise_any()
        return {name: switch.target.at for name, switch in last.items() if not switch.value}

    def hand_out(self, settings: Settings, drafts: Mapping[str, Draft]) -> None:
        """Give each draft the overrides and dynamic paths that name it."""
        faults = Faults()
        for override in settings.overrides:
            if override.target.path[0] != ENABLED:
                with faults:
                    self._draft(override.target, drafts).overrides.append(override)
        for target in settings.dynamic:
            with faults:
                _check_dynamic(target)
                self._draft(target, drafts).dynamic.append(target)
        faults.raise_any()

    def _ref(self, target: Target) -> ComponentRef:
        name = self._names.get(target.key)
        if name in self._refs:
            return self._refs[name]
        if target.key == RESERVED_NAME:
            raise InvalidInputError("only --set takes 'deployer:' settings", at=target.at)
        present = [key for key, owner in self._names.items() if owner in self._refs]
        if name:
            hint = f"its components: {', '.join(self._refs)}"
            raise InvalidInputError(f"{name} is not in this recipe", at=target.at, hint=hint)
        hint = suggest(target.key, present, "components")
        raise InvalidInputError(f"unknown component {target.key!r}", at=target.at, hint=hint)

    def _draft(self, target: Target, drafts: Mapping[str, Draft]) -> Draft:
        ref = self._ref(target)
        if ref.name not in drafts:
            raise InvalidInputError(f"{ref.name} is disabled, so this has no effect", at=target.at)
        if ref.type == "Kustomize":
            raise InvalidInputError(
                f"{ref.name} is a Kustomize component, which takes no values",
                at=target.at,
                hint="make the change in its kustomization",
            )
        return drafts[ref.name]


def _check_switch(switch: Override, ref: ComponentRef) -> None:
    at = switch.target.at
    if switch.flag != "--set" or len(switch.target.path) > 1:
        hint = f"use --set {ref.name}:enabled=false"
        raise InvalidInputError("'enabled' is a switch, not a chart value", at=at, hint=hint)
    if not isinstance(switch.value, bool):
        message = f"enabled must be true or false, not {describe(switch.value)}"
        raise InvalidInputError(message, at=at)
    if switch.value and not ref.enabled:
        hint = "enable it in the overlay or the recipe"
        raise InvalidInputError(f"the recipe disables {ref.name}", at=at, hint=hint)


def _check_dynamic(target: Target) -> None:
    if target.path[0] == ENABLED:
        raise InvalidInputError("'enabled' is decided when bundling", at=target.at)
    if any(isinstance(step, int) for step in target.path):
        hint = "name the list itself"
        raise InvalidInputError("Helm replaces a list as a whole", at=target.at, hint=hint)

"""Paths that a choice in the recipe owns, and that no flag of `bundle` may change."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aicr.catalog.layers import ENABLED
from aicr.documents.paths import parse_path
from aicr.documents.tree import MISSING, KeyPath, lookup, same
from aicr.errors import Location, Problem
from aicr.recipe import selections
from aicr.recipe.model import Recipe
from aicr.stack import gpu_allocation
from aicr.stack.draft import Draft


class Lock(NamedTuple):
    component: str
    path: str
    owner: str
    # The flag of `recipe` that makes the choice.
    flag: str


def locks_of(recipe: Recipe) -> Iterator[Lock]:
    if profile := recipe.metadata.selected_profile:
        owner = f"the profile {profile.name}={profile.value}"
        implied = gpu_allocation.implied_locks(profile).items()
        present = [(name, paths) for name, paths in implied if name in recipe.deployment_order]
        for name, paths in (*profile.owned_paths.items(), *present):
            yield from (Lock(name, path, owner, f"--profile {profile.name}") for path in paths)
    if mode := lookup(recipe.configuration, ("slurm", "accounting", "mode")):
        owner, flag = f"the accounting mode {mode}", "--slurm-accounting-mode"
        if selections.SLURM in recipe.deployment_order:
            yield Lock(selections.SLURM, "accounting.enabled", owner, flag)
        if mode == "aicr-provided":
            yield Lock(selections.SLURM_DATABASE[-1], ENABLED, owner, flag)


def locked_paths(recipe: Recipe, component: str) -> dict[KeyPath, str]:
    own = (lock for lock in locks_of(recipe) if lock.component == component)
    return {parse_path(lock.path): lock.owner for lock in own}


def violations(
    recipe: Recipe, drafts: Mapping[str, Draft], switched_off: Mapping[str, Location]
) -> Iterator[Problem]:
    for name, text, owner, flag in locks_of(recipe):
        hint, draft = f"resolve the recipe with another {flag}", drafts.get(name)
        if draft is None:
            if text == ENABLED:
                yield Problem(f"{owner} needs {name}", switched_off.get(name), hint)
            continue
        path, message = parse_path(text), f"{name}:{text} is owned by {owner}"
        if target := draft.dynamic_over(path):
            yield Problem(f"{message}, so it cannot be dynamic", target.at, hint)
        elif not same(draft.values.get(path, MISSING), draft.recipe_values.get(path, MISSING)):
            yield Problem(message, draft.values.origin(path), hint)

"""Paths that the selected profile owns, and that no flag may change."""

from collections.abc import Iterator, Mapping

from aicr.catalog.layers import ENABLED
from aicr.documents.paths import parse_path
from aicr.documents.tree import MISSING, same
from aicr.errors import Location, Problem
from aicr.recipe.model import SelectedProfile
from aicr.stack import gpu_allocation
from aicr.stack.draft import Draft


def violations(
    profile: SelectedProfile, drafts: Mapping[str, Draft], switched_off: Mapping[str, Location]
) -> Iterator[Problem]:
    owner = f"the profile {profile.name}={profile.value}"
    hint = f"resolve the recipe with another --profile {profile.name}=VALUE"
    implied = gpu_allocation.implied_locks(profile)
    for name in sorted(profile.owned_paths.keys() | implied.keys()):
        owned = profile.owned_paths.get(name, ())
        texts = dict.fromkeys(owned + implied.get(name, ()))
        if name not in drafts:
            if ENABLED in owned or (ENABLED in texts and name in switched_off):
                yield Problem(f"{owner} needs {name}", switched_off.get(name), hint)
            continue
        draft = drafts[name]
        for text in texts:
            path, message = parse_path(text), f"{name}:{text} is owned by {owner}"
            if target := draft.dynamic_over(path):
                yield Problem(f"{message}, so it cannot be dynamic", target.at, hint)
            elif not same(draft.values.get(path, MISSING), draft.recipe_values.get(path, MISSING)):
                yield Problem(message, draft.values.origin(path), hint)

"""Who advertises the GPUs: the GPU Operator's device plugin, the DRA driver, or the platform."""

from collections.abc import Iterator, Mapping

from aicr.documents.paths import parse_path
from aicr.documents.tree import same
from aicr.errors import Problem
from aicr.recipe.model import SelectedProfile
from aicr.stack.draft import Draft
from aicr.stack.gpu_components import DRA_DRIVERS, GPU_OPERATORS

# The first path of each component switches its advertiser on.
_PATHS = {
    **dict.fromkeys(GPU_OPERATORS, ("devicePlugin.enabled",)),
    **dict.fromkeys(DRA_DRIVERS, ("resources.gpus.enabled", "gpuResourcesEnabledOverride")),
}


def implied_locks(profile: SelectedProfile) -> dict[str, tuple[str, ...]]:
    """A profile that decides any part of the allocation locks the whole of it."""
    decides = profile.advertiser == "external" or any(
        path in profile.owned_paths.get(name, ()) for name in _PATHS for path in _PATHS[name]
    )
    return {name: (*paths, "enabled") for name, paths in _PATHS.items()} if decides else {}


def problems(drafts: Mapping[str, Draft], profile: SelectedProfile | None) -> Iterator[Problem]:
    for name in filter(drafts.__contains__, _PATHS):
        draft, switch = drafts[name], _PATHS[name][0]
        for text in _PATHS[name]:
            if target := draft.dynamic_over(parse_path(text)):
                yield Problem(f"{text} decides who allocates GPUs, and cannot wait", target.at)
        if profile and profile.advertiser == "external" and draft.get(switch) is True:
            yield Problem(
                f"under {profile.name}={profile.value} the platform advertises the GPUs, "
                f"and {name}:{switch} would advertise them again",
                draft.origin(switch),
            )


def warnings(drafts: Mapping[str, Draft]) -> Iterator[Problem]:
    for name in filter(drafts.__contains__, _PATHS):
        draft = drafts[name]
        for text in _PATHS[name]:
            if not same(draft.get(text), draft.recipe_values.get(parse_path(text))):
                yield Problem(
                    f"{name}:{text} changes who allocates GPUs",
                    draft.origin(text),
                    "exactly one of the device plugin and the DRA driver must advertise them",
                )

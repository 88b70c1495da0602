"""Which outputs each cluster claims, so that no two write to one place."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aicr.app.config.loading import ConfigFile
from aicr.app.config.merging import is_local
from aicr.clients.oci import references
from aicr.core.errors import InvalidInputError, Problem
from aicr.core.request import Given

_OUTPUTS = {
    "recipe": "recipe.output.path",
    "bundle": "bundle.output.target",
    "digest": "bundle.output.imageRefs",
}
_INPUTS = {"recipe": "bundle.input.recipe", "earlier recipe": "recipe.input.inheritFrom"}
_OWN_PLACE = "give each output a place of its own; a path is relative to the file that states it"

# The steps of a real path. One claim lies inside another if it starts with it.
Steps = tuple[str, ...]


class _Claim(NamedTuple):
    config: str
    noun: str
    given: Given

    def __str__(self) -> str:
        return f"the {self.noun} of {self.config}"


def conflicts(configs: Mapping[str, ConfigFile]) -> dict[str, list[Problem]]:
    """By config. Both sides of a conflict are named, so that neither is built."""
    claims: dict[Steps, list[_Claim]] = {}
    for name, config in configs.items():
        for steps, claim in _places(name, config, _OUTPUTS):
            claims.setdefault(steps, []).append(claim)
    found: dict[str, list[Problem]] = {}
    for name, problem in (
        *_overlaps(claims),
        *_inputs_at_risk(configs, claims),
        *_shared_repo_paths(configs),
    ):
        found.setdefault(name, []).append(problem)
    return found


def _overlaps(claims: Mapping[Steps, list[_Claim]]) -> Iterator[tuple[str, Problem]]:
    for steps, same in claims.items():
        yield from _duplicates(same, _OWN_PLACE)
        for outer in _around(steps[:-1], claims):
            message = f"{same[0].given.value}, {same[0]}, lies inside {outer}"
            problem = Problem(message, same[0].given.at, _OWN_PLACE, "nested-output")
            yield from ((claim.config, problem) for claim in (outer, same[0]))


def _inputs_at_risk(
    configs: Mapping[str, ConfigFile], claims: Mapping[Steps, list[_Claim]]
) -> Iterator[tuple[str, Problem]]:
    for name, config in configs.items():
        for steps, read in _places(name, config, _INPUTS):
            if writer := next((c for c in _around(steps, claims) if c.config != name), None):
                hint = "clusters are built in no fixed order; let both extend one shared config"
                yield name, Problem(f"reads {writer}", read.given.at, hint, "reads-other-output")
    sources = {p.document.source for config in configs.values() for p in config.places.values()}
    for source in sorted(sources):
        for claim in claims.get(_steps(source), ()):
            message = f"{claim} would replace {source}"
            yield claim.config, Problem(message, claim.given.at, code="replaces-config")


def _shared_repo_paths(configs: Mapping[str, ConfigFile]) -> Iterator[tuple[str, Problem]]:
    """Only one bundle can be committed there, and the other's cluster would be given that one."""
    claims: dict[tuple[str, str, str], list[_Claim]] = {}
    for name, config in configs.items():
        repo, path, revision = (
            config.get(f"bundle.deployment.repo{each}") for each in ("", "Path", "Revision")
        )
        if path and repo and not repo.value.startswith("oci://"):
            branch = revision.value if revision else "main"
            place = (repo.value, branch, os.path.normpath(path.value))
            claims.setdefault(place, []).append(_Claim(name, "repoPath", path))
    hint = "give each its own, or leave repoPath out so that it follows from the output folder"
    for same in claims.values():
        yield from _duplicates(same, hint)


def _duplicates(same: list[_Claim], hint: str) -> Iterator[tuple[str, Problem]]:
    for claim in same if len(same) > 1 else ():
        other = same[1] if claim is same[0] else same[0]
        message = f"{claim.given.value} is both {claim} and {other}"
        yield claim.config, Problem(message, claim.given.at, hint, "shared-output")


def _around(steps: Steps, claims: Mapping[Steps, list[_Claim]]) -> Iterator[_Claim]:
    for length in range(1, len(steps) + 1):
        yield from claims.get(steps[:length], ())


def _places(
    name: str, config: ConfigFile, fields: Mapping[str, str]
) -> Iterator[tuple[Steps, _Claim]]:
    for noun, key in fields.items():
        if given := config.get(key):
            yield _steps(given.value), _Claim(name, noun, given)


def _steps(place: str) -> Steps:
    if not place.startswith(("oci://", "oci-layout:")):
        return tuple(os.path.realpath(place).split("/")) if is_local(place) else (place,)

    try:
        target = references.parse(place)
    except InvalidInputError:
        # Building the cluster reports it.
        target = None
    if target is None:
        return (place,)
    home = _steps(str(target.folder)) if isinstance(target, references.Layout) else (target.url,)
    return (*home, f"/{target.tag or references.DEFAULT_TAG}")

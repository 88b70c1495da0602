"""Every release of a stack, and the edges between them."""

from collections.abc import Mapping

from msgspec.structs import replace

from aicr.errors import Faults, InvalidInputError, Problem
from aicr.recipe import ordering
from aicr.recipe.model import Recipe
from aicr.stack import dra_reroll
from aicr.stack.draft import Draft
from aicr.stack.model import Release
from aicr.stack.releases import Sources, releases_of


def release_graph(
    drafts: Mapping[str, Draft], recipe: Recipe, sources: Sources, warnings: list[Problem]
) -> tuple[Release, ...]:
    """Chain each component's releases, and start the chain after its dependencies' last ones."""
    chains, settings = _chains(drafts, sources, warnings), sources.settings
    edges = ordering.dependencies(recipe.component_refs)
    releases: dict[str, Release] = {}
    reroll, waiter = dra_reroll.reroll_of(
        drafts, settings, settings.nodes or recipe.criteria.nodes
    ) or (None, "")

    def add(release: Release, needs: tuple[str, ...]) -> tuple[str, ...]:
        if release.name in releases:
            raise InvalidInputError(
                f"{releases[release.name].component} and {release.component} would both have a "
                f"release named {release.name}",
                hint="rename one of the components",
            )
        if settings.serial and releases:
            needs = (next(reversed(releases)),)
        releases[release.name] = replace(release, needs=needs)
        return (release.name,)

    for component, chain in chains.items():
        needs = tuple(chains[needed][-1].name for needed in edges[component])
        if reroll and component == waiter:
            operator = chains[reroll.component][-1].name
            if operator not in releases:
                hint = f"add {reroll.component} to its dependencyRefs, or give --dra-reroll=false"
                raise InvalidInputError(f"{waiter} comes before {reroll.component}", hint=hint)
            needs += add(reroll, (operator,))
        for release in chain:
            needs = add(release, needs)
    return tuple(releases.values())


def _chains(
    drafts: Mapping[str, Draft], sources: Sources, warnings: list[Problem]
) -> dict[str, list[Release]]:
    chains, faults = {}, Faults()
    for name, draft in drafts.items():
        with faults:
            chains[name] = releases_of(draft, sources)
            if sources.settings.readiness_hooks:
                from aicr.stack.gates import gate_of  # It loads jmespath, to refuse bad checks.

                chains[name] += filter(None, [gate_of(draft, chains[name], sources)])
    faults.raise_any()
    has_gates = any(chain[-1].role == "readiness" for chain in chains.values())
    if sources.settings.readiness_hooks and not has_gates:
        message = "no component of this recipe has a check to gate on"
        warnings.append(Problem(message, sources.settings.origin("--readiness-hooks")))
    return chains

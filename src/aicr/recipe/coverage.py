"""Refusing a recipe that meets only some of the criteria."""

from collections.abc import Iterable, Iterator, Sequence

from aicr.catalog.catalog import Catalog
from aicr.catalog.criteria import Stated, as_flags
from aicr.catalog.layers import Overlay
from aicr.errors import InvalidInputError, Problem
from aicr.recipe.matching import candidates

_MOST_SUGGESTIONS = 4


def uncovered(stated: Stated, applied: Sequence[Overlay]) -> list[str]:
    covered = {pair for overlay in applied for pair in overlay.stated.items()}
    return [dimension for dimension, value in stated.items() if (dimension, value) not in covered]


def completions(catalog: Catalog, stated: Stated, dimension: str) -> list[Stated]:
    """The least that must be added to the criteria to reach an overlay for this dimension."""
    reaching = _carrying(catalog, stated, dimension)
    return _minimal(_extra(o, stated) for o in reaching if not _conflicts(o, stated))


def advice(catalog: Catalog, stated: Stated, dimension: str) -> str:
    if additions := completions(catalog, stated, dimension):
        return "add " + ", or ".join(map(as_flags, additions[:_MOST_SUGGESTIONS]))
    rest = {name: value for name, value in stated.items() if name != dimension}
    if dimension == "os" and any(overlay.stated == rest for overlay in candidates(catalog)):
        return f"leave out --os: the recipe for {as_flags(rest)} names none"
    nearest = sorted(
        _carrying(catalog, stated, dimension) or candidates(catalog),
        key=lambda o: (-len(o.stated.items() & stated.items()), len(o.stated), o.name),
    )
    listed = dict.fromkeys(as_flags(overlay.stated) for overlay in nearest if overlay.stated)
    return "\n    ".join(["nearest criteria that work:", *list(listed)[:_MOST_SUGGESTIONS]])


def coverage_error(
    catalog: Catalog, stated: Stated, dimensions: Sequence[str], exclusions: Sequence[Problem]
) -> InvalidInputError:
    unmet = [f"{dimension}={stated[dimension]}" for dimension in dimensions]
    if exclusions:
        problems = [*exclusions, Problem(f"without those, no overlay supplies {', '.join(unmet)}")]
    else:
        problems = [
            Problem(
                f"no overlay supplies {pair} for {as_flags(stated)}",
                hint=advice(catalog, stated, name),
            )
            for name, pair in zip(dimensions, unmet, strict=True)
        ]
    error = InvalidInputError.of(problems)
    error.details["uncovered"] = [
        {
            "dimension": dimension,
            "requestedValue": stated[dimension],
            "validCompletions": completions(catalog, stated, dimension),
        }
        for dimension in dimensions
    ]
    return error


def require_os(catalog: Catalog, stated: Stated, applied: Sequence[Overlay]) -> None:
    """Refuse criteria that only separate overlays cover, where an OS would reach a further one."""
    if "os" in stated or any(stated.items() <= overlay.stated.items() for overlay in applied):
        return
    used = {overlay.name for overlay in applied}
    reachable = [o for o in candidates(catalog) if o.name not in used and not _conflicts(o, stated)]
    systems = sorted({o.stated["os"] for o in reachable if _extra(o, stated).keys() == {"os"}})
    if not systems:
        return
    whole = _minimal(_extra(o, stated) for o in reachable if stated.items() <= o.stated.items())
    additions = dict.fromkeys([*(f"--os {name}" for name in systems), *map(as_flags, whole)])
    raise InvalidInputError(
        f"no one overlay covers {as_flags(stated)}, and the result would depend on the os",
        hint="add " + ", or ".join(additions),
        details={"strictDimensions": [{"dimension": "os", "validValues": systems}]},
    )


def piecemeal(stated: Stated, applied: Sequence[Overlay]) -> Iterator[Problem]:
    """Warn of hardware that the layers cover only apart from its service and intent."""
    core = {name: stated.get(name, "") for name in ("service", "accelerator", "intent")}
    if all(core.values()) and not any(core.items() <= each.stated.items() for each in applied):
        yield Problem(
            f"no overlay is written for {as_flags(core)}",
            hint="the stack has only general settings: no tuning or networking for this hardware",
        )


def _carrying(catalog: Catalog, stated: Stated, dimension: str) -> list[Overlay]:
    return [o for o in candidates(catalog) if o.stated.get(dimension) == stated[dimension]]


def _conflicts(overlay: Overlay, stated: Stated) -> bool:
    return any(stated.get(name, value) != value for name, value in overlay.stated.items())


def _extra(overlay: Overlay, stated: Stated) -> Stated:
    return {name: value for name, value in overlay.stated.items() if name not in stated}


def _minimal(additions: Iterable[Stated]) -> list[Stated]:
    kept: list[Stated] = []
    for addition in sorted(filter(None, additions), key=lambda each: (len(each), as_flags(each))):
        if not any(smaller.items() <= addition.items() for smaller in kept):
            kept.append(addition)
    return kept

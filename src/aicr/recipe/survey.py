"""Resolving a catalog's overlays one by one, to list them and to find those that do not."""

from collections.abc import Iterator

from aicr.catalog.catalog import Catalog
from aicr.catalog.layers import Overlay
from aicr.recipe.matching import candidates
from aicr.recipe.model import Resolved
from aicr.recipe.resolve import Request, resolve


def leaves(catalog: Catalog) -> list[Overlay]:
    parents = {overlay.parent for overlay in catalog.overlays.values()}
    return [overlay for overlay in candidates(catalog) if overlay.name not in parents]


def profile_choices(catalog: Catalog, overlay: Overlay) -> list[str]:
    """Each name=value that the overlay's chain declares; just "" if it declares none."""
    profiles = filter(None, (each.spec.profile for each in catalog.chain(overlay)))
    return [f"{profile.name}={value}" for profile in profiles for value in profile.values] or [""]


def resolutions(catalog: Catalog, overlay: Overlay) -> Iterator[Resolved]:
    for choice in profile_choices(catalog, overlay):
        # An overlay that matches everything states nothing, and a node count is the least request.
        yield resolve(
            catalog, Request(overlay.stated, nodes=int(not overlay.stated), profile=choice)
        )

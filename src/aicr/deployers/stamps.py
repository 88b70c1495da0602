"""How a GitOps controller can tell that a dependency is current, and not merely ready.

A stamp is fixed when bundling. It differs from a Job's digest, which sees install-time values
too: a dependent never sees those of its dependency, and so could not know which digest to await.
"""

import hashlib

import msgspec

from aicr.stack.model import Stack

STAMP_LABEL = "aicr.run/stamp"


def stamps(stack: Stack) -> dict[str, str]:
    """By component: a hash of its values and of all its releases. Its edges are left out."""
    content: dict[str, list[object]] = {
        name: [each.static_values, each.install_time_values]
        for name, each in stack.components.items()
    }
    for release in stack.releases:
        content[release.component].append((release.name, release.namespace, release.chart))
    # The letter keeps a stamp of digits alone from being read as a number.
    return {
        name: "s" + hashlib.sha256(msgspec.json.encode(each, order="sorted")).hexdigest()[:15]
        for name, each in content.items()
    }


def ancestors(stack: Stack) -> dict[str, tuple[str, ...]]:
    """By release: all that come before it, in order. An unchanged one between hides nothing."""
    position = {release.name: index for index, release in enumerate(stack.releases)}
    found: dict[str, tuple[str, ...]] = {}
    for release in stack.releases:
        above = {each for needed in release.needs for each in (needed, *found[needed])}
        found[release.name] = tuple(sorted(above, key=position.__getitem__))
    return found

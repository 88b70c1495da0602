"""What the gates and other Jobs of a bundle were told to do, read from the rendered objects."""

from collections.abc import Iterator
from typing import NamedTuple

from aicr.bundles.installs import Install
from aicr.bundles.rendering.images import program_of
from aicr.bundles.rendering.objects import Rendered
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.checks.model import RenderedBundle
from aicr.core.documents.tree import Tree, lookup
from aicr.recipe.catalog.checks import Check, health_checks_of, parse_check


class Assertion(NamedTuple):
    """An operation of a gate or of a health check."""

    step: str
    verb: str
    pattern: Tree
    # For a pattern that names none.
    default_namespace: str

    @property
    def kind(self) -> str:
        return str(self.pattern["kind"])

    @property
    def group(self) -> str:
        return str(self.pattern["apiVersion"]).rpartition("/")[0]

    @property
    def name(self) -> str:
        return str(lookup(self.pattern, ("metadata", "name")) or "")

    @property
    def namespace(self) -> str:
        return str(lookup(self.pattern, ("metadata", "namespace")) or self.default_namespace)

    def reaches(self, found: Rendered) -> bool:
        """By all but its labels."""
        return (
            (found.kind, found.group) == (self.kind, self.group)
            and self.name in ("", found.name)
            and found.namespace in ("", self.namespace)
        )


def is_gate(release: RenderedRelease) -> bool:
    """Or another release whose Job is there to hold back what follows."""
    return release.install.role == "readiness" or program_of(release) is not None


def gate_assertions(release: RenderedRelease) -> Iterator[Assertion]:
    if (spec := program_of(release)) is not None:
        for each in spec.get("operations", ()):
            yield Assertion(each["step"], each["verb"], each["resource"], spec["namespace"])
    for found in release.objects:
        if found.kind == "ConfigMap" and found.name.endswith("-readiness-bundle"):
            for key, text in found.get("data", default={}).items():
                yield from _assertions(parse_check(text, f"{key} of {found}"), found.namespace)


def health_assertions(bundle: RenderedBundle, install: Install) -> Iterator[Assertion]:
    for ref in bundle.recipe.component_refs if bundle.recipe else ():
        if ref.name == install.component:
            for check in health_checks_of(bundle.catalog, ref):
                yield from _assertions(check, install.namespace)


def _assertions(check: Check, namespace: str) -> Iterator[Assertion]:
    return (Assertion(e.step, e.verb, e.place.value, namespace) for e in check.operations)

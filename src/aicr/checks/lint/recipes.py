"""Faults of a resolved recipe: the order of node labels, and its Kubernetes version."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from aicr.bundles.stack.draft import recipe_values
from aicr.core import graph, semver
from aicr.core.documents.tree import Tree
from aicr.core.errors import Location
from aicr.core.findings import Finding
from aicr.core.kube.versions import try_version
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.model import Resolved
from aicr.recipe.snapshot.expressions import Term, parse_expression

_KEY = r"[a-z0-9.-]+/[\w.-]+"
_SELECTS = re.compile(r"(?i)selector|affinity")
_NAMES_NO_SELECTOR = re.compile(r"(?i)env$|args|tolerations|taint|preferred|^labelKey$")
_NEGATIONS = ("NotIn", "DoesNotExist")
VERSION_CONSTRAINT = "K8s.server.version"


def missing_edges(catalog: Catalog, resolved: Resolved) -> Iterator[Finding]:
    refs, provenance = resolved.recipe.enabled_refs(), resolved.provenance
    values = {ref.name: recipe_values(catalog, ref, provenance, []).tree for ref in refs}
    before = graph.ancestors({ref.name: values.keys() & ref.dependency_refs for ref in refs})
    for ref in refs:
        selected = set(_in_values(values[ref.name], is_selector=False))
        for path in filter(catalog.has, (*ref.pre_manifest_files, *ref.manifest_files)):
            selected.update(_in_manifest(catalog.text(path)))
        for key in sorted(selected):
            providers = [name for name in values if _provides(catalog, name, values[name], key)]
            if providers and not {ref.name, *before[ref.name]}.intersection(providers):
                yield Finding(
                    object="dependencyRefs",
                    message=f"{ref.name} selects on {key}, which {providers[0]} sets, "
                    "but does not wait for it",
                    fix=f"add {providers[0]} to its dependencyRefs",
                    at=provenance.locate(ref.name, "dependencyRefs"),
                    code="label-order",
                )


def _provides(catalog: Catalog, component: str, values: Tree, key: str) -> bool:
    return any(
        key in rule.labels_for(values) or key.startswith(rule.may_also_set)
        for rule in catalog.entry(component).provides_node_labels
        if rule.is_on(values)
    )


def _in_values(value: Any, *, is_selector: bool) -> Iterator[str]:
    """A selector's keys, and any value that is a label's key: charts build selectors from those."""
    if isinstance(value, str) and (found := re.fullmatch(rf"({_KEY})(=[\w.-]*)?", value)):
        yield found[1]
    elif isinstance(value, list):
        for item in value:
            yield from _in_values(item, is_selector=is_selector)
    elif isinstance(value, dict) and value.get("operator") not in _NEGATIONS:
        for key, item in value.items():
            yield from [key] if is_selector else ()
            if not _NAMES_NO_SELECTOR.search(key):
                yield from _in_values(item, is_selector=is_selector or bool(_SELECTS.search(key)))


@functools.lru_cache(maxsize=256)
def _in_manifest(text: str) -> frozenset[str]:
    """A manifest is a Go template, so only indentation tells what lies within a selector."""
    found: set[str] = set()
    enclosing: list[tuple[int, str]] = []
    lines = [line for line in text.splitlines() if not re.match(r"\s*(#|\{\{|$)", line)]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        content = line.lstrip(" -")
        indent = len(line) - len(content)
        enclosing = [each for each in enclosing if each[0] < indent]
        enclosing.append((indent, content.partition(":")[0]))
        keys = [key for _, key in enclosing]
        expression = line if "operator" in line else line + following
        if (
            any(map(_SELECTS.search, keys))
            and not any(map(_NAMES_NO_SELECTOR.search, keys))
            and not any(each in expression for each in _NEGATIONS)
        ):
            found.update(re.findall(_KEY, content.partition(" #")[0]))
    return frozenset(found)


def floor_below_chart(
    constraint: str | None, chart: str, kube_version: str, at: Location | None
) -> Iterator[Finding]:
    ranges = [semver.parse_range(each) for each in kube_version.split("||")]
    needs = f"the chart {chart} needs Kubernetes {kube_version}"
    hint = f"constrain {VERSION_CONSTRAINT} to that, or pin another version of the chart"
    base = Finding(severity="warning", object="constraints", fix=hint, at=at)
    if None in ranges:
        message = f"could not tell whether the recipe suits this: {needs}"
        yield base._replace(message=message, fix="", code="unreadable-kube-version")
    elif constraint is None:
        message = f"{needs}, but the recipe allows any version"
        yield base._replace(message=message, code="no-version-constraint")
    elif all(each and each.starts_after(_floor(constraint)) for each in ranges):
        message = f"{needs}, but the recipe allows {constraint}"
        yield base._replace(severity="error", message=message, code="version-too-low")


def _floor(constraint: str) -> semver.Semver:
    return min(max(map(_least, terms)) for terms in parse_expression(constraint))


def _least(term: Term) -> semver.Semver:
    version = try_version(term.value)
    if version is None or term.operator in ("<", "<=", "!="):
        return semver.Semver(0)
    core = list(version.core[:3])
    # A bound counts only as far as it is stated, so "> 1.32" leaves out all of 1.32.
    core[-1] += term.operator == ">" and not version.suffix
    major, minor, patch = [*core, 0, 0][:3]
    return semver.Semver(major, minor, patch)

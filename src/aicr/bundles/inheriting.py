"""--inherit-from: new versions, under the names that a cluster already has."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from aicr.bundles.identity import Identities, Identity, as_bundled, compare, read_recorded
from aicr.bundles.stack.draft import recipe_values
from aicr.clients.kube.connection import CONFIG_MAP, Connection
from aicr.core.documents.document import Document, Place
from aicr.core.documents.tree import Tree, assign, format_path, merge, parse_path, texts_in
from aicr.core.errors import InvalidInputError, Location, Problem
from aicr.core.kube import names
from aicr.recipe import refs
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.layers import ComponentRef
from aicr.recipe.model import Provenance, Resolved

# A check that names one of these may mean an object that is not the component's.
_CLUSTERS_OWN = ("default", "kube-system")
_FLAG = Location("--inherit-from")
_FIELDS = {
    "namespace": "namespace",
    "chart": "chart",
    "source": "source",
    "path": "path",
    "manifest_files": "manifests",
    "pre_manifest_files": "pre_manifests",
}


def with_checks_moved(ref: ComponentRef, default: str, in_use: Collection[str]) -> ComponentRef:
    """Point its checks at its own namespace, unless the default one has other tenants."""
    if default in (*in_use, *_CLUSTERS_OWN):
        return ref
    return replace(
        ref,
        health_check_asserts=_field(default).sub(
            lambda found: f'{found[1]}"{ref.namespace}"', ref.health_check_asserts
        ),
        expected_resources=tuple(
            replace(each, namespace=ref.namespace) if each.namespace == default else each
            for each in ref.expected_resources
        ),
    )


def mentions(catalog: Catalog, ref: ComponentRef, values: Tree, namespace: str) -> Iterator[str]:
    """The parts of a component that name a namespace."""
    address = re.compile(rf"\.{re.escape(namespace)}(?:\.svc\b|:[0-9])")
    for path, text in texts_in(values):
        is_named = text == namespace and "namespace" in format_path(path).lower()
        if is_named or address.search(text):
            yield f"the value {ref.name}:{format_path(path)}"
    files = (*ref.pre_manifest_files, *ref.manifest_files, catalog.entry(ref.name).readiness_file)
    texts = {path: catalog.text(path) for path in files if catalog.has(path)}
    texts[f"the health check of {ref.name}"] = ref.health_check_asserts
    itself = re.compile(rf"kind: *Namespace\b(?:.*\n){{0,3}}?.*\bname: *{_word(namespace)}")
    for where, text in texts.items():
        if any(pattern.search(text) for pattern in (_field(namespace), address, itself)):
            yield where
    if any(each.namespace == namespace for each in ref.expected_resources):
        yield f"expectedResources of {ref.name}"


def _word(text: str) -> str:
    return rf"""["']?{re.escape(text)}(?![\w.-])["']?"""


def _field(namespace: str) -> re.Pattern[str]:
    return re.compile(rf"""(\bnamespace["']?: *){_word(namespace)}""")


def inherit(catalog: Catalog, resolved: Resolved, source: str, scope: str) -> Resolved:
    if not source or source.startswith(CONFIG_MAP):
        message = "takes a recipe file or a bundle's folder"
        raise InvalidInputError(message, at=_FLAG, code="invalid-value")
    earlier, defaults = read_recorded(catalog, source, Connection()), as_bundled(catalog, resolved)
    kept = {
        name: _kept(earlier.identities[name], default, scope, has_lists=earlier.recipe is not None)
        if name in earlier.identities
        else default
        for name, default in defaults.items()
    }
    result = _applied(catalog, resolved, defaults, kept)
    changed = {name: each for name, each in kept.items() if each != defaults[name]}
    InvalidInputError.raise_any(_problems(catalog, result, changed))
    warnings = [
        *_account(earlier.identities, defaults, kept),
        *_stale_references(catalog, result, defaults, kept),
    ]
    return result._replace(warnings=(*resolved.warnings, *warnings))


def _kept(old: Identity, default: Identity, scope: str, *, has_lists: bool) -> Identity:
    namespace = old.namespace or default.namespace
    # Bare manifests and a chart are both of the type Helm, yet have nothing else in common.
    if scope == "namespace" or (old.type, bool(old.chart)) != (default.type, bool(default.chart)):
        return default._replace(namespace=namespace)
    if not has_lists:
        old = old._replace(manifests=default.manifests, pre_manifests=default.pre_manifests)
    if old.object_names is None:
        old = old._replace(object_names=default.object_names)
    return old._replace(namespace=namespace, version=default.version)


def _applied(
    catalog: Catalog, resolved: Resolved, defaults: Identities, kept: Identities
) -> Resolved:
    recipe, places = resolved.recipe, dict(resolved.provenance.places)
    components = {ref.name: ref for ref in recipe.component_refs}
    in_use = {each.namespace for each in kept.values()}
    for name, identity in kept.items():
        default, ref = defaults[name], components[name]
        fields: dict[str, Any] = {
            field: getattr(identity, own)
            for field, own in _FIELDS.items()
            if getattr(identity, own) != getattr(default, own)
        }
        overrides = _name_overrides(default.object_names or {}, identity.object_names or {})
        ref = replace(ref, overrides=merge(ref.overrides, overrides), **fields)
        components[name] = with_checks_moved(ref, default.namespace, in_use)
        if fields or overrides:
            written = Document({"name": name, "overrides": overrides, **fields}, _FLAG.source)
            places[name] = [*places[name], Place(written)]
    external = refs.external_files(catalog, (components[name] for name in kept))
    recipe = replace(
        recipe,
        component_refs=tuple(components.values()),
        metadata=replace(recipe.metadata, external_files=external),
    )
    return Resolved(recipe, Provenance(places))


def _name_overrides(default: Mapping[str, str], kept: Mapping[str, str]) -> Tree:
    overrides: Tree = {}
    for path in sorted({*default, *kept}):
        if default.get(path) != kept.get(path):
            overrides = assign(overrides, parse_path(path), kept.get(path, ""))
    return overrides


def _problems(catalog: Catalog, result: Resolved, changed: Identities) -> Iterator[Problem]:
    for ref in (each for each in result.recipe.enabled_refs() if each.name in changed):
        names.check_dns_label(changed[ref.name].namespace, "namespace", _FLAG)
        yield from refs.problems_of(catalog, ref, result.provenance)
        for path in (*ref.pre_manifest_files, *ref.manifest_files):
            if not catalog.has(path):
                hint = "supply it with --data, or use --inherit namespace"
                message = f"{ref.name} used the manifest {path}, which is not in the catalog"
                yield Problem(message, _FLAG, hint, "missing-manifest")


def _account(earlier: Identities, defaults: Identities, kept: Identities) -> Iterator[Problem]:
    departures = compare(kept, defaults)
    if not earlier.keys() & kept.keys():
        message = "nothing is inherited, because it has no component in common with this recipe"
        yield Problem(message, _FLAG, code="nothing-inherited")
    for change in departures:
        for field, old, default in change.identity_changes:
            message = f"{change.component} keeps {field} {old!r}; the catalog has {default!r}"
            yield Problem(message, _FLAG, _consequence(field, kept[change.component]), "inherited")
    for change in compare(earlier, kept):
        for field, old, new in change.identity_changes:
            message = f"{change.component} changes {field} from {old!r} to {new!r}"
            yield Problem(message, _FLAG, code="not-inherited")


def _consequence(field: str, kept: Identity) -> str | None:
    if field in ("source", "chart"):
        return f"{kept.shown_source} must have {kept.chart or kept.path} {kept.version}"
    if field.endswith("Override"):
        return "health checks and other components' values may use the catalog's object names"
    return None


def _stale_references(
    catalog: Catalog, result: Resolved, defaults: Identities, kept: Identities
) -> Iterator[Problem]:
    stayed: dict[str, list[str]] = {}
    for name, default in defaults.items():
        if kept[name].namespace != default.namespace:
            stayed.setdefault(default.namespace, []).append(
                f"{name} stays in {kept[name].namespace}"
            )
    hint = "if it means a component that stays elsewhere, change it with --set or --data"
    for ref in result.recipe.enabled_refs() if stayed else ():
        values = recipe_values(catalog, ref, result.provenance, []).tree
        for namespace, absent in stayed.items():
            for where in mentions(catalog, ref, values, namespace):
                message = f"{where} names the namespace {namespace}, but {', '.join(absent)}"
                yield Problem(message, _FLAG, hint, "stale-namespace")

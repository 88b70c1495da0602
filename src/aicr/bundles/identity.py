"""What makes an installed component the same one after an upgrade, and how two sets differ."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from aicr.bundles.contents import BundleContents
from aicr.bundles.installs import Install
from aicr.bundles.reading import read_bundle
from aicr.bundles.records import RECIPE_FILE
from aicr.bundles.stack.dra import needs_labeler
from aicr.bundles.stack.draft import recipe_values
from aicr.bundles.stack.gpus import DRA_LABELER
from aicr.clients.inputs import read_document
from aicr.clients.kube.connection import Connection
from aicr.core import semver
from aicr.core.charts import RemoteChart
from aicr.core.documents import kinds
from aicr.core.documents.document import Document, Place
from aicr.core.documents.models import decode
from aicr.core.documents.tree import Tree, format_path, leaves
from aicr.core.errors import InvalidInputError
from aicr.core.urls import with_query_masked
from aicr.recipe import refs
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.layers import ComponentRef
from aicr.recipe.model import Recipe, Resolved

_NAME_KEYS = ("fullnameOverride", "nameOverride")
_TEXT_FIELDS = ("type", "namespace", "chart", "source", "path")


class Identity(NamedTuple):
    component: str
    type: str = "Helm"
    namespace: str = ""
    chart: str = ""
    source: str = ""
    path: str = ""
    # A chart's version, or a kustomization's tag.
    version: str = ""
    manifests: tuple[str, ...] = ()
    pre_manifests: tuple[str, ...] = ()
    # By value path. None where the values are not known, as in a recipe.
    object_names: Mapping[str, str] | None = None
    # In a recipe, but bundled only if a flag asks for it. Its absence is no change.
    is_optional: bool = False

    @property
    def shown_source(self) -> str:
        """A chart repository's query may be a token. A kustomization's names a revision."""
        return self.source if self.type == "Kustomize" else with_query_masked(self.source)


# By component.
Identities = Mapping[str, Identity]


class Change(NamedTuple):
    component: str
    # A new version with a new identity is "version", and has identity_changes.
    change: Literal["added", "removed", "version", "identity"]
    old: Identity | None
    new: Identity | None
    # Each is (field, from, to).
    identity_changes: tuple[tuple[str, str, str], ...] = ()
    breaking: bool = False
    downgrade: bool = False


def of_recipe(recipe: Recipe, values: Mapping[str, Tree] | None = None) -> dict[str, Identity]:
    """`values` are by component. Only the catalog that made the recipe can give them."""
    found = {ref.name: _of_ref(ref) for ref in recipe.component_refs if ref.enabled}
    for name, tree in (values or {}).items():
        found[name] = found[name]._replace(object_names=object_names(tree))
    if DRA_LABELER in found and not needs_labeler(recipe, values or {}):
        found[DRA_LABELER] = found[DRA_LABELER]._replace(is_optional=True)
    return found


def of_bundle(contents: BundleContents, recipe: Recipe | None) -> dict[str, Identity]:
    """The files as they stand win. The recipe gives what they do not say."""
    recorded = of_recipe(recipe) if recipe else {}
    names = dict.fromkeys(install.component for install in contents.installs)
    return {name: _of_installs(contents.of_component(name), recorded.get(name)) for name in names}


def object_names(values: Tree) -> dict[str, str]:
    return {
        format_path(path): str(value)
        for path, value in leaves(values)
        if path[-1] in _NAME_KEYS and value
    }


def compare(old: Identities, new: Identities) -> list[Change]:
    """In the order of `new`, then the removed ones. An unchanged component has no row."""
    changes = (_change(old.get(name), identity) for name, identity in new.items())
    gone = (each for name, each in old.items() if name not in new and not each.is_optional)
    removed = (Change(each.component, "removed", each, None) for each in gone)
    return [*filter(None, changes), *removed]


def _of_ref(ref: ComponentRef) -> Identity:
    return Identity(
        ref.name,
        ref.type or "Helm",
        ref.namespace,
        ref.chart or (ref.name if ref.source and ref.type != "Kustomize" else ""),
        ref.source.rstrip("/"),
        ref.path,
        ref.tag if ref.type == "Kustomize" else ref.version,
        ref.manifest_files,
        ref.pre_manifest_files,
    )


def _of_installs(installs: Sequence[Install], recorded: Identity | None) -> Identity:
    by_role = {each.role: each for each in installs}
    main = by_role.get("main", installs[0])
    found = (recorded or Identity(main.component))._replace(
        namespace=main.namespace, object_names=object_names(main.values), is_optional=False
    )
    if isinstance(chart := main.chart, RemoteChart):
        source = chart.repository.rstrip("/")
        found = found._replace(type="Helm", chart=chart.name, source=source, version=chart.version)
    before, after = by_role.get("pre"), by_role.get("post" if found.source else "main")
    if recorded is None:
        return found._replace(manifests=_file_names(after), pre_manifests=_file_names(before))
    return found._replace(
        manifests=found.manifests if after else (),
        pre_manifests=found.pre_manifests if before else (),
    )


def _file_names(install: Install | None) -> tuple[str, ...]:
    if install is None or not isinstance(install.chart, Path):
        return ()
    files = sorted(install.chart.glob("manifests/*")) or sorted(install.chart.glob("templates/*"))
    return tuple(re.sub(r"^[0-9]{3}-", "", file.name) for file in files)


def _change(old: Identity | None, new: Identity) -> Change | None:
    if old is None:
        return None if new.is_optional else Change(new.component, "added", None, new)
    moved = tuple(
        (field, old.shown_source, new.shown_source) if field == "source" else (field, was, now)
        for field, was, now in _fields(old, new)
        if was != now
    )
    before, after = semver.parse(old.version), semver.parse(new.version)
    if old.version == new.version or (
        before and old.version.lstrip("v") == new.version.lstrip("v")
    ):
        return Change(new.component, "identity", old, new, moved) if moved else None
    change = Change(new.component, "version", old, new, moved)
    if before is None or after is None:
        return change
    is_breaking = (
        before.major != after.major
        or (before.major == 0 and before.minor != after.minor)
        or before.prerelease != after.prerelease
    )
    return change._replace(breaking=is_breaking, downgrade=after < before)


def _fields(old: Identity, new: Identity) -> Iterator[tuple[str, str, str]]:
    for field in _TEXT_FIELDS:
        yield field, getattr(old, field), getattr(new, field)
    yield "manifestFiles", *_as_sets(old.manifests, new.manifests)
    yield "preManifestFiles", *_as_sets(old.pre_manifests, new.pre_manifests)
    if old.object_names is not None and new.object_names is not None:
        for path in sorted({*old.object_names, *new.object_names}):
            yield path, old.object_names.get(path, ""), new.object_names.get(path, "")


def _as_sets(old: Sequence[str], new: Sequence[str]) -> tuple[str, str]:
    # A bundle without its recipe gives file names, not paths in the catalog.
    if any(side and not any("/" in path for path in side) for side in (old, new)):
        old, new = ([path.rpartition("/")[2] for path in side] for side in (old, new))
    return ", ".join(sorted(set(old))), ", ".join(sorted(set(new)))


class Recorded(NamedTuple):
    identities: dict[str, Identity]
    # None for a bundle that has lost its recipe.
    recipe: Recipe | None


def read_recorded(catalog: Catalog, name: str, connection: Connection) -> Recorded:
    """It need not be one that today's catalog could bundle."""
    if not name or not Path(name).is_dir():
        earlier = _recipe(catalog, read_document(name, connection))
        return Recorded(of_recipe(earlier), earlier)
    contents, file = read_bundle(Path(name)), Path(name, RECIPE_FILE)
    recipe = _recipe(catalog, read_document(str(file), connection)) if file.exists() else None
    return Recorded(of_bundle(contents, recipe), recipe)


def as_bundled(catalog: Catalog, resolved: Resolved) -> dict[str, Identity]:
    """With the namespaces and the object names that a bundle of it would have."""
    recipe = _placed(catalog, resolved.recipe)
    values = {
        ref.name: recipe_values(catalog, ref, resolved.provenance, []).tree
        for ref in recipe.enabled_refs()
    }
    identities = of_recipe(recipe, values)
    return {name: identities[name] for name in values}


def _recipe(catalog: Catalog, document: Document) -> Recipe:
    kinds.expect(document, kinds.RECIPE)
    recipe = decode(Place(document), Recipe)
    if not recipe.component_refs:
        raise InvalidInputError("the recipe has no components", at=document.locate())
    return _placed(catalog, recipe)


def _placed(catalog: Catalog, recipe: Recipe) -> Recipe:
    placed = []
    for ref in (refs.with_identity(catalog, each) for each in recipe.component_refs):
        fallback = catalog.entry(ref.name).manifest.default_namespace or ref.name
        placed.append(replace(ref, namespace=ref.namespace or fallback))
    return replace(recipe, component_refs=tuple(placed))

"""Finding the fields of a live object that were edited since Helm wrote it.

A value that differs from the manifest is not enough: the API server and admission webhooks rewrite
what Helm sends. Those fields stay Helm's, or nobody's, while an edit gives them a new manager.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.checks.immutability import without_defaults
from aicr.clients.kube.client import Cluster
from aicr.cluster.status.edits import (
    REPLICAS,
    Controllers,
    Edit,
    Entry,
    FieldPath,
    Managers,
    Owners,
    as_stored,
    is_entry,
)
from aicr.core.documents.tree import MISSING, KeyPath, Tree, same
from aicr.core.kube.quantities import parse_quantity
from aicr.incluster.api import Object

_QUANTITIES = {"limits", "requests", "hard", "sizeLimit", "divisor"}
_RESTART = "kubectl.kubernetes.io/restartedAt"
# Beyond those of a pod's containers and volumes.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "progressDeadlineSeconds": (600,),
    "revisionHistoryLimit": (10,),
    "restartPolicy": ("Always",),
    "podManagementPolicy": ("OrderedReady",),
    "type": ("RollingUpdate", "ClusterIP", "Opaque"),
    "sessionAffinity": ("None",),
    "internalTrafficPolicy": ("Cluster",),
}


class ServedSchemas:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._by_api: dict[str, Tree] = {}

    def stores(self, target: Rendered, path: Sequence[object]) -> bool:
        """A step that is not text is an entry of a list."""
        schemas = self._schemas(target)
        version = target.api_version.rpartition("/")[2]
        kind = {"group": target.group, "version": version, "kind": target.kind}
        key = "x-kubernetes-group-version-kind"
        schema: Tree = next((each for each in schemas.values() if kind in each.get(key, ())), {})
        for step in path:
            if reference := schema.get("allOf", [schema])[0].get("$ref"):
                schema = schemas[reference.rpartition("/")[2]]
            if not isinstance(step, str):
                schema = schema.get("items", {})
            elif step in schema.get("properties", ()):
                schema = schema["properties"][step]
            elif isinstance(schema.get("additionalProperties"), dict):
                schema = schema["additionalProperties"]
            else:
                is_open = schema.get("x-kubernetes-preserve-unknown-fields")
                return bool(is_open) or "properties" not in schema
        return True

    def _schemas(self, target: Rendered) -> Tree:
        if (api := target.api_version) not in self._by_api:
            served = self._cluster.get(f"/openapi/v3/{'apis' if target.group else 'api'}/{api}")
            self._by_api[api] = served["components"]["schemas"]
        return self._by_api[api]


class EditFinder:
    """For one reading of one cluster. Any thread may call."""

    def __init__(self, cluster: Cluster) -> None:
        self._controllers, self._schemas = Controllers(cluster), ServedSchemas(cluster)

    def edits(self, target: Rendered, found: Object) -> list[Edit]:
        managers, stated = Managers.of(found), as_stored(target)
        live = {key: value for key, value in found.items() if key != "status"}
        walk = _Walk(target, found, managers, self._controllers, self._schemas)
        return list(walk.compare(_Field((), (), stated, live, managers.owners)))


class _Field(NamedTuple):
    path: FieldPath
    pointer: KeyPath
    stated: Any
    live: Any
    owners: Owners


class _Walk(NamedTuple):
    target: Rendered
    found: Object
    managers: Managers
    controllers: Controllers
    schemas: ServedSchemas

    def compare(self, field: _Field) -> Iterator[Edit]:
        if field.stated is MISSING:
            yield from self._added(field)
        elif field.stated == field.live:
            return
        elif field.live is MISSING:
            yield from [self._edit(field, "")] if self._was_removed(field) else ()
        elif _has_parts(field):
            yield from (edit for part in _parts(field) for edit in self.compare(part))
        elif not self._is_equal(field) and (manager := self._editor(field)) is not None:
            yield self._edit(field, manager)

    def _added(self, field: _Field) -> Iterator[Edit]:
        """Controllers add fields all the time, and other tools label and annotate objects."""
        editors = [each for each in field.owners.members if each.is_interactive]
        if not editors or field.path[0] == "metadata" or self._is_autoscaled(field):
            return
        makers = [each for each in editors if "." in each.fields or not each.fields]
        if _has_parts(field) and (not makers or field.path[-1] == "annotations"):
            yield from (edit for part in _parts(field) for edit in self.compare(part))
        elif not self._is_owned_by_helm(field) and not self._is_default(field):
            yield self._edit(field, editors[0].manager)

    def _is_default(self, field: _Field) -> bool:
        key = field.path[-1]
        if not isinstance(key, str) or not self.target.is_built_in:
            return False
        siblings: Any = self.found
        for step in field.pointer[:-1]:
            siblings = siblings[step]
        is_set = key in (without_defaults(siblings, str(field.path[-2:][0])) or {})
        return not is_set or key == _RESTART or field.live in _DEFAULTS.get(key, ())

    def _was_removed(self, field: _Field) -> bool:
        """As against dropped on the way in. A removal takes the field from all its managers."""
        if self._is_owned_by_helm(field) or self._is_autoscaled(field):
            return False
        # Go clients leave out false and 0 when they write a custom resource back.
        records_zeros = self.managers.is_applied and self.target.is_built_in
        if not _has_content(field.stated, with_zeros=records_zeros):
            return False
        return self.managers.is_applied or self.schemas.stores(self.target, field.path)

    def _is_equal(self, field: _Field) -> bool:
        stated, live = field.stated, field.live
        if isinstance(stated, dict | list) and self.target.is_built_in:
            key = str(field.path[-1])
            return same(without_defaults(stated, key), without_defaults(live, key))
        amount = parse_quantity(str(stated)) if _QUANTITIES & set(map(str, field.path)) else None
        return amount is not None and amount == parse_quantity(str(live))

    def _editor(self, field: _Field) -> str | None:
        """Empty if that was not recorded. None if the change is no edit."""
        if self._is_owned_by_helm(field) or self._is_autoscaled(field):
            return None
        for owner in field.owners.members:
            if owner.is_interactive or not self._is_controller_write(field, owner.manager):
                return owner.manager
        # The scale subresource records no manager for zero, or for a count that had none.
        is_scaled = field.path == REPLICAS and self.found["metadata"].get("generation", 1) > 1
        is_untracked = not self.managers.owners.members
        return "" if not field.owners.members and (is_scaled or is_untracked) else None

    def _is_controller_write(self, field: _Field, manager: str) -> bool:
        is_a_placeholder = field.stated in ("", [], {}) or field.path[-1] == "caBundle"
        return (
            is_a_placeholder
            or manager in self.managers.status_writers
            or self.controllers.is_controller(manager)
        )

    def _is_owned_by_helm(self, field: _Field) -> bool:
        return any(each.manager in self.managers.deployers for each in field.owners.members)

    def _is_autoscaled(self, field: _Field) -> bool:
        return field.path == REPLICAS and self.controllers.is_autoscaled(self.target)

    def _edit(self, field: _Field, manager: str) -> Edit:
        target = self.target
        # Helm 3 patches other kinds with what differs between two manifests, whatever is live.
        is_merged = target.is_built_in and target.kind not in (CRD, "APIService")
        # Its merge also keeps the keys that were added to a map.
        is_merged = is_merged and not isinstance(field.live, dict)
        is_implied = field.path == REPLICAS and target.get(*REPLICAS) is None
        is_stated = field.stated is not MISSING and not is_implied
        is_undone = is_stated and (is_merged or self.managers.is_applied)
        return Edit(target, field.path, field.stated, field.live, manager, field.pointer, is_undone)


def _has_content(value: Any, *, with_zeros: bool) -> bool:
    if isinstance(value, dict):
        return any(_has_content(each, with_zeros=with_zeros) for each in value.values())
    return bool(value) or (with_zeros and isinstance(value, int))


def _has_parts(field: _Field) -> bool:
    if not isinstance(field.live, dict | list):
        return False
    if field.stated is not MISSING and type(field.stated) is not type(field.live):
        return False
    if isinstance(field.live, dict):
        return not (field.live and field.owners.is_atomic)
    return any(owner.fields for owner in field.owners.members) or (
        not field.owners.members and all(isinstance(e, dict) and "name" in e for e in field.live)
    )


def _parts(field: _Field) -> Iterator[_Field]:
    if isinstance(field.live, list):
        yield from _entries(field)
        return
    stated = {} if field.stated is MISSING else field.stated
    given = {str(key): value for key, value in stated.items() if value is not None}
    for key in given | field.live:
        sides = (given.get(key, MISSING), field.live.get(key, MISSING))
        yield _Field((*field.path, key), (*field.pointer, key), *sides, field.owners.of_field(key))


def _entries(field: _Field) -> Iterator[_Field]:
    keys = field.owners.list_keys or ["name"]

    def identity(entry: Any) -> Any:
        return {k: entry[k] for k in keys if k in entry} if isinstance(entry, dict) else entry

    def part(index: int | str, stated: Any, live: Any) -> _Field:
        entry = stated if live is MISSING else live
        path, owners = (*field.path, Entry(identity(entry))), field.owners.of_entry(entry)
        return _Field(path, (*field.pointer, index), stated, live, owners)

    unpaired = dict(enumerate(field.live))
    for stated in () if field.stated is MISSING else field.stated:
        index = next((n for n, live in unpaired.items() if is_entry(identity(stated), live)), None)
        if index is None:
            yield part("-", stated, MISSING)
        else:
            yield part(index, stated, unpaired.pop(index))
    yield from (part(index, MISSING, live) for index, live in unpaired.items())

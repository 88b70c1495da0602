"""An edited field of a live object, and who wrote it according to its managedFields."""

import base64
import json
import re
from collections.abc import Collection
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from aicr.bundles.rendering.objects import Rendered
from aicr.checks.plan.objects import Secrecy
from aicr.clients.kube.client import Cluster
from aicr.core.documents.secrets import masked
from aicr.core.documents.tree import MISSING, KeyPath, Tree, format_path, lookup
from aicr.incluster.api import Object

# Unless a client names its manager, the API server takes its User-Agent up to the first slash.
_INTERACTIVE = re.compile(
    r"kubectl.*|oc(\.exe)?|k9s.*|dashboard.*|headlamp.*|node-fetch|mozilla|curl|wget|httpie"
    r"|openapi-generator|python-requests",
    re.IGNORECASE,
)
_CONTROLLER = re.compile("operator|controller|manager|scaler|webhook|inject|admission", re.I)
_RELEASE_MARK = ("f:metadata", "f:annotations", "f:meta.helm.sh/release-name")
_LEASES = "/apis/coordination.k8s.io/v1/leases"
_AUTOSCALERS = "/apis/autoscaling/v2/horizontalpodautoscalers"
REPLICAS = ("spec", "replicas")

_SCALED_KINDS = ("Deployment", "StatefulSet", "ReplicaSet")
_DATA = ("data", "binaryData")
# Any text may be typed into these, so no redactor can tell that a value is harmless.
_FREE_TEXT = {*_DATA, "env", "args", "command", "annotations", "value"}
_LONGEST_VALUE = 100


class Entry(NamedTuple):
    """A step into a list: the fields that identify an entry, or a set's value."""

    identity: Any


FieldPath = tuple[str | Entry, ...]


class Edit(NamedTuple):
    target: Rendered
    path: FieldPath
    # MISSING on the side that lacks the field.
    stated: Any
    live: Any
    # Empty where Kubernetes records none: for a removal, and for some uses of `kubectl scale`.
    manager: str
    # Into the live object, by index. It ends in "-" for an entry that a list has lost.
    pointer: KeyPath
    is_undone_by_upgrade: bool

    @property
    def change(self) -> Literal["added", "removed", "changed"]:
        if self.stated is MISSING:
            return "added"
        return "removed" if self.live is MISSING else "changed"

    @property
    def field(self) -> str:
        return "".join(map(_format_step, self.path)).removeprefix(".")

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(step for step in self.path if isinstance(step, str))

    @property
    def is_data(self) -> bool:
        return self.target.kind in ("Secret", "ConfigMap") and self.path[0] in _DATA

    def describe(self, secrets: Collection[str]) -> str:
        actor = f" by {self.manager}" if self.manager else ""
        sides = ((self.live, "in the cluster"), (self.stated, "in the release"))
        shown = [
            f"{text} {where}" for value, where in sides if (text := self._shown(value, secrets))
        ]
        values = f": {', '.join(shown)}" if shown else ""
        return f"{self.target}: {self.field} was {self.change}{actor}{values}"

    def _shown(self, value: Any, secrets: Collection[str]) -> str:
        is_scalar = isinstance(value, str | int | float)
        if not is_scalar or self.target.kind == "Secret" or _FREE_TEXT & set(self.keys):
            return ""
        safe = Secrecy(texts=secrets).shown(self.keys, masked(self.keys, value))
        text = json.dumps(safe, ensure_ascii=False)
        return text if len(text) <= _LONGEST_VALUE else ""


def _format_step(step: str | Entry) -> str:
    if isinstance(step, str):
        return f".{format_path((step,))}"
    if isinstance(step.identity, dict):
        return "[" + ",".join(f"{key}={value}" for key, value in step.identity.items()) + "]"
    return "[]"


def as_stored(target: Rendered) -> Tree:
    """What a manifest asks for, in the fields that the API server keeps it in."""
    stated = {k: v for k, v in target.value.items() if k not in ("apiVersion", "kind", "status")}
    stated["metadata"] = {key: target.get("metadata", key) for key in ("labels", "annotations")}
    if target.is_built_in and target.kind == "Secret":
        texts = stated.pop("stringData", None) or {}
        encoded = {k: base64.b64encode(str(v or "").encode()).decode() for k, v in texts.items()}
        stated["data"] = (stated.get("data") or {}) | encoded
    if target.is_built_in and target.kind in _SCALED_KINDS and target.get(*REPLICAS) is None:
        stated["spec"] = stated["spec"] | {"replicas": 1}
    return stated


def value_at(value: Any, path: FieldPath) -> Any:
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            entries = value if isinstance(value, list) else ()
            value = next((each for each in entries if is_entry(step.identity, each)), None)
    return MISSING if value is None else value


def is_entry(identity: Any, entry: Any) -> bool:
    """A key that the API server defaults, such as a port's protocol, may be on one side only."""
    if not (isinstance(identity, dict) and isinstance(entry, dict)):
        return bool(identity == entry)
    return all(entry.get(key, value) == value for key, value in identity.items())


class Owner(NamedTuple):
    manager: str
    # In the FieldsV1 format: f:NAME for a field, k:KEYS or v:VALUE for an entry of a list, and
    # "." where the manager made the map itself. Empty for a leaf.
    fields: Tree

    @property
    def is_interactive(self) -> bool:
        return bool(_INTERACTIVE.fullmatch(self.manager))


class Owners(NamedTuple):
    """The managers of one field, or of anything under it."""

    members: tuple[Owner, ...]

    def of_field(self, name: str) -> Self:
        key = f"f:{name}"
        inner = (Owner(manager, fields[key]) for manager, fields in self.members if key in fields)
        return type(self)(tuple(inner))

    def of_entry(self, entry: Any) -> Self:
        return type(self)(
            tuple(
                Owner(manager, inner)
                for manager, fields in self.members
                for key, inner in fields.items()
                if key.startswith(("k:", "v:")) and is_entry(json.loads(key[2:]), entry)
            )
        )

    @property
    def is_atomic(self) -> bool:
        """Kubernetes tracks some maps and lists, such as a nodeSelector, only as a whole."""
        return bool(self.members) and not any(owner.fields for owner in self.members)

    @property
    def list_keys(self) -> list[str]:
        """The fields that identify an entry of a list of maps."""
        keys = (key for owner in self.members for key in owner.fields if key.startswith("k:"))
        return list(json.loads(next(keys, "k:{}")[2:]))


class Managers(NamedTuple):
    """Those of one object."""

    owners: Owners
    # Helm, under whichever name its deployer runs it.
    deployers: frozenset[str]
    # By server-side apply, as Helm 4 does. That records every stated field, even a false one.
    is_applied: bool
    status_writers: frozenset[str]

    @classmethod
    def of(cls, found: Object) -> Self:
        entries = found["metadata"].get("managedFields") or ()
        pairs = [(e, Owner(e.get("manager", ""), e.get("fieldsV1") or {})) for e in entries]
        deployers = frozenset(
            owner.manager
            for _, owner in pairs
            if lookup(owner.fields, _RELEASE_MARK) is not None and not owner.is_interactive
        )
        return cls(
            Owners(tuple(owner for _, owner in pairs)),
            deployers,
            {e["operation"] for e, owner in pairs if owner.manager in deployers} == {"Apply"},
            frozenset(owner.manager for _, owner in pairs if "f:status" in owner.fields),
        )


class Controllers:
    """The programs that a cluster runs. Nothing is read until a field needs it."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def is_controller(self, manager: str) -> bool:
        return bool(_CONTROLLER.search(manager)) or manager in self._leaders

    def is_autoscaled(self, workload: Rendered) -> bool:
        return (workload.kind, workload.namespace, workload.name) in self._autoscaled

    @cached_property
    def _leaders(self) -> set[str]:
        """A controller renews its leader-election Lease under the name that it writes with."""
        selector = "metadata.namespace!=kube-node-lease"
        leases = self._cluster.stream(_LEASES, metadata_only=True, fieldSelector=selector)
        return {owner.manager for each in leases for owner in Managers.of(each).owners.members}

    @cached_property
    def _autoscaled(self) -> set[tuple[str, str, str]]:
        return {
            (target["kind"], each["metadata"]["namespace"], target["name"])
            for each in self._cluster.stream(_AUTOSCALERS)
            if (target := each["spec"]["scaleTargetRef"])
        }

"""Which nodes carry which label."""

import functools
import re

from aicr.core.errors import InvalidInputError
from aicr.core.kube.nodes import GPU_LABELS, is_gpu_label
from aicr.recipe.snapshot.model import Item, Snapshot, Subtype, as_text

_CAPPED = r"\(\+[0-9]+ more\)$"


def label_values(snapshot: Snapshot, key: str) -> set[str]:
    return set(_node_lists(snapshot, key))


def nodes_by_value(snapshot: Snapshot, key: str) -> dict[str, set[str]]:
    """The nodes that have each value of a label. A list that was cut short is an error."""
    by_value: dict[str, set[str]] = {}
    for value, names in _node_lists(snapshot, key).items():
        if names is None or re.search(_CAPPED, names):
            message = f"the snapshot does not list every node that has the label {key}={value}"
            hint = "capture it again without --max-nodes-per-entry"
            raise InvalidInputError(message, hint=hint, code="node-list-truncated")
        nodes = {name.strip() for name in names.split(",")} - {""}
        if shared := nodes.intersection(set().union(*by_value.values())):
            raise InvalidInputError(
                f"the snapshot is ambiguous: node {min(shared)} has two values for the label {key}",
                hint="capture it again with 'aicr snapshot'",
                code="two-label-values",
            )
        by_value[value] = nodes
    return by_value


def gpu_nodes(snapshot: Snapshot) -> set[str]:
    return {
        node
        for key in GPU_LABELS
        for value, nodes in nodes_by_value(snapshot, key).items()
        if is_gpu_label(key, value)
        for node in nodes
    }


def complete_lists(subtype: Subtype) -> list[tuple[Item, list[str]]] | None:
    """Each label or taint with its nodes; None if a list was cut short."""
    lists = []
    split = functools.cache(lambda text: [name.strip() for name in text.split(",") if name])
    for item in subtype.items:
        names = _listed_nodes(item, subtype)
        if names is None or names.endswith(" more)"):
            return None
        lists.append((item, split(names)))
    return lists


def items_from_data(subtype: Subtype) -> tuple[Item, ...] | None:
    """Labels or taints of a snapshot that has no items; None if an entry is ambiguous."""
    fields = ("effect", "value") if subtype.subtype == "taint" else ("value",)
    entries = {name: str(entry).split("|") for name, entry in subtype.data.items()}
    if any(len(parts) != len(fields) + 1 for parts in entries.values()):
        return None
    # A key with several entries has their first part appended.
    by_stem: dict[str, list[str]] = {}
    for name, parts in entries.items():
        if name.endswith(f".{parts[0]}"):
            by_stem.setdefault(name.removesuffix(f".{parts[0]}"), []).append(name)
    keys: dict[str, str] = {}
    for stem, names in by_stem.items():
        nodes = [node for name in names for node in entries[name][-1].split(",")]
        has_two_values = subtype.subtype == "label" and len(set(nodes)) < len(nodes)
        if len(names) > 1 and (stem in entries or has_two_values):
            return None
        keys |= dict.fromkeys(names, stem) if len(names) > 1 else {}
    return tuple(
        Item(
            {"key": keys.get(name, name), **dict(zip(fields, parts, strict=False))},
            {"node-list": parts[-1]},
        )
        for name, parts in entries.items()
    )


def _node_lists(snapshot: Snapshot, key: str) -> dict[str, str | None]:
    labels = snapshot.subtype("NodeTopology", "label")
    if labels is None:
        return {}
    if labels.items:
        return {
            item.context.get("value", ""): _listed_nodes(item, labels)
            for item in labels.items
            if item.context.get("key") == key
        }
    return _node_lists_from_data(labels, key)


def _listed_nodes(item: Item, labels: Subtype) -> str | None:
    if item.text("truncated") == "true":
        return None
    if reference := item.text("node-list-ref"):
        entry = as_text(labels.data.get(reference))
        return entry and entry.rpartition("|")[2]
    return item.text("node-list")


def _node_lists_from_data(labels: Subtype, key: str) -> dict[str, str | None]:
    """Read `value|nodes` entries, where a label with several values is keyed `key.value`."""
    entries = {name: str(entry).partition("|") for name, entry in labels.data.items()}
    if key in entries:
        value, _, nodes = entries[key]
        stem = key.removesuffix(f".{value}")
        if stem == key or len(_split_entries(entries, stem)) < 2:
            return {value: nodes}
        raise _ambiguous(key, f"{stem}={value}")
    split = _split_entries(entries, key)
    if len(split) == 1:
        # One value would have been keyed plainly, so this is another label, or one was lost.
        value = next(iter(split))
        raise _ambiguous(f"{key}.{value}", f"{key}={value}")
    return split


def _split_entries(entries: dict[str, tuple[str, str, str]], key: str) -> dict[str, str | None]:
    return {value: nodes for name, (value, _, nodes) in entries.items() if name == f"{key}.{value}"}


def _ambiguous(entry: str, other: str) -> InvalidInputError:
    return InvalidInputError(
        f"the snapshot is ambiguous: its entry {entry} could be a label of that name, or {other}",
        hint="capture it again with 'aicr snapshot'",
        code="ambiguous-label",
    )

"""Laying an override over values, where lists of named entries, such as `env`, merge by name.

The two directives are those of Kubernetes' strategic merge patch.
"""

from collections.abc import Iterator
from typing import Any

from aicr.core.documents.tree import KeyPath, Tree, format_path, same
from aicr.core.errors import InvalidInputError, suggest

_DIRECTIVE = "$patch"
REPLACE = {_DIRECTIVE: "replace"}

# Kubernetes takes one key of each set: a variable's value, its source, and a volume's source.
_ALTERNATIVES = (
    {"value", "valueFrom"},
    {"configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"},
    {"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "hostPath", "nfs"}
    | {"persistentVolumeClaim", "projected", "secret"},
)


def names_of(value: Any) -> list[str]:
    """Empty unless it is a list whose every item has a name."""
    items = value if isinstance(value, list) else ()
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    return [str(name) for name in names] if all(isinstance(n, str) for n in names) else []


def overlaid(old: Any, new: Any, path: KeyPath) -> Any:
    """Maps and named lists merge. All else replaces, as an empty map or list does at the top.

    >>> old = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
    >>> overlaid(old, [{"name": "C"}, {"name": "A", "$patch": "delete"}], ("env",))
    [{'name': 'B', 'value': '2'}, {'name': 'C'}]
    >>> overlaid(old, [{"$patch": "replace"}, {"name": "C"}], ("env",))
    [{'name': 'C'}]
    """
    return {} if new == {} else _merged(old, new, path)


def unmet(stated: Any, final: Any, path: KeyPath) -> Iterator[KeyPath]:
    """The paths at which the final value is not what an override asked for."""
    if isinstance(stated, list):
        stated = [item for item in stated if not (isinstance(item, dict) and _DIRECTIVE in item)]
        if stated and (names := names_of(stated)) and (present := names_of(final)):
            for name, entry in zip(names, stated, strict=True):
                namesakes = (final[index] for index, each in enumerate(present) if each == name)
                if all(any(unmet(entry, each, path)) for each in namesakes):
                    yield path
        elif not isinstance(final, list) or any(item not in final for item in stated):
            yield path
    elif isinstance(stated, dict) and isinstance(final, dict):
        for key, item in stated.items():
            yield from unmet(item, final.get(key), (*path, key))
    elif not same(stated, final):
        yield path


def _merged(old: Any, new: Any, path: KeyPath) -> Any:
    if isinstance(new, dict):
        base = old if isinstance(old, dict) else {}
        return base | {key: _merged(base.get(key), new[key], (*path, key)) for key in new}
    if not isinstance(new, list):
        return new
    if REPLACE in new:
        # The rest is taken as it is, so a chart can be given a patch of its own.
        return new[: new.index(REPLACE)] + new[new.index(REPLACE) + 1 :]
    for item in new:
        if isinstance(item, dict) and _DIRECTIVE in item and not _is_a_deletion(item):
            hint = 'write {"$patch": "replace"} or {"name": "NAME", "$patch": "delete"}'
            message = f"{format_path(path)} has an item with an unknown {_DIRECTIVE}"
            raise InvalidInputError(message, hint=hint, code="unknown-patch")
    if names_of(new):
        return _merged_by_name(old if names_of(old) else [], new, path)
    if new and names_of(old):
        raise InvalidInputError(
            f"{format_path(path)} is merged by name, and one of these items has no name",
            hint='name it, or put {"$patch": "replace"} first to replace the list',
            code="unnamed-item",
        )
    return new


def _is_a_deletion(item: Tree) -> bool:
    return item.get(_DIRECTIVE) == "delete" and isinstance(item.get("name"), str)


def _merged_by_name(old: list[Tree], new: list[Tree], path: KeyPath) -> list[Tree]:
    """A name may repeat, as a volume's does among mounts. Those entries are replaced together."""
    given: dict[str, list[Tree]] = {}
    known = names_of(old)
    for entry in new:
        name = entry["name"]
        given.setdefault(name, [])
        if not _is_a_deletion(entry):
            given[name].append(entry)
        elif name not in known:
            message = f"{format_path(path)} has no entry {name!r} to delete"
            raise InvalidInputError(message, hint=suggest(name, known), code="unknown-item")
    merged = []
    for index, (name, entry) in enumerate(zip(known, old, strict=True)):
        if name not in given:
            merged.append(entry)
        elif known.count(name) == len(given[name]) == 1:
            merged.append(_merged_entry(entry, given[name][0], (*path, index)))
        elif known.index(name) == index:
            merged += given[name]
    return merged + [each for each in new if each["name"] not in known]


def _merged_entry(old: Any, new: Any, path: KeyPath) -> Any:
    """Helm drops no null within a list, so here a null takes the key out."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return _merged(old, new, path)
    stated = {key for key, value in new.items() if value is not None}
    rivals = {key for keys in _ALTERNATIVES if keys & stated for key in keys} - stated
    merged = {key: value for key, value in old.items() if key not in rivals}
    for key, value in new.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged_entry(old.get(key), value, (*path, key))
    return merged

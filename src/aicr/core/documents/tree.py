"""Plain data, and paths into it. No function here changes its arguments."""

import functools
import re
from collections.abc import Iterator
from typing import Any, Final

from aicr.core.documents.credentials import redacted
from aicr.core.errors import InvalidInputError

Tree = dict[str, Any]
KeyPath = tuple[str | int, ...]

MISSING: Final = object()
MAX_STEPS = 64

_ESCAPES = {ord(char): f"\\{char}" for char in ".[]\\="}
_SEGMENT = re.compile(r"((?:[^.\[\]\\]|\\.)+)((?:\[[0-9]{1,6}\])*)(\.(?!\Z)|\Z)", re.DOTALL)


def lookup(tree: Any, path: KeyPath, default: Any = None) -> Any:
    for step in path:
        if isinstance(step, int):
            if not isinstance(tree, list) or step >= len(tree):
                return default
        elif not isinstance(tree, dict) or step not in tree:
            return default
        tree = tree[step]
    return tree


def merge(base: Tree, overlay: Tree) -> Tree:
    """Maps merge and all else replaces. A null is kept, so that Helm sees it.

    >>> merge({"a": {"x": 1, "y": [1]}}, {"a": {"y": None}})
    {'a': {'x': 1, 'y': None}}
    """
    merged = dict(base)
    for key, new in overlay.items():
        old = merged.get(key)
        merged[key] = merge(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return merged


def assign(tree: Any, path: KeyPath, value: Any, _depth: int = 0) -> Any:
    """Put a value at a path, making the maps and lists that lead to it."""
    if _depth == len(path):
        return value
    step = path[_depth]
    container: Any = [] if isinstance(step, int) else {}
    if tree is not None and not isinstance(tree, type(container)):
        raise InvalidInputError(
            f"{format_path(path[:_depth])} is {kind_of(tree)}, not {describe(container)}, "
            f"so {format_path(path)} cannot be set",
            code="path-blocked",
        )
    if isinstance(step, str):
        tree = tree or {}
        return {**tree, step: assign(tree.get(step), path, value, _depth + 1)}
    items = list(tree or [])
    if step > len(items):
        raise InvalidInputError(
            f"{format_path(path[:_depth])} has {len(items)} items here, "
            f"so [{step}] would leave a gap",
            hint=f"set an existing item, or [{len(items)}] to append one",
            code="list-gap",
        )
    items[step : step + 1] = [assign(lookup(items, (step,)), path, value, _depth + 1)]
    return items


def without(tree: Tree, path: KeyPath) -> Tree:
    """Take a key out, together with the maps that held nothing else."""
    key = path[0]
    if key not in tree:
        return tree
    rest = {name: value for name, value in tree.items() if name != key}
    if len(path) == 1:
        return rest
    if not isinstance(tree[key], dict) or not tree[key]:
        return tree
    inner = without(tree[key], path[1:])
    return {**tree, str(key): inner} if inner else rest


def leaves(tree: Tree, prefix: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each path that ends in a scalar, a list or an empty map."""
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*prefix, key))
        else:
            yield (*prefix, key), value


def texts_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Each string in a tree, those within lists included."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*path, step))


def clone(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: clone(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clone(item) for item in value]
    return value


def same(left: Any, right: Any) -> bool:
    """Equality as a chart sees it: Python alone holds that true equals 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def overlaps(left: KeyPath, right: KeyPath) -> bool:
    """Whether one path is at, above or below the other."""
    return left[: len(right)] == right[: len(left)]


def describe(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return f"the boolean {str(value).lower()}"
    if isinstance(value, dict):
        return "a map"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, str):
        # Cut short, a credential would no longer have its form.
        text = redacted(value)
        return f"the text {text if len(text) <= 40 else text[:37] + '...'!r}"
    return f"the number {value}"


def kind_of(value: Any) -> str:
    """As `describe`, for a value that may be a secret."""
    if isinstance(value, str):
        return "text"
    return "a number" if type(value) in (int, float) else describe(value)


def format_path(path: KeyPath) -> str:
    r"""The inverse of parse_path.

    >>> print(format_path(("env", 0, "a.b")))
    env[0].a\.b
    """
    steps = (
        f"[{step}]" if isinstance(step, int) else "." + step.translate(_ESCAPES) for step in path
    )
    return "".join(steps).removeprefix(".")


@functools.lru_cache(maxsize=4096)
def parse_path(text: str) -> KeyPath:
    r"""Dots part keys, ``[0]`` indexes a list, and a backslash makes the next character literal.

    >>> parse_path(r"podLabels.nvidia\.com/gpu")
    ('podLabels', 'nvidia.com/gpu')
    >>> parse_path("env[0].name")
    ('env', 0, 'name')
    """
    steps: list[str | int] = []
    position = 0
    while position < len(text) or not steps:
        segment = _SEGMENT.match(text, position)
        key = re.sub(r"(?s)\\(.)", r"\1", segment[1]) if segment else ""
        if segment is None or key != key.strip():
            message = f"{text!r} is not a valid path"
            hint = r"write it as a.b, a.list[0].name or labels.example\.com/key"
            raise InvalidInputError(message, hint=hint, code="invalid-path")
        steps += (key, *map(int, re.findall("[0-9]+", segment[2])))
        position = segment.end()
    if len(steps) > MAX_STEPS:
        message = f"a path may have at most {MAX_STEPS} keys and indexes"
        raise InvalidInputError(message, code="path-too-long")
    return tuple(steps)

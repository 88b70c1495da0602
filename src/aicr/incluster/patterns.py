"""Holding an object against a Chainsaw pattern."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import expressions
from .expressions import PatternError, is_expression, show

Path = tuple[str | int, ...]

_BINDING = re.compile(r"->\s*\w+\s*$")
_ITERATION = re.compile(r"~\w*\.")

# The operation that takes no pattern, but an operator's policy, by its API group and kind.
ROLLED_OUT = "rolledOut"
POLICIES = GPU_POLICY, NIC_POLICY = (
    ("nvidia.com", "ClusterPolicy"),
    ("mellanox.com", "NicClusterPolicy"),
)


class Comparison(NamedTuple):
    field: str
    holds: bool
    expected: str
    found: str


def unsupported(pattern: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each place where a pattern has syntax that `compare` would not evaluate as Chainsaw does."""
    if isinstance(pattern, dict | list):
        for step, item in pattern.items() if isinstance(pattern, dict) else enumerate(pattern):
            if isinstance(step, str):
                yield from (((*path, step), fault) for fault in _text_faults(step))
            yield from unsupported(item, (*path, step))
    elif isinstance(pattern, str):
        yield from ((path, fault) for fault in _text_faults(pattern))


def _text_faults(text: str) -> Iterator[str]:
    if _literal(text) != text:
        return
    if _ITERATION.match(text):
        yield f"{text}: '~' is not supported; filter the list with an expression"
    elif _BINDING.search(text):
        yield f"{text}: bindings are not supported"
    elif is_expression(text):
        try:
            expressions.parse(text)
        except PatternError as error:
            yield str(error)


def compare(pattern: Any, actual: Any, field: str = "") -> Iterator[Comparison]:
    """Every comparison that the pattern makes. The object matches if they all hold."""
    if isinstance(pattern, dict):
        yield from _compare_map(pattern, actual, field)
    elif isinstance(pattern, list):
        yield from _compare_list(pattern, actual, field)
    else:
        expected = (
            expressions.evaluate(pattern, actual) if is_expression(pattern) else _literal(pattern)
        )
        yield Comparison(field, _equal(expected, actual, field), show(expected), show(actual))


def _compare_map(pattern: dict[str, Any], actual: Any, field: str) -> Iterator[Comparison]:
    if not pattern:
        yield Comparison(
            field, actual is not None, "any value", "a value" if actual else show(actual)
        )
    for key, item in pattern.items():
        inner = f"{field}.{' '.join(key.split())}".removeprefix(".")
        if is_expression(key):
            operands = expressions.operands(key, actual)
            for each in compare(item, expressions.evaluate(key, actual), inner):
                found = f"{each.found}, with {operands}" if operands else each.found
                yield each._replace(found=found)
        elif not isinstance(actual, dict | None):
            raise PatternError(f"{field} is not a map, so it has no {key}")
        elif actual is None or _literal(key) not in actual:
            yield Comparison(inner, False, show(item), "no such field")
        else:
            yield from compare(item, actual[_literal(key)], inner)


def _compare_list(pattern: list[Any], actual: Any, field: str) -> Iterator[Comparison]:
    if not isinstance(actual, list | None):
        raise PatternError(f"{field} is not a list")
    if actual is None or len(actual) != len(pattern):
        found = "null" if actual is None else f"{len(actual)} items"
        yield Comparison(field, False, f"{len(pattern)} items", found)
        return
    for index, item in enumerate(pattern):
        yield from compare(item, actual[index], f"{field}[{index}]")


def _equal(expected: Any, actual: Any, field: str) -> bool:
    if expected is not None and actual is not None and _type(expected) != _type(actual):
        raise PatternError(
            f"{field} is a {_type(actual)}, and the check expects a {_type(expected)}"
        )
    return bool(expected == actual)


def _type(value: Any) -> str:
    names = {bool: "boolean", int: "number", float: "number", str: "string", list: "list"}
    return names.get(type(value), "map")


def _literal(text: Any) -> Any:
    is_escaped = isinstance(text, str) and len(text) > 2 and text[0] == text[-1] == "\\"
    return text[1:-1] if is_escaped else text

"""Plain text for a terminal: aligned columns, and short lists."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from aicr.core.documents import scalars
from aicr.core.documents.credentials import redacted
from aicr.core.documents.secrets import masked
from aicr.core.documents.tree import KeyPath, format_path

_MOST_NAMED = 10


def listed(names: Iterable[str]) -> str:
    """
    >>> listed(f"n{number}" for number in range(12))
    'n0, n1, n2, n3, n4, n5, n6, n7, n8, n9 and 2 more'
    """
    found = list(names)
    more = f" and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
    return ", ".join(found[:_MOST_NAMED]) + more


def table(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    cells = [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def printable(text: str) -> str:
    """Other people's text must not be able to drive the terminal, nor show a credential."""
    return "".join(c if c == "\n" or c.isprintable() else repr(c)[1:-1] for c in redacted(text))


def field_table(value: Any) -> str:
    return table([("FIELD", "VALUE"), *_fields(masked((), value), ())])


def _fields(value: Any, path: KeyPath) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict | list):
        for step in sorted(value) if isinstance(value, dict) else range(len(value)):
            yield from _fields(value[step], (*path, step))
    else:
        yield format_path(path), scalars.spell(value)


def _one_line(text: str) -> str:
    first, newline, _ = redacted(text).partition("\n")
    return (first if first.isprintable() else repr(first)) + (" ..." if newline else "")

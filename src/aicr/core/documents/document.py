"""A parsed file that remembers where each of its values was written."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from aicr.core.documents import scalars
from aicr.core.documents.credentials import names_a_credential
from aicr.core.documents.tree import MISSING, KeyPath, lookup
from aicr.core.errors import Location, Problem

# The line of an entry, and its text if it is an unquoted scalar.
Mark = tuple[int, str | None]
# By the id of a map or list, then by key or index.
Marks = dict[int, dict[str | int, Mark]]


class Document:
    def __init__(
        self, value: Any, source: str, marks: Marks | None = None, *, has_doubts: bool = False
    ) -> None:
        self.value = value
        self.source = source
        self._marks = marks or {}
        self._has_doubts = has_doubts

    def locate(self, *path: str | int) -> Location:
        """The line of a path, or of the nearest parent that exists."""
        for length in range(len(path), 0, -1):
            if mark := self.mark(path[:length]):
                return Location(self.source, mark[0])
        return Location(self.source)

    def text_at(self, path: KeyPath) -> str:
        """A scalar as it was written, whatever type it was given."""
        mark = self.mark(path)
        return mark[1] if mark and mark[1] else scalars.spell(lookup(self.value, path))

    def doubtful_paths(self, under: KeyPath = ()) -> Iterator[KeyPath]:
        if not self._has_doubts:
            return
        container = lookup(self.value, under)
        for step, (_, text) in self._marks.get(id(container), {}).items():
            if isinstance(container[step], dict | list):
                yield from self.doubtful_paths((*under, step))
            elif text and scalars.is_doubtful(text, container[step]):
                yield (*under, step)

    def mark(self, path: KeyPath) -> Mark | None:
        container = lookup(self.value, path[:-1], MISSING)
        return self._marks.get(id(container), {}).get(path[-1]) if path else None


class Place(Struct, frozen=True):
    """A spot in a document."""

    document: Document
    path: KeyPath = ()

    @property
    def value(self) -> Any:
        return lookup(self.document.value, self.path)

    def child(self, *steps: str | int) -> "Place":
        return Place(self.document, (*self.path, *steps))

    def locate(self, *steps: str | int) -> Location:
        return self.document.locate(*self.path, *steps)

    def doubts(self) -> Iterator[Problem]:
        """Warnings about chart values under this spot that may not be what the author meant."""
        for path in self.document.doubtful_paths(self.path):
            text, value = self.document.text_at(path), lookup(self.document.value, path)
            at = self.document.locate(*path)
            if path and names_a_credential(str(path[-1])):
                message = (
                    f"{path[-1]} is not quoted, so YAML may change it before the chart sees it"
                )
                yield Problem(message, at, "put it in quotes", code="unquoted-credential")
            elif isinstance(value, str):
                message = f"unquoted {text} is kept as text, though Helm would read a boolean"
                hint = f'write true or false, or "{text}" for the text'
                yield Problem(message, at, hint, code="unquoted-boolean")
            else:
                message = f"unquoted {text} reaches the chart as the number {value:g}"
                hint = f'write "{text}" to keep the text'
                yield Problem(message, at, hint, code="unquoted-number")

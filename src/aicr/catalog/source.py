"""Where a catalog's files come from."""

from collections.abc import Iterable
from typing import Protocol


class Source(Protocol):
    """Files by relative path, with forward slashes."""

    def list(self, folder: str) -> Iterable[str]:
        """Every file below a folder, hidden ones aside."""

    def read(self, path: str) -> bytes | None:
        """The file's content, or None if there is no such file."""

    def display(self, path: str) -> str:
        """The path as a message should show it."""

"""Where a catalog's files come from."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from aicr.core.documents import reader
from aicr.core.documents.document import Document
from aicr.core.errors import InvalidInputError, Location

DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")
MAX_FILE_BYTES = 10 * 2**20


def canonical(path: str) -> str:
    """One spelling for a relative path.

    >>> canonical("./components//a/./values.yaml")
    'components/a/values.yaml'
    """
    *folders, name = path.split("/")
    return "/".join([*(each for each in folders if each not in ("", ".")), name])


class FolderSource:
    """Files by relative path, with forward slashes. Each is read and parsed once."""

    def __init__(self, root: Path, shown_as: str) -> None:
        self.root = root
        self._shown_as = shown_as.rstrip("/")
        self._contents: dict[str, bytes] = {}
        self._documents: dict[str, Document] = {}
        self._plain_folders = {""}

    def display(self, path: str) -> str:
        return f"{self._shown_as}/{path}"

    def document(self, path: str) -> Document:
        """Of a file that `read` finds. Callers must not change it."""
        if (name := canonical(path)) not in self._documents:
            self._documents[name] = reader.read(self.read(path) or b"", self.display(name))
        return self._documents[name]

    def list(self, folder: str) -> Iterator[str]:
        """Every file below a folder, hidden ones aside."""
        if not self._is_plain_folder(folder):
            return
        try:
            with os.scandir(f"{self.root}/{folder}") as scan:
                entries = [entry for entry in scan if not entry.name.startswith(".")]
        except OSError as error:
            raise self._unreadable(folder, error) from None
        for entry in entries:
            path = f"{folder}/{entry.name}".lstrip("/")
            yield from self.list(path) if entry.is_dir() else (path,)

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""
        _check_relative(path)
        # A server's clients name any path, so a file is kept under one name, and a miss is not.
        path = canonical(path)
        if path not in self._contents and (data := self._read(path)) is not None:
            self._contents[path] = data
        return self._contents.get(path)

    def folder(self, path: str) -> Path | None:
        _check_relative(path)
        is_found = self._is_plain_folder(canonical(f"{path}/").removesuffix("/"))
        return self.root / path if is_found else None

    def _read(self, path: str) -> bytes | None:
        found = self._is_plain_folder(path.rpartition("/")[0]) and self._status(path)
        if not found:
            return None
        if not stat.S_ISREG(found.st_mode):
            message = "expected a file, found a folder or a special file"
            raise self._refusal(path, message, code="not-a-file")
        if found.st_size > MAX_FILE_BYTES:
            message = f"the file is over {MAX_FILE_BYTES >> 20} MiB, the limit in a catalog"
            raise self._refusal(path, message, code="file-too-large")
        try:
            return (self.root / path).read_bytes()
        except OSError as error:
            raise self._unreadable(path, error) from None

    def _is_plain_folder(self, path: str) -> bool:
        if path not in self._plain_folders:
            found = self._is_plain_folder(path.rpartition("/")[0]) and self._status(path)
            if not found or not stat.S_ISDIR(found.st_mode):
                return False
            self._plain_folders.add(path)
        return True

    def _status(self, path: str) -> os.stat_result | None:
        try:
            found = os.lstat(f"{self.root}/{path}")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unreadable(path, error) from None
        if stat.S_ISLNK(found.st_mode):
            message = "a catalog may not hold a symbolic link; put a copy in its place"
            raise self._refusal(path, message, code="symbolic-link")
        return found

    def _unreadable(self, path: str, error: OSError) -> InvalidInputError:
        return self._refusal(path, f"cannot be read: {error.strerror}", code="unreadable")

    def _refusal(self, path: str, message: str, *, code: str) -> InvalidInputError:
        return InvalidInputError(message, at=Location(self.display(path)), code=code)


def _check_relative(path: str) -> None:
    if path.startswith("/") or ".." in path.split("/") or "\\" in path or not path.isprintable():
        hint = "write it relative to the catalog's root, with '/' and without '..'"
        message = f"{path!r} is not a path inside the catalog"
        raise InvalidInputError(message, hint=hint, code="path-outside-catalog")

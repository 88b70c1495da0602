"""The built-in catalog, kept parsed between runs, much as Python keeps bytecode.

An entry counts only for the very bytes that it was parsed from. Without the cache, or with a
damaged one, a run is only slower.
"""

import contextlib
import marshal
import os
import sys
from pathlib import Path

from aicr import __version__
from aicr.documents import reader
from aicr.documents.document import Document
from aicr.tools.places import cache_folder

# In a container, an arbitrary user may have no home at all, which is a RuntimeError.
_NO_FOLDER = (OSError, RuntimeError)


class ParseCache:
    def __init__(self) -> None:
        self._stamp = _reader_stamp()
        self._entries: dict[str, tuple[bytes, bytes]] = {}
        self._has_changed = False
        with contextlib.suppress(*_NO_FOLDER, EOFError, ValueError, TypeError):
            stamp, entries = marshal.loads(_file().read_bytes())
            self._entries = dict(entries) if stamp == self._stamp else {}

    def parse(self, data: bytes, source: str) -> Document:
        with contextlib.suppress(KeyError, EOFError, ValueError, TypeError):
            parsed_from, state = self._entries[source]
            if parsed_from == data:
                return Document.from_state(marshal.loads(state), source)
        document = reader.read(data, source)
        self._entries[source] = data, marshal.dumps(document.state())
        self._has_changed = True
        return document

    def save(self) -> None:
        if not self._has_changed:
            return
        with contextlib.suppress(*_NO_FOLDER):
            staged = Path(f"{_file()}.{os.getpid()}")
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(marshal.dumps((self._stamp, self._entries)))
            staged.replace(_file())


def _file() -> Path:
    return cache_folder() / f"catalog-{__version__}.{sys.implementation.cache_tag}"


def _reader_stamp() -> list[tuple[str, int, int]]:
    with os.scandir(Path(reader.__file__).parent) as entries:
        files = [(each.name, each.stat()) for each in entries if each.name.endswith(".py")]
    return sorted((name, status.st_size, status.st_mtime_ns) for name, status in files)

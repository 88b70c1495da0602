"""Reading a file within bounds, writing one whole or not at all, and locking a folder."""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from aicr.core.documents import reader
from aicr.core.errors import ConflictError, InvalidInputError, Location, NotFoundError

# A write takes well under a second.
PATIENCE_SECONDS = 60.0
_PAUSE_SECONDS = 0.02


def read_file(name: str | Path, limit: int = reader.MAX_BYTES) -> bytes:
    """It stops one byte past the limit, so that the caller can tell."""
    at = Location(str(name))
    try:
        with Path(name).open("rb") as file:
            return file.read(limit + 1)
    except FileNotFoundError:
        raise NotFoundError("no such file", at=at, code="no-such-file") from None
    except OSError as error:
        message = f"cannot be read: {error.strerror}"
        raise InvalidInputError(message, at=at, code="unreadable") from None


def staging_path(beside: Path) -> Path:
    """An unused hidden name in the same folder, since a rename cannot cross file systems."""
    return beside.with_name(f".aicr-{os.urandom(6).hex()}")


def write_atomically(path: Path, data: bytes, *, sync: bool = False) -> None:
    """A file that is replaced keeps its mode. With `sync`, a power cut cannot leave it empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = staging_path(path)
    try:
        with staged.open("xb") as file:
            # Before the content is there, which may be private.
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, staged)
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path, *, shared: bool = False) -> Iterator[None]:
    """The kernel drops the lock of a process that is killed.

    Raises FileNotFoundError if the folder is gone, or was renamed during the wait.
    """
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _take(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                hint = "let that run end, and try again"
                message = "another aicr is using this folder"
                at = Location(str(folder))
                raise ConflictError(message, at=at, hint=hint, code="folder-in-use")
            time.sleep(_PAUSE_SECONDS)
        if not os.path.samestat(os.fstat(descriptor), folder.stat()):
            raise FileNotFoundError(folder)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

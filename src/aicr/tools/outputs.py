"""Writing one result to a file, whole or not at all."""

import os
import stat
import sys
from pathlib import Path

from aicr.errors import InvalidInputError, Location
from aicr.tools.inputs import STANDARD_STREAM, refuse_scheme


def write_text(name: str | None, text: str) -> None:
    if not name or name == STANDARD_STREAM:
        sys.stdout.buffer.write(text.encode())
        return
    refuse_scheme(name)
    try:
        _replace(Path(name), text.encode())
    except OSError as error:
        raise InvalidInputError(f"cannot be written: {error.strerror}", at=Location(name)) from None


def _replace(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".aicr-{os.urandom(6).hex()}")
    try:
        staged.write_bytes(data)
        if path.exists():
            staged.chmod(stat.S_IMODE(path.stat().st_mode))
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)

"""Reading what the user names: a path, `-` or an http(s) URL."""

import sys
from pathlib import Path

from aicr.documents import reader
from aicr.documents.document import Document
from aicr.errors import InvalidInputError, Location, NotFoundError

STANDARD_STREAM = "-"


def read_document(name: str) -> Document:
    return reader.read(*read_input(name))


def read_input(name: str) -> tuple[bytes, str]:
    """The content, and the name under which messages show it."""
    if name == STANDARD_STREAM:
        return sys.stdin.buffer.read(reader.MAX_BYTES + 1), "<stdin>"
    if name.lower().startswith(("http://", "https://")):
        from aicr.tools import downloads  # urllib and ssl are slow to load.

        return downloads.fetch(name, reader.MAX_BYTES), downloads.redacted(name)
    refuse_scheme(name)
    return read_file(name), name


def read_file(name: str) -> bytes:
    try:
        with Path(name).open("rb") as file:
            return file.read(reader.MAX_BYTES + 1)
    except FileNotFoundError:
        raise NotFoundError("no such file", at=Location(name)) from None
    except OSError as error:
        raise InvalidInputError(f"cannot be read: {error.strerror}", at=Location(name)) from None


def refuse_scheme(name: str) -> None:
    scheme, separator, _ = name.partition("://")
    if (separator and scheme.isalnum()) or name.startswith("oci-layout:"):
        shown = f"{scheme}://" if separator else "oci-layout:"
        raise InvalidInputError(f"{shown} is not supported here", hint="give a path")

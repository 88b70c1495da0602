"""Reading what the user names: a path, `-`, an http(s) URL or a ConfigMap.

The network clients are imported only for a name that needs them, as they are slow to load.
"""

import sys

from aicr.clients.kube.connection import CONFIG_MAP, Connection
from aicr.core import urls
from aicr.core.documents import reader
from aicr.core.documents.document import Document
from aicr.core.errors import InvalidInputError
from aicr.core.files import read_file

STANDARD_STREAM = "-"


def read_document(name: str, connection: Connection) -> Document:
    return reader.read(*read_input(name, connection))


def read_input(name: str, connection: Connection) -> tuple[bytes, str]:
    """The content, and the name under which messages show it."""
    if name == STANDARD_STREAM:
        return sys.stdin.buffer.read(reader.MAX_BYTES + 1), "<stdin>"
    if name.lower().startswith(("http://", "https://")):
        from aicr.clients import http  # noqa: PLC0415

        return http.fetch(name, reader.MAX_BYTES), urls.redacted(name)
    if name.startswith(CONFIG_MAP):
        from aicr.clients.kube import config_maps  # noqa: PLC0415

        return config_maps.read(connection, name), name
    refuse_scheme(name)
    return read_file(name), name


def refuse_scheme(name: str) -> None:
    scheme, separator, _ = name.partition("://")
    if (separator and scheme.isalnum()) or name.startswith("oci-layout:"):
        shown = f"{scheme}://" if separator else "oci-layout:"
        message = f"{shown} is not supported here"
        raise InvalidInputError(message, hint="give a path", code="unsupported-scheme")

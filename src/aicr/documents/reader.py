"""Bytes to documents. JSON is read as the YAML that it is, so both have line numbers."""

import codecs

from aicr.documents.document import Document
from aicr.errors import InvalidInputError, Location

MAX_BYTES = 64 * 2**20

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read(data: bytes | str, source: str) -> Document:
    """Read the one document of a file. An empty file holds None."""
    documents, first_lines = _parse(data, source)
    if len(documents) > 1:
        raise InvalidInputError(
            "a second YAML document starts here, and would be ignored",
            at=Location(source, first_lines[1]),
            hint="remove the '---' line, or move what follows it to a file of its own",
        )
    return documents[0] if documents else Document(None, source)


def read_all(data: bytes | str, source: str) -> list[Document]:
    """Read every document of a file that is not empty."""
    return _parse(data, source)[0]


def decode_text(data: bytes, source: str) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with any byte order mark and line ending."""
    if len(data) > MAX_BYTES:
        raise InvalidInputError(f"the file is over {MAX_BYTES >> 20} MiB", at=Location(source))
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data[:2].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"byte 0x{data[error.start]:02x} is not valid {encoding.upper()} text",
            at=Location(source, data.count(b"\n", 0, error.start) + 1),
            hint="save the file as UTF-8",
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _parse(data: bytes | str, source: str) -> tuple[list[Document], list[int]]:
    from aicr.documents import parsing  # PyYAML is slow to load, and a run may parse nothing.

    encoded = data if isinstance(data, bytes) else data.encode(errors="replace")
    return parsing.parse(decode_text(encoded, source), source)

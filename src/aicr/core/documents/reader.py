"""Bytes to documents. JSON is read as the YAML that it is, so both have line numbers."""

import re
from typing import Any

import msgspec
import yaml

from aicr.core.documents.builder import Builder
from aicr.core.documents.document import Document
from aicr.core.errors import InvalidInputError, Location

# What is left open runs to the end, so that no text is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
MAX_BYTES = 64 * 2**20


def is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def with_yaml_escapes(text: str) -> str:
    """Escape what JSON allows and libyaml rejects or folds: surrogate pairs and rare controls."""
    if (text.isascii() and "\x7f" not in text and "\\ud" not in text.lower()) or not is_json(text):
        return text

    def escape(found: re.Match[str]) -> str:
        if found[0] == "\\\\":
            return found[0]
        char = msgspec.json.decode(f'"{found[0]}"', type=str)
        return f"\\U{ord(char):08x}"

    pair = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    return re.sub(rf"\\\\|{pair}|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", escape, text)


def with_yaml_layout(text: str) -> str:
    """libyaml takes no tab around a document, and only a short key with its colon on its line."""
    spaced = text.replace("\t", " ")
    return re.sub(rf"{_STRING}(\s*+:)?", lambda s: f"? {s[0]}" if s[1] else s[0], spaced)


def refuse_comments(text: str, source: str) -> None:
    """YAML would take a comment for a part of the value or key beside it."""
    if ("//" not in text and "/*" not in text) or is_json(text):
        return
    starts = []

    def blank(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return found[0]
        starts.append(found.start())
        return " "

    bare = re.sub(rf"(?s){_STRING}|{_COMMENT}", blank, text)
    # Editors that allow comments in JSON also allow a last comma.
    if starts and is_json(re.sub(r",(?=\s*+[]}])", "", bare)):
        message = "JSON does not allow comments"
        hint = "remove the comment, or write the file as YAML, where '#' starts one"
        at = Location(source, text.count("\n", 0, starts[0]) + 1)
        raise InvalidInputError(message, at=at, hint=hint, code="json-comment")


class _Decoder(yaml.reader.Reader):
    """JSON and templates may hold control characters that YAML may not."""

    NON_PRINTABLE = re.compile("\0")  # type: ignore[misc]


def _parse(data: bytes | str, source: str) -> tuple[list[Document], list[int]]:
    """The documents that are not empty, and the line on which each starts."""
    encoded = data if isinstance(data, bytes) else data.encode(errors="replace")
    escaped = text = decode_text(encoded, source)
    if text.lstrip()[:1] in ("{", "[", '"', "/"):
        refuse_comments(text, source)
        escaped = with_yaml_escapes(text)
    try:
        return _documents(escaped, source)
    except InvalidInputError:
        if not is_json(text):
            raise
    return _documents(with_yaml_layout(escaped), source)


def _documents(text: str, source: str) -> tuple[list[Document], list[int]]:
    documents, first_lines = [], []
    loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        parser = loader(text)
        while (event := parser.get_event()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                document = Builder(parser.get_event, source).build()
                if document.value is not None:
                    documents.append(document)
                    first_lines.append(event.start_mark.line + 1)  # type: ignore[union-attr]
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, source) from None
    except UnicodeDecodeError as error:
        # Of a tag's %-escapes, which libyaml checks less strictly than Python does.
        escapes = "".join(f"%{byte:02x}" for byte in error.object[error.start : error.end])
        at = Location(source, text.lower().partition(escapes)[0].count("\n") + 1)
        hint = "quote a value that starts with '!'"
        message = f"the escape {escapes} in a YAML tag is not UTF-8"
        raise InvalidInputError(message, at=at, hint=hint, code="unsupported-tag") from None
    return documents, first_lines


def _syntax_error(error: yaml.YAMLError, text: str, source: str) -> InvalidInputError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line, cause = error.problem_mark.line + 1, str(error.problem)
        if error.context and error.context_mark and error.context_mark.line + 1 != line:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
    else:
        line = text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
        cause = str(getattr(error, "reason", error))
    written = "".join(text.split("\n")[line - 1 : line])
    indentation = written[: len(written) - len(written.lstrip())]
    hint = "check the indentation, quotes and brackets on and just before this line"
    if "\t" in indentation:
        cause, hint = "the line is indented with a tab", "indent with spaces"
    elif "\xa0" in "".join(text.split("\n")[max(line - 2, 0) : line]):
        hint = "there is a no-break space on or just before this line; type an ordinary one"
    elif written.startswith("```"):
        hint = "remove the Markdown fence"
    message = f"not valid YAML or JSON: {cause}"
    return InvalidInputError(message, at=Location(source, line), hint=hint, code="syntax-error")


def read(data: bytes | str, source: str) -> Document:
    """Read the one document of a file. An empty file holds None."""
    documents, first_lines = _parse(data, source)
    if len(documents) > 1:
        message = "a second YAML document starts here, and this file may hold only one"
        hint = "remove the '---' line, or move what follows it to a file of its own"
        at = Location(source, first_lines[1])
        raise InvalidInputError(message, at=at, hint=hint, code="second-document")
    return documents[0] if documents else Document(None, source)


def read_all(data: bytes | str, source: str) -> list[Document]:
    """Read every document of a file that is not empty."""
    return _parse(data, source)[0]


def decode_text(data: bytes, source: str) -> str:
    """The text of a file, as the YAML library decodes it, with Unix line endings."""
    if len(data) > MAX_BYTES:
        message = f"the file is over {MAX_BYTES >> 20} MiB, the most that aicr reads"
        raise InvalidInputError(message, at=Location(source), code="file-too-large")
    try:
        text: str = _Decoder(data).prefix(len(data))
    except yaml.reader.ReaderError as error:
        message = f"the file is not UTF-8 text: it has the byte 0x{error.character:02x}"
        hint = "save it as UTF-8"
        at = Location(source, data.count(b"\n", 0, error.position) + 1)
        raise InvalidInputError(message, at=at, hint=hint, code="not-text") from None
    # The library keeps a byte order mark, and ends the text with a NUL.
    return text.removeprefix("\ufeff").removesuffix("\0").replace("\r\n", "\n")

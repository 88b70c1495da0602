"""Text to documents, by libyaml's parser."""

import re
from typing import Any

import msgspec
import yaml

from aicr.documents.builder import Builder
from aicr.documents.document import Document
from aicr.errors import InvalidInputError, Location


def parse(text: str, source: str) -> tuple[list[Document], list[int]]:
    """The documents that are not empty, and the line on which each starts."""
    if text.lstrip()[:1] in ("{", "[", '"'):
        text = _respell_json(text)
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
    return documents, first_lines


def _respell_json(text: str) -> str:
    """Escape what JSON allows and libyaml rejects or folds: surrogate pairs and rare controls."""
    if text.isascii() and "\x7f" not in text and "\\ud" not in text.lower():
        return text
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return text

    def escape(found: re.Match[str]) -> str:
        if found[0] == "\\\\":
            return found[0]
        char = msgspec.json.decode(f'"{found[0]}"', type=str)
        return f"\\U{ord(char):08x}"

    pair = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    return re.sub(rf"\\\\|{pair}|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", escape, text)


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
    return InvalidInputError(
        f"not valid YAML or JSON: {cause}", at=Location(source, line), hint=hint
    )

"""Reading YAML and JSON, and reading back what was written."""

import json
from collections.abc import Iterator
from typing import Any

import samples

from aicr.core.documents import kinds, reader, rendered, writer
from aicr.core.documents.document import Document, Place
from aicr.core.documents.tree import same
from aicr.core.errors import InvalidInputError
from aicr.recipe.snapshot.model import load_snapshot

WORDS = [
    *("&a ", "*a", "<<: ", "? ", ": ", "- ", "|+\n", ">-\n", "|2\n", "\n---\n", "\n...\n", "\r\n"),
    *(
        "!!str ",
        "!!int ",
        "!!float ",
        "!!null ",
        "!!map ",
        "!<",
        "!%",
        "%ff",
        "%TAG ! ",
        "%YAML 1.1",
    ),
    *(
        "0x",
        "0o",
        "1e3",
        "1_0",
        "-0.0",
        "9" * 20,
        "null",
        "yes",
        "\\ud83d",
        "\\ude00",
        "\\U",
        "\\x",
    ),
    *("\x85", "\xa0", "\u2028", "\ufeff", "\U0001f600"),
]
_SNAPSHOT = """kind: Snapshot
measurements:
  - type: OS
    subtypes:
      - &a {subtype: release, data: {VERSION_ID: 24.10}, items: [{context: {key: 1}}]}
      - {<<: *a, subtype: grub}
"""


def seeds() -> Iterator[str]:
    yield _SNAPSHOT
    files = ("mixins/*", "overlays/*", "components/*/values*.yaml")
    yield from (text for text in samples.texts(*files) if len(text) < 700)
    yield from (text for text in map(json.dumps, samples.values(*files)) if len(text) < 400)


def check(data: bytes) -> None:
    _check_as_helm_reads(data.decode(errors="replace"))
    try:
        documents = reader.read_all(data, "input")
    except InvalidInputError as error:
        assert all(problem.at for problem in error.problems)  # noqa: PT017
        _check_json(data, None)
        return
    _check_json(data, documents)
    for document in documents:
        _check_round_trip(document.value)
        list(Place(document).doubts())
        assert same(Document.from_state(document.state(), "input").value, document.value)
        if kinds.kind_of(document.value) == kinds.SNAPSHOT:
            _check_snapshot(document)


def _check_as_helm_reads(text: str) -> None:
    try:
        rendered.load(text)
    except ValueError:
        return


def _check_snapshot(document: Document) -> None:
    try:
        load_snapshot(document)
    except InvalidInputError:
        return


def _check_round_trip(value: Any) -> None:
    written = writer.to_yaml(value)
    assert same(reader.read(written, "written").value, value), written
    assert same(rendered.load(written), value), written
    assert same(reader.read(writer.to_json(value), "written").value, value), written


def _check_json(data: bytes, documents: list[Document] | None) -> None:
    """Python's own JSON reader is the judge, on what both are meant to take."""
    try:
        value = json.loads(
            data.decode(),
            object_pairs_hook=_without_repeats,
            parse_constant=_refuse,
            parse_float=_short(float),
            parse_int=_short(int),
        )
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return
    if isinstance(value, dict | list) and data.count(b"[") + data.count(b"{") <= 128:
        assert documents is not None, "valid JSON was refused"
        assert same([each.value for each in documents], [value])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return found if len(found := dict(pairs)) == len(pairs) else _refuse("a repeated key")


def _short(convert: type) -> Any:
    return lambda text: convert(text) if len(text) <= 64 else _refuse(text)


def _refuse(what: str) -> Any:
    raise ValueError(what)

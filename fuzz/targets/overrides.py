"""--set, and paths into values."""

from collections.abc import Iterator

import samples

from aicr.bundles.stack.overrides import parse_set, split_assignment
from aicr.core.documents import reader, scalars, writer
from aicr.core.documents.tree import assign, format_path, leaves, lookup, parse_path, same
from aicr.core.errors import InvalidInputError, Location

WORDS = [".", "\\.", "\\=", "\\\\", "\\ ", "[0]", "[1]", "[999999]", ":", "=", "null", "1.5", "<<"]
_PRESENT = {"a": {"list": [{"name": "x"}], "on": True}, "text": "y"}
_FLAG = Location("--set")


def seeds() -> Iterator[str]:
    yield "c:a.list[0].name=9007199254740992"
    for values in samples.values("components/*/values.yaml"):
        for path, value in leaves(values):
            if not isinstance(value, dict | list):
                yield f"c:{format_path(path)}={scalars.spell(value)[:40]}"


def check(data: bytes) -> None:
    text = samples.as_argument(data)
    try:
        override = parse_set(text, _FLAG)
    except InvalidInputError:
        return
    path, value = override.target.path, override.value
    assert parse_path(format_path(path)) == path
    assert scalars.spell(value) == split_assignment(text, _FLAG)[1]
    try:
        values = assign(_PRESENT, path, value)
    except InvalidInputError:
        return
    assert same(lookup(reader.read(writer.to_yaml(values), "values").value, path), value)

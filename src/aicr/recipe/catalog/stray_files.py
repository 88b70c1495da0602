"""Files of a catalog that are not read. One that is meant as an overlay or a mixin is an error:
without it, a recipe would come out that its author did not want.
"""

import re
from collections.abc import Iterator

from aicr.core.documents import reader
from aicr.core.errors import InvalidInputError, Location, Problem
from aicr.core.files import read_file
from aicr.recipe.catalog.source import DOCUMENT_SUFFIXES, FolderSource

SET_ASIDE = "to keep it out of the catalog, end its name with .disabled"

# What people, editors, merges and template tools call a copy that is not the file itself.
_COPIES = "disabled off old bak backup orig rej save example sample tmpl tpl j2 in md"
_KINDS = ("recipemetadata", "recipemixin")
_SPEC_KEYS = {"componentrefs", "criteria", "mixins"}
_HEADER = rb"""(?im)^[\s{]*["']?kind["']?\s*:\s*["']?Recipe(?:Metadata|Mixin)\b"""
# Spares parsing the snapshots and charts that may lie beside a catalog.
_SIGN = rb"(?i)Recipe(?:Metadata|Mixin)|criteria|componentRefs"


def misplaced_layers(source: FolderSource) -> Iterator[Problem]:
    """An overlay beside overlays/, or in a misspelt folder, would never apply."""
    read = ("overlays", "mixins")
    top = [each for each in source.root.glob("*") if each.name[0] != "." and each.name not in read]
    for file in sorted((*top, *(file for each in top for file in each.glob("[!.]*")))):
        if file.name.lower().endswith(DOCUMENT_SUFFIXES) and file.is_file():
            data = read_file(str(file))
            if re.search(_SIGN, data) and holds_a_layer(data, is_among_layers=False):
                yield Problem(
                    "this looks like an overlay or a mixin, but is not in overlays/ or mixins/",
                    Location(source.display(file.relative_to(source.root).as_posix())),
                    f"move it there or, {SET_ASIDE}",
                    code="misplaced-file",
                )


def is_set_aside(name: str) -> bool:
    return name.lower().endswith(("~", "#", *(f".{each}" for each in _COPIES.split())))


def holds_a_layer(data: bytes, *, is_among_layers: bool) -> bool:
    """In overlays/ or mixins/, the keys of a spec are sign enough. Elsewhere it takes a header."""
    try:
        values = [each.value for each in reader.read_all(data, "")]
    except InvalidInputError:
        return bool(re.search(_HEADER, data))
    return any(is_layer(value, is_among_layers=is_among_layers) for value in values)


def is_layer(value: object, *, is_among_layers: bool) -> bool:
    if isinstance(value, list):
        return any(is_layer(each, is_among_layers=is_among_layers) for each in value)
    fields = _in_lower_case(value)
    if str(fields.get("kind")).lower() in _KINDS:
        return True
    has_spec = bool(_SPEC_KEYS & _in_lower_case(fields.get("spec")).keys())
    if is_among_layers:
        return has_spec or bool(_SPEC_KEYS & fields.keys())
    return has_spec and "metadata" in fields and "kind" not in fields


def _in_lower_case(value: object) -> dict[str, object]:
    return {str(k).lower(): each for k, each in value.items()} if isinstance(value, dict) else {}

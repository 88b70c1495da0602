"""Values to text that Helm, Kubernetes and YAML 1.1 and 1.2 all read back the same.

No stock emitter will do: each leaves some strings bare that Go then reads as numbers or booleans.
"""

import functools
import re
from typing import Any

import msgspec

from aicr.core.documents import scalars

_BARE = re.compile(r"[A-Za-z/][A-Za-z0-9_./@+=-]*(?:(?::| )[A-Za-z0-9_./@+=(),-]+)*")
_RESERVED_WORDS = {word.lower() for word in scalars.AMBIGUOUS_WORDS} | {"true", "false", "null"}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# libyaml looks no further than 1024 characters for the colon after a key.
_LONGEST_IMPLICIT_KEY = 250
_CONTAINERS = (dict, list, tuple)


def to_yaml(value: Any) -> str:
    """Block style, keys sorted, lists indented.

    >>> print(to_yaml({"tag": "1e3", "args": ["y", 2]}), end="")
    args:
      - "y"
      - 2
    tag: "1e3"
    """
    if isinstance(value, str):
        return _inline(value) + "\n"
    lines: list[str] = []
    _write(value, "", "", lines)
    return "\n".join(lines) + "\n"


def to_json(value: Any) -> str:
    compact = msgspec.json.encode(value, order="sorted")
    return msgspec.json.format(compact, indent=2).decode() + "\n"


def _write(value: Any, lead: str, indent: str, lines: list[str]) -> None:
    """Write a value whose first line starts with `lead`, and whose others with `indent`."""
    if isinstance(value, str):
        lines.append(lead + (_block(value, indent) if _fits_a_block(value) else _string(value)))
    elif not value or not isinstance(value, _CONTAINERS):
        lines.append(lead + _inline(value))
    elif isinstance(value, dict):
        _write_map(value, lead, indent, lines)
    else:
        for item in value:
            _write(item, lead + "- ", indent + "  ", lines)
            lead = indent


def _write_map(entries: dict[Any, Any], lead: str, indent: str, lines: list[str]) -> None:
    inner = indent + "  "
    for key in sorted(entries):
        name, item = _inline(key), entries[key]
        if len(name) > _LONGEST_IMPLICIT_KEY:
            lines.append(f"{lead}? {name}")
            lead, name = indent, ""
        if item and isinstance(item, _CONTAINERS):
            lines.append(f"{lead}{name}:")
            _write(item, inner, inner, lines)
        else:
            _write(item, f"{lead}{name}: ", inner, lines)
        lead = indent


def _block(text: str, indent: str) -> str:
    body = [line and indent + line for line in text.removesuffix("\n").split("\n")]
    return "\n".join(["|" if text.endswith("\n") else "|-", *body])


def _fits_a_block(text: str) -> bool:
    return (
        "\n" in text
        and text[0] not in " \n"
        and not text.endswith(("\n\n", " "))
        and " \n" not in text
        and text.replace("\n", "").isprintable()
    )


def _inline(value: Any) -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, _CONTAINERS):
        return "{}" if isinstance(value, dict) else "[]"
    return scalars.spell(value)


# A build writes nearly the same keys and values for every cluster.
@functools.lru_cache(maxsize=4096)
def _string(value: str) -> str:
    if _BARE.fullmatch(value) and value.lower() not in _RESERVED_WORDS:
        return value
    if value.isprintable():
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    if char.isprintable():
        return char
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"

"""YAML as Helm and the API server read it, which is more lenient than our own reader.

The last of two equal keys wins, `y` and `off` are booleans, and a date is text.
"""

import re
from typing import Any

import yaml

from aicr.core.documents.builder import MAX_ALIAS_EXPANSION
from aicr.core.documents.scalars import AMBIGUOUS_WORDS, WORDS

_WORDS = WORDS | {word: word.lower() in ("y", "yes", "on") for word in AMBIGUOUS_WORDS}
_INTEGER = r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]*)"
_OCTAL = r"[-+]?0[0-7]+"
_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
_NUMBER_STARTS = frozenset("+-.0123456789")
_Loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def load(text: str) -> Any:
    """The first document. Raises ValueError if it is not YAML.

    >>> load("{a: y, b: 'y', c: 010, d: 1e3, e: 2024-01-02, 1: x, a: off}")
    {'a': False, 'b': 'y', 'c': 8, 'd': 1000.0, 'e': '2024-01-02', '1': 'x'}
    """
    try:
        loader = _Loader(text)
        return _Values(len(text)).of(loader.get_node()) if loader.check_node() else None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from None


class _Values:
    """Nodes to values. Without aliases, a text has no more entries than characters."""

    def __init__(self, characters: int) -> None:
        self._room = characters + MAX_ALIAS_EXPANSION

    def of(self, node: yaml.Node) -> Any:
        if type(node) is yaml.ScalarNode:
            return node.value if node.style else _plain(node.value)
        self._room -= len(node.value)
        if self._room < 0:
            raise ValueError(f"aliases expand to over {MAX_ALIAS_EXPANSION:,} values")
        if type(node) is yaml.SequenceNode:
            return [self.of(item) for item in node.value]
        found: dict[str, Any] = {}
        for key, item in node.value:
            value = self.of(item)
            if key.value == "<<" and not key.style:
                for merged in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        line = key.start_mark.line + 1
                        raise ValueError(f"'<<' on line {line} takes a map or a list of maps")
                    found |= merged
            else:
                # An unfilled {{ placeholder }} in a ConfigMap is a map with a map as its key.
                found[key.value if type(key) is yaml.ScalarNode else "?"] = value
        return found


def _plain(text: str) -> Any:
    if text[:1] not in _NUMBER_STARTS:
        return _WORDS.get(text, text)
    digits = text.replace("_", "")
    if re.fullmatch(_INTEGER, digits):
        return int(digits, 0)
    if re.fullmatch(_OCTAL, digits):
        return int(digits, 8)
    return float(digits) if re.fullmatch(_FLOAT, digits) else text

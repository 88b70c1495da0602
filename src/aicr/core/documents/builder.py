"""Parser events to values, within limits."""

from collections.abc import Callable
from typing import Any

import yaml
from msgspec import Struct

from aicr.core.documents import scalars
from aicr.core.documents.document import Document, Mark, Marks
from aicr.core.errors import InvalidInputError, Location

MAX_DEPTH = 128
# Values that aliases may add to one document. Text counts one for every 32 characters.
MAX_ALIAS_EXPANSION = 1_000_000

_CORE_TAG = "tag:yaml.org,2002:"
_SCALAR_TAGS = {"int": int, "float": float | int, "bool": bool, "null": type(None)}


class _Anchored(Struct, frozen=True):
    value: Any
    size: int
    height: int


class Builder:
    """Builds one document from the events that follow its start."""

    def __init__(self, next_event: Callable[[], Any], source: str) -> None:
        self._next_event = next_event
        self._source = source
        self._marks: Marks = {}
        self._anchors: dict[str, _Anchored] = {}
        # Marks go by id, so what a merge key consumed must not be freed and its id used again.
        self._merged: list[Any] = []
        self._size = 0
        self._expansion = 0
        self._deepest = 0
        self._has_doubts = False

    def build(self) -> Document:
        value = self._node(self._next_event(), 0)
        return Document(value, self._source, self._marks, has_doubts=self._has_doubts)

    def _node(self, event: Any, depth: int) -> Any:
        if event.anchor is None:
            return self._content(event, depth)
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        size, deepest, self._deepest = self._size, self._deepest, depth
        value = self._content(event, depth)
        self._anchors[event.anchor] = _Anchored(value, self._size - size, self._deepest - depth)
        self._merged.append(value)
        self._deepest = max(deepest, self._deepest)
        return value

    def _content(self, event: Any, depth: int) -> Any:
        self._size += 1
        if type(event) is yaml.ScalarEvent:
            text = event.value
            self._size += len(text) >> 5
            if event.tag is not None:
                return self._tagged_scalar(event)
            if event.style:
                return text
            value = scalars.read_plain(text)
            self._has_doubts = self._has_doubts or scalars.is_doubtful(text, value)
            return value
        if event.tag not in (None, _CORE_TAG + "map", _CORE_TAG + "seq"):
            raise self._unsupported_tag(event)
        if depth >= self._deepest:
            self._descend(event, depth + 1)
        is_map = type(event) is yaml.MappingStartEvent
        return self._map(depth + 1) if is_map else self._list(depth + 1)

    def _map(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        marks: dict[str | int, Mark] = {}
        inherited: list[dict[str, Any]] = []
        while type(key_event := self._next_event()) is not yaml.MappingEndEvent:
            key = self._key(key_event, depth)
            event = self._next_event()
            value = self._node(event, depth)
            if key == "<<" and not getattr(key_event, "style", True):
                inherited += self._maps_to_merge(key_event, value)
                continue
            if key in entries:
                message = f"the key {key!r} is already set on line {marks[key][0]}"
                hint = "keep one of them, or join the two"
                raise self._error(key_event, message, hint, code="duplicate-key")
            text = _plain_text(event)
            entries[key] = scalars.under_key(key, text, value)
            marks[key] = (key_event.start_mark.line + 1, text)
        for other in inherited:
            for key in other:
                entries.setdefault(key, other[key])
                marks.setdefault(key, self._marks[id(other)][key])
        self._marks[id(entries)] = marks
        return entries

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        marks: dict[str | int, Mark] = {}
        while type(event := self._next_event()) is not yaml.SequenceEndEvent:
            marks[len(items)] = (event.start_mark.line + 1, _plain_text(event))
            items.append(self._node(event, depth))
        self._marks[id(items)] = marks
        return items

    def _key(self, event: Any, depth: int) -> str:
        is_scalar = type(event) is yaml.ScalarEvent
        if not is_scalar or event.anchor:
            value = self._node(event, depth)
            if isinstance(value, dict | list):
                hint = "quote a value that starts with '{' or '['"
                raise self._error(event, "a map or list cannot be a key", hint, code="invalid-key")
            if not is_scalar:
                return scalars.spell(value)
        key: str = event.value
        self._size += len(key) >> 5
        return key

    def _maps_to_merge(self, event: Any, value: Any) -> list[dict[str, Any]]:
        maps = value if isinstance(value, list) else [value]
        if not all(isinstance(item, dict) for item in maps):
            message = "the merge key '<<' takes a map or a list of maps"
            raise self._error(event, message, hint="write it as <<: *anchor", code="invalid-merge")
        self._merged.append(value)
        return maps

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            message = f"the alias *{event.anchor} refers to no anchor that is defined before it"
            hint = "quote a value that starts with '*'"
            raise self._error(event, message, hint, code="unknown-alias")
        self._size += anchored.size
        self._expansion += anchored.size
        if self._expansion > MAX_ALIAS_EXPANSION:
            message = f"YAML aliases expand to over {MAX_ALIAS_EXPANSION:,} values"
            hint = "use fewer aliases of large anchors"
            raise self._error(event, message, hint=hint, code="too-many-values")
        self._descend(event, depth + anchored.height)
        return anchored.value

    def _descend(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            message = f"values are nested over {MAX_DEPTH} levels deep"
            hint = "check for brackets that are not closed"
            raise self._error(event, message, hint=hint, code="nested-too-deep")
        self._deepest = max(self._deepest, depth)

    def _tagged_scalar(self, event: Any) -> Any:
        tag = event.tag.removeprefix(_CORE_TAG)
        if tag in ("str", "!", "timestamp"):
            return event.value
        value = scalars.read_plain(event.value)
        if tag not in _SCALAR_TAGS or not isinstance(value, _SCALAR_TAGS[tag]):
            raise self._unsupported_tag(event)
        return value

    def _unsupported_tag(self, event: Any) -> InvalidInputError:
        tag, hint = event.tag.replace(_CORE_TAG, "!!"), "quote a value that starts with '!'"
        message = f"the YAML tag {tag} is not supported for this value"
        return self._error(event, message, hint, code="unsupported-tag")

    def _error(self, event: Any, message: str, hint: str, *, code: str) -> InvalidInputError:
        at = Location(self._source, event.start_mark.line + 1)
        return InvalidInputError(message, at=at, hint=hint, code=code)


def _plain_text(event: Any) -> str | None:
    is_plain = type(event) is yaml.ScalarEvent and not event.style and event.tag is None
    return event.value if is_plain else None

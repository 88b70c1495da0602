"""Seeds, taken from the built-in catalog."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import aicr.recipe.catalog
from aicr.core.documents import reader

BUILTIN = Path(aicr.recipe.catalog.__file__).with_name("builtin")


def texts(*patterns: str) -> list[str]:
    paths = sorted(path for pattern in patterns for path in BUILTIN.glob(pattern))
    return [path.read_text(encoding="utf-8") for path in paths]


def values(*patterns: str) -> list[Any]:
    return [each.value for text in texts(*patterns) for each in reader.read_all(text, "seed")]


def maps_within(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from maps_within(item)


def as_argument(data: bytes) -> str:
    """Bytes as Python hands them over from a command line."""
    return data.decode(errors="surrogateescape")

"""Durations as Go, Helm and kubectl write them."""

import re

from aicr.errors import InvalidInputError, Location

_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART = r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|h|m|s)"


def parse_duration(text: str, at: Location | None = None) -> float:
    """Seconds in a positive duration.

    >>> parse_duration("1h30m")
    5400.0
    """
    if re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_PART, text))
        if seconds > 0:
            return seconds
    hint = "write it as 90s, 5m or 1h30m"
    raise InvalidInputError(f"{text!r} is not a positive duration", at=at, hint=hint)

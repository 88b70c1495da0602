"""The words for true and false: the same in flags, variables, query parameters and fields."""

import os

from aicr.core.errors import InvalidInputError, Location

_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "f", "no", "off", "0"), False),
}


def as_boolean(value: object) -> bool | None:
    """None if it is neither.

    >>> [as_boolean(each) for each in ("Yes", "off", 1, False, "all", "")]
    [True, False, True, False, None, None]
    """
    return _WORDS.get(str(value).strip().lower())


def parse_boolean(value: object, at: Location) -> bool:
    if (truth := as_boolean(value)) is None:
        message = f"takes true or false, not {value!r}"
        raise InvalidInputError(message, at=at, code="invalid-boolean")
    return truth


def variable_is_true(name: str) -> bool:
    """An environment variable. Empty counts as unset."""
    return parse_boolean(os.environ.get(name, "").strip() or False, Location(name))

"""What an unquoted scalar means, and how a number is spelt."""

import math
import re

Scalar = str | int | float | bool | None

WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}

# Helm reads these as booleans, and YAML 1.2 as text.
AMBIGUOUS_WORDS = frozenset(
    spelling
    for word in ("y", "n", "yes", "no", "on", "off")
    for spelling in (word, word.title(), word.upper())
)

_NUMBER = re.compile(
    r"[-+]?(?:(?P<octal>0[0-7]+)|(?P<integer>[0-9]+)|(?P<prefixed>0[xX][0-9a-fA-F]+|0o[0-7]+|0b[01]+)"
    r"|(?:\.[0-9]+|[0-9]+\.?[0-9]*)(?:[eE][-+]?[0-9]+)?)"
)
_LONGEST_NUMBER = 64


def read_plain(text: str) -> Scalar:
    """Type an unquoted scalar as Go's yaml.v3 does, except that dates and infinities stay text.

    >>> [read_plain(text) for text in ("0777", "1_000", "1e3", "12:30", "yes", "~")]
    [511, 1000, 1000.0, '12:30', 'yes', None]
    """
    if text in WORDS:
        return WORDS[text]
    if text[0] not in "0123456789+-." or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    number = _NUMBER.fullmatch(digits)
    if number is None:
        return text
    if number.lastgroup:
        return int(digits, {"octal": 8, "integer": 10, "prefixed": 0}[number.lastgroup])
    return float(digits) if math.isfinite(float(digits)) else text


def spell(value: Scalar) -> str:
    """The text of a scalar, unquoted."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    if isinstance(value, float) and "e" in text and "." not in text:
        # YAML 1.1 readers take an exponent only after a decimal point.
        return text.replace("e", ".0e")
    return text


def under_key(key: str, text: str | None, value: object) -> object:
    """An unquoted scalar, where its key settles what it means.

    As a number, the version 24.10 would name another release. As text, a chart reads `no` as true.

    >>> under_key("tag", "24.10", 24.1), under_key("enabled", "no", "no")
    ('24.10', False)
    """
    if text in AMBIGUOUS_WORDS and key.lower().endswith(("enabled", "enable", "create")):
        return str(text).lower() in ("y", "yes", "on")
    if text and type(value) in (int, float) and key.lower().endswith(("version", "tag")):
        return value if text == str(value) and not text.endswith(".0") else text
    return value


def is_doubtful(text: str, value: Scalar) -> bool:
    """Whether an unquoted scalar loses its spelling (24.10), or means two things (yes)."""
    if type(value) in (int, float):
        return text not in (spell(value), str(value))
    return isinstance(value, str) and text in AMBIGUOUS_WORDS

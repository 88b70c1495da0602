"""Versions as clusters report them: v1.33.2-gke.900, 570.86.09, 6.8.0-1028-aws."""

import re

from msgspec import Struct

from aicr.core.errors import InvalidInputError

_VERSION = re.compile(r"v?([0-9]{1,18}(?:\.[0-9]{1,18})*)([-+]\S*)?")
# -gke.900, -rc1, +k3s2 and -1028-aws can be ordered. A commit hash, as in -eks-3025e55, cannot.
_ORDERED_SUFFIX = (
    r"[-+](?:(k[03]s|rke2r|[a-z]+)\.?)?([0-9]{1,18}(?:[.-][0-9]{1,18})*)(?:-[a-z][-a-z0-9]*)?"
)
_PRE_RELEASES = ("alpha", "beta", "rc")


class Version(Struct, frozen=True):
    text: str
    core: tuple[int, ...]
    suffix: str
    # Of a suffix that can be ordered. No other has numbers.
    series: str = ""
    build: tuple[int, ...] = ()


def try_version(text: str) -> Version | None:
    if not (found := _VERSION.fullmatch(text)):
        return None
    core, suffix = _numbers(found[1]), found[2] or ""
    if suffix and (ordered := re.fullmatch(_ORDERED_SUFFIX, suffix)):
        return Version(text, core, suffix, ordered[1] or "", _numbers(ordered[2]))
    return Version(text, core, suffix)


def parse_version(text: str) -> Version:
    if version := try_version(text):
        return version
    message = f"{text!r} is not a version, so it cannot be compared with < or >"
    raise InvalidInputError(message, code="invalid-version")


def compare(actual: Version, bound: Version) -> int:
    """Negative, zero or positive, to the precision of the shorter version.

    A suffix counts only if the bound states one that can be ordered.

    >>> compare(parse_version("v1.35.9-eks-4f2c"), parse_version("1.35"))
    0
    >>> compare(parse_version("v1.33.2-gke.80"), parse_version("1.33.2-gke.900"))
    -1
    """
    return _compare_numbers(actual.core, bound.core) or _compare_suffixes(actual, bound)


def is_equal(actual: Version, wanted: Version) -> bool:
    """Equality, where a part that is left out counts as 0."""
    padding = (0,) * max(len(actual.core), len(wanted.core))
    if _compare_numbers(actual.core + padding, wanted.core + padding):
        return False
    return not wanted.build or (
        _have_one_series(actual, wanted) and not _compare_numbers(actual.build, wanted.build)
    )


def precision(version: Version) -> tuple[int, int]:
    """How many numbers of the core, and of the suffix, a bound is compared by."""
    return len(version.core), len(version.build)


def _compare_numbers(left: tuple[int, ...], right: tuple[int, ...]) -> int:
    left, right = left[: len(right)], right[: len(left)]
    return (left > right) - (left < right)


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.replace("-", ".").split(".")))


def _have_one_series(actual: Version, bound: Version) -> bool:
    return bool(actual.build) and actual.series == bound.series


def _compare_suffixes(actual: Version, bound: Version) -> int:
    if not bound.build:
        return 0
    if not actual.suffix:
        # A release follows its candidates, and comes before a vendor's builds of it.
        return 1 if bound.series in _PRE_RELEASES else -1
    if _have_one_series(actual, bound):
        return _compare_numbers(actual.build, bound.build)
    if {actual.series, bound.series} <= set(_PRE_RELEASES):
        return -1 if actual.series < bound.series else 1
    raise InvalidInputError(
        f"cannot compare {actual.text} with {bound.text}: their suffixes are of different kinds",
        hint="leave the suffix out of the constraint",
        code="incomparable-versions",
    )

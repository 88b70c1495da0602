"""Semantic versions, and ranges of them in which a prerelease is ordered as any other."""

import re
from typing import NamedTuple

_VERSION = (
    r"v?([0-9]{1,18})(?:\.([0-9]{1,18}))?(?:\.([0-9]{1,18}))?"
    r"(?:-([0-9A-Za-z.-]{1,200}))?(?:\+[0-9A-Za-z.-]+)?"
)


class Semver(NamedTuple):
    """Tuples of this kind sort as semver.org orders versions."""

    major: int
    minor: int = 0
    patch: int = 0
    is_release: bool = True
    prerelease: tuple[tuple[bool, int, str], ...] = ()


def parse(text: str) -> Semver | None:
    """None for what is no version, such as a branch or a commit.

    >>> parse("1.0.0-rc.9") < parse("v1.0.0-rc.10") < parse("1.0")
    True
    """
    found = re.fullmatch(_VERSION, text)
    # A commit may be abbreviated to digits alone.
    if not found or (found[2] is None and len(found[1]) > 6):
        return None
    words = found[4].split(".") if found[4] else ()
    prerelease = tuple((False, int(w), "") if w.isdigit() else (True, 0, w) for w in words)
    return Semver(int(found[1]), int(found[2] or 0), int(found[3] or 0), not words, prerelease)


# A place between versions: just before one (0) or just after it (2). The version itself is at 1.
_Edge = tuple[Semver, int]
_FIRST: _Edge = (Semver(-1), 0)
_LAST: _Edge = (Semver(10**18), 0)


class Range(NamedTuple):
    start: _Edge = _FIRST
    end: _Edge = _LAST

    def starts_after(self, version: Semver) -> bool:
        return (version, 1) < self.start

    def holds(self, version: Semver) -> bool:
        return self.start < (version, 1) < self.end

    def meets(self, other: "Range") -> bool:
        return max(self.start, other.start) < min(self.end, other.end)


def parse_range(text: str) -> Range | None:
    """Comparisons that must all hold. None for anything else.

    >>> parse_range(">=1.2.0, <2").holds(parse("1.9.3")), parse_range("~1.2").holds(parse("1.3.0"))
    (True, False)
    """
    terms = re.sub(r"([<>=~^])\s+", r"\1", text).replace(",", " ").split()
    ranges = [each for each in map(_term, terms) if each]
    if not terms or len(ranges) < len(terms):
        return None
    return Range(max(each.start for each in ranges), min(each.end for each in ranges))


def _term(text: str) -> Range | None:
    if text == "*":
        return Range()
    rest = text.lstrip("<>=~^")
    operator, rest = text.removesuffix(rest), re.sub(r"(\.[xX*])+$", "", rest)
    if (version := parse(rest)) is None:
        return None
    stated = re.split("[-+]", rest)[0].count(".") + 1

    def past(parts: int) -> _Edge:
        if parts == 3:
            return version, 2
        major, minor = (version.major + 1, 0) if parts == 1 else (version.major, version.minor + 1)
        return Semver(major, minor, 0, is_release=False), 0

    before, after = (version, 0), past(stated)
    significant = 1 if version.major else 2 if version.minor else 3
    return {
        "": Range(before, after),
        "=": Range(before, after),
        ">=": Range(start=before),
        ">": Range(start=after),
        "<": Range(end=before),
        "<=": Range(end=after),
        "~": Range(before, past(min(stated, 2))),
        "^": Range(before, past(min(stated, significant))),
    }.get(operator)


def is_pinned(version: str) -> bool:
    """Helm reads anything less than three numbers as a range."""
    return re.fullmatch(r"v?[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]+)?", version) is not None

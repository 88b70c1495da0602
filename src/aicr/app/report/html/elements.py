"""The parts that every section is made of. A string is always text, never markup."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from aicr.app.report.page import State
from aicr.core.documents.credentials import redacted

SIGNS: dict[State, str] = {"passed": "✓", "warning": "▲", "failed": "✕", "skipped": "○"}

# Controls, halves of surrogate pairs, and the marks that reorder the text around them.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)

Child = Element | str | None


def tag(name: str, classes: str = "", /, *children: Child, **attributes: object) -> Element:
    """A _ in an attribute's name stands for -."""
    element = Element(name, {"class": classes} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), visible(str(value)))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + visible(child)
        elif child:
            element.text = (element.text or "") + visible(child)
    return element


def visible(text: str) -> str:
    r"""
    >>> print(visible("a\x1bb\u202e"))
    a\x1bb\u202e
    """
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], redacted(text))


def shortened(text: str, most: int) -> str:
    """Names of one family differ at their ends.

    >>> shortened("gpu-operator-readiness", 11)
    'gpu-o…iness'
    """
    text, half = visible(text), (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def badge(state: State, words: str) -> Element:
    sign = tag("span", "", SIGNS[state], aria_hidden="true")
    return tag("span", f"badge {state}", sign, " ", tag("bdi", "", words))


def note(*children: Child) -> Element:
    return tag("p", "note", *children)


def scrolling(label: str, content: Element) -> Element:
    """It takes the focus, so that the arrow keys can move it."""
    return tag("div", "scrolling", content, role="group", aria_label=label, tabindex=0)


def head_row(cells: Iterable[Child]) -> Element:
    return tag("thead", "", tag("tr", "", *(tag("th", "", each, scope="col") for each in cells)))


def step_link(number: int) -> str:
    return f"#step-{number}"

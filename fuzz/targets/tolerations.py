"""Tolerations, taints and node selectors, as the flags take them."""

import contextlib
from collections.abc import Iterator

import samples

from aicr.core.errors import InvalidInputError
from aicr.core.kube import scheduling
from aicr.core.kube.placement import placement_of

WORDS = [*scheduling.EFFECTS, "=", ":", "*", "/", "!=", "==", "nvidia.com/", "a" * 62]


def seeds() -> Iterator[str]:
    yield from ("*", "nodeGroup=gpu", "dedicated=:NoExecute")
    for each in samples.maps_within(samples.values("components/*/values*.yaml", "overlays/*")):
        if each.keys() >= {"key", "effect"}:
            yield str(scheduling.Taint(each["key"], each.get("value", ""), each["effect"]))


def check(data: bytes) -> None:
    text = samples.as_argument(data)
    with contextlib.suppress(InvalidInputError):
        label = scheduling.parse_label(text, None)
        assert "=".join(label) == text
    try:
        toleration = scheduling.parse_toleration(text, None)
    except InvalidInputError:
        return
    if text == "*":
        return
    taint = scheduling.parse_taint(text, None)
    assert scheduling.parse_taint(str(taint), None) == taint
    assert str(taint).isascii()
    assert not placement_of({"tolerations": [toleration.as_object()]}).untolerated([taint])

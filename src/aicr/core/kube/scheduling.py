"""Node selectors, taints and tolerations, in the notation of the flags."""

from typing import NamedTuple

from aicr.core.errors import InvalidInputError, Location, suggest
from aicr.core.kube import names

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}{self.value and '='}{self.value}:{self.effect}"

    def as_object(self) -> dict[str, str]:
        return {name: text for name, text in self._asdict().items() if text}


class Toleration(NamedTuple):
    key: str = ""
    operator: str = "Exists"
    value: str = ""
    effect: str = ""

    def as_object(self) -> dict[str, str]:
        return {name: text for name, text in self._asdict().items() if text}


TOLERATE_ALL = Toleration()


def parse_label(text: str, at: Location | None) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or key.endswith("!") or value.startswith("="):
        hint = "write one label, as in nodeGroup=gpu, and repeat the flag for more"
        message = f"{text!r} is not of the form key=value"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-selector")
    names.check_label(key, value, at)
    return key, value


def parse_taint(text: str, at: Location | None) -> Taint:
    pair, colon, effect = text.rpartition(":")
    if not colon:
        message = f"{text!r} lacks a taint effect"
        hint = "write key=value:Effect or key:Effect, as in nvidia.com/gpu:NoSchedule"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-taint")
    if effect not in EFFECTS:
        hint = suggest(effect, EFFECTS, "effects")
        message = f"unknown taint effect {effect!r} in {text!r}"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-taint")
    key, _, value = pair.partition("=")
    names.check_label(key, value, at)
    return Taint(key, value, effect)


def parse_toleration(text: str, at: Location | None) -> Toleration:
    """Read ``key=value:Effect``, ``key:Effect`` or ``*``.

    >>> parse_toleration("gpu:NoSchedule", None).as_object()
    {'key': 'gpu', 'operator': 'Exists', 'effect': 'NoSchedule'}
    """
    if text == "*":
        return TOLERATE_ALL
    key, value, effect = parse_taint(text, at)
    return Toleration(key, "Equal" if "=" in text else "Exists", value, effect)

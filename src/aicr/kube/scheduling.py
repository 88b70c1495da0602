"""Node selectors, taints and tolerations, in the notation of the flags."""

from typing import NamedTuple

from aicr.errors import InvalidInputError, Location, suggest
from aicr.kube import names

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return (
            f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"
        )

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
        hint = "only equality can be expressed, as in nodeGroup=gpu; repeat the flag for more"
        raise InvalidInputError(f"{text!r} is not of the form key=value", at=at, hint=hint)
    names.check_label(key, value, at)
    return key, value


def parse_taint(text: str, at: Location | None) -> Taint:
    pair, colon, effect = text.rpartition(":")
    if not colon:
        raise InvalidInputError(
            f"{text!r} has no effect",
            at=at,
            hint="write key=value:Effect or key:Effect, as in nvidia.com/gpu:NoSchedule",
        )
    if effect not in EFFECTS:
        hint = suggest(effect, EFFECTS, "effects")
        raise InvalidInputError(f"unknown effect {effect!r} in {text!r}", at=at, hint=hint)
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

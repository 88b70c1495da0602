"""A recipe's floor or ceiling for a measurement. These compare as numbers, not as versions."""

import operator
import re
from typing import Literal, NamedTuple

from aicr.cluster.validate.model import Context, FailedError

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Limit(NamedTuple):
    comparison: str
    number: str
    unit: str

    def admits(self, measured: float) -> bool:
        return bool(_COMPARISONS[self.comparison](measured, float(self.number)))

    def __str__(self) -> str:
        return f"{self.comparison} {self.number} {self.unit}"


def required(context: Context, name: str, pattern: str, form: str) -> re.Match[str]:
    text = context.constraint(name)
    if text is None:
        raise FailedError(f"the recipe has no performance constraint {name}: add one, {form}")
    if match := re.fullmatch(pattern, text.strip(), re.ASCII):
        return match
    raise FailedError(f"the performance constraint {name} is {text!r}: it must be {form}")


def limit(context: Context, name: str, side: Literal[">", "<"], unit: str) -> Limit:
    form = f"'{side}= NUMBER', in {unit}"
    match = required(context, name, rf"({side}=?)\s*(\d+(?:\.\d+)?)", form)
    return Limit(match[1], match[2], unit)

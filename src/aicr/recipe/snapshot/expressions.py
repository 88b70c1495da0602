"""The value of a constraint: alternatives of terms, such as ``>= 1.30 < 1.32 || >= 1.34``."""

import operator
import re

from msgspec import Struct

from aicr.core.errors import InvalidInputError
from aicr.core.kube import versions

_ORDERINGS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_EQUALITIES = ("==", "=", "!=")


class Term(Struct, frozen=True):
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.operator} {self.value}".lstrip()


Expression = tuple[tuple[Term, ...], ...]


def parse_expression(text: str) -> Expression:
    alternatives = [alternative.strip() for alternative in text.split("||")]
    if not all(alternatives):
        message = f"the constraint {text!r} is empty, or has an empty alternative"
        hint = "write a value or a range, as in '>= 1.30'"
        raise InvalidInputError(message, hint=hint, code="invalid-constraint")
    return tuple(
        tuple(_term(term.strip(), text) for term in re.split(r"(?<=\S)\s+(?=[<>!=])", alternative))
        for alternative in alternatives
    )


def satisfies(actual: str, expression: str) -> bool:
    """Test a reading. An error in any term is the result, whatever the others say.

    >>> satisfies("v1.33.1-eks-4f2c", ">= 1.30 < 1.32 || >= 1.33")
    True
    """
    results = [
        [_holds(term, actual.strip()) for term in terms] for terms in parse_expression(expression)
    ]
    return any(map(all, results))


def intersect(first: str, second: str) -> str | None:
    """The range that two plain version ranges share, if there is one.

    >>> intersect(">= 1.30 < 1.36", ">= 1.33")
    '>= 1.33 < 1.36'
    """
    alternatives = parse_expression(first) + parse_expression(second)
    terms = [term for alternative in alternatives for term in alternative]
    if len(alternatives) != 2 or any(term.operator not in _ORDERINGS for term in terms):
        return None
    tightest: dict[str, Term] = {}
    for term in terms:
        side = term.operator[0]
        if (tighter := _tighter(tightest.get(side, term), term)) is None:
            return None
        tightest[side] = tighter
    if len(tightest) == 2:
        low, high = tightest[">"], tightest["<"]
        order, is_closed = _order(low, high), (low.operator, high.operator) == (">=", "<=")
        if order > 0 or (order == 0 and not is_closed):
            return None
    return " ".join(str(tightest[side]) for side in "><" if side in tightest)


def _tighter(first: Term, second: Term) -> Term | None:
    """Of two bounds on one side; None where they agree as far as the shorter core goes."""
    coarse, fine = sorted((first, second), key=_precision)
    if order := _order(fine, coarse):
        return fine if (order > 0) == (fine.operator[0] == ">") else coarse
    if _precision(coarse)[0] != _precision(fine)[0]:
        return None
    if _precision(coarse) == _precision(fine):
        return first if "=" in second.operator else second
    # The coarse bound admits every build of its version, or none.
    return fine if "=" in coarse.operator else coarse


def _precision(term: Term) -> tuple[int, int]:
    return versions.precision(versions.parse_version(term.value))


def _order(left: Term, right: Term) -> int:
    return versions.compare(versions.parse_version(left.value), versions.parse_version(right.value))


def _term(text: str, whole: str) -> Term:
    value = text.lstrip("<>!=")
    term = Term(text[: len(text) - len(value)], value.strip())
    if term.operator not in ("", *_ORDERINGS, *_EQUALITIES) or not term.value:
        message = f"cannot read {text!r} in the constraint {whole!r}"
        hint = "write a value, alone or after one of >= > <= < == !="
        raise InvalidInputError(message, hint=hint, code="invalid-constraint")
    if term.operator in _ORDERINGS and versions.try_version(term.value) is None:
        message = f"{term.value!r} in the constraint {whole!r} is not a version"
        hint = "separate the bounds of a range with a space, as in '>= 1.30 < 1.34'"
        raise InvalidInputError(message, hint=hint, code="invalid-version")
    return term


def _holds(term: Term, actual: str) -> bool:
    if not term.operator:
        return actual == term.value
    if term.operator in _ORDERINGS:
        order = versions.compare(versions.parse_version(actual), versions.parse_version(term.value))
        return bool(_ORDERINGS[term.operator](order, 0))
    found, wanted = versions.try_version(actual), versions.try_version(term.value)
    if found and wanted and "." in term.value:
        equal = versions.is_equal(found, wanted)
    else:
        equal = actual == term.value
    return equal != (term.operator == "!=")

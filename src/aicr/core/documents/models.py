"""Documents to frozen types, and back."""

import contextlib
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from aicr.core.booleans import as_boolean
from aicr.core.documents.document import Place
from aicr.core.documents.tree import describe, format_path
from aicr.core.errors import InvalidInputError, Problem, suggest

_EXPECTED: dict[type[inspect.Type], tuple[Any, str]] = {
    inspect.StructType: (dict, "a map"),
    inspect.DictType: (dict, "a map"),
    inspect.VarTupleType: (list, "a list"),
    inspect.ListType: (list, "a list"),
    inspect.StrType: (str, "text"),
    inspect.LiteralType: (str, "text"),
    inspect.BoolType: (bool, "true or false"),
    inspect.IntType: (int, "a whole number"),
}
T = TypeVar("T")


def _conform(value: Any, wanted: inspect.Type, place: Place, problems: list[Problem]) -> Any:
    if _takes_boolean(wanted) and (truth := as_boolean(value)) is not None:
        return truth
    wanted = _chosen(wanted, value)
    if type(wanted) not in _EXPECTED:
        return value
    python_type, expected = _EXPECTED[type(wanted)]
    if python_type is str and isinstance(value, int | float):
        value = place.document.text_at(place.path)
    name = format_path(place.path) or "the document"
    if python_type is not value.__class__:
        message = f"{name} must be {expected}, not {describe(value)}"
        problems.append(Problem(message, place.locate(), code="wrong-type"))
        return value
    match wanted:
        case inspect.StructType():
            return _conform_struct(value, wanted, place, problems)
        case inspect.DictType(value_type=item):
            return {key: _conform(value[key], item, place.child(key), problems) for key in value}
        case inspect.CollectionType(item_type=item):
            return [_conform(each, item, place.child(n), problems) for n, each in enumerate(value)]
        case inspect.LiteralType(values=choices) if value not in choices:
            hint = suggest(value, filter(None, map(str, choices)), "values")
            message = f"{name} cannot be {value!r}"
            problems.append(Problem(message, place.locate(), hint, code="invalid-choice"))
        case inspect.IntType(ge=int(least)) if value < least:
            message = f"{name} must be at least {least}"
            problems.append(Problem(message, place.locate(), code="too-small"))
    return value


def _takes_boolean(wanted: inspect.Type) -> bool:
    """Not where the field also takes any text or number, which then stays what it is."""
    options = wanted.types if isinstance(wanted, inspect.UnionType) else (wanted,)
    kinds = set(map(type, options))
    return inspect.BoolType in kinds and not kinds & {inspect.StrType, inspect.IntType}


def _chosen(wanted: inspect.Type, value: Any) -> inspect.Type:
    if not isinstance(wanted, inspect.UnionType):
        return wanted
    fitting = (
        option
        for option in wanted.types
        if type(value) is _EXPECTED.get(type(option), (type(None),))[0]
    )
    return next(fitting, wanted.types[0])


def _conform_struct(
    value: dict[str, Any], wanted: inspect.StructType, place: Place, problems: list[Problem]
) -> dict[str, Any]:
    fields = {field.encode_name: field for field in wanted.fields}
    within = f" in {format_path(place.path)}" if place.path else ""
    conformed = {}
    for key, item in value.items():
        if key in fields and item is not None:
            conformed[key] = _conform(item, fields[key].type, place.child(key), problems)
        elif key not in fields and wanted.forbid_unknown_fields:
            hint = suggest(key, fields, "keys")
            message = f"unknown key {key!r}{within}"
            problems.append(Problem(message, place.locate(key), hint, code="unknown-key"))
    for key, field in fields.items():
        if field.required and key not in conformed:
            message = f"the required key {key!r} is missing{within}"
            problems.append(Problem(message, place.locate(), code="missing-key"))
    return conformed


class Model(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, rename="camel"
):
    """The base of every type that users write."""


def decode(place: Place, model: type[T]) -> T:
    """Convert a part of a document, reporting every fault with its line."""
    with contextlib.suppress(msgspec.ValidationError):
        return msgspec.convert(place.value, model)
    try:
        return msgspec.convert(conformed(place, model), model)
    except msgspec.ValidationError as error:
        raise InvalidInputError(str(error), at=place.locate(), code="invalid-value") from None


def conformed(place: Place, model: type) -> Any:
    """Plain values that convert as they stand. Unlike the model, they keep stated defaults.

    Text fields get the text that was written, and an empty field is absent.
    """
    with contextlib.suppress(msgspec.ValidationError):
        msgspec.convert(place.value, model)
        return place.value
    # msgspec stops at the first fault, and refuses an unquoted version for a string.
    problems: list[Problem] = []
    value = _conform(place.value, inspect.type_info(model), place, problems)
    InvalidInputError.raise_any(problems)
    return value


def encode(model: object) -> Any:
    """Plain maps and lists that share nothing with the model."""
    return msgspec.json.decode(msgspec.json.encode(model))

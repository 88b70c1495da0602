"""The careful pass over a document that did not convert as it stood."""

from typing import Any

from msgspec import inspect

from aicr.documents.document import Place
from aicr.documents.tree import describe, format_path
from aicr.errors import InvalidInputError, Problem, suggest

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


def conform(place: Place, model: type) -> Any:
    """Give text fields the text that was written, and read an empty field as absent."""
    problems: list[Problem] = []
    value = _conform(place.value, inspect.type_info(model), place, problems)
    InvalidInputError.raise_any(problems)
    return value


def _conform(value: Any, wanted: inspect.Type, place: Place, problems: list[Problem]) -> Any:
    wanted = _chosen(wanted, value)
    if type(wanted) not in _EXPECTED:
        return value
    python_type, expected = _EXPECTED[type(wanted)]
    if python_type is str and isinstance(value, int | float):
        value = place.document.text_at(place.path)
    name = format_path(place.path) or "the document"
    if python_type is not value.__class__:
        problems.append(
            Problem(f"{name} must be {expected}, not {describe(value)}", place.locate())
        )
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
            problems.append(Problem(f"{name} cannot be {value!r}", place.locate(), hint))
        case inspect.IntType(ge=int(least)) if value < least:
            problems.append(Problem(f"{name} must be at least {least}", place.locate()))
    return value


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
            problems.append(Problem(f"unknown key {key!r}{within}", place.locate(key), hint))
    for key, field in fields.items():
        if field.required and key not in conformed:
            problems.append(Problem(f"{key!r} is missing{within}", place.locate()))
    return conformed

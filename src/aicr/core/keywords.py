"""Options as the keyword arguments of Python, and errors in a caller's own names for them."""

import contextlib
import os
import re
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aicr.core.errors import AicrError, Location, Problem
from aicr.core.request import Field, R, bind, fields_of

StrPath = str | os.PathLike[str]
# By flag, what the caller calls it.
Names = Mapping[str, str]

_TYPES = {
    "text": str,
    "switch": bool,
    "count": int,
    "list": Sequence[str],
    "labels": Mapping[str, str] | Sequence[str],
}
# A command to run, and quoted text, which is the user's own, stay as they are.
_FLAG = re.compile(
    r"""(?:(?<!the )\b(?:aicr|helm|kubectl) [a-z]|\.sh )[^\n;,`]*?--[^\n;,`]*"""
    r"""|(?<!\w)'[^'\n]*'|"[^"\n]*"|`[^`\n]*`"""
    r"""|(?<![^\s(])(?P<flag>--[a-z][a-z-]*)(?P<value>=[a-z]+)?(?![\w=-])"""
)


def keyword_type(field: Field) -> Any:
    if field.option.bare:
        return bool | str
    return StrPath if field.option.is_path and field.shape == "text" else _TYPES[field.shape]


def bind_keywords(request: type[R], keywords: Mapping[str, Any]) -> R:
    """None counts as not given, and so does empty text or an empty list, as in a config."""
    fields = {each.keyword: each for each in fields_of(request)}
    require_types(keywords, {name: keyword_type(each) for name, each in fields.items()})
    plain = {name: _plain(value) for name, value in keywords.items() if value is not None}
    arguments = {
        fields[name].flag: value
        for name, value in plain.items()
        if value not in ("", []) or _is_kept_if_empty(fields[name])
    }
    return bind(request, arguments)


def require_types(keywords: Mapping[str, Any], annotations: Mapping[str, Any]) -> None:
    """A misspelt keyword would be ignored, "false" would be true, and True would count as 1."""
    for name, value in keywords.items():
        if name not in annotations:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None and not _fits(value, annotations[name]):
            wanted = getattr(annotations[name], "__name__", annotations[name])
            raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def _is_kept_if_empty(field: Field) -> bool:
    """No tolerations differ from the default ones."""
    return field.option.empty == "given" or (field.shape == "list" and field.default is None)


def _fits(value: object, annotation: Any) -> bool:
    origin = typing.get_origin(annotation) or annotation
    if origin in (types.UnionType, typing.Union):
        return any(_fits(value, each) for each in typing.get_args(annotation))
    if origin is Sequence:
        return isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(isinstance(v, str) for v in value.values())
    return isinstance(value, origin) and not (origin is int and isinstance(value, bool))


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    return list(value) if isinstance(value, tuple) else value


@contextlib.contextmanager
def errors_naming(names: Names) -> Iterator[None]:
    try:
        yield
    except AicrError as error:
        error.problems = tuple(renamed(each, names) for each in error.problems)
        error.args = (error.problems[0].message,)
        raise


def renamed(problem: Problem, names: Names) -> Problem:
    """
    >>> problem = Problem("'--os' needs --stack-name", Location("--os"), "run aicr recipe --os a")
    >>> print(renamed(problem, {"--os": "os", "--stack-name": "stack_name"}))
    os: '--os' needs `stack_name`
      run aicr recipe --os a
    """

    def name_of(found: re.Match[str]) -> str:
        name = names.get(found["flag"])
        return f"`{name}{found['value'] or ''}`" if name else found[0]

    message, at, hint, code = problem
    if at:
        flag, space, entry = at.source.partition(" ")
        at = Location(names.get(flag, flag) + space + entry, at.line)
    return Problem(_FLAG.sub(name_of, message), at, hint and _FLAG.sub(name_of, hint), code)

"""Loading a health check, and evaluating it against a cluster that is faked at the wire."""

import json
from collections.abc import Iterator
from urllib.parse import urlsplit

import samples
from jmespath.functions import Functions

from aicr.core.errors import InvalidInputError
from aicr.incluster import expressions
from aicr.incluster.api import Api, Object
from aicr.incluster.assertions import evaluate
from aicr.recipe.catalog.checks import parse_check

WORDS = [
    *(f"{name}(" for name in Functions.FUNCTION_TABLE),
    *(
        "[?",
        "[*]",
        "[]",
        "[::0]",
        "[1:]",
        "[-1]",
        ".*",
        " | ",
        " || ",
        " && ",
        " == ",
        " > ",
        "@",
        "&",
    ),
    *(
        "`1`",
        "`1e999`",
        "`NaN`",
        "`[]`",
        "'inf'",
        "'nan'",
        "{a: @}",
        "[@, @]",
        "\\(",
        ")\\",
        "null",
    ),
    *("list", "numbers", "text", "count", "metadata: ", "labels: ", "name: ", "namespace: "),
]
_FILES = ("checks/*/*.yaml", "components/*/readiness.yaml")
_STATUS = {
    "count": 2,
    "text": "inf",
    "numbers": [1, 2.5],
    "list": [{"count": 1}, {"count": "a"}, None],
    "conditions": [{"type": "Ready", "status": "True"}],
}
_OBJECT = {
    "metadata": {"name": "a", "namespace": "b"},
    "spec": {"nodeName": "c"},
    "status": _STATUS,
}


class _Cluster(Api):
    """Serves one kind, and one object of it under any name."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind

    def request(self, method: str, path: str, body: bytes | None = None, kind: str = "") -> Object:
        if urlsplit(path).query:
            return {"kind": "List", "metadata": {}, "items": [_OBJECT]}
        if "/things/" in path and self._resources:
            return {**_OBJECT, "kind": self._kind}
        return {"resources": [{"name": "things", "kind": self._kind, "namespaced": True}]}


def seeds() -> Iterator[str]:
    yield from sorted(samples.texts(*_FILES), key=len)[:10]
    for each in samples.maps_within(samples.values(*_FILES)):
        yield from (key for key in each if expressions.is_expression(key) and len(key) < 200)
    for name in Functions.FUNCTION_TABLE:
        yield from (f"({name}({given}))" for given in ("count", "text, text", "list, &count"))
    yield from ("(ceil(to_number(count)))", "(numbers[0:2:1])", "(merge(@, @))", "(avg(numbers))")


def check(data: bytes) -> None:
    """An input is a whole file or, if it starts with a bracket, one expression in a pattern."""
    text = data.decode(errors="replace")
    if text.startswith("("):
        text = json.dumps({"apiVersion": "v1", "kind": "Pod", "status": {text: True}})
    try:
        operations = parse_check(text, "check").operations
    except InvalidInputError:
        return
    finally:
        # It grows with each distinct expression, which would count against the limit on memory.
        expressions.parse.cache_clear()
    for step, verb, place in operations:
        operation = {"step": step, "verb": verb, "resource": place.value}
        verdict = evaluate(_Cluster(place.value["kind"]), operation, "default")
        assert bool(verdict.reasons) == (verdict.outcome != "pass")
        str(verdict).encode()

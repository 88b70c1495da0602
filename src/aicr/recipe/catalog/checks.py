"""Health checks and readiness files: the part of Chainsaw's Test that aicr evaluates."""

from collections.abc import Iterator
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from aicr.core.documents import reader
from aicr.core.documents.document import Document, Place
from aicr.core.documents.models import Model, decode
from aicr.core.documents.tree import MISSING, Tree, lookup
from aicr.core.errors import InvalidInputError, Location, Problem
from aicr.core.kube.quantities import parse_duration
from aicr.incluster.patterns import POLICIES, unsupported
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.layers import ComponentRef

NO_OP = "aicr/no-op-check"

Verb = Literal["assert", "error", "rolledOut"]

_INVALID = "invalid-check"
_MAPS = ((), ("metadata",), ("metadata", "labels"))


class _Target(Model, frozen=True):
    resource: Tree


class _Try(Model, frozen=True):
    description: str = ""
    assertion: _Target | None = msgspec.field(default=None, name="assert")
    error: _Target | None = None
    rolled_out: _Target | None = None


class _Step(Model, frozen=True):
    name: str = ""
    description: str = ""
    operations: tuple[_Try, ...] = msgspec.field(default=(), name="try")


class _Timeouts(Model, frozen=True):
    assertion: str = msgspec.field(default="", name="assert")
    error: str = ""


class _Spec(Model, frozen=True):
    description: str = ""
    timeouts: _Timeouts = _Timeouts()
    steps: tuple[_Step, ...] = ()


class _Test(Model, frozen=True):
    api_version: str
    kind: str
    metadata: Tree = {}
    spec: _Spec = _Spec()


class Operation(Struct, frozen=True):
    step: str
    verb: Verb
    # Of the resource, which is a pattern.
    place: Place


class Check(Struct, frozen=True):
    operations: list[Operation]
    annotations: Tree
    at: Location


def parse_check(text: str, source: str) -> Check:
    """A file holds either Tests, or plain resources that are each asserted."""
    documents, at = reader.read_all(text, source), Location(source)
    tests = [each for each in documents if _is_test(each)]
    if tests and len(tests) < len(documents):
        message = "the check mixes Chainsaw Tests with plain resources"
        hint = "move each resource into an assert of a Test"
        raise InvalidInputError(message, at=at, hint=hint, code=_INVALID)
    annotations: Tree = {}
    operations = [] if tests else [Operation("", "assert", Place(each)) for each in documents]
    for document in tests:
        test = decode(Place(document), _Test)
        annotations |= _annotations(Place(document, ("metadata", "annotations")))
        operations += _operations(test, Place(document, ("spec",)))
    if not operations and annotations.get(NO_OP) != "true":
        hint = f'if that is meant, annotate it with {NO_OP}: "true"'
        message = "the check has no assert or error operation, so it can never fail"
        raise InvalidInputError(message, at=at, hint=hint, code="empty-check")
    InvalidInputError.raise_any(p for each in operations for p in _pattern_problems(each.place))
    return Check(operations, annotations, at)


def health_checks_of(catalog: Catalog, ref: ComponentRef) -> tuple[Check, ...]:
    path = catalog.entry(ref.name).health_check.assert_file
    if ref.health_check_skip:
        return ()
    if ref.health_check_asserts:
        return (parse_check(ref.health_check_asserts, f"healthCheckAsserts of {ref.name}"),)
    return (parse_check(catalog.text(path), catalog.display(path)),) if path else ()


def _is_test(document: Document) -> bool:
    is_chainsaws = str(lookup(document.value, ("apiVersion",))).startswith("chainsaw.kyverno.io/")
    return is_chainsaws and lookup(document.value, ("kind",)) == "Test"


def _annotations(place: Place) -> Tree:
    annotations = place.value or {}
    if not isinstance(annotations, dict):
        message = "the check's annotations must be a map"
        raise InvalidInputError(message, at=place.locate(), code=_INVALID)
    InvalidInputError.raise_any(
        Problem(f"the annotation {key} must be text", place.locate(key), "quote it", _INVALID)
        for key, value in annotations.items()
        if key.startswith("aicr.run/gate-") and not isinstance(value, str)
    )
    return annotations


def _operations(test: _Test, spec: Place) -> Iterator[Operation]:
    for timeout in filter(None, (test.spec.timeouts.assertion, test.spec.timeouts.error)):
        parse_duration(timeout, spec.locate("timeouts"))
    for number, step in enumerate(test.spec.steps):
        for index, entry in enumerate(step.operations):
            place = spec.child("steps", number, "try", index)
            verbs = [verb for verb in get_args(Verb) if place.value.get(verb)]
            if len(verbs) != 1:
                message = "each entry of try needs exactly one of assert, error and rolledOut"
                raise InvalidInputError(message, at=place.locate(), code=_INVALID)
            if entry.rolled_out:
                _check_policy(place.child("rolledOut", "resource"))
            yield Operation(step.name, verbs[0], place.child(verbs[0], "resource"))


def _check_policy(place: Place) -> None:
    group = str(place.value.get("apiVersion")).rpartition("/")[0]
    is_known = (group, str(place.value.get("kind"))) in POLICIES
    if not is_known or place.value.keys() != {"apiVersion", "kind"}:
        kinds = " or ".join(f"{kind} ({group})" for group, kind in POLICIES)
        message = f"rolledOut takes only the apiVersion and kind of a {kinds}"
        hint = "use assert for anything else"
        raise InvalidInputError(message, at=place.locate(), hint=hint, code=_INVALID)


def _pattern_problems(place: Place) -> Iterator[Problem]:
    if not all(isinstance(lookup(place.value, path, {}), dict) for path in _MAPS):
        message = "a resource, its metadata and its labels must be maps"
        yield Problem(message, place.locate(), code=_INVALID)
        return
    yield from _selection_problems(place)
    for path, fault in unsupported(place.value):
        hint = "a check may use plain values, and JMESPath expressions in parentheses"
        yield Problem(fault, place.locate(*path), hint, code="unsupported-expression")


def _selection_problems(place: Place) -> Iterator[Problem]:
    """What picks the objects must be plain text, since access is granted by it when bundling."""
    labels = lookup(place.value, ("metadata", "labels"))
    paths = [("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")]
    paths += [("metadata", "labels", key) for key in labels or () if not str(key).startswith("(")]
    for path in paths:
        # A null name would match no object, so an `error` with one could never fail.
        value = lookup(place.value, path, MISSING)
        is_absent = value is MISSING and len(path) == 2
        if not is_absent and (not isinstance(value, str) or value.startswith("(")):
            message = f"{'.'.join(path)} must be given as plain text"
            hint = "quote a number or a boolean"
            yield Problem(message, place.locate(*path), hint, code=_INVALID)

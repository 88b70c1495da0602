"""Checks that can never pass, or never fail."""

from collections.abc import Iterator

from aicr.catalog.checks import Operation, parse_check
from aicr.catalog.lint.findings import Finding, error
from aicr.documents.tree import leaves

_MANAGED_BY = "app.kubernetes.io/managed-by"


def lint_check(text: str, source: str) -> Iterator[Finding]:
    operations = parse_check(text, source).operations
    asserts = [each for each in operations if each.verb == "assert"]
    if operations and not asserts:
        message = "the check only rules things out, so it passes on an empty cluster"
        yield error(message, operations[0].place, "assert that something exists")
    for operation in operations:
        for path, value in leaves(operation.place.value):
            if _MANAGED_BY in str(path) and "Helm" not in f"{path} {value}":
                message = f"Helm rewrites {_MANAGED_BY}, so this never matches"
                yield error(message, operation.place.child(*path), "use app.kubernetes.io/part-of")
    for operation in asserts:
        if _passes_with_no_pods(operation, operations):
            message = "a DaemonSet that wants no pods passes this"
            yield error(message, operation.place, "assert (desiredNumberScheduled > `0`) too")


def _passes_with_no_pods(operation: Operation, operations: list[Operation]) -> bool:
    resource = operation.place.value
    if resource["kind"] != "DaemonSet" or "==" not in str(resource):
        return False
    about_it = (
        str(each.place.value) for each in operations if each.place.value["kind"] == "DaemonSet"
    )
    return not any(
        bound in text.replace(" ", "") for text in about_it for bound in (">`0`", ">=`1`", "==`0`")
    )

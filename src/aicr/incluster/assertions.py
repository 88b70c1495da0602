"""Evaluating a check's operations against a cluster, once."""

from typing import Literal, NamedTuple

from .api import Api, ApiError, Object, Resource
from .expressions import PatternError, is_expression
from .job import JOB_LABEL
from .operands import OBSERVERS
from .patterns import ROLLED_OUT, Comparison, compare
from .waiting import Observation
from .workloads import dig

_MOST_OBJECTS_SHOWN = 5
_IDENTITY = ("apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.labels")


class Verdict(NamedTuple):
    step: str
    # An error is no answer: the API could not be asked, or the pattern could not be evaluated.
    outcome: Literal["pass", "fail", "error"]
    reasons: tuple[str, ...] = ()
    # The HTTP status behind an error, if there was one.
    status: int = 0
    # What a rolledOut operation saw on the nodes.
    rollout: Observation = Observation([], [])

    def __str__(self) -> str:
        return "\n    ".join((f"step {self.step or 'without a name'}:", *self.reasons))


def evaluate(api: Api, operation: Object, namespace: str) -> Verdict:
    """An operation has a `step`, a `verb` (assert, error or rolledOut) and a `resource`."""
    step, pattern = operation["step"], operation["resource"]
    try:
        resource = api.resource(pattern["apiVersion"], pattern["kind"])
        if resource is None:
            # Also for `error`: a misspelt kind must not pass.
            reason = f"the cluster does not serve {pattern['kind']} in {pattern['apiVersion']}"
            return Verdict(step, "fail", (reason,))
        namespace = pattern.get("metadata", {}).get("namespace", namespace)
        selected = _select(api, resource, pattern, namespace)
        if operation["verb"] == ROLLED_OUT:
            rollout = _rollout(api, pattern, selected, namespace)
            causes = (*dict.fromkeys(rollout.unmet), *rollout.faults)
            return Verdict(step, "fail" if causes else "pass", causes, rollout=rollout)
        judged = [(each, _judge(pattern, each)) for each in selected]
    except (ApiError, PatternError) as error:
        return Verdict(step, "error", (str(error),), getattr(error, "status", 0))
    matches = [(each, found) for each, found in judged if all(c.holds for c in found)]
    if operation["verb"] == "error":
        reasons = [_forbidden(each, found) for each, found in matches]
    elif matches:
        reasons = []
    else:
        reasons = [_mismatch(each, found) for each, found in judged]
        reasons = reasons or [_absence(pattern, namespace if resource.namespaced else "")]
    if len(reasons) > _MOST_OBJECTS_SHOWN:
        reasons[_MOST_OBJECTS_SHOWN:] = [f"and {len(reasons) - _MOST_OBJECTS_SHOWN} more"]
    return Verdict(step, "fail" if reasons else "pass", tuple(reasons))


def _rollout(api: Api, pattern: Object, selected: list[Object], namespace: str) -> Observation:
    # An operator acts on one policy, and marks any other in one of these two spellings.
    policies = [p for p in selected if dig(p, "status", "state") not in ("ignored", "ignore")]
    if not policies:
        return Observation([_absence(pattern, "")], [])
    observe = OBSERVERS[pattern["apiVersion"].rpartition("/")[0], pattern["kind"]]
    return observe(api, policies, namespace)


def _select(api: Api, resource: Resource, pattern: Object, namespace: str) -> list[Object]:
    if name := pattern.get("metadata", {}).get("name"):
        found = api.find(resource.path(namespace, name))
        return [found] if found else []
    terms = _label_terms(pattern)
    if pattern["kind"] == "Pod":
        # Else the failed pod of a gate's last attempt would fail every later one.
        terms.append(f"!{JOB_LABEL}")
    identity = {"apiVersion": pattern["apiVersion"], "kind": pattern["kind"]}
    return [item | identity for item in api.items(resource.path(namespace), ",".join(terms))]


def _label_terms(pattern: Object) -> list[str]:
    labels = pattern.get("metadata", {}).get("labels", {})
    return [f"{key}={value}" for key, value in labels.items() if not is_expression(key)]


def _judge(pattern: Object, candidate: Object) -> list[Comparison]:
    try:
        comparisons = list(compare(pattern, candidate))
    except PatternError as error:
        raise PatternError(f"{_name(candidate)}: {error}") from None
    if candidate["kind"] == "Secret":
        return [each._replace(found="a value that is not shown") for each in comparisons]
    return comparisons


def _name(found: Object) -> str:
    metadata, spec = found["metadata"], found.get("spec")
    name = "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))
    node = spec.get("nodeName") if isinstance(spec, dict) else None
    return f"{found['kind']} {name}" + (f" on node {node}" if node else "")


def _mismatch(found: Object, comparisons: list[Comparison]) -> str:
    faults = (
        f"{c.field}: expected {c.expected}, found {c.found}" for c in comparisons if not c.holds
    )
    return f"{_name(found)}: {'; '.join(faults)}"


def _forbidden(found: Object, comparisons: list[Comparison]) -> str:
    facts = [f"{c.field} is {c.found}" for c in comparisons if not c.field.startswith(_IDENTITY)]
    return f"{_name(found)} must not match, but {'; '.join(facts) or 'exists'}"


def _absence(pattern: Object, namespace: str) -> str:
    name, terms = pattern.get("metadata", {}).get("name"), ",".join(_label_terms(pattern))
    which = f" named {name}" if name else f" labelled {terms}" if terms else ""
    return f"there is no {pattern['kind']}{which}" + (f" in {namespace}" if namespace else "")

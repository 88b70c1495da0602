"""Finding what crashed runs have left in a cluster, and deleting what may go."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, Self, TypeVar

from aicr.clients.kube.client import Cluster
from aicr.clients.kube.errors import ClusterError
from aicr.cluster.pods import true_conditions
from aicr.cluster.runs import RUN_ID, RUN_LABEL, TEST_NAMESPACE_LABEL, polling
from aicr.core.errors import AicrError, Problem, TimedOutError
from aicr.core.kube.well_known import MANAGED_BY_LABEL
from aicr.incluster.api import Object, Resource
from aicr.incluster.workloads import full_name, labels

T = TypeVar("T")
U = TypeVar("U")

_AT_ONCE = 8
_RUN = f"(?P<run>{RUN_ID.pattern})"
# Upstream's validator leaves these without the label of a run.
_VALIDATOR_NAMES = {
    "serviceaccounts": f"aicr-validator-{_RUN}",
    "clusterrolebindings.rbac.authorization.k8s.io": f"aicr-validator-{_RUN}",
    "configmaps": f"aicr-(?:snapshot|validation|(?P<report>ctrf))-{_RUN}(?(report)-[a-z]+)",
}
_VALIDATOR_LABELS = {
    ("app.kubernetes.io/name", "aicr"),
    ("app.kubernetes.io/name", "aicr-validator"),
    (MANAGED_BY_LABEL, "aicr"),
}


class Leftover(NamedTuple):
    # As kubectl takes it: jobs.batch.
    resource: str
    namespace: str
    name: str
    uid: str
    path: str
    run_id: str
    created: datetime
    # Why it is to stay; empty if it is to go.
    spared: str = ""

    @classmethod
    def of(cls, resource: str, kind: Resource, found: Object, run_id: str, spared: str) -> Self:
        metadata = found["metadata"]
        place, uid = (metadata.get("namespace", ""), metadata["name"]), metadata["uid"]
        return cls(resource, *place, uid, kind.path(*place), run_id, created(found), spared)

    def __str__(self) -> str:
        return f"{self.resource} {'/'.join(filter(None, (self.namespace, self.name)))}"


class SweepPlan(NamedTuple):
    leftovers: list[Leftover]
    # Requests that failed, so that there may be more.
    blind_spots: list[ClusterError]

    @property
    def targets(self) -> list[Leftover]:
        return [each for each in self.leftovers if not each.spared]


def created(found: Object) -> datetime:
    return datetime.fromisoformat(found["metadata"]["creationTimestamp"])


def plan_sweep(cluster: Cluster, validator_namespace: str, older_than: float) -> SweepPlan:
    """Kinds come from discovery, as a check may create any."""
    blind_spots: list[ClusterError] = []
    resources = _gather(partial(deletable_kinds, cluster), preferred_versions(cluster), blind_spots)
    found = _gather(lambda each: _found(cluster, each, validator_namespace), resources, blind_spots)
    namespaces = {each.name: each for each in found if each.resource == "namespaces"}
    reasons = _young_runs(found, older_than) | dict(_busy_runs(cluster, namespaces))
    whole = {(each.name, each.run_id) for each in namespaces.values() if not each.spared}
    leftovers = {
        each.uid: each._replace(spared=each.spared or reasons.get(each.run_id, ""))
        for each in found
        if (each.namespace, each.run_id) not in whole
    }
    return SweepPlan(sorted(leftovers.values(), key=lambda each: (each.run_id, each)), blind_spots)


def _gather(
    look: Callable[[T], Iterable[U]], places: list[T], failures: list[ClusterError]
) -> list[U]:
    def attempt(place: T) -> list[U]:
        try:
            return list(look(place))
        except ClusterError as error:
            failures.append(error)
            return []

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return [each for found in pool.map(attempt, places) for each in found]


def preferred_versions(cluster: Cluster) -> list[str]:
    groups = cluster.get("/apis")["groups"]
    return ["v1", *(each["preferredVersion"]["groupVersion"] for each in groups)]


def deletable_kinds(cluster: Cluster, version: str) -> Iterator[Resource]:
    served = cluster.get(f"/apis/{version}" if "/" in version else f"/api/{version}")
    for each in served.get("resources") or ():
        if {"list", "delete"} <= set(each.get("verbs") or ()) and each["name"] != "events":
            yield Resource(version, each["name"], each["namespaced"])


def _found(cluster: Cluster, resource: Resource, validator_namespace: str) -> Iterator[Leftover]:
    kind = f"{resource.plural}.{resource.api_version.rpartition('/')[0]}".rstrip(".")
    leftover = partial(Leftover.of, kind, resource)
    for each in cluster.stream(resource.path(), metadata_only=True, labelSelector=RUN_LABEL):
        metadata, run_id = each["metadata"], labels(each).get(RUN_LABEL, "")
        if RUN_ID.fullmatch(run_id) and metadata["name"].endswith(f"-{run_id}"):
            yield leftover(each, run_id, "")
        elif run_id and not metadata.get("ownerReferences"):
            yield leftover(each, run_id, "its name does not end in the id of a run")
    if kind == "namespaces" or kind in _VALIDATOR_NAMES:
        for each in cluster.stream(resource.path(validator_namespace), metadata_only=True):
            if run_id := _upstream_run(kind, each):
                yield leftover(each, run_id, "")


def _upstream_run(kind: str, found: Object) -> str:
    if kind == "namespaces":
        is_labelled, shape = TEST_NAMESPACE_LABEL in labels(found), f".+-{_RUN}"
    else:
        is_labelled = RUN_LABEL in labels(found) or bool(_VALIDATOR_LABELS & labels(found).items())
        shape = _VALIDATOR_NAMES[kind]
    named = re.fullmatch(shape, found["metadata"]["name"])
    if is_labelled and named and labels(found).get(RUN_LABEL, named["run"]) == named["run"]:
        return named["run"]
    return ""


def _young_runs(found: list[Leftover], older_than: float) -> dict[str, str]:
    now = datetime.now(UTC)
    young = (each for each in found if (now - each.created).total_seconds() < older_than)
    return {each.run_id: "the run is newer than --older-than" for each in young}


def _busy_runs(cluster: Cluster, namespaces: dict[str, Leftover]) -> Iterator[tuple[str, str]]:
    """A failure here ends the sweep: without the Jobs, no run is known to be over."""
    for job in cluster.stream("/apis/batch/v1/jobs", page=100):
        if true_conditions(job, "Complete", "Failed"):
            continue
        home = namespaces.get(job["metadata"]["namespace"])
        marks = " ".join((job["metadata"]["name"], *labels(job).values(), str(home or "")))
        for run_id in RUN_ID.findall(marks):
            yield run_id, f"Job {full_name(job)} has not finished"


class Sweep:
    """Knows what became of each target, however `run` ends."""

    def __init__(self, cluster: Cluster, targets: list[Leftover]) -> None:
        self._cluster = cluster
        # A state, and a reason.
        self.outcomes = dict.fromkeys(targets, ("planned", ""))

    def run(self, seconds: float) -> None:
        for target in self.outcomes:
            self.outcomes[target] = self._delete(target)
        for _ in polling(seconds):
            for target in self._in_state("terminating"):
                self.outcomes[target] = self._progress(target)
            if not self._in_state("terminating"):
                break
        refused = self._problems("failed", "could not be deleted", "not-deleted")
        stuck = self._problems("terminating", "is still terminating", "still-terminating")
        if refused or stuck:
            raise (AicrError if refused else TimedOutError).of([*refused, *stuck])

    def _delete(self, target: Leftover) -> tuple[str, str]:
        try:
            is_ours = self._cluster.delete(target.path, uid=target.uid)
        except ClusterError as error:
            return "failed", str(error)
        return ("terminating", "") if is_ours else ("spared", "another object has taken its name")

    def _progress(self, target: Leftover) -> tuple[str, str]:
        found = self._cluster.find(target.path)
        if found is None or found["metadata"]["uid"] != target.uid:
            return "deleted", ""
        causes = [f"finalizer {name}" for name in found["metadata"].get("finalizers", ())]
        if target.resource == "namespaces":
            conditions = found["status"].get("conditions", ())
            causes += [each["message"] for each in conditions if each["status"] == "True"]
        return "terminating", "; ".join(causes) or "waiting for the API server to remove it"

    def _in_state(self, wanted: str) -> list[Leftover]:
        return [target for target, (state, _) in self.outcomes.items() if state == wanted]

    def _problems(self, state: str, words: str, code: str) -> list[Problem]:
        targets = self._in_state(state)
        return [Problem(f"{t} {words}: {self.outcomes[t][1]}", code=code) for t in targets]

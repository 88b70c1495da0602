"""The first hook of an Argo CD Application: waits until all that comes before it is current.

Stock Argo CD has no health check for Applications, so sync waves order only their writes.
There is no deadline, so that retrying a failed ancestor releases everything below it.
"""

import math
from collections import deque
from typing import Any

from .api import Api, Object, Resource
from .job import JobError, log
from .waiting import Observation, Waiter
from .workloads import dig

STAMP = "aicr.run/stamp"
# Annotations of an Application. Those right before it, as NAME=STAMP parted by spaces:
AWAITS = "aicr.run/awaits"
# A hash of the stamps of all that come before it. An unchanged Application keeps its own stamp, so
# only this tells whether its AWAITS is that of the current bundle.
LINEAGE = "aicr.run/lineage"
# That of each one in AWAITS, as NAME=LINEAGE parted by spaces:
AWAITED_LINEAGES = "aicr.run/awaited-lineages"
# Its last hook, as KIND/NAMESPACE/NAME. A sync can succeed without having run any hook.
EVIDENCE = "aicr.run/evidence"

_APPLICATIONS = Resource("argoproj.io/v1alpha1", "applications", namespaced=True)
_HOOKS = {
    "Job": Resource("batch/v1", "jobs", namespaced=True),
    "ConfigMap": Resource("v1", "configmaps", namespaced=True),
}
_FINISHED = ("Succeeded", "Failed", "Error")


def run(api: Api, spec: Object) -> None:
    def observe() -> Observation:
        reason = obstacle(api, spec["namespace"], spec["application"])
        return Observation([reason] if reason else [], [])

    Waiter(spec | {"timeout": math.inf}).until(observe, window=0)
    log("passed: everything that comes before is current")


def obstacle(api: Api, namespace: str, name: str) -> str:
    """The nearest reason to wait, if any. Raises when the wait must make way instead."""
    own = api.find(_APPLICATIONS.path(namespace, name))
    # Argo CD neither deletes an Application nor starts a newer sync while a hook is running.
    if own is None or dig(own, "metadata", "deletionTimestamp"):
        raise JobError(f"{name} is being deleted")
    syncing = dig(own, "status", "operationState", "syncResult", "sources")
    if not syncing:
        return f"{name}: Argo CD has not yet recorded what this sync applies"
    if not _are_current(own, syncing):
        raise JobError(f"{name} has changed since this sync began; a new sync follows")
    if dig(own, "metadata", "annotations", AWAITS) is None:
        raise JobError(f"{name} has lost its annotation {AWAITS}; sync its parent")
    return _ancestor_in_the_way(api, namespace, own)


def _ancestor_in_the_way(api: Api, namespace: str, own: Object) -> str:
    pending = deque(_awaited(own))
    seen = set(pending)
    while pending:
        name, stamp, lineage = pending.popleft()
        found = api.find(_APPLICATIONS.path(namespace, name))
        if found is None:
            return f"{name}: does not exist"
        if reason := _why_not_synced(found, stamp) or _why_not_proven(api, found, stamp):
            return f"{name}: {reason}"
        annotations = dig(found, "metadata", "annotations") or {}
        if AWAITS not in annotations or (lineage and annotations.get(LINEAGE) != lineage):
            return f"{name}: is not yet as this bundle has it; its parent must sync"
        earlier = [each for each in _awaited(found) if each not in seen]
        seen.update(earlier)
        pending.extend(earlier)
    return ""


def _awaited(application: Object) -> list[tuple[str, str, str]]:
    """The name, stamp and lineage of each one right before it, the nearest first."""
    annotations = application["metadata"]["annotations"]
    stamps, lineages = (
        dict(entry.partition("=")[::2] for entry in annotations.get(key, "").split())
        for key in (AWAITS, AWAITED_LINEAGES)
    )
    return [(name, stamps[name], lineages.get(name, "")) for name in reversed(stamps)]


def _why_not_synced(application: Object, stamp: str) -> str:
    if (found := dig(application, "metadata", "labels", STAMP)) != stamp:
        return f"has the stamp {found}, not {stamp}"
    state = dig(application, "status", "operationState") or {}
    if application.get("operation") or state.get("phase") not in _FINISHED:
        return "is syncing" if state else "has not been synced"
    if _are_current(application, dig(state, "syncResult", "sources")):
        return "" if state["phase"] == "Succeeded" else f"its sync failed: {state.get('message')}"
    # After a revert, an Application is Synced with a failed operation, and no new sync follows.
    sync = dig(application, "status", "sync") or {}
    if sync.get("status") == "Synced" and _are_current(
        application, dig(sync, "comparedTo", "sources")
    ):
        return ""
    return "has not been synced since it changed"


def _why_not_proven(api: Api, application: Object, stamp: str) -> str:
    evidence = dig(application, "metadata", "annotations", EVIDENCE)
    if not evidence:
        return ""
    kind, namespace, name = evidence.split("/")
    hook = api.find(_HOOKS[kind].path(namespace, name))
    if hook is None or dig(hook, "metadata", "labels", STAMP) != stamp:
        return f"its hook {evidence} has not run for {stamp}; give it a full sync"
    conditions = dig(hook, "status", "conditions") or []
    is_complete = any((c["type"], c["status"]) == ("Complete", "True") for c in conditions)
    if kind == "Job" and not is_complete:
        return f"its hook {evidence} has not passed; give it a full sync"
    return ""


def _are_current(application: Object, sources: Any) -> bool:
    return bool(sources) and _stated(sources) == _stated(dig(application, "spec", "sources"))


def _stated(value: Any) -> Any:
    """Argo CD leaves empty and false fields out of the copies that it makes."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _stated(item))}
    return [_stated(item) for item in value] if isinstance(value, list) else value

"""Following one bundle's install in the sandbox: Helm's records, the pods, and what blocks them."""

import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aicr.checks.model import RenderedBundle
from aicr.clients.kube.client import Cluster
from aicr.clients.kube.connection import Connection
from aicr.clients.kube.errors import ClusterError
from aicr.cluster import pods
from aicr.core.kube.well_known import RELEASE_NAME_ANNOTATION
from aicr.incluster.api import Object, Resource
from aicr.incluster.job import JOB_LABEL
from aicr.incluster.workloads import (
    DAEMON_SETS,
    DEPLOYMENTS,
    PODS,
    dig,
    full_name,
    labels,
    name_of,
    ready_since,
)
from aicr.sandbox.pods import FAIL, READY_AFTER, runs_to_completion
from aicr.sandbox.rehearsal.installer import Installer
from aicr.sandbox.rehearsal.staging import Omission, Repositories, stage
from aicr.sandbox.session import Sandbox

_OWNERS = {
    "DaemonSet": DAEMON_SETS,
    "Deployment": DEPLOYMENTS,
    "Job": Resource("batch/v1", "jobs", namespaced=True),
    "ReplicaSet": Resource("apps/v1", "replicasets", namespaced=True),
    "StatefulSet": Resource("apps/v1", "statefulsets", namespaced=True),
}
_POLL_SECONDS = 0.25
_LOOK_SECONDS = 1
# How long nothing must have changed before an obstacle counts as lasting: when the installer has
# started all that it can; when it may be about to start more; and when no obstacle is in sight.
_QUIET_SECONDS, _UNSURE_SECONDS, _BLIND_SECONDS = 3, 15, 90
# A real operator looks at its work again after a few seconds.
_REQUEUE_SECONDS = 6
_WATCHED = ("/api/v1/pods", "/api/v1/nodes", "/api/v1/persistentvolumeclaims")


class Record(NamedTuple):
    """Helm's latest record of a release."""

    revision: int
    status: str


class Installation:
    """What happens to each release. Times are monotonic."""

    def __init__(
        self,
        sandbox: Sandbox,
        bundle: RenderedBundle,
        charts: Repositories,
        omissions: Mapping[str, Omission],
    ) -> None:
        self.bundle, self.omissions = bundle, omissions
        self._sandbox, self._cluster = sandbox, Connection(str(sandbox.kubeconfig)).open()
        self._has_real_controllers = bool(sandbox.containers.workloads.images)
        copy = stage(sandbox, bundle, charts, omissions)
        self.installer = Installer(sandbox, bundle, copy, charts)
        self.before = self.after = SandboxState(self._cluster, bundle)
        self.old_records = self._read_records()
        # Those that this installation has written.
        self.records: dict[str, Record] = {}
        self.started: dict[str, float] = {}
        self.ended: dict[str, float] = {}
        self.began = self._changed_at = time.monotonic()
        self._versions: list[str] = []

    def complete(self) -> None:
        """Starts the installer, and waits. If it is still running afterwards, it is stuck."""
        self.installer.start()
        looked_at = self._changed_at = time.monotonic()
        while True:
            is_running = self.installer.is_running
            self._sandbox.check()
            if self._update_records():
                self._changed_at = time.monotonic()
            elif time.monotonic() - looked_at > _LOOK_SECONDS or not is_running:
                looked_at, quiet = time.monotonic(), self._quiet_seconds()
                if quiet >= (_QUIET_SECONDS if is_running else _LOOK_SECONDS):
                    self.after = SandboxState(self._cluster, self.bundle)
                    if self.after.has_a_timer_running or self._sandbox.containers.is_starting:
                        self._changed_at = time.monotonic()
                    elif quiet >= self._patience(is_running=is_running):
                        return
            time.sleep(_POLL_SECONDS)

    def _update_records(self) -> bool:
        """Whether any has changed."""
        now, old = time.monotonic(), self.old_records
        changed = {
            name: each
            for name, each in self._read_records().items()
            if each not in (old.get(name), self.records.get(name))
        }
        for name, record in changed.items():
            self.records[name], self.ended[name] = record, now
            self.started.setdefault(name, now)
            if record.status in ("deployed", "failed"):
                self._sandbox.progress.info(f"  {now - self.began:4.0f} s  {name}: {record.status}")
        return bool(changed)

    def _read_records(self) -> dict[str, Record]:
        keys = {(each.namespace, each.name) for each in self.bundle.contents.installs}
        path = "/api/v1/secrets"
        found = sorted(
            (Record(int(marks["version"]), marks["status"]), marks["name"])
            for each in self._cluster.stream(path, metadata_only=True, labelSelector="owner=helm")
            if (each["metadata"]["namespace"], (marks := labels(each))["name"]) in keys
        )
        return {name: record for record, name in found}

    def _quiet_seconds(self) -> float:
        """For how long no record, pod, node or claim has changed."""
        versions = [
            each["metadata"]["resourceVersion"]
            for path in _WATCHED
            for each in self._cluster.stream(path, metadata_only=True)
        ]
        if versions != self._versions:
            self._versions, self._changed_at = versions, time.monotonic()
        return time.monotonic() - self._changed_at

    def _patience(self, *, is_running: bool) -> float:
        if self.after.is_unsettled:
            return _BLIND_SECONDS
        if not is_running:
            return _REQUEUE_SECONDS if self._has_real_controllers else 0
        pending = {name for name, e in self.records.items() if e.status.startswith("pending")}
        if not pending or pending - {each.owner.release for each in self.after.obstacles()}:
            return _BLIND_SECONDS
        done = {name for name, each in self.records.items() if each.status == "deployed"}
        ready = {each.name for each in self.bundle.contents.installs if done.issuperset(each.needs)}
        is_all_started = ready <= pending | done | self.installer.failed.keys()
        return (
            _QUIET_SECONDS if is_all_started and not self._has_real_controllers else _UNSURE_SECONDS
        )


class Owner(NamedTuple):
    # As `check` names an object.
    object: str
    # Empty for what no release of the bundle made.
    release: str


class Obstacle(NamedTuple):
    owner: Owner
    # unschedulable, pod-not-ready, pod-refused, claim-pending or gate-waiting
    kind: str
    reason: str


class SandboxState:
    def __init__(self, cluster: Cluster, bundle: RenderedBundle) -> None:
        self._cluster = cluster
        self._hooks = {str(each): each.release for each in bundle.objects() if each.hooks}
        every_pod = cluster.stream(PODS.path())
        self.pods = [pod for pod in every_pod if not pod["metadata"].get("deletionTimestamp")]
        # By uid, with metadata alone.
        self.workloads = {
            each["metadata"]["uid"]: each | {"kind": kind}
            for kind, resource in _OWNERS.items()
            for each in cluster.stream(resource.path(), metadata_only=True)
        }

    def owner(self, found: Object, kind: str = "Pod") -> Owner:
        for reference in found["metadata"].get("ownerReferences", ()):
            if above := self.workloads.get(reference["uid"]):
                return self.owner(above, above["kind"])
        name = f"{kind}/{full_name(found)}"
        # Helm does not mark its hooks.
        release = dig(found, "metadata", "annotations", RELEASE_NAME_ANNOTATION)
        return Owner(name, release or self._hooks.get(name, ""))

    @property
    def has_a_timer_running(self) -> bool:
        """Whether a simulated pod will turn Ready, or end, by itself."""
        return any(
            READY_AFTER in (notes := pod["metadata"].get("annotations", {}))
            and pod["status"].get("phase") == "Running"
            and not ready_since(pod)
            and (runs_to_completion(pod) or notes.get(FAIL) != "true")
            for pod in self.pods
        )

    @property
    def is_unsettled(self) -> bool:
        """Whether the scheduler or the kubelet has yet to look at a pod, as on a busy machine."""
        return any(
            not pod["status"].get(
                "containerStatuses" if pod["spec"].get("nodeName") else "conditions"
            )
            for pod in self.pods
            if pod["spec"]["schedulerName"] == "default-scheduler"
        )

    def obstacles(self) -> Iterator[Obstacle]:
        for pod in self.pods:
            phase, trouble = pod["status"].get("phase"), pods.trouble(pod)
            if trouble and phase != "Failed":
                kind = "pod-not-ready" if pod["spec"].get("nodeName") else "unschedulable"
                yield Obstacle(self.owner(pod), kind, trouble)
            elif JOB_LABEL in labels(pod) and phase == "Running" and (why := self._awaited(pod)):
                yield Obstacle(self.owner(pod), "gate-waiting", f"its Job is still waiting: {why}")
        yield from self._refused_pods()
        for claim in self._cluster.stream("/api/v1/persistentvolumeclaims"):
            is_pending = claim["status"].get("phase") == "Pending"
            if is_pending and (why := pods.last_warning(self._cluster, claim)):
                owner = self._user_of(claim)
                yield Obstacle(owner, "claim-pending", f"claim {full_name(claim)}: {why}")

    def _user_of(self, claim: Object) -> Owner:
        for pod in self.pods:
            is_beside_it = pod["metadata"]["namespace"] == claim["metadata"]["namespace"]
            if is_beside_it and name_of(claim) in pods.claims_of(pod):
                return self.owner(pod)
        return self.owner(claim, "PersistentVolumeClaim")

    def _awaited(self, pod: Object) -> str:
        """What a Job of ours last logged that it waits for. Its log is all that it reports."""
        try:
            log = pods.log_of(self._cluster, pod)
        except ClusterError:
            return ""
        _, waits, last = log.rpartition("s waiting:")
        is_waiting = waits and "holds; watching" not in last
        return " ".join(last.rstrip("0123456789 \n").split()) if is_waiting else ""

    def _refused_pods(self) -> Iterator[Obstacle]:
        with_pods = {
            reference["uid"]
            for pod in self.pods
            for reference in pod["metadata"].get("ownerReferences", ())
        }
        events = self._cluster.stream("/api/v1/events", fieldSelector="reason=FailedCreate")
        latest = {event["involvedObject"].get("uid"): event["message"] for event in events}
        for uid, message in latest.items():
            found = self.workloads.get(uid)
            if found and uid not in with_pods and self._wants_pods(found):
                yield Obstacle(self.owner(found, found["kind"]), "pod-refused", message)

    def _wants_pods(self, found: Object) -> bool:
        path = _OWNERS[found["kind"]].path(found["metadata"]["namespace"], name_of(found))
        whole = self._cluster.find(path)
        status = (whole or {}).get("status", {})
        if found["kind"] == "Job":
            return bool(whole) and not status.get("conditions")
        return bool(dig(whole, "spec", "replicas") or status.get("desiredNumberScheduled"))

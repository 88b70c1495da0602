"""What one run makes in a cluster: named and labelled after the run, and removed at its end."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, Self

from aicr.clients.kube.client import Cluster
from aicr.clients.kube.errors import ClusterError
from aicr.core.errors import Location, NotFoundError, Problem
from aicr.core.kube import names
from aicr.core.signals import postponed
from aicr.incluster.api import Object
from aicr.incluster.workloads import dig

RUN_LABEL = "aicr.run/run-id"
TEST_NAMESPACE_LABEL = "aicr.run/gpu-test-run"
RUN_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{16}")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(8).hex()}"


def polling(seconds: float) -> Iterator[None]:
    """Yields at once, then after ever longer pauses, and a last time at the deadline."""
    deadline, pause = time.monotonic() + seconds, 0.1
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.3, 2)
        yield


def manifest(
    api_version: str, kind: str, name: str, metadata: Mapping[str, Any] = {}, **fields: Any
) -> Object:
    header = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}}
    return header | fields


def find_account(cluster: Cluster, namespace: str, name: str, at: Location) -> Object:
    if found := cluster.find(f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}"):
        return found
    message = f"there is no ServiceAccount {name} in namespace {namespace}"
    raise NotFoundError(message, at=at, hint="create it first", code="unknown-service-account")


class Scratch:
    """Objects that last for a ``with`` block, unless they are to be kept. Any thread may call."""

    def __init__(
        self, cluster: Cluster, run_id: str, warn: Callable[[Problem], None], *, keep: bool = False
    ) -> None:
        self.run_id = run_id
        self._cluster = cluster
        self._warn = warn
        self._keep = keep
        # The UID by path, which is empty until the server has answered.
        self._made: dict[str, str] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        with postponed(), self._lock:
            if self._keep and self._made:
                paths, hint = ", ".join(self._made), "aicr sweep deletes them"
                self._warn(Problem(f"--no-cleanup kept {paths}", hint=hint, code="objects-kept"))
            while self._made and not self._keep:
                self._delete(*self._made.popitem())

    def name(self, prefix: str) -> str:
        """One that no other run has, by which `aicr sweep` knows what it may delete."""
        return names.shorten(prefix, names.MAX_LABEL, suffix=f"-{self.run_id}")

    def create(self, wanted: Object) -> Object:
        metadata = wanted["metadata"]
        labels = metadata.get("labels", {}) | {RUN_LABEL: self.run_id}
        wanted = wanted | {"metadata": metadata | {"labels": labels}}
        path = self._cluster.path_of(wanted)
        # Noted first: an interrupted request may still have arrived.
        with self._lock:
            self._made.setdefault(path, "")
        try:
            created = self._cluster.create(wanted)
        except ClusterError as error:
            if HTTPStatus.BAD_REQUEST <= error.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                with self._lock:
                    if not self._made[path]:
                        del self._made[path]
            raise
        self._made[path] = dig(created, "metadata", "uid") or ""
        return created

    def _delete(self, path: str, uid: str) -> None:
        try:
            self._cluster.delete(path, uid=uid)
        except ClusterError as error:
            message = f"could not delete {path}: {error}"
            self._warn(Problem(message, hint="run aicr sweep later", code="not-deleted"))

"""One GPU node: its labels, the driver manager in its driver pod, and its migration."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from aicr.documents.tree import Tree
from aicr.incluster.workloads import labels, ready_since
from aicr.sandbox import pods
from aicr.sandbox.api import Api
from aicr.sandbox.gpu_operator import driver
from aicr.sandbox.gpu_operator.controls import STATES, Controls

_STATE = "nvidia.com/gpu-driver-upgrade-state"
_OPT_OUT = "nvidia.com/gpu-driver-upgrade.skip"
_REQUIRED, _DONE, _FAILED = STATES[0], STATES[-1], "upgrade-failed"
_PAUSED = "paused-for-driver-upgrade"
# Long enough for the DaemonSet controller to see the label go.
_EVICTION_SECONDS = 0.4


class Situation(NamedTuple):
    node: Tree
    pod: Tree | None
    # Whether the pod was made from the DaemonSet's present template.
    is_current: bool
    controls: Controls

    @property
    def state(self) -> str:
        return labels(self.node).get(_STATE, "")

    @property
    def is_managed(self) -> bool:
        return labels(self.node).get(driver.NODE_LABEL) == "true"

    @property
    def has_new_driver(self) -> bool:
        return bool(self.pod and self.is_current and ready_since(self.pod))

    @property
    def is_migrating(self) -> bool:
        """A node that has failed keeps its turn, as under the real operator."""
        return bool(ready_since(self.node)) and self.state not in ("", _REQUIRED, _DONE)


class GpuNode:
    def __init__(self, api: Api, name: str) -> None:
        self._api = api
        self._path = f"/api/v1/nodes/{name}"
        self._added: set[str] = set()
        self._has_cordoned = False
        self._had_driver = False
        # The driver pod that is starting, the time since which it has been at its step, and the
        # label that it has paused.
        self._starting = ""
        self._since = 0.0
        self._paused: dict[str, str] = {}

    def label(self, node: Tree, *, with_driver: bool) -> None:
        wanted = ["nvidia.com/gpu.present"]
        if with_driver and labels(node).get("nvidia.com/gpu.deploy.operands") != "false":
            wanted.append(driver.NODE_LABEL)
        if missing := [key for key in wanted if key not in labels(node)]:
            self._set(dict.fromkeys(missing, "true"))
            self._added.update(missing)

    def start_driver(self, now: Situation) -> None:
        """The manager is an init container, so it restores the label before the driver is up."""
        if not (now.pod and driver.is_loading(now.pod) and ready_since(now.node)):
            return
        metadata, elapsed = now.pod["metadata"], time.monotonic() - self._since
        if self._starting != metadata["uid"]:
            if self._had_driver and not self._paused:
                self._pause(now.node, driver.eviction_label(now.pod))
            self._starting, self._since = metadata["uid"], time.monotonic()
        elif self._paused:
            if elapsed >= _EVICTION_SECONDS and now.controls.hold != "eviction":
                self._set(self._paused)
                self._paused, self._since = {}, time.monotonic()
        elif elapsed < now.controls.delay or now.controls.hold == "loading":
            return
        elif not now.controls.fails:
            path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
            self._api.patch(path, {"metadata": {"annotations": {pods.READY_AFTER: None}}})
            self._had_driver = True
        elif now.state == "pod-restart-required":
            self._set({_STATE: _FAILED})

    def migrate(self, now: Situation, *, may_begin: bool) -> bool:
        """Take one step. True if that began the node's turn."""
        if now.state and now.state == now.controls.hold:
            return False
        state = self._next_state(now, may_begin)
        if state != now.state:
            self._set({_STATE: state})
        return state == "cordon-required"

    def forget_state(self, now: Situation) -> None:
        if now.state:
            self._uncordon()
            self._set({_STATE: None})

    def clean_up(self) -> None:
        self._uncordon()
        self._set({**dict.fromkeys((*self._added, _STATE)), **self._paused})

    def _next_state(self, now: Situation, may_begin: bool) -> str:
        is_outdated = now.pod is not None and not now.is_current
        if now.state not in (*STATES[:-1], _FAILED):
            # A new node is called done whether or not its driver is up.
            return _REQUIRED if is_outdated else _DONE
        if not ready_since(now.node):
            return now.state
        if now.state == _REQUIRED and (not may_begin or labels(now.node).get(_OPT_OUT) == "true"):
            return _REQUIRED
        if now.state == _FAILED:
            return "uncordon-required" if now.has_new_driver else _FAILED
        if now.state == "pod-restart-required" and not now.has_new_driver:
            if now.pod and is_outdated:
                metadata = now.pod["metadata"]
                path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
                self._api.delete(path)
            return now.state
        if now.state == "cordon-required" and not now.node["spec"].get("unschedulable"):
            self._api.patch(self._path, {"spec": {"unschedulable": True}})
            self._has_cordoned = True
        if now.state == "uncordon-required":
            self._uncordon()
        return STATES[STATES.index(now.state) + 1]

    def _pause(self, node: Tree, key: str) -> None:
        value = labels(node).get(key, "false")
        if value != "false":
            self._set({key: _PAUSED if value == "true" else f"{value}_{_PAUSED}"})
            self._paused = {key: value}

    def _uncordon(self) -> None:
        if self._has_cordoned:
            self._api.patch(self._path, {"spec": {"unschedulable": None}})
            self._has_cordoned = False

    def _set(self, changed: Mapping[str, str | None]) -> None:
        self._api.patch(self._path, {"metadata": {"labels": dict(changed)}})

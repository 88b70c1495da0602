"""Executes the pods of our own Jobs, and says how each is doing."""

import os
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from aicr.bundles import job_code
from aicr.core.documents.tree import Tree
from aicr.core.errors import AicrError
from aicr.core.kube.nodes import is_ready
from aicr.incluster.workloads import full_name
from aicr.sandbox import bubblewrap, own_pods
from aicr.sandbox.api import LOOPBACK, ApiError
from aicr.sandbox.containers.pod_inputs import pod_token
from aicr.sandbox.control_plane import ProcessGroup
from aicr.sandbox.nodes import timestamp
from aicr.sandbox.pods import Report, State
from aicr.sandbox.simulation import Simulation

_EXECUTED = "executed by aicr sandbox with this machine's Python: the image was not pulled"
_POLL_SECONDS = 0.1
_WAIT_SECONDS = 0.5
# What a container runtime reports for a container that it could not start.
_START_ERROR = 128
# The kubelet's limits for a termination message that is taken from the log.
_MESSAGE_LINES = 80
_MESSAGE_BYTES = 2048


class _PendingError(Exception):
    """A real kubelet would also leave the pod Pending."""


@dataclass
class Run:
    log: Path
    started: str
    since: float
    process: bubblewrap.ConfinedProcess | None = None
    result: Report | None = None
    terminating_since: float | None = None
    last_signal: float = float("-inf")
    killed: bool = False

    @property
    def may_log_more(self) -> bool:
        return self.result is None and not self.killed


class Runner:
    """The kubelet's thread drives it. Any thread may call ``run_of`` and ``close``."""

    def __init__(
        self,
        simulation: Simulation,
        group: ProcessGroup,
        authority: Path,
        api_port: Callable[[], int],
        node_roots: Mapping[str, Path],
    ) -> None:
        self._simulation, self._api, self._group = simulation, simulation.api, group
        self._authority, self._api_port, self._node_roots = authority, api_port, node_roots
        self._runs: dict[str, Run] = {}
        self._lock = threading.Lock()
        self._closed = False

    def run_of(self, pod: Tree) -> Run | None:
        return self._runs.get(pod["metadata"]["uid"])

    def executes(self, pod: Tree) -> bool:
        """A pod that looks like ours is executed or fails, unless it has a stand-in."""
        if self._simulation.stand_ins.of(pod):
            return False
        return self.run_of(pod) is not None or own_pods.looks_like_ours(pod)

    def sync(self, pod: Tree) -> Report:
        """Start the pod, or end it, if that is due."""
        with self._lock:
            if self._closed:
                raise ApiError("the sandbox has ended")
            run = self.run_of(pod)
            if run is None and "deletionTimestamp" in pod["metadata"]:
                return Report(State.FAILED, "deleted before it started", simulated=False)
            try:
                run = run or self._start(pod)
            except _PendingError as reason:
                return Report(State.WAITING, str(reason), _WAIT_SECONDS, simulated=False)
            return run.result or self._observe(pod, run)

    def forget(self, pod: Tree) -> None:
        with self._lock:
            if not self._closed and (run := self._runs.pop(pod["metadata"]["uid"], None)):
                _kill(run)
                shutil.rmtree(run.log.parent)

    def kill(self, pod: Tree) -> None:
        with self._lock:
            if not self._closed and (run := self.run_of(pod)):
                _kill(run)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for run in self._runs.values():
                _kill(run)

    def _start(self, pod: Tree) -> Run:
        metadata, node = pod["metadata"], pod["spec"]["nodeName"]
        if not is_ready(self._required(f"/api/v1/nodes/{node}")):
            raise _PendingError(f"node {node} is not Ready")
        folder = self._group.folder / "pods" / metadata["uid"]
        folder.mkdir(parents=True, exist_ok=True)
        run = Run(folder / "log", timestamp(), time.monotonic())
        run.log.touch()
        try:
            run.process = bubblewrap.ConfinedProcess(
                job_code.COMMAND,
                mounts=self._write_volumes(pod, folder),
                environment={
                    "HOSTNAME": metadata["name"],
                    "KUBERNETES_SERVICE_HOST": LOOPBACK,
                    "KUBERNETES_SERVICE_PORT": str(self._api_port()),
                },
                log=run.log,
                process_group=self._group.id,
                host_ipc=own_pods.is_probe(pod) and pod["spec"].get("hostIPC", False),
            )
        except own_pods.NotOursError as error:
            reason = (
                f"it was not run, as it looks like a Job of aicr but is not this installation's: "
                f"{error}. Make the bundle again with this aicr"
            )
            self._fail(pod, run, reason)
        except ApiError:
            raise
        except AicrError as error:
            self._fail(pod, run, f"it was not run: {error}")
        self._runs[metadata["uid"]] = run
        return run

    def _write_volumes(self, pod: Tree, folder: Path) -> dict[str, Path]:
        own_pods.check_shape(pod)
        metadata = pod["metadata"]
        namespace = f"/api/v1/namespaces/{metadata['namespace']}"
        volume = own_pods.volume_at(pod, job_code.MOUNT)
        config_map = self._required(f"{namespace}/configmaps/{volume['configMap']['name']}")
        code = own_pods.checked_files(pod, config_map)
        if own_pods.is_probe(pod):
            root = self._node_roots.get(pod["spec"]["nodeName"])
            node = own_pods.node_mounts(pod, root)
            return {job_code.MOUNT: write_files(folder / "code", code), **node}
        with _pending_if_absent():
            token = pod_token(self._api, pod, own_pods.token_source(pod))
        identity = {
            "token": token,
            "ca.crt": self._authority.read_text(),
            "namespace": metadata["namespace"],
        }
        return {
            job_code.MOUNT: write_files(folder / "code", code),
            own_pods.ACCOUNT_MOUNT: write_files(folder / "account", identity),
        }

    def _required(self, path: str) -> Tree:
        with _pending_if_absent():
            return self._api.get(path)

    def _observe(self, pod: Tree, run: Run) -> Report:
        assert run.process is not None
        if run.process.running:
            _end_if_due(pod, run, run.process)
            state = {"running": {"startedAt": run.started}}
            return Report(State.READY, _EXECUTED, _POLL_SECONDS, simulated=False, container=state)
        code = run.process.exit_code
        if code is None:
            reason = f"bubblewrap could not run it, or was killed. {bubblewrap.REQUIREMENTS}"
            return self._fail(pod, run, reason)
        return _finish(pod, run, code, "Error" if code else "Completed", _EXECUTED)

    def _fail(self, pod: Tree, run: Run, reason: str) -> Report:
        text = f"pod {full_name(pod)} fails: {reason}"
        with run.log.open("a", encoding="utf-8") as log:
            log.write(f"aicr sandbox: {text}\n")
        self._simulation.warn(text, "pod-not-run")
        return _finish(pod, run, _START_ERROR, "StartError", reason)


@contextmanager
def _pending_if_absent() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            raise _PendingError(str(error)) from error
        raise


def _end_if_due(pod: Tree, run: Run, process: bubblewrap.ConfinedProcess) -> None:
    now = time.monotonic()
    overdue = now - run.since > pod["spec"].get("activeDeadlineSeconds", float("inf"))
    if not overdue and "deletionTimestamp" not in pod["metadata"]:
        return
    run.terminating_since = run.terminating_since or now
    usual_grace = pod["spec"]["terminationGracePeriodSeconds"]
    grace = pod["metadata"].get("deletionGracePeriodSeconds", usual_grace)
    if now - run.terminating_since >= grace:
        process.send(signal.SIGKILL)
    elif now - run.last_signal > 1:
        # Process 1 ignores a signal that comes before it has set its handler.
        process.send(signal.SIGTERM)
        run.last_signal = now


def _finish(pod: Tree, run: Run, code: int, reason: str, message: str) -> Report:
    ending = {
        "exitCode": code,
        "reason": reason,
        "startedAt": run.started,
        "finishedAt": timestamp(),
    }
    if code and pod["spec"]["containers"][0]["terminationMessagePolicy"] == "FallbackToLogsOnError":
        with run.log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _MESSAGE_BYTES))
            ending["message"] = b"".join(log.readlines()[-_MESSAGE_LINES:]).decode(errors="replace")
    state = State.FAILED if code else State.SUCCEEDED
    run.result = Report(state, message, simulated=False, container={"terminated": ending})
    return run.result


def _kill(run: Run) -> None:
    if run.process:
        run.process.kill()
    run.killed = True


def write_files(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder

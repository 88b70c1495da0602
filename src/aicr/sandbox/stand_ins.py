"""What chosen simulated pods are to report, in place of running and succeeding."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from aicr.core.documents.tree import Tree


class StandIn(NamedTuple):
    # One text for all containers, or one for each by name.
    log: str | dict[str, str] = ""
    # None: it goes on running.
    exit_code: int | None = 0
    # The termination message, or that of the wait.
    message: str = ""
    # In place of Completed or Error, as in OOMKilled.
    reason: str = ""
    # If set, it never starts, for this reason: ImagePullBackOff, say.
    waiting: str = ""


Script = Callable[[Tree], StandIn | None]


class StandIns:
    """A script is asked once about each pod that reaches a node."""

    def __init__(self) -> None:
        self._scripts: list[Script] = []
        self._chosen: dict[str, StandIn | None] = {}
        self._lock = threading.Lock()

    @contextmanager
    def scripted(self, script: Script) -> Iterator[None]:
        self._scripts.insert(0, script)
        try:
            yield
        finally:
            self._scripts.remove(script)

    def of(self, pod: Tree) -> StandIn | None:
        uid = pod["metadata"]["uid"]
        with self._lock:
            if uid not in self._chosen:
                answers = (script(pod) for script in self._scripts.copy())
                self._chosen[uid] = next(filter(None, answers), None)
            return self._chosen[uid]

    def forget(self, pod: Tree) -> None:
        self._chosen.pop(pod["metadata"]["uid"], None)

"""Progress on standard error: a board that is redrawn on a terminal, and plain lines elsewhere."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aicr.app.cli import console
from aicr.core.errors import Problem
from aicr.core.progress import Progress
from aicr.core.text import printable

_SECONDS_BETWEEN_LINES = 15


class Lines(Progress):
    def __init__(self, planned: Mapping[str, str] = {}, *, announces: bool = False) -> None:
        self._planned, self._announces, self._lock = planned, announces, threading.RLock()
        self._said_at: dict[str, float] = {}

    def started(self, task: str) -> None:
        self._said_at[task] = time.monotonic()
        if self._announces:
            self._say(task, "started")

    def waiting(self, task: str, reason: str) -> None:
        if time.monotonic() - self._said_at[task] > _SECONDS_BETWEEN_LINES:
            self._say(task, f"waiting: {reason}")

    def output(self, task: str, line: str) -> None:
        self.info(line)

    def ended(self, task: str, outcome: str = "") -> None:
        if outcome and task not in self._planned:
            self._say(task, outcome)

    def info(self, text: str) -> None:
        with self._lock:
            console.info(text)

    def warn(self, problem: Problem) -> None:
        with self._lock:
            console.warn(problem)

    def close(self) -> None:
        pass

    def _say(self, task: str, text: str) -> None:
        self._said_at[task] = time.monotonic()
        self.info(f"{task}: {text}".replace("\n", "\n  "))


class _Board(Lines):
    """A row for each running or planned task, with the last that it said."""

    def __init__(self, planned: Mapping[str, str]) -> None:
        super().__init__(planned)
        self._board: Any = None
        self._rows = {task: self._new_row(task, state) for task, state in planned.items()}
        self._running: set[str] = set()

    def started(self, task: str) -> None:
        with self._lock:
            if task not in self._rows:
                self._rows[task] = self._new_row(task, "")
            self._running.add(task)
        self._board.start_task(self._rows[task])
        self._board.update(self._rows[task], state="running")

    def waiting(self, task: str, reason: str) -> None:
        self._board.update(self._rows[task], status=_one_line(reason))

    def output(self, task: str, line: str) -> None:
        text = line.removeprefix(f"[{task}] ")
        if task in self._running:
            self.waiting(task, text)
        if task not in self._running or text.lower().startswith("warning"):
            self.info(line)

    def ended(self, task: str, outcome: str = "") -> None:
        self._running.discard(task)
        if task in self._planned:
            self._board.stop_task(self._rows[task])
            self._board.update(self._rows[task], state=outcome, status="")
        elif task in self._rows:
            self._board.remove_task(self._rows.pop(task))
        super().ended(task, outcome)

    def close(self) -> None:
        for task in self._running & self._planned.keys():
            self.ended(task, "stopped")
        if self._board:
            self._board.stop()

    def _new_row(self, task: str, state: str) -> object:
        self._board = self._board or _started_board(stays=bool(self._planned))
        return self._board.add_task(
            _one_line(task), start=False, total=None, state=state, status=""
        )


@contextmanager
def shown(planned: Mapping[str, str] = {}, *, announces: bool = False) -> Iterator[Progress]:
    """`planned` tasks, each with its first state, keep their rows, and print their own ends.

    `announces` is for tasks that may be silent for minutes.
    """
    progress = _Board(planned) if console.can_redraw() else Lines(planned, announces=announces)
    try:
        yield progress
    finally:
        progress.close()


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _started_board(*, stays: bool) -> Any:
    # rich is slow to import, and most runs start no task.
    from rich import progress  # noqa: PLC0415
    from rich.console import Console  # noqa: PLC0415
    from rich.table import Column  # noqa: PLC0415

    status = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    board = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[state]}", markup=False),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False, table_column=status),
        console=Console(stderr=True),
        transient=not stays,
        expand=True,
    )
    board.start()
    return board

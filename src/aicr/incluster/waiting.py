"""Polling until something has held for a while, and saying why it does not yet."""

import time
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from .api import ApiError, Object
from .job import JobError, log

T = TypeVar("T")

_LOG_SECONDS = 60


class Observation(NamedTuple):
    # Why it does not hold. Empty means that it does.
    unmet: list[str]
    # Faults that end the wait if they last: errors of the API, or a failure that was reported.
    faults: list[str]
    # Facts that count as progress the first time that they are seen.
    progress: frozenset[Hashable] = frozenset()
    # What a pass does not cover.
    remarks: tuple[str, ...] = ()


class Waiter:
    """The waits of a Job share its deadline. Its spec has `timeout`, `window` and maybe `stall`."""

    def __init__(self, spec: Object) -> None:
        self.window: float = spec["window"]
        self._timeout: float = spec["timeout"]
        self._stall: float = spec.get("stall") or self._timeout
        self._poll = min(max(self.window / 5, 0.2), 10)
        self._patience = max(self.window * 4, 2)
        self._deadline = time.monotonic() + self._timeout

    def result_of(self, call: Callable[[], T]) -> T:
        """Call again after an error of the API, for as long as it may be a passing one."""
        results = []

        def observe() -> Observation:
            results.append(call())
            return Observation([], [])

        self.until(observe, window=0)
        return results[-1]

    def until(self, observe: Callable[[], Observation], *, window: float) -> None:
        held_since = faulty_since = None
        seen: set[Hashable] = set()
        progressed = logged_at = time.monotonic()
        logged = ""
        last_unmet: list[str] = []
        while True:
            found, now = _observed(observe), time.monotonic()
            last_unmet = found.unmet or last_unmet
            held_since = None if found.unmet or found.faults else held_since or now
            faulty_since = (faulty_since or now) if found.faults else None
            if held_since and now - held_since >= window:
                return
            if found.progress - seen or held_since:
                seen, progressed = seen | found.progress, now
            # An error at the end must not hide what had been wrong until then.
            reasons = "\n  ".join(("", *last_unmet, *found.faults))
            self._give_up_if_due(reasons, now - progressed, now - (faulty_since or now))
            state = f"holds; watching for {window:g} s" if held_since else f"waiting:{reasons}"
            if state != logged or now - logged_at > _LOG_SECONDS:
                log(state)
                logged, logged_at = state, now
            time.sleep(self._poll)

    def _give_up_if_due(self, reasons: str, idle: float, faulty: float) -> None:
        if faulty > self._patience:
            raise JobError(f"a fault has lasted for {self._patience:g} s:{reasons}")
        if time.monotonic() > self._deadline:
            raise JobError(
                f"gave up after {self._timeout:g} s:{reasons or ' it did not hold for long'}"
            )
        if idle > self._stall:
            raise JobError(f"gave up after {self._stall:g} s with no progress:{reasons}")


def _observed(observe: Callable[[], Observation]) -> Observation:
    try:
        return observe()
    except ApiError as error:
        return Observation([], [str(error)])

"""Node tuning reboots nodes, so it must know which ones, and whom not to evict."""

from collections.abc import Iterator

from aicr.errors import Problem
from aicr.stack.scheduling import paths_by_flag
from aicr.stack.validations.context import Context


def workload_selector_missing(context: Context) -> Iterator[Problem]:
    return _missing(context, "--workload-selector")


def accelerated_selector_missing(context: Context) -> Iterator[Problem]:
    return _missing(context, "--accelerated-node-selector")


def _missing(context: Context, flag: str) -> Iterator[Problem]:
    subject = context.subject
    if not any(map(subject.get, paths_by_flag(subject.entry)[flag])):
        yield Problem(f"{subject.name} has no {flag}")

"""Node tuning reboots nodes, so it must know which ones, and whom not to evict."""

from collections.abc import Iterator

from aicr.documents.paths import parse_path
from aicr.documents.tree import lookup
from aicr.errors import Problem
from aicr.stack.scheduling import paths_by_flag
from aicr.stack.validations.context import Advisory, Context


def workload_selector_missing(context: Context) -> Iterator[Problem]:
    return _missing(context, "--workload-selector")


def accelerated_selector_missing(context: Context) -> Iterator[Problem]:
    return _missing(context, "--accelerated-node-selector")


def _missing(context: Context, flag: str) -> Iterator[Problem]:
    subject = context.subject
    if not any(map(subject.get, paths_by_flag(subject.entry)[flag])):
        yield Problem(f"{subject.name} has no {flag}")


def wildcard_accelerated_toleration(context: Context) -> Iterator[Problem]:
    subject = context.subject
    for path in paths_by_flag(subject.entry)["--accelerated-node-toleration"]:
        tolerations = subject.collection(parse_path(path), list)
        # With none at all, the manifests tolerate everything.
        if not tolerations or not all(lookup(each, ("key",)) for each in tolerations):
            yield Problem(
                f"{subject.name} has a toleration with no key",
                subject.origin(path),
                "give a keyed one: --accelerated-node-toleration nvidia.com/gpu:NoSchedule",
            )


def host_kernel_granule(context: Context) -> Iterator[Problem]:
    yield Advisory(f"{context.subject.name}: a kernel with 4k pages has no 512M huge pages to pool")


def network_operator_present(context: Context) -> Iterator[Problem]:
    subject = context.subject
    if "network-operator" not in context.drafts and subject.get("tuningEnabled") is not False:
        yield Problem(f"{subject.name} needs network-operator", hint="disable both, or neither")

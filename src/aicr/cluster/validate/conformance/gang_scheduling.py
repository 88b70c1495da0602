"""KAI Scheduler places all pods of a gang or none."""

from collections.abc import Iterator, Mapping, Sequence

from aicr.cluster.pods import condition_of
from aicr.cluster.validate import workloads
from aicr.cluster.validate.model import Context, FailedError, check
from aicr.incluster.api import Object
from aicr.incluster.workloads import full_name, name_of

_SCHEDULER = "kai-scheduler"
# KAI decides once a second, and another process does the binding.
_SETTLING_SECONDS = 2


@check("gang-scheduling", minutes=10, images=(workloads.BUSYBOX,), requirement="gang_scheduling")
def gang_scheduling(context: Context) -> str:
    """The gang scheduler places all pods of a gang or none."""
    queue = context.component(_SCHEDULER).get("defaultQueue.childName", "default-queue")
    queues = context.objects("scheduling.run.ai/v2", "Queue")
    if queue not in (name_of(each) for each in queues):
        raise FailedError(f"there is no Queue {queue}; KAI's chart creates it on first install")

    whole = _submit(context, queue, "whole", {"first": (), "second": ()})
    nodes = [pod["spec"]["nodeName"] for pod in workloads.await_running(context, *whole)]
    context.note(f"a gang of 2 in Queue {queue} runs on {' and '.join(nodes)}")

    # One member fits where its twin runs. No autoscaler can supply a node of a given name.
    nowhere = context.scratch.name("no-such-node")
    blocked = _submit(context, queue, "blocked", {"fits": nodes[:1], "misfit": (nowhere,)})
    context.until(lambda: _why_undecided(context, blocked))
    context.pause(_SETTLING_SECONDS)
    for pod in _unbound(context, blocked):
        context.note(f"pod {full_name(pod)} was refused: {_refusal(pod)}")
    return "all pods of a gang that fits ran, and no pod was bound of a gang that does not fit"


def _submit(
    context: Context, queue: str, gang: str, members: Mapping[str, Sequence[str]]
) -> list[Object]:
    """KAI keeps a PodGroup as written only for pods that name it and have no owner."""
    metadata = {"labels": {"kai.scheduler/queue": queue}}
    group = {"minMember": len(members), "queue": queue, "markUnschedulable": True}
    context.create("scheduling.run.ai/v2alpha2", "PodGroup", gang, metadata, spec=group)
    metadata["annotations"] = {"pod-group-name": gang}
    started = []
    for member, nodes in members.items():
        spec = workloads.idle_pod_spec(context, nodes=nodes) | {"schedulerName": _SCHEDULER}
        started.append(context.create("v1", "Pod", f"{gang}-{member}", metadata, spec=spec))
    return started


def _unbound(context: Context, gang: Sequence[Object]) -> list[Object]:
    found = [context.refresh(pod) for pod in gang]
    bound = [
        f"part of a gang that cannot fit was bound: pod {full_name(pod)} is on node {node}"
        for pod in found
        if (node := pod["spec"].get("nodeName"))
    ]
    if bound:
        raise FailedError(*bound)
    return found


def _why_undecided(context: Context, gang: Sequence[Object]) -> Iterator[str]:
    """Any scheduler refuses the misfit. Only one that sees the gang refuses the other too."""
    for pod in _unbound(context, gang):
        if not _refusal(pod):
            yield f"{_SCHEDULER} has neither bound nor refused pod {full_name(pod)}"


def _refusal(pod: Object) -> str:
    found = condition_of(pod, "PodScheduled")
    is_refused = found.get("reason") == "Unschedulable"
    return str(found.get("message") or found["reason"]) if is_refused else ""

import pytest

from support.acting import on_each
from support.validation import BRIEF

pytestmark = pytest.mark.cluster


@pytest.fixture
def kai(validation):
    validation.component("kai-scheduler")
    validation.crd("scheduling.run.ai/v2", "Queue", "queues", namespaced=False)
    validation.crd("scheduling.run.ai/v2alpha2", "PodGroup", "podgroups")
    return validation


def gang_of(pod):
    return pod["metadata"]["annotations"]["pod-group-name"]


def fits(pod):
    return "no-such-node" not in str(pod["spec"].get("affinity"))


def schedule(kai, *, by_gang):
    api = kai.api
    kai.create("scheduling.run.ai/v2", "Queue", "default-queue")

    def decide(pod):
        namespace, gang = pod["metadata"]["namespace"], gang_of(pod)
        groups = f"/apis/scheduling.run.ai/v2alpha2/namespaces/{namespace}/podgroups"
        size = api.get(f"{groups}/{gang}")["spec"]["minMember"]
        pods = f"/api/v1/namespaces/{namespace}/pods"
        members = [each for each in api.items(pods) if gang_of(each) == gang]
        if len(members) < size:
            return False
        path = f"{pods}/{pod['metadata']['name']}"
        if all(map(fits, members if by_gang else [pod])):
            binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": "gpu-0"}}
            return api.send("POST", f"{path}/binding", binding)
        refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        status = {"conditions": [refusal | {"message": "the gang does not fit"}]}
        return api.send("PATCH", f"{path}/status", {"status": status})

    on_each(kai, "/api/v1/pods", decide)


def test_a_scheduler_that_places_all_or_none_passes(kai):
    schedule(kai, by_gang=True)

    outcome = kai.run("gang-scheduling")

    outcome.passed("a gang that fits ran")
    assert "blocked-fits was refused: the gang does not fit" in outcome.evidence


def test_a_scheduler_that_binds_part_of_a_gang_fails(kai):
    schedule(kai, by_gang=False)

    kai.run("gang-scheduling").failed("part of a gang", "blocked-fits is on node gpu-0")


def test_silence_about_the_gang_that_cannot_fit_is_no_proof(kai):
    kai.create("scheduling.run.ai/v2", "Queue", "default-queue")
    metadata = {"namespace": "any", "name": "whole"}
    ran = {"metadata": metadata, "spec": {"nodeName": "gpu-0"}, "status": {"phase": "Succeeded"}}
    kai.wire.answer("GET .*/pods/whole-", (200, ran))
    kai.wire.answer("GET .*/serviceaccounts/default", (200, {"kind": "ServiceAccount"}))

    outcome = kai.run("gang-scheduling", timeout=BRIEF)

    outcome.failed("neither bound nor refused", "blocked-fits")


def test_the_queue_is_the_one_that_the_values_name(kai):
    kai.component("kai-scheduler", {"defaultQueue": {"childName": "team"}})
    kai.create("scheduling.run.ai/v2", "Queue", "default-queue")

    kai.run("gang-scheduling", timeout=BRIEF).failed("there is no Queue team")

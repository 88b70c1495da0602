import pytest

from aicr.clients.kube.connection import Connection
from aicr.clients.kube.errors import ClusterError
from aicr.cluster.runs import Scratch, new_run_id
from support.commands import problem_among
from support.wire import DROP, status

pytestmark = pytest.mark.cluster


@pytest.fixture
def client(wire):
    return Connection(str(wire.kubeconfig)).open()


@pytest.fixture
def wanted(namespace):
    metadata = {"name": "scratch", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}


def test_an_object_that_took_the_name_outlives_the_run(client, wanted):
    with Scratch(client, new_run_id(), pytest.fail) as scratch:
        path = client.path_of(scratch.create(wanted))
        client.delete(path)
        theirs = client.create(wanted)

    assert client.find(path) == theirs


def test_an_object_whose_creation_was_not_answered_goes_by_its_name(client, wire, wanted):
    def lose_the_answer(request):
        assert request.passed_on()[0] == 201
        return DROP

    wire.answer("POST", lose_the_answer)

    with Scratch(client, new_run_id(), pytest.fail) as scratch:
        with pytest.raises(ClusterError, match="no answer"):
            scratch.create(wanted)
        assert client.find(client.path_of(wanted))

    assert client.find(client.path_of(wanted)) is None


def test_another_conflict_is_a_warning(client, wire, wanted):
    warnings = []
    wire.answer("DELETE", status(409, "not now"))

    with Scratch(client, new_run_id(), warnings.append) as scratch:
        path = client.path_of(scratch.create(wanted))

    wire.rules.clear()
    client.delete(path)
    assert warnings == [problem_among(warnings, "not-deleted", naming=(path, "409 not now"))]

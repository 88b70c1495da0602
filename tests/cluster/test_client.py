import pytest

from aicr.clients.kube.connection import Connection
from aicr.clients.kube.errors import ClusterError
from support.commands import aicr
from support.errors import raises
from support.wire import DROP, status

pytestmark = pytest.mark.cluster


@pytest.fixture
def client(wire):
    return Connection(str(wire.kubeconfig)).open()


@pytest.fixture
def five_secrets(sandbox, namespace):
    path = f"/api/v1/namespaces/{namespace}/secrets"
    for name in "abcde":
        sandbox.api.create(path, {"metadata": {"name": name}, "stringData": {"key": name}})
    return path


def test_a_list_is_read_page_by_page(client, wire, five_secrets):
    listed = list(client.stream(five_secrets, page=2, metadata_only=True))

    assert [each["metadata"]["name"] for each in listed] == list("abcde")
    assert (len(wire.seen), any("data" in each for each in listed)) == (3, False)


def test_a_page_that_fails_does_not_end_the_list_quietly(client, wire, five_secrets):
    wire.answer("continue=", status(410, "too old"))

    with raises(ClusterError, "http-410", naming="too old"):
        list(client.stream(five_secrets, page=2))


@pytest.mark.parametrize(
    ("reply", "code", "problem", "cause"),
    [
        (status(403, "not you"), 4, "http-403", "not you"),
        (status(429), 7, "http-429", "configmaps"),
        (status(500, "etcd is down"), 6, "http-500", "etcd is down"),
        (DROP, 6, "no-answer", "context test"),
        ((200, "<html>Sign in</html>"), 6, "unreadable-answer", "configmaps"),
    ],
)
def test_a_failure_has_its_own_exit_code_and_never_means_absent(wire, reply, code, problem, cause):
    wire.answer("configmaps", reply)

    result = aicr("diff", "-k", wire.kubeconfig, "-b", "cm://a/b", "--target", "cm://a/b")

    result.fails_with(problem, naming=cause, exit_code=code)


def test_a_read_is_tried_again_but_a_write_is_not(client, wire):
    replies = [DROP]
    wire.answer("GET /version", lambda _: replies.pop() if replies else None)
    wire.answer("POST", DROP)

    assert client.get("/version")["major"] == "1"
    with pytest.raises(ClusterError):
        client.send("POST", "/api/v1/namespaces", {})
    assert wire.seen == ["GET /version", "GET /version", "POST /api/v1/namespaces"]

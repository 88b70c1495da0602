"""The engine against the real API server."""

import socket
import uuid

import pytest

from aicr.incluster import gate
from aicr.incluster.api import PodApi
from aicr.incluster.assertions import evaluate
from aicr.incluster.job import JobError
from aicr.recipe.catalog.checks import parse_check
from aicr.recipe.catalog.opening import open_catalog
from support.accounts import api_with, authority
from support.commands import UPSTREAM, needs_upstream
from support.waiting import eventually

pytestmark = pytest.mark.cluster

READ_ALL = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]


@pytest.fixture(scope="module")
def api(sandbox, tmp_path_factory):
    return api_with(sandbox, READ_ALL, tmp_path_factory.mktemp("account"))


@pytest.fixture
def namespace(sandbox):
    name = f"t{uuid.uuid4().hex[:10]}"
    sandbox.api.create("/api/v1/namespaces", {"metadata": {"name": name}})
    for colour in ("red", "blue"):
        content = {"metadata": {"name": colour, "labels": {"set": "a"}}, "data": {"colour": colour}}
        sandbox.api.create(f"/api/v1/namespaces/{name}/configmaps", content)
    eventually(lambda: sandbox.api.items(f"/api/v1/namespaces/{name}/serviceaccounts"))
    return name


def operation(verb, kind="ConfigMap", **fields):
    return {"step": "s", "verb": verb, "resource": {"apiVersion": "v1", "kind": kind, **fields}}


def operations_of(text):
    found = parse_check(text, "check").operations
    return [{"step": each.step, "verb": each.verb, "resource": each.place.value} for each in found]


@pytest.mark.parametrize(
    ("fields", "matches"),
    [
        ({"metadata": {"name": "red"}}, True),
        ({"metadata": {"name": "green"}}, False),
        ({"metadata": {"name": "red", "namespace": "default"}}, False),
        ({"metadata": {"name": "red", "labels": {"set": "b"}}}, False),
        ({"data": {"colour": "blue"}}, True),
        ({"metadata": {"labels": {"set": "b"}}}, False),
        ({"kind": "Node", "metadata": {"labels": {"nodeGroup": "gpu"}}}, True),
    ],
)
def test_assert_needs_one_match_and_error_none(api, namespace, fields, matches):
    outcomes = [
        evaluate(api, operation(verb, **fields), namespace).outcome for verb in ("assert", "error")
    ]

    assert outcomes == (["pass", "fail"] if matches else ["fail", "pass"])


def test_a_failure_shows_the_object_the_field_and_both_values(api, namespace):
    wanted = operation("assert", metadata={"name": "red"}, data={"colour": "green"})

    assert evaluate(api, wanted, namespace).reasons == (
        f'ConfigMap {namespace}/red: data.colour: expected "green", found "red"',
    )


def test_a_secrets_value_is_not_shown(api, namespace, sandbox):
    secret = {"metadata": {"name": "s"}, "data": {"key": "aHVudGVyMg=="}}
    sandbox.api.create(f"/api/v1/namespaces/{namespace}/secrets", secret)

    verdict = evaluate(api, operation("assert", "Secret", data={"key": "x"}), namespace)

    assert verdict.outcome == "fail"
    assert "aHVudGVyMg" not in str(verdict)


def test_a_match_past_the_first_page_is_found(api, namespace, monkeypatch):
    monkeypatch.setattr("aicr.incluster.api._PAGE", 1)

    assert evaluate(api, operation("error", data={"colour": "red"}), namespace).outcome == "fail"


@pytest.mark.parametrize("fields", [{}, {"metadata": {"name": "green"}}])
def test_no_answer_is_never_read_as_absent(sandbox, namespace, tmp_path, fields):
    forbidden = api_with(sandbox, [], tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = PodApi("127.0.0.1", closed.getsockname()[1], authority(sandbox, tmp_path), str)

        verdicts = [
            evaluate(each, operation("error", **fields), namespace) for each in (forbidden, down)
        ]

    assert [each.outcome for each in verdicts] == ["error", "error"]
    assert "403" in str(verdicts[0])


def test_a_kind_that_is_not_served_passes_nothing(api, namespace):
    assert evaluate(api, operation("error", "ConfigMapp"), namespace).outcome == "fail"


def test_a_gate_starts_its_window_again_when_the_check_stops_holding(
    api, namespace, sandbox, monkeypatch
):
    path, colours = f"/api/v1/namespaces/{namespace}/configmaps/red", ["red", "grey"]

    def flap(_seconds):
        colours.reverse()
        sandbox.api.patch(path, {"data": {"colour": colours[0]}})

    monkeypatch.setattr("aicr.incluster.waiting.time.sleep", flap)
    operations = [operation("assert", data={"colour": "red"}, metadata={"name": "red"})]
    spec = {"namespace": namespace, "operations": operations, "timeout": 1, "window": 0.001}

    with pytest.raises(JobError, match='found "grey"'):
        gate.run(api, spec)


def assert_evaluated_and_failed(api, namespace, sandbox, texts):
    pod = {"metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    sandbox.api.create(f"/api/v1/namespaces/{namespace}/pods", pod)
    for text in texts:
        outcomes = {evaluate(api, each, namespace).outcome for each in operations_of(text)}
        assert "error" not in outcomes, text
        assert "fail" in outcomes, text


def test_no_built_in_check_passes_where_nothing_is_installed(api, namespace, sandbox):
    root = open_catalog().builtin.root
    files = [*root.glob("checks/*/*.yaml"), *root.glob("components/*/readiness.yaml")]

    assert_evaluated_and_failed(api, namespace, sandbox, [file.read_text() for file in files])


@needs_upstream
def test_upstreams_checks_are_evaluated(api, namespace, sandbox):
    files = [
        *UPSTREAM.glob("v0.11/catalog/checks/*/*.yaml"),
        *UPSTREAM.glob("recent/health-check-*.yaml"),
        *UPSTREAM.glob("recent/readiness-*.yaml"),
    ]

    assert len(files) == 18
    assert_evaluated_and_failed(api, namespace, sandbox, [file.read_text() for file in files])


@needs_upstream
def test_upstreams_workload_checks_pass_once_their_workloads_run(api, sandbox):
    passed = 0
    for file in [*UPSTREAM.glob("v0.11/catalog/checks/*/*.yaml"), *UPSTREAM.glob("recent/health*")]:
        operations, namespace = operations_of(file.read_text()), f"t{uuid.uuid4().hex[:10]}"
        asserted = [each["resource"] for each in operations if each["verb"] == "assert"]
        if any(each["apiVersion"] != "apps/v1" for each in asserted):
            continue
        sandbox.api.create("/api/v1/namespaces", {"metadata": {"name": namespace}})
        for each in operations:
            each["resource"].get("metadata", {}).pop("namespace", None)
        for resource in asserted:
            create_workload(sandbox, namespace, resource)
        gate.run(
            api, {"namespace": namespace, "operations": operations, "timeout": 60, "window": 0}
        )
        passed += 1

    assert passed == 16


def create_workload(sandbox, namespace, resource):
    labels = {"app": resource["metadata"]["name"]}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "c", "image": "i"}]},
    }
    spec = {"selector": {"matchLabels": labels}, "template": template}
    path = f"/apis/apps/v1/namespaces/{namespace}/{resource['kind'].lower()}s"
    sandbox.api.create(path, {"metadata": resource["metadata"], "spec": spec})

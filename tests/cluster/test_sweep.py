import io
import json

import pytest

from aicr.clients.kube.connection import Connection
from aicr.cluster.runs import RUN_LABEL, TEST_NAMESPACE_LABEL, Scratch, new_run_id
from aicr.sandbox.session import Sandbox
from support.accounts import kubeconfig_with
from support.commands import aicr, problem_among
from support.waiting import eventually
from support.wire import DROP, status

pytestmark = pytest.mark.cluster

RBAC = "rbac.authorization.k8s.io/v1"
ANY_AGE = ("--older-than", "1ms")


class Terminal(io.StringIO):
    def isatty(self):
        return True


class CrashedRun:
    """Makes objects as a run does, and leaves them."""

    def __init__(self, sandbox, namespace):
        self.cluster, self.namespace = Connection(str(sandbox.kubeconfig)).open(), namespace
        self.id = new_run_id()
        self.scratch = Scratch(self.cluster, self.id, pytest.fail)

    def leave(self, kind="ConfigMap", version="v1", *, metadata=None, labels=None, **fields):
        """With labels of its own, the object does not get that of the run."""
        metadata = {"name": self.scratch.name("x"), "namespace": self.namespace} | (metadata or {})
        wanted = {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}
        metadata["labels"] = labels or {}
        create = self.scratch.create if labels is None else self.cluster.create
        return self.cluster.path_of(create(wanted))

    def job(self, *, suspend, **more):
        pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "example.com/a:1"}]}
        spec = {"suspend": suspend, "template": {"spec": pod}}
        return self.leave("Job", "batch/v1", spec=spec, **more)

    def exists(self, *paths):
        return [self.cluster.find(path) is not None for path in paths]


@pytest.fixture(scope="module")
def sandbox():
    """A sweep searches the whole cluster, so it does not share one with what other tests leave."""
    with Sandbox(gpu_nodes=0) as running:
        yield running


@pytest.fixture
def run(sandbox, namespace):
    crashed = CrashedRun(sandbox, namespace)
    with crashed.scratch:
        yield crashed


@pytest.fixture
def sweep(wire):
    return lambda *flags: aicr("sweep", "-k", wire.kubeconfig, *flags)


def states(result, run):
    objects = json.loads(result.out)["objects"]
    return {o["resource"]: (o["state"], o.get("reason")) for o in objects if o["runId"] == run.id}


def test_what_a_run_left_goes_and_lookalikes_stay(run, sweep):
    home = run.scratch.name("aicr-check")
    job = run.job(suspend=False)
    left = [
        run.leave("Namespace", metadata={"name": home}),
        run.leave("Secret", metadata={"namespace": home}),
        run.leave("PriorityClass", "scheduling.k8s.io/v1", value=1),
        job,
    ]
    lookalikes = [
        run.leave(labels={}),
        run.leave("ServiceAccount", metadata={"name": "mine"}),
        run.leave("Namespace", metadata={"name": "mine"}, labels={TEST_NAMESPACE_LABEL: run.id}),
    ]
    eventually(lambda: run.cluster.get(job)["status"].get("completionTime"))

    result = sweep(*ANY_AGE, "--yes", "-t", "json")

    assert result.code == 0, result.err
    assert states(result, run) == {
        "jobs.batch": ("deleted", None),
        "namespaces": ("deleted", None),
        "priorityclasses.scheduling.k8s.io": ("deleted", None),
        "serviceaccounts": ("spared", "its name does not end in the id of a run"),
    }
    assert run.exists(*left, *lookalikes) == [False] * 4 + [True] * 3


def test_upstreams_leftovers_go_from_the_named_namespace(run, sweep, monkeypatch):
    def leave(name, *kind, labels=None, **fields):
        labels = {"app.kubernetes.io/name": "aicr"} if labels is None else labels
        return run.leave(*kind, metadata={"name": name.format(run.id)}, labels=labels, **fields)

    role = {"kind": "ClusterRole", "name": "absent"}
    left = [
        leave("aicr-validator-{}", "ClusterRoleBinding", RBAC, roleRef=role),
        leave("aicr-node-reader-{}", "ClusterRole", RBAC, labels={RUN_LABEL: run.id}),
        leave("aicr-validator-{}", "ServiceAccount"),
        leave("aicr-snapshot-{}"),
        leave("aicr-ctrf-{}-deployment"),
    ]
    others = [leave("aicr-validation-{}", labels={}), leave("aicr-snapshot-{}-golden")]

    assert sweep(*ANY_AGE, "--yes").code == 0
    assert run.exists(*left) == [False, False, True, True, True]
    monkeypatch.setenv("AICR_NAMESPACE", run.namespace)
    assert sweep(*ANY_AGE, "--yes").code == 0
    assert run.exists(*left, *others) == [False] * 5 + [True] * 2


def test_a_recent_run_is_spared(run, sweep):
    path = run.leave()

    result = sweep("--yes", "-t", "json")

    assert states(result, run) == {"configmaps": ("spared", "the run is newer than --older-than")}
    assert run.exists(path) == [True]


@pytest.mark.parametrize("known_by", ["label", "namespace"])
def test_a_run_with_an_unfinished_job_is_spared(run, sweep, known_by):
    path, home = run.leave(), run.namespace
    if known_by == "namespace":
        run.leave("Namespace", metadata={"name": (home := run.scratch.name("aicr-check"))})
    labels = None if known_by == "label" else {}
    run.job(suspend=True, metadata={"name": "work", "namespace": home}, labels=labels)

    result = sweep(*ANY_AGE, "--dry-run", "-t", "json")

    assert states(result, run)["configmaps"] == ("spared", f"Job {home}/work has not finished")
    assert run.exists(path) == [True]


@pytest.mark.parametrize(
    ("stdin", "flags", "code", "stays"),
    [
        (lambda: io.StringIO("y\n"), (), 2, True),
        (lambda: io.StringIO(), ("--dry-run", "--yes"), 0, True),
        (lambda: Terminal("n\n"), (), 9, True),
        (lambda: Terminal(), (), 9, True),
        (lambda: Terminal("Y\n"), (), 0, False),
    ],
)
def test_the_context_and_plan_come_before_consent(
    run, sweep, monkeypatch, stdin, flags, code, stays
):
    path = run.leave()
    monkeypatch.setattr("sys.stdin", stdin())

    result = sweep(*ANY_AGE, *flags)

    assert (result.code, run.exists(path)) == (code, [stays])
    shown = result.out if flags else result.err.partition("Delete the")[0]
    assert ("context test" in result.err, f"x-{run.id}" in shown) == (True, True)


def test_an_object_that_took_the_name_of_a_target_stays(run, sweep, wire):
    path = run.leave()

    def replace(_request):
        run.cluster.delete(path)
        run.leave(labels={})

    wire.answer(f"DELETE {path}", replace)

    result = sweep(*ANY_AGE, "--yes", "-t", "json")

    assert states(result, run) == {"configmaps": ("spared", "another object has taken its name")}
    assert run.exists(path) == [True]


def test_a_delete_that_fails_is_exit_8_and_the_rest_still_go(run, sweep, wire):
    refused, other = run.leave(), run.leave("Secret")
    wire.answer(f"DELETE {refused}", status(403, "not you"))

    result = sweep(*ANY_AGE, "--yes", "-t", "json")

    assert (result.code, states(result, run)["configmaps"][0]) == (8, "failed")
    assert run.exists(refused, other) == [True, False]


def test_a_finalizer_is_named_and_left_in_place(run, sweep):
    path = run.leave(metadata={"finalizers": ["example.com/hold"]})

    result = sweep(*ANY_AGE, "--yes", "--timeout", "1ms")

    run.cluster.send("PATCH", path, {"metadata": {"finalizers": None}})
    assert result.code == 5
    problem_among(result.errors, "still-terminating", naming="example.com/hold")


def test_losing_the_cluster_while_waiting_is_exit_6(run, sweep, wire):
    wire.answer(f"GET {run.leave()}", DROP)

    result = sweep(*ANY_AGE, "--yes", "-t", "json")

    assert (result.code, states(result, run)["configmaps"][0]) == (6, "terminating")


def test_a_list_that_is_forbidden_is_never_nothing_found(sandbox, tmp_path):
    rule = {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list"]}
    account = kubeconfig_with(sandbox, [rule], tmp_path)
    eventually(lambda: aicr("sweep", "-k", account, "--dry-run").out)

    result = aicr("sweep", "-k", account, "--dry-run")

    assert (result.code, "No leftovers" in result.out) == (4, False)
    assert ("search is incomplete" in result.out, "forbidden" in result.err) == (True, True)


@pytest.mark.parametrize(("unlisted", "stays"), [("jobs", True), ("secrets", False)])
def test_a_blind_spot_stops_the_deleting_only_if_it_hides_jobs(run, sweep, wire, unlisted, stays):
    path = run.leave()
    wire.answer(rf"GET .*/{unlisted}\?", status(403))

    assert (sweep(*ANY_AGE, "--yes").code, run.exists(path)) == (4, [stays])


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--older-than=soon"], 1),
        (["--older-than=0s"], 2),
        (["--older-than=-1h"], 2),
        (["--namespace=a/b"], 2),
        (["--format=table", "--output=cm://a/b"], 2),
    ],
)
def test_a_bad_flag_sends_no_request(sweep, wire, flags, code):
    sweep(*flags).refused(flags[0].partition("=")[0], code=code)

    assert wire.seen == []

import json
import os
import signal
import threading

import pytest

from aicr.bundles.stack.model import LiteralChart, Manifest, ManifestChart
from support.charts import ECHO, WORKLOAD, chart_yaml, component, crd, release, widget
from support.waiting import eventually

pytestmark = pytest.mark.cluster
both_helms = pytest.mark.usefixtures("each_helm")

FAILING = {"templates/a.yaml": "{{ if not .Values.ok }}{{ fail .Values.why }}{{ end }}"}


def test_a_failure_stops_dependents_lets_others_finish_and_a_second_run_picks_up(
    cluster, bundle, repository
):
    echo = repository.add("echo")
    why = "é€" * 700 + " 100%s \\n end"
    repository.gates["slow"] = threading.Event()
    folder = bundle(
        release("bad", repository.add("bad", FAILING), retries=3),
        release("slow", repository.add("slow")),
        release("after-bad", echo, needs=("bad",)),
        release("after-slow", echo, needs=("slow",)),
        components=[component("bad", {"why": why})],
    )

    run = cluster.start(folder / "deploy.sh", LC_ALL="C.UTF-8")
    run.await_output("[bad] error: bad failed, and trying again would not help")
    eventually(lambda: "slow" in repository.downloads)
    repository.gates["slow"].set()
    output = run.finish(1)

    assert cluster.releases() == {"slow": "deployed"}
    assert "Not started: after-bad (it needs bad)" in output
    assert "retry" not in output
    causes = [line for line in output.splitlines() if line.endswith(why)]
    assert [line[:12] for line in causes] == ["[bad] Error:"] * 2

    cluster.run(folder / "deploy.sh", "--best-effort", status=1)
    assert cluster.releases() == {"slow": "deployed", "after-slow": "deployed"}

    (folder / "001-bad/cluster-values.yaml").write_text("ok: true\n")
    cluster.run(folder / "deploy.sh")
    assert list(cluster.releases().values()) == ["deployed"] * 4


def test_retries_come_from_the_release_unless_the_flag_is_given(cluster, bundle, repository):
    repository.outages["echo"] = 3
    folder = bundle(release("app", repository.add("echo"), retries=2))

    cluster.run(folder / "deploy.sh", "--retries", "0", status=1)
    assert len(repository.downloads) == 1

    output = cluster.run(folder / "deploy.sh", AICR_RETRY_PAUSE_PERCENT="5")
    assert "retry 1 of 2 in 0 s" in output
    assert "retry 2 of 2 in 1 s" in output
    assert cluster.releases() == {"app": "deployed"}


@pytest.fixture
def held(bundle, repository):
    chart = repository.add("workload", {"templates/a.yaml": WORKLOAD})
    app = release("app", chart, timeout_seconds=600)
    return bundle(app, components=[component("app", {"held": True})])


def test_no_wait_returns_before_the_workload_is_ready(cluster, held):
    cluster.run(held / "deploy.sh", "--no-wait")

    assert cluster.releases() == {"app": "deployed"}


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_exits_130_and_leaves_no_process_file_or_lease(cluster, held, send):
    run = cluster.start(held / "deploy.sh")
    cluster.await_held("app")

    send(run.process.pid, signal.SIGINT)

    run.finish(130)
    assert not run.has_processes()
    assert not list(cluster.folder.glob("aicr.*"))
    assert cluster.releases() == {"app": "failed"}
    leases = cluster.api.items("/apis/coordination.k8s.io/v1/namespaces/default/leases")
    assert cluster.namespace not in json.dumps(leases)


@both_helms
def test_a_release_that_a_killed_run_left_pending_is_picked_up(cluster, held):
    run = cluster.start(held / "deploy.sh")
    cluster.await_held("app")
    run.kill()
    assert cluster.releases() == {"app": "pending-install"}

    cluster.run(held / "deploy.sh", "--no-wait", AICR_LEASE_SECONDS="0")

    assert cluster.releases() == {"app": "deployed"}


def test_an_upgrade_whose_helm_died_is_picked_up(cluster, held):
    cluster.run(held / "deploy.sh", "--no-wait")
    run = cluster.start(held / "deploy.sh")
    eventually(lambda: cluster.releases() == {"app": "pending-upgrade"})
    run.kill_its_helm()
    run.finish(1)

    output = cluster.run(held / "deploy.sh", "--no-wait", AICR_LEASE_SECONDS="0")

    assert "left app pending-upgrade" in output
    assert cluster.releases() == {"app": "deployed"}


def test_a_helm_run_by_hand_is_not_taken_for_dead(cluster, held, repository):
    by_hand = cluster.folder / "by-hand.sh"
    by_hand.write_text(
        f"helm install app workload --repo {repository.url} --set held=true --wait "
        f"--namespace {cluster.namespace} --create-namespace"
    )
    theirs = cluster.start(by_hand)
    cluster.await_held("app")

    cluster.run(held / "deploy.sh", "--no-wait", status=1)
    ours = cluster.start(held / "deploy.sh", "--no-wait", "--take-over", AICR_LEASE_SECONDS="0")
    ours.await_output("app is pending-install under a Helm that no bundle started")
    cluster.let_go("app")

    theirs.finish()
    assert "taking over release" in ours.finish()
    assert cluster.find(cluster.path("secrets", "sh.helm.release.v1.app.v2"))


def test_a_second_run_waits_for_a_live_one(cluster, held):
    first = cluster.start(held / "deploy.sh", AICR_LEASE_SECONDS="5")
    cluster.await_held("app")
    second = cluster.start(held / "001-app/install.sh", "--no-wait", AICR_LEASE_SECONDS="5")
    second.await_output("another run holds app")
    lease = f"/apis/coordination.k8s.io/v1/namespaces/default/leases/aicr.{cluster.namespace}.app"

    def beats():
        annotations = cluster.api.get(lease)["metadata"].get("annotations", {})
        return int(annotations.get("aicr.run/beat", "0-0").split("-")[1])

    start = beats()
    eventually(lambda: beats() > start + 7)
    assert cluster.releases() == {"app": "pending-install"}
    cluster.let_go("app")

    first.finish()
    assert "killed" not in second.finish()


def test_helm_4_upgrades_a_release_from_helm_3_that_was_edited_by_hand(
    cluster, bundle, repository, helm3, helm4
):
    folder = bundle(release("app", repository.add("echo")))
    edits = folder / "001-app/cluster-values.yaml"
    edits.write_text("size: 1\n")
    cluster.use(helm3)
    cluster.run(folder / "deploy.sh")
    cluster.api.patch(cluster.path("configmaps", "app"), {"data": {"values": "null"}})
    edits.write_text("")

    cluster.use(helm4)
    cluster.run(folder / "deploy.sh")

    assert cluster.values("app") == {}


@both_helms
def test_only_the_crds_that_a_release_owns_are_upgraded(cluster, bundle, repository):
    names = ("own", "sub", "foreign", "off")
    groups = {name: f"{name}.{cluster.namespace}.example" for name in names}

    def version(number, description):
        needs = [
            {"name": name, "version": "1.0.0", "condition": f"{name}.on"} for name in names[1:]
        ]
        files = {
            "Chart.yaml": chart_yaml("operator", number, dependencies=needs),
            "templates/a.yaml": ECHO,
            "crds/own.yaml": crd(groups["own"], description=description),
        }
        for name in names[1:]:
            files[f"charts/{name}/Chart.yaml"] = chart_yaml(name)
            files[f"charts/{name}/crds/a.yaml"] = crd(groups[name], description=description)
        chart = repository.add("operator", files, number)
        return bundle(
            release("operator", chart, owns_crds=True, foreign_crd_subcharts=("foreign",)),
            components=[component("operator", {"off": {"on": False}})],
        )

    def description(name):
        found = cluster.crd(groups[name])
        return found and found["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"]

    crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    cluster.api.create(crds, json.loads(crd(groups["foreign"], description="theirs")))
    large = "x" * 300_000
    cluster.run(version("1.0.0", "old") / "deploy.sh")
    cluster.run(version("2.0.0", large) / "deploy.sh")

    assert [description(name) for name in names] == [large, large, "theirs", None]


@both_helms
def test_a_crd_that_is_not_established_holds_back_its_users(cluster, bundle):
    group = f"{cluster.namespace}.example"
    rival = json.loads(crd(group))
    rival["metadata"]["name"], rival["spec"]["names"]["plural"] = f"rivals.{group}", "rivals"
    crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    cluster.api.create(crds, rival)
    folder = bundle(
        release("crds", LiteralChart(crd(group))),
        release("user", LiteralChart(widget(group)), needs=("crds",)),
    )

    run = cluster.start(folder / "deploy.sh", "--no-wait")
    run.await_output(f"waiting for CRDs to be established: widgets.{group}")
    assert "[user]" not in run.output
    cluster.api.delete(f"{crds}/rivals.{group}")

    run.finish()
    assert cluster.find(cluster.path("widgets", "one", f"/apis/{group}/v1"))


def test_an_empty_required_value_stops_the_run_and_one_file_feeds_every_release(
    cluster, bundle, repository
):
    required = (("auth", "a.b"), ("keys", 0), ("off",))
    stubs = {"auth": {"a.b": ""}, "keys": [], "off": False}
    folder = bundle(
        release("app-pre", ManifestChart((Manifest("a.yaml", ECHO),), "app", "1"), component="app"),
        release("app", repository.add("echo"), needs=("app-pre",)),
        components=[component("app", install_time_values=stubs, required_at_install=required)],
    )

    for script in ("deploy.sh", "001-app-pre/install.sh"):
        output = cluster.run(folder / script, status=1)
        missing = [line.split()[1] for line in output.splitlines() if "is required" in line]
        assert missing == ["auth.a\\.b", "keys[0]"]
    (folder / "002-app/cluster-values.yaml").write_text("auth: [")
    assert "Helm cannot read the values" in cluster.run(folder / "deploy.sh", status=1)
    assert cluster.find(f"/api/v1/namespaces/{cluster.namespace}") is None

    given = {"auth": {"a.b": "$(id) {{ x }} '"}, "keys": ["007"], "off": False}
    (folder / "002-app/cluster-values.yaml").write_text(json.dumps(given))
    (folder / "001-app-pre/cluster-values.yaml").write_text("keys: [mine]")
    cluster.run(folder / "deploy.sh")

    assert cluster.values("app") == given
    assert cluster.values("app-pre") == {"app": given | {"keys": ["mine"]}}


def test_another_stacks_release_is_neither_taken_over_nor_removed_unasked(
    cluster, bundle, repository
):
    app = release("app", repository.add("echo"))
    cluster.run(bundle(app, name="theirs", folder="theirs") / "deploy.sh")
    folder = bundle(app, components=[component("app", {"ours": True})])

    assert "belongs to another stack" in cluster.run(folder / "deploy.sh", status=1)
    assert "belongs to another stack" in cluster.run(folder / "undeploy.sh", "--yes")
    assert cluster.values("app") == {}

    cluster.run(folder / "deploy.sh", "--take-over")
    record = cluster.api.get(cluster.path("secrets", "sh.helm.release.v1.app.v2"))
    assert record["metadata"]["labels"]["aicr.run/stack"] == cluster.namespace


def test_a_release_that_the_bundle_has_dropped_stays_and_is_named(cluster, bundle, repository):
    app, old = (release(name, repository.add(name)) for name in ("app", "old"))
    assert "--prune" not in cluster.run(bundle(app, old, folder="before") / "deploy.sh")

    last_line = cluster.run(bundle(app) / "deploy.sh").splitlines()[-1]

    assert last_line.startswith(f"{cluster.namespace}/old ")
    assert "--prune" in last_line
    assert cluster.releases() == {"app": "deployed", "old": "deployed"}


def test_a_changed_namespace_does_not_install_a_second_copy(cluster, bundle, repository):
    app, name = release("app", repository.add("echo")), cluster.namespace
    cluster.run(bundle(app) / "deploy.sh")
    cluster.namespace += "-moved"

    output = cluster.run(bundle(app, name=name) / "deploy.sh", status=1)

    assert f"app is installed in namespace {name}," in output
    assert cluster.releases() == {}

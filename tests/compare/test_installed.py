import json

import pytest

from aicr.clients.kube.connection import Connection
from aicr.clients.kube.releases import installed_releases
from support import charts
from support.commands import aicr, chart, load
from support.reconciled import run
from support.wire import status

pytestmark = pytest.mark.cluster


class Component:
    """The one component of a catalog. Its name, which is also its namespace, is the test's own."""

    def __init__(self, data, cluster, wire):
        self.data, self.cluster, self.wire, self.name = data, cluster, wire, cluster.namespace
        data.overlay("base", componentRefs=[{"name": self.name}])
        data.registry(chart(self.name, upgrades={"file": "upgrades.yaml"}))
        affected = [{"kinds": ["ConfigMap"]}, {"group": "absent.example.com", "kinds": ["Widget"]}]
        hop = {"from": "1.x", "to": "2.x", "verdict": "safe", "verifiedBy": "a test"}
        transitions = [hop | {"affectedResources": affected}]
        data.write("upgrades.yaml", {"component": self.name, "transitions": transitions})

    def install(self, version, *flags, fails=False):
        self.data.write("chart/Chart.yaml", charts.chart_yaml(self.name, version))
        self.data.write("chart/templates/a.yaml", charts.ECHO)
        place = ("-n", self.name, "--create-namespace")
        command = ("helm", "upgrade", "-i", self.name, self.data.root / "chart", *place, *flags)
        done = run(self.cluster, *command)
        assert bool(done.returncode) == fails, done.stderr

    def check(self, version, *, deployer="helm", origin="cluster"):
        target = self.cluster.folder / "new.yaml"
        self.data.acme({"name": self.name, "version": version})
        assert self.data.recipe("-o", target).code == 0
        sides = ("-f", origin, "--to", target, "-d", deployer, "-k", self.wire.kubeconfig)
        return aicr("upgrade-check", *self.data.flags, *sides, "-t", "json")

    def rows(self, result):
        assert result.out, result.err
        return [r for r in json.loads(result.out)["components"] if r["component"] == self.name]


@pytest.fixture
def app(data, cluster, wire):
    return Component(data, cluster, wire)


def test_only_the_latest_record_of_a_release_is_fetched(app, wire, cluster, helm):
    cluster.use(helm)
    app.install("1.0.0")
    app.install("1.1.0", "--set", "password=hunter2", "--labels", "team=a")

    (found,) = installed_releases(Connection(str(wire.kubeconfig)).open(), f"name={app.name}")

    assert found[:7] == (
        app.name,
        app.name,
        2,
        "deployed",
        app.name,
        "1.1.0",
        {"password": "hunter2"},
    )
    assert (found.labels["team"], "kind: ConfigMap" in found.manifest) == ("a", True)
    assert "hunter2" not in repr(found)
    assert [line.rpartition(".")[2] for line in wire.seen if "/secrets/" in line] == ["v2"]


def test_an_installed_release_is_rated_and_what_nobody_owns_is_listed(app, cluster):
    app.install("1.0.0", "--set", "password=hunter2")
    cluster.api.create(cluster.path("configmaps", "").rstrip("/"), {"metadata": {"name": "mine"}})

    result = app.check("2.0.0")

    (row,) = app.rows(result)
    assert (result.code, row["from"], row["verdict"]) == (0, "1.0.0", "safe")
    at_risk = json.loads(result.out)["atRisk"]["objects"]
    names = {each["name"] for each in at_risk if each["namespace"] == app.name}
    assert names - {"kube-root-ca.crt"} == {"mine"}
    assert "hunter2" not in result.out + result.err
    assert app.rows(app.check("1.0.0")) == []


def test_a_failed_scan_is_reported_and_changes_no_exit_code(app, wire):
    app.install("1.0.0")
    wire.answer("GET /api/v1/configmaps", status(403))

    result = app.check("2.0.0")

    assert result.data()["atRisk"]["scanned"] is False
    result.warns_of("scan-failed", naming="403")


def test_a_release_that_did_not_finish_is_unknown_even_at_the_same_version(app):
    app.data.write(
        "chart/templates/b.yaml", '{apiVersion: v1, kind: Secret, metadata: {name: "A"}}'
    )
    app.install("1.0.0", fails=True)

    result = app.check("1.0.0")

    (row,) = app.rows(result)
    assert (result.code, row["verdict"]) == (2, "unknown")
    assert (row["reason"], "failed" in row["explanation"]) == ("not-comparable", True)


@pytest.mark.parametrize(("answer", "code"), [(403, 4), (500, 6)])
def test_records_that_cannot_be_listed_are_never_an_empty_cluster(app, wire, answer, code):
    wire.answer("GET /api/v1/secrets", status(answer))

    result = app.check("2.0.0")

    assert (result.code, result.out, str(answer) in result.err) == (code, "", True)


def test_applications_stand_for_releases_under_argo_cd(app, wire):
    flags = ("--deployer", "argocd", "--repo", "https://git.example.com/a.git")
    application = load(app.data.bundle(*flags).folder(app.name) / "application.yaml")
    discovery = r"GET /apis/argoproj.io/v1alpha1$"
    wire.answer(discovery, status(404))
    app.check("2.0.0", deployer="argocd").fails_with("no-argo-cd", exit_code=6)
    served = {"name": "applications", "kind": "Application", "namespaced": True}
    wire.answer(discovery, (200, {"resources": [served]}))

    def rows(version, state):
        items = [application | {"status": {"sync": {"status": state}}}]
        listing = {"kind": "ApplicationList", "metadata": {}, "items": items}
        wire.answer("GET /apis/argoproj.io/v1alpha1/applications", (200, listing))
        return [(r["from"], r["verdict"]) for r in app.rows(app.check(version, deployer="argocd"))]

    assert rows("1.0.0", "Synced") == []
    assert rows("2.0.0", "Synced") == [("1.0.0", "safe")]
    assert rows("2.0.0", "OutOfSync") == [("1.0.0", "unknown")]


def test_a_recipe_in_a_config_map_can_be_the_source(app, wire, cluster):
    cluster.api.create("/api/v1/namespaces", {"metadata": {"name": app.name}})
    stored = f"cm://{app.name}/recipe"
    assert app.data.recipe("-o", stored, "-k", wire.kubeconfig).code == 0

    (row,) = app.rows(app.check("2.0.0", origin=stored))

    assert (row["from"], row["verdict"]) == ("1.0.0", "safe")

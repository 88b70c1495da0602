"""Fleet's controllers are not run: the API server, with Fleet's CRDs, and Helm judge."""

import shutil

import pytest

from aicr.core.documents.writer import to_yaml
from support import reconciled
from support.commands import UPSTREAM, bundled, chart, files_of, load, needs_upstream
from support.drivers import fleet
from support.reconciled import ANCESTORS, REPO, VALUES

REAL = ("--service=eks", "--accelerator=h100", "--intent=training", "--os=ubuntu")
HELMOP = ("--deployer=fleet", "--fleet-mode=helmop")


def options_in(root):
    return {o["helm"]["releaseName"]: o for o in fleet.bundles_of(root, root).values()}


def matches(dependent, candidates):
    """For each of its dependsOn, the releases that the selector finds."""
    return [
        [
            name
            for name, options in candidates.items()
            if each["selector"]["matchLabels"].items() <= options["labels"].items()
        ]
        for each in dependent.get("dependsOn", ())
    ]


def as_bundle(options, namespace):
    """The object that Fleet makes of a fleet.yaml, less the folder's files."""
    spec = dict(options)
    metadata = {"name": spec.pop("name"), "labels": spec.pop("labels"), "namespace": namespace}
    header = {"apiVersion": "fleet.cattle.io/v1alpha1", "kind": "Bundle"}
    return header | {"metadata": metadata, "spec": spec}


def helm_flags(helm):
    flags = ["--wait", f"--timeout={helm['timeoutSeconds']}s"] if "timeoutSeconds" in helm else []
    return flags + (["--wait-for-jobs"] if helm.get("waitForJobs") else [])


@pytest.fixture
def write(data, repository):
    return reconciled.small_stack(data, repository, "apps", "fleet")


@pytest.fixture
def fleet_cluster(cluster):
    reconciled.install_crds(cluster, (UPSTREAM / "crds/fleet-crds.yaml").read_text())
    return cluster


def test_selectors_find_each_ancestor_and_no_other(write):
    bundles = options_in(write().root)
    serial = options_in(write("--serial").root)

    for name, ancestors in ANCESTORS.items():
        assert matches(bundles[name], bundles) == [[each] for each in ancestors]
    assert [len(matches(o, serial)) for o in serial.values()] == list(range(len(ANCESTORS)))


def test_selectors_find_no_stale_bundle_and_none_of_another_stack(write):
    old, new = options_in(write().root), options_in(write("--set=app:size=2").root)
    other = options_in(write("--app-name=other").root)

    assert matches(new["db"], old) == [[], [], ["db-pre"]]
    assert matches(old["db"], other) == [[], [], []]
    assert not {o["name"] for o in other.values()} & {o["name"] for o in old.values()}


def test_a_gitrepo_that_was_applied_once_finds_renumbered_folders(write, data, tmp_path):
    data.output = tmp_path / "repo/my/gpu 1"
    root = write("--repo-path=my/gpu 1").root
    applied, before = load(root / "gitrepo.yaml"), fleet.bundles_of(root, tmp_path / "repo")

    write("--repo-path=my/gpu 1", "--set=app:enabled=false")

    after = fleet.bundles_of(root, tmp_path / "repo")
    assert load(root / "gitrepo.yaml") == applied
    assert after.keys() - before.keys()
    kept = {o["name"] for o in before.values()} - {"aicr-app", "aicr-app-readiness"}
    assert {o["name"] for o in after.values()} == kept


@pytest.mark.parametrize(
    ("revision", "field"), [("prod", {"branch": "prod"}), ("refs/tags/v1", {"revision": "v1"})]
)
def test_a_branch_or_a_tag(write, revision, field):
    spec = load(write(f"--repo-revision={revision}").root / "gitrepo.yaml")["spec"]

    assert {key: spec[key] for key in ("branch", "revision") if key in spec} == field


def test_users_text_is_no_template_and_fleets_one_macro_is_warned_of(write, data):
    macro = "--set=app:x=global.fleet.clusterLabels.zone"
    bundle = write(macro)

    assert [o["helm"]["disablePreProcess"] for o in options_in(bundle.root).values()] == [True] * 6
    data.try_bundle("-d=fleet", macro).warns_of("fleet-label-macro", naming="app")


def test_crds_that_fleet_does_not_upgrade_are_in_the_readme_alone(data):
    data.app(ownsCRDs=True)
    bundle = data.bundle("--deployer=fleet", REPO)

    assert "does not upgrade the CRDs" in (bundle.root / "README.md").read_text()
    assert "warning" not in bundle.notes


@pytest.mark.parametrize("wait", [True, False])
def test_the_states_of_an_ancestor_that_let_a_release_start(write, data, wait):
    """A gate is Modified for as long as the Job of a failed attempt is left."""
    data.registry(chart("app", install={"wait": wait}), chart("db"), chart("side"))
    bundles = options_in(write().root)

    app, gate = (set(each["acceptedStates"]) for each in bundles["db-pre"]["dependsOn"])

    assert gate == {"Ready", "Modified"}
    assert app == gate | (set() if wait else {"NotReady"})
    assert set(bundles["app-readiness"]["dependsOn"][0]["acceptedStates"]) == app
    assert ("timeoutSeconds" in bundles["app"]["helm"]) == wait


def test_far_down_a_long_chain_a_release_waits_until_a_change_has_come_through(data):
    def deployed(options):
        """Fleet deploys a bundle again only when one of these changes."""
        return {key: each for key, each in options.items() if key not in ("labels", "dependsOn")}

    names = [f"part{number:02}" for number in range(60)]
    data.registry(*map(chart, names))
    data.overlay("base", componentRefs=[{"name": name} for name in names])
    old = options_in(data.bundle("-d", "fleet", "--serial").root)
    new = options_in(data.bundle("-d", "fleet", "--serial", "--set=part00:a=1").root)

    trail = [names[-1]]
    while new[trail[-1]].get("dependsOn"):
        assert matches(new[trail[-1]], old)[0] == []
        trail += matches(new[trail[-1]], new)[0]

    assert trail[-1] == "part00"
    assert [
        name for name in reversed(names) if deployed(old[name]) != deployed(new[name])
    ] == trail[1:-1]


def test_nothing_creates_a_namespace_again_once_a_chart_has_labelled_it(write, data):
    data.write("m.yaml", reconciled.NAMESPACE)

    bundles = options_in(write().root)

    creators = [name for name, o in bundles.items() if o.get("createNamespace", True)]
    assert creators == ["app", "app-readiness", "db-pre"]
    assert bundles["db-pre"]["helm"]["takeOwnership"] is True


def test_refusals(data, repository):
    data.try_bundle(*HELMOP, REPO).fails_with("unused-option", at="--repo")
    data.try_bundle("-d", "fleet", REPO, "--app-name=a.b").fails_with(
        "invalid-name", at="--app-name", naming="a.b"
    )
    reconciled.small_stack(data, repository, "apps", "fleet")
    data.try_bundle(*HELMOP).fails_with(
        "helmop-local-chart", naming=("db-pre, db-post", "--fleet-mode gitrepo")
    )


@needs_upstream
@pytest.mark.cluster
def test_the_api_server_accepts_a_built_in_stack(fleet_cluster, data, repository, tmp_path):
    cluster = fleet_cluster
    flags = (
        "--deployer=fleet",
        REPO,
        "--readiness-hooks",
        f"--fleet-namespace={cluster.namespace}",
    )
    root = bundled(tmp_path / "real", *REAL, *flags).root
    options = options_in(root)
    objects = [as_bundle(each, cluster.namespace) for each in options.values()]

    stored = reconciled.accepted(
        cluster, reconciled.as_stream([load(root / "gitrepo.yaml"), *objects])
    )

    assert len(stored) == 1 + len(load(root / "stack.yaml")["releases"])
    assert ["gpu-operator-dra-reroll"] in matches(options["nvidia-dra-driver-gpu"], options)
    reconciled.small_stack(data, repository, "apps", "fleet")
    data.write("m.yaml", reconciled.NAMESPACE)
    holders = options_in(data.bundle("--deployer=fleet", REPO).root).values()
    reconciled.accepted(
        cluster, reconciled.as_stream(as_bundle(o, cluster.namespace) for o in holders)
    )
    misspelt = to_yaml(objects[0]).replace("disablePreProcess", "noPreProcess")
    assert "noPreProcess" in reconciled.apply(cluster, misspelt, "--dry-run=server").stderr


@needs_upstream
@pytest.mark.cluster
def test_helmops_are_accepted_and_helm_installs_what_they_carry(fleet_cluster, data, repository):
    cluster = fleet_cluster
    served = {"defaultRepository": repository.url, "defaultNamespace": cluster.namespace}
    repository.add("app")
    registry = {"defaultRepository": "oci://example.com/charts"}
    helm = chart("db")["helm"]
    data.registry(chart("app", helm=helm | served), chart("db", helm=helm | registry))
    data.acme({"name": "app", "overrides": VALUES}, {"name": "db", "dependencyRefs": ["app"]})
    flags = (f"--fleet-namespace={cluster.namespace}", "--dynamic=app:size", "--set=app:size=3")
    root = data.bundle(*HELMOP, *flags).root

    stored = reconciled.accepted(cluster, (root / "helmops.yaml").read_text())
    reconciled.accepted(cluster, (root / "001-app/configmap-values.yaml").read_text())

    app, db = (each["spec"] for each in stored)
    assert matches(db, {"app": app, "db": db}) == [["app"]]
    assert (db["helm"]["repo"], db["helm"].get("chart")) == ("oci://example.com/charts/db", None)
    ref = app["helm"]["valuesFrom"][0]["configMapKeyRef"]
    found = cluster.api.get(f"/api/v1/namespaces/{ref['namespace']}/configmaps/{ref['name']}")
    install = fleet.install_of(app, root)
    install.values.update(*reconciled.objects_in(found["data"][ref["key"]]))
    assert install.values == VALUES | {"size": 3}
    assert reconciled.helm_upgrade(cluster, "app", install).returncode == 0
    assert cluster.values("app")["texts"] == VALUES["texts"]


@pytest.mark.cluster
def test_helm_installs_what_the_folders_carry(cluster, data, repository, tmp_path):
    write = reconciled.small_stack(data, repository, cluster.namespace, "fleet")
    root = write("--dynamic=app:size", "--set=app:size=1").root

    def as_fleet_packs_it(folder):
        packed = shutil.copytree(folder, tmp_path / "packed" / folder.name, dirs_exist_ok=True)
        ignored = ["fleet.yaml", *(folder / ".fleetignore").read_text().splitlines()]
        for path in map(packed.joinpath, files_of(packed)):
            if path.name in ignored or path.name.startswith("."):
                path.unlink()
        return packed

    def current():
        releases = {}
        for folder, options in fleet.bundles_of(root, root).items():
            install, helm = fleet.install_of(options, folder), options["helm"]
            if install.chart == folder:
                install = install._replace(chart=as_fleet_packs_it(folder))
            releases[helm["releaseName"]] = (install, *helm_flags(helm))
        return releases

    def change():
        (root / "001-app/cluster-values.yaml").write_text("size: 2\n")

    reconciled.exercise_with_helm(cluster, current, change)

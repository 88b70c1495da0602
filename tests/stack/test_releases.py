import pytest

from aicr.core.kube import names
from support.commands import chart, load


@pytest.fixture
def data(data):
    data.write("m.yaml", "kind: ConfigMap")
    data.registry(chart("app"), chart("db"), chart("web"))
    data.acme(
        {"name": "app", "dependencyRefs": ["db"], "preManifestFiles": ["m.yaml"]},
        {"name": "db", "manifestFiles": ["m.yaml"]},
        {"name": "web"},
    )
    return data


def test_a_component_starts_after_the_last_release_of_each_dependency(data):
    assert data.bundle().needs() == {
        "db": [],
        "db-post": ["db"],
        "app-pre": ["db-post"],
        "app": ["app-pre"],
        "web": [],
    }


def test_serial_makes_one_chain(data):
    assert data.bundle("--serial").needs()["web"] == ["app"]


def test_an_edge_to_a_dropped_component_is_pruned_aloud(data):
    bundle = data.bundle("--set", "db:enabled=false")

    assert bundle.needs() == {"app-pre": [], "app": ["app-pre"], "web": []}
    bundle.warns_of("dependency-disabled", naming=("app", "db"))
    assert load(bundle.root / "recipe.yaml")["deploymentOrder"] == ["app", "web"]


def test_long_names_give_valid_and_distinct_releases(data):
    long = ["x" * 60 + ending for ending in "ab"]
    data.registry(chart("app"), chart("db"), *map(chart, long))
    data.acme(*({"name": name, "manifestFiles": ["m.yaml"]} for name in long))

    releases = data.bundle().needs()

    assert len(releases) == 6
    assert all(len(name) <= names.MAX_RELEASE for name in releases)


def test_two_releases_of_one_name_are_refused(data):
    data.acme(
        {"name": "db", "manifestFiles": ["m.yaml"]},
        {"name": "db-post", "manifestFiles": ["m.yaml"]},
    )

    data.try_bundle().fails_with("duplicate-name", naming="db-post")


def test_an_absent_manifest_gives_no_bundle(data):
    (data.root / "m.yaml").unlink()

    data.try_bundle().fails_with("catalog-file-missing", naming="m.yaml")


def test_a_kustomization_gives_its_crds_a_release_of_their_own(data):
    data.write("k/kustomization.yaml", "resources: [all.yaml]")
    data.write(
        "k/all.yaml",
        """\
        {apiVersion: a.io/v1, kind: Widget, metadata: {name: one}}
        ---
        {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: w}}
        """,
    )
    data.acme({"name": "k", "type": "Kustomize", "path": "k", "namespace": "k"})

    bundle = data.bundle()

    kinds = [
        load(bundle.folder(name) / "templates/manifest.yaml")["kind"] for name in ("k-pre", "k")
    ]
    assert kinds == ["CustomResourceDefinition", "Widget"]
    data.try_bundle("--set", "k:a=1").fails_with("takes-no-values", at="--set k:a")


def test_a_kustomization_that_does_not_build_gives_the_cause(data):
    data.write("k/kustomization.yaml", "resources: [gone.yaml]")
    data.acme({"name": "k", "type": "Kustomize", "path": "k"})

    data.try_bundle().refused("kustomize", "gone.yaml")


def test_bundle_info_describes_the_build(data):
    bundle = data.bundle("--system-node-selector=a=b", "--set=db:enabled=false", "--serial")

    info = load(bundle.root / "bundle-info.yaml")

    digest = info["build"]["recipe"]["digest"].removeprefix("sha256:")
    assert f"{digest}  recipe.yaml\n" in (bundle.root / "checksums.txt").read_text()
    assert info["build"]["settings"] == {
        "attested": False,
        "checksums": True,
        "readinessHooks": True,
        "serial": True,
        "vendorCharts": False,
        "nodeScheduling": {"system": {"selector": {"a": "b"}}},
    }
    assert info["layout"]["releases"][0] == {
        "component": "app",
        "name": "app-pre",
        "namespace": "app",
        "path": "001-app-pre",
    }

import base64
import random

import pytest

from support import charts
from support.checking import manifest, node, snapshot_of
from support.reconciled import NAMESPACE

SETTINGS = manifest("v1", "ConfigMap", "settings")


def running(**images):
    snapshot = snapshot_of([node("a")])
    (kubernetes,) = (each for each in snapshot["measurements"] if each["type"] == "K8s")
    tags = {name.replace("_", "-"): tag for name, tag in images.items()}
    kubernetes["subtypes"].append({"subtype": "image", "data": {"pause": "3.10", **tags}})
    return snapshot


def severities(checking, snapshot):
    found = checking.findings("controller-version", snapshot=snapshot)
    return [each["severity"] for each in found]


@pytest.mark.parametrize(
    ("deployer", "image", "too_old", "enough"),
    [
        ("flux", "helm_controller", "v1.4.5", "v1.5.0"),
        ("fleet", "fleet_agent", "v0.14.10", "v0.15.0"),
        ("argocd", "argocd", "v3.0.20", "v3.0.20,v3.10.0"),
        ("argocd-helm", "argo_cd", "2.14.1-debian-12-r0", "3.1.0-debian-12-r0"),
    ],
)
def test_a_controller_below_the_floor(checking, deployer, image, too_old, enough):
    checking.component("app", SETTINGS)
    checking.bundle(f"--deployer={deployer}")

    assert severities(checking, running(**{image: too_old})) == ["error"]
    assert severities(checking, running(**{image: enough})) == []
    assert severities(checking, running(**{image: "latest"})) == ["info"]
    assert severities(checking, running()) == ["info"]


def test_fleets_floor_rises_where_a_chart_holds_its_namespace(checking):
    checking.data.write("namespace.yaml", NAMESPACE)
    checking.component("app", SETTINGS, preManifestFiles=["namespace.yaml"])
    root = checking.bundle("--deployer=fleet")

    assert "Fleet 0.16.1 or later" in (root / "README.md").read_text()
    assert severities(checking, running(fleet_agent="v0.16.0")) == ["error"]
    assert severities(checking, running(fleet_agent="v0.16.1")) == []


def noise(size):
    return base64.b64encode(random.Random(0).randbytes(size)).decode()


def test_a_fleet_bundle_is_sized_as_fleet_packs_it(checking):
    checking.component("repetitive", SETTINGS, files={"notes.txt": "a" * 3_000_000})
    checking.component("fits", SETTINGS, files={"notes.txt": noise(1_100_000)})
    checking.component("large", SETTINGS, files={"notes.txt": noise(1_200_000)})
    git_repo = checking.bundle("--deployer=fleet") / "gitrepo.yaml"

    assert [each["release"] for each in checking.findings("fleet-size")] == ["large"]
    git_repo.write_text(git_repo.read_text().replace("spec:\n", "spec:\n  ociRegistrySecret: a\n"))
    assert checking.findings("fleet-size") == []


@pytest.mark.parametrize(
    ("deployer", "named"),
    [("flux", {"changed"}), ("fleet", {"changed", "added"}), ("argocd", set()), ("helm", set())],
)
def test_an_owned_crd_that_the_controller_leaves_behind(checking, deployer, named):
    def bundle(into, description, *more):
        files = {f"crds/{name}.yaml": charts.crd(f"{name}.example.com") for name in ("same", *more)}
        files["charts/sub/Chart.yaml"] = charts.chart_yaml("sub")
        for folder, name in (("crds", "changed"), ("charts/sub/crds", "foreign")):
            files[f"{folder}/{name}.yaml"] = charts.crd(
                f"{name}.example.com", description=description
            )
        entry = {"ownsCRDs": True, "ownsCRDsExcludeSubcharts": ["sub"]}
        checking.component("app", SETTINGS, files=files, entry=entry, version=description)
        return checking.bundle(f"--deployer={deployer}", into=into)

    old = bundle("old", "1.0.0")
    assert checking.findings("crd-upgrade", "--previous", old) == []
    bundle("new", "2.0.0", "added")

    said = str(checking.findings("crd-upgrade", "--previous", old))

    assert {n for n in ("same", "changed", "added", "foreign") if f"widgets.{n}." in said} == named


@pytest.mark.parametrize(
    ("deployer", "crd", "release", "expected"),
    [
        ("fleet", "widgets.example.com", "other", ["warning"]),
        ("fleet", "widgets.example.com", "app", []),
        ("fleet", "gadgets.example.com", "other", []),
        ("flux", "widgets.example.com", "other", []),
    ],
)
def test_fleets_first_install_may_fail_on_a_crd_that_exists(
    checking, deployer, crd, release, expected
):
    checking.component("app", SETTINGS, files={"crds/a.yaml": charts.crd("example.com")})
    checking.bundle(f"--deployer={deployer}")
    snapshot = snapshot_of(
        [node("a")],
        objects=[({"kind": "CustomResourceDefinition", "name": crd}, {})],
        releases=[({"name": release, "namespace": "app"}, {"status": "deployed"})],
    )

    found = checking.findings("crd-conflict", snapshot=snapshot)

    assert [each["severity"] for each in found] == expected

"""Upstream's own catalog, results and files."""

import json
import subprocess

import pytest

from aicr.app.config.loading import ConfigLoader
from aicr.core.documents import reader
from aicr.recipe.catalog import loading, rules
from aicr.recipe.snapshot.model import load_snapshot
from support.commands import UPSTREAM, aicr, bundled, files_of, needs_upstream

pytestmark = needs_upstream

CATALOG = ("--data", UPSTREAM / "v0.11/catalog", "--external-only")
EXPECTED = sorted((UPSTREAM / "v0.11/expected").glob("*.json"))


def document(path):
    return reader.read((UPSTREAM / path).read_bytes(), path)


def criteria_of(file):
    return [f"--{name}={value}" for name, value in json.loads(file.read_text())["criteria"].items()]


@pytest.mark.parametrize("file", EXPECTED, ids=lambda file: file.stem)
def test_the_result_matches_upstreams(file):
    expected = json.loads(file.read_text())

    found = aicr("query", *CATALOG, *criteria_of(file), "--selector", ".").data()

    assert found["metadata"]["appliedOverlays"] == expected["appliedOverlays"]
    assert {each["name"]: each["value"] for each in found["constraints"]} == expected["constraints"]
    assert found["components"].keys() == expected["components"].keys()
    for name, wanted in expected["components"].items():
        ours = found["components"][name]
        ours["dependencyRefs"] = sorted(ours.get("dependencyRefs", []))
        assert {k: ours.get(k) or None for k in wanted} == {k: v or None for k, v in wanted.items()}


@pytest.fixture(scope="module")
def local_charts(tmp_path_factory):
    """One folder for each distinct local chart, values included. Every bundle verifies."""
    bundles, charts = tmp_path_factory.mktemp("bundles"), {}
    for file in EXPECTED:
        root = bundled(bundles / file.stem, *CATALOG, *criteria_of(file)).root
        assert aicr("verify", root).code == 0
        for folder in (each.parent for each in root.glob("*/Chart.yaml")):
            content = {k: v for k, v in files_of(folder).items() if k != "install.sh"}
            charts[frozenset(content.items())] = folder
    return list(charts.values())


@pytest.mark.slow
def test_every_recipe_bundles_and_helm_renders_its_local_charts(helm, local_charts):
    assert len(EXPECTED) == 24
    kinds = set()
    for folder in local_charts:
        done = subprocess.run([helm, "template", folder], capture_output=True)
        assert done.returncode == 0, done.stderr
        kinds.update(each.value["kind"] for each in reader.read_all(done.stdout, "rendered"))
    assert kinds >= {"ClusterTrainingRuntime", "ConfigMap", "DaemonSet", "Gateway", "Skyhook"}


@pytest.mark.parametrize("name", ["recipe-eks-training.yaml", "recipe-generated.yaml"])
def test_a_users_recipe_bundles(name, tmp_path):
    bundle = bundled(tmp_path / "bundle", *CATALOG, "-r", UPSTREAM / "v0.11/files" / name)

    assert "gpu-operator" in bundle.needs()


def test_a_recent_recipe_bundles_with_the_built_in_catalog(tmp_path):
    bundle = bundled(tmp_path / "bundle", "-r", UPSTREAM / "recent/recipe-result.yaml")

    assert bundle.values("nfd")["topologyUpdater"]["enable"] is True


def test_a_snapshot_without_a_header_loads():
    snapshot = load_snapshot(document("v0.11/files/snapshot-without-header.yaml"))

    assert snapshot.text("K8s", "server", "version") == "v1.33.0"


def test_the_gb200_snapshot_resolves():
    result = aicr("recipe", *CATALOG, "-s", UPSTREAM / "snapshots/gb200.yaml", "--intent=training")

    assert result.data()["criteria"] == {
        "service": "eks",
        "accelerator": "gb200",
        "os": "ubuntu",
        "intent": "training",
        "platform": "any",
    }


def test_the_h100_snapshot_is_below_its_floor():
    result = aicr("recipe", *CATALOG, "-s", UPSTREAM / "snapshots/h100.yaml", "--intent=training")

    result.fails_with("overlay-excluded", naming=["K8s.server.version", "1.32.4", "v1.30.14-eks"])


def test_recent_files_load():
    overlay = loading.parse_overlay(document("recent/overlay-cks.yaml"), external=True)
    mixin = loading.parse_mixin(document("recent/mixin-os-sles.yaml"))
    config = ConfigLoader().load(document("recent/config-kind-h100-training.yaml"))

    assert [*rules.overlay_problems(overlay), *rules.spec_problems(mixin.spec, mixin.place)] == []
    assert config.spec["recipe"]["criteria"]["platform"] == "kubeflow"

"""A second build skips a cluster only while nothing that it read or wrote has changed."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.commands import aicr, files_of

pytestmark = pytest.mark.slow

BUNDLE = Path("clusters/a/bundle")
VALUES = BUNDLE / "001-app/values.yaml"


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("AICR_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def built(repo, data, cache):
    data.values("size: 1")
    repo.write("clusters/a/extra.yaml", "b: 1")
    repo.cluster(
        "a", {"output": {"path": "recipe.yaml"}}, deployment={"setFile": ["app:a=extra.yaml"]}
    )
    build()
    return repo


def build(*flags):
    result = aicr("build", "clusters", *flags)
    assert result.code == 0, result.err
    return result.err


def stamps(cache):
    return {file.name: file.stat().st_mtime_ns for file in (cache / "builds").glob("*")}


def test_an_unchanged_cluster_is_not_built_again(built, cache):
    before = stamps(cache)

    assert "1 up to date" in build()
    assert stamps(cache) == before != {}


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.write("catalog/components/app/values.yaml", "size: 2"),
        lambda repo: repo.write("clusters/a/extra.yaml", "b: 2"),
        lambda repo: repo.base("bundle: {deployment: {stackName: other}}"),
        lambda repo: VALUES.unlink(),
        lambda repo: shutil.rmtree(BUNDLE),
        lambda repo: Path("clusters/a/recipe.yaml").write_text("edited"),
    ],
    ids=["catalog", "set-file", "parent", "file removed", "bundle removed", "recipe edited"],
)
def test_a_change_of_any_input_or_output_is_seen(built, change):
    change(built)

    assert "1 written" in build()
    assert "1 up to date" in build("--check")


def test_an_edit_that_keeps_the_size_of_a_file_is_seen(built):
    VALUES.write_text(VALUES.read_text().replace("size: 1", "size: 7"))

    assert aicr("build", "clusters").code == 2


def test_a_variable_counts_as_an_input(built, monkeypatch):
    monkeypatch.setenv("AICR_CRITERIA_STRICT", "true")

    aicr("build", "clusters").fails_with("external-criterion")


def test_a_skipped_cluster_still_shows_its_warnings(repo, cache):
    repo.cluster("a", deployment={"set": ["app:size=1"], "setJson": ["app:size=2"]})

    first, before = aicr("build", "clusters").warnings, stamps(cache)

    assert aicr("build", "clusters").warnings == first != ()
    assert stamps(cache) == before


def test_a_new_work_tree_around_the_bundle_changes_its_path(repo, cache):
    repo.cluster("a", deployment={"deployer": "flux", "repo": "https://git.example.com/a.git"})
    subprocess.run(["git", "init", "--quiet"], check=True)
    build()
    before = files_of(BUNDLE)
    subprocess.run(["git", "init", "--quiet", "clusters"], check=True)

    assert "1 written" in build()
    assert files_of(BUNDLE) != before


@pytest.mark.parametrize("damage", ["", "{", "[]"])
def test_a_damaged_stamp_only_costs_time(built, cache, damage):
    for file in (cache / "builds").iterdir():
        file.write_text(damage)

    assert "1 up to date" in build()


def test_a_cache_that_cannot_be_written_only_costs_time(built, cache, monkeypatch):
    (cache / "file").touch()
    monkeypatch.setenv("AICR_CACHE_DIR", str(cache / "file"))

    assert "1 up to date" in build()

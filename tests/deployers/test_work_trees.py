"""Where a GitOps bundle says that it lies in its repository."""

import json
import subprocess

import pytest

import aicr as library
from aicr.core.errors import InvalidInputError
from support.commands import aicr, load, problem_among

URL = "https://git.example.com/team/stacks.git"
REPO = f"--repo={URL}"
GITOPS = ("flux", "fleet", "argocd", "argocd-helm")


def git(root, *arguments):
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    subprocess.run(["git", "-C", root, *author, *arguments], check=True, capture_output=True)


@pytest.fixture
def tree(tmp_path):
    git(tmp_path, "init", "tree")
    return tmp_path / "tree"


@pytest.fixture
def bundle(data):
    data.write("m.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    data.acme({"name": "app", "manifestFiles": ["m.yaml"]})
    return lambda *flags: aicr("bundle", *data.flags, "--service=acme", *flags)


def parents_path(root):
    return load(root / "app-of-apps.yaml")["spec"]["source"]["path"]


@pytest.mark.parametrize("deployer", GITOPS)
def test_the_path_is_the_folders_place_in_the_work_tree(bundle, tree, tmp_path, deployer):
    derived, stated = tree / "clusters/my gpu", tmp_path / "elsewhere"

    done = bundle("-d", deployer, REPO, "-o", derived)
    bundle("-d", deployer, REPO, "-o", stated, "--repo-path=clusters/my gpu")

    assert (done.code, done.warnings) == (0, ())
    assert (derived / "checksums.txt").read_text() == (stated / "checksums.txt").read_text()


def test_without_an_output_it_is_the_current_folder(bundle, tree, monkeypatch):
    (tree / "here").mkdir()
    monkeypatch.chdir(tree / "here")

    assert bundle("-d", "argocd", REPO).code == 0
    assert parents_path(tree / "here") == "here"


def test_a_linked_work_tree_and_a_symbolic_link(bundle, tree, tmp_path):
    git(tree, "commit", "--allow-empty", "--message=First")
    git(tree, "worktree", "add", "inner/linked")
    (tmp_path / "link").symlink_to(tree / "inner/linked")

    assert bundle("-d", "argocd", REPO, "-o", tmp_path / "link/gpu").code == 0
    assert parents_path(tree / "inner/linked/gpu") == "gpu"


@pytest.mark.parametrize(
    ("remote", "code"),
    [
        ("git@git.example.com:team/stacks.git", 0),
        ("https://ci:token@git.example.com/team/stacks", 0),
        ("https://git.example.com/team/apps.git", 2),
    ],
)
def test_the_work_tree_of_another_repository_says_nothing(bundle, tree, remote, code):
    git(tree, "remote", "add", "origin", remote)

    done = bundle("-d", "argocd", REPO, "-o", tree / "gpu")

    assert (done.code, "--repo-path" in done.err, "token" in done.err) == (code, bool(code), False)


def test_a_folder_that_git_does_not_hold_needs_the_flag(bundle, tree, tmp_path):
    (tree / ".gitignore").write_text("/build/\n")

    for output in (tmp_path / "outside", tree / "build", tree / "build/gpu"):
        bundle("-d", "argocd", REPO, "-o", output).refused("--repo-path")
        assert not output.exists()
        assert bundle("-d", "argocd", REPO, "-o", output, "--repo-path=.", "--force").code == 0
        assert parents_path(output) == "."
        subprocess.run(["rm", "-r", output], check=True)


@pytest.mark.parametrize("deployer", GITOPS)
def test_there_is_no_default_repository(bundle, data, tree, deployer):
    done = bundle("-d", deployer, "-o", tree / "gpu")

    done.fails_with("repo-needed", naming="--repo ")
    assert "--repo-path" not in done.err
    recipe = library.resolve(library.Catalog(data.root, external_only=True), service="acme")
    with pytest.raises(InvalidInputError) as raised:
        library.bundle(recipe, deployer=deployer)
    problem_among(raised.value.problems, "repo-needed")


def test_python_does_not_write_a_bundle_for_the_root_into_a_subfolder(data, tree):
    recipe = library.resolve(library.Catalog(data.root, external_only=True), service="acme")

    with pytest.raises(InvalidInputError, match="repo_path='clusters/a'"):
        library.bundle(recipe, deployer="argocd", repo=URL).write(tree / "clusters/a")

    library.bundle(recipe, deployer="argocd", repo=URL, repo_path="a").write(tree / "a")
    assert [each.name for each in tree.glob("[!.]*")] == ["a"]


def write_configs(data, tree, **deployment):
    header = {"apiVersion": "aicr.run/v1beta1", "kind": "AICRConfig"}
    recipe = {"data": str(data.root), "externalOnly": True, "criteria": {"service": "acme"}}
    shared = {"deployment": {"deployer": "argocd", "repo": URL, **deployment}}
    base = header | {"shared": True, "spec": {"recipe": recipe, "bundle": shared}}
    (tree / "base.yaml").write_text(json.dumps(base))
    for name in "ab":
        own = {"extends": "../base.yaml", "spec": {"bundle": {"output": {"target": "bundle"}}}}
        (tree / name).mkdir()
        (tree / name / "cluster.yaml").write_text(json.dumps(header | own))
    return [tree / name / "cluster.yaml" for name in "ab"]


def test_configs_that_inherit_a_repository_each_get_their_own_path(data, tree):
    done = aicr("build", *write_configs(data, tree))

    assert done.code == 0, done.err
    assert [parents_path(tree / name / "bundle") for name in "ab"] == ["a/bundle", "b/bundle"]


def test_configs_that_inherit_one_path_are_refused(data, tree):
    done = aicr("build", *write_configs(data, tree, repoPath="a/bundle"))

    assert (done.code != 0, "repoPath" in done.err) == (True, True)
    assert not list(tree.glob("*/bundle"))

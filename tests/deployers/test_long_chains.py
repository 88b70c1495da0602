"""Chains far longer than the stack that is left to Python."""

import contextlib
import inspect
import itertools
import re
import sys

import pytest

import aicr
from aicr.bundles.deployers import DEPLOYERS
from aicr.bundles.reading import read_bundle
from support.commands import Data, chart
from support.commands import aicr as run

# Enough for imports, and for the 64 levels that the README draws in one piece.
FRAMES = 150
GITOPS = ("flux", "fleet", "argocd", "argocd-helm")


def bundle_of(recipe, deployer):
    repo = "https://git.example.com/stacks.git" if deployer in GITOPS else None
    return aicr.bundle(recipe, deployer=deployer, repo=repo)


@contextlib.contextmanager
def little_stack():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def parts(count):
    return [f"part{number}" for number in range(count)]


def resolved(data):
    with little_stack():
        return aicr.resolve(aicr.Catalog(data.root, external_only=True), service="acme")


def chain(folder, length):
    """Each overlay has the last as its base, and adds a component that needs the last."""
    data, names = Data(folder), parts(length)
    data.registry(*map(chart, names))
    data.overlay("base", componentRefs=[{"name": names[0]}])
    for earlier, name in itertools.pairwise(names):
        base = "base" if earlier == names[0] else earlier
        data.overlay(name, base=base, componentRefs=[{"name": name, "dependencyRefs": [earlier]}])
    data.acme(base=names[-1])
    return resolved(data)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    return chain(tmp_path_factory.mktemp("chain"), 200)


def test_a_chain_of_bases_gives_every_component_in_order(recipe):
    assert list(recipe.components) == parts(200)


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_the_readme_of_each_deployer_draws_a_whole_chain_in_pieces(recipe, deployer):
    with little_stack():
        readme = bundle_of(recipe, deployer).files["README.md"].decode()

    assert re.findall(r"└─ (\S+)", readme) == parts(200)
    assert re.findall(r"(\S+), continued\n└─ (\S+)", readme) == [
        ("part63", "part64"),
        ("part127", "part128"),
        ("part191", "part192"),
    ]


@pytest.mark.parametrize("deployer", GITOPS)
def test_twice_the_chain_is_twice_the_bundle(recipe, tmp_path, deployer):
    def size(resolved):
        files = bundle_of(resolved, deployer).files
        return sum(len(data) for path, data in files.items() if not path.startswith("data/"))

    assert size(recipe) / size(chain(tmp_path, 100)) < 2.15


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Its last three releases share a number, and their names sort against their order."""
    data, names = Data(tmp_path_factory.mktemp("wide")), [*parts(998), "z", "y", "x"]
    needs = {"y": ["z"], "x": ["y"]}
    data.registry(*map(chart, names))
    data.overlay(
        "base", componentRefs=[{"name": n, "dependencyRefs": needs.get(n, [])} for n in names]
    )
    return resolved(data)


@pytest.mark.slow
@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_releases_past_the_last_folder_number_are_read_back_in_order(wide, tmp_path, deployer):
    bundle_of(wide, deployer).write(tmp_path / "bundle")

    installs = read_bundle(tmp_path / "bundle").installs

    assert [each.name for each in installs] == [*sorted(parts(998)), "z", "y", "x"]
    assert "y" in installs[-1].needs


def test_an_overlay_is_listed_with_the_profile_of_a_distant_base(data):
    profile = {"name": "size", "default": "small", "values": {"small": {}}}
    data.acme(profile=profile)
    data.overlay("other", criteria={"service": "eks"})
    for base, name in itertools.pairwise(["acme", *reversed(parts(200))]):
        data.overlay(name, base=base, criteria={"service": "acme"})

    rows = run("recipe", "list", *data.flags, "--skip-health", "-t=json").data()

    assert [row["name"] for row in rows if "profile" not in row] == ["other"]
    assert len(rows) == 202

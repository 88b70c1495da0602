"""A recipe has the DRA node labeler, and its bundle has it only where it is needed."""

import pytest

from support.commands import aicr, bundled

EKS = ("--service=eks", "--accelerator=h100", "--os=ubuntu")
LABELER = "dra-node-labeler"
OWN_LABEL = "--dra-eviction-node-label=example.com/dra=true"


def changes(origin, *target):
    result = aicr("upgrade-check", "--from", origin, *(f"--to={each}" for each in target), "-tjson")
    return [(row["component"], row["change"]) for row in result.data()["components"]]


@pytest.fixture
def recipe(tmp_path):
    assert aicr("recipe", *EKS, "-o", tmp_path / "recipe.yaml").code == 0
    return tmp_path / "recipe.yaml"


@pytest.mark.parametrize("flags", [(), (OWN_LABEL,)])
def test_a_recipe_and_its_own_bundle_do_not_differ(tmp_path, recipe, flags):
    bundle = bundled(tmp_path / "bundle", "-r", recipe, *flags).root

    assert changes(bundle) == changes(bundle, recipe) == changes(recipe, bundle) == []


def test_two_bundles_differ_by_the_labeler_that_only_one_has(tmp_path, recipe):
    without = bundled(tmp_path / "without", "-r", recipe).root
    with_it = bundled(tmp_path / "with", "-r", recipe, OWN_LABEL).root

    assert changes(without, with_it) == [(LABELER, "added")]
    assert changes(with_it, without) == [(LABELER, "removed")]

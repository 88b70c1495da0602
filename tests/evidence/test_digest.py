import json
from pathlib import Path

import aicr as package
from support.commands import aicr

OVERLAY = Path(package.__file__).parent / "recipe/catalog/builtin/overlays/h100-aks-training.yaml"
CRITERIA = ("--service=aks", "--gpu=h100", "--intent=training")
PROFILE = "--profile=gpuStack=operator-managed"


def digest(recipe, *flags):
    result = aicr("evidence", "digest", "--recipe", recipe, *flags)
    assert (result.code, len(result.out)) == (0, 65), result.err
    return result.out


def test_it_depends_on_the_recipe_and_not_on_its_spelling_or_release(data, tmp_path):
    recipe, file = data.recipe().data(), tmp_path / "recipe.yaml"
    file.write_text("# A comment.\n" + data.recipe().out)
    first = digest(file, *data.flags)

    recipe["metadata"]["version"] = "0.0.1"
    file.write_text(json.dumps(dict(reversed(recipe.items()))))
    assert digest(file, *data.flags) == first
    recipe["componentRefs"][0]["version"] = "1.0.1"
    file.write_text(json.dumps(recipe))
    assert digest(file, *data.flags) != first


def test_a_profile_is_for_an_overlay(tmp_path):
    file = tmp_path / "recipe.yaml"
    aicr("recipe", *CRITERIA, PROFILE, "-o", file)

    assert digest(file) == digest(OVERLAY, PROFILE) != digest(OVERLAY)
    aicr("evidence", "digest", "-r", file, PROFILE).fails_with("finished-recipe", at="--profile")

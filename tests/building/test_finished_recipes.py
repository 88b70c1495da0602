from pathlib import Path

import pytest

from support.commands import aicr


@pytest.mark.parametrize(("criteria", "code"), [({"service": "ACME"}, 0), ({"os": "cos"}, 2)])
@pytest.mark.parametrize("command", [("build",), ("bundle", "--config")])
def test_criteria_that_the_named_recipe_lacks_are_refused(data, repo, command, criteria, code):
    Path("recipe.yaml").write_text(data.recipe().out)
    bundle = {"input": {"recipe": "recipe.yaml"}, "output": {"target": "bundle"}}
    spec = {"recipe": {"criteria": criteria}, "bundle": bundle}
    repo.write("cluster.yaml", {"kind": "AICRConfig", "extends": "base.yaml", "spec": spec})

    result = aicr(*command, "cluster.yaml")

    assert (result.code, Path("bundle").exists()) == (code, not code), result.err
    assert ("cluster.yaml:7: os" in result.err) == bool(code)

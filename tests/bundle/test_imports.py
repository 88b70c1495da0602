"""Imports take most of the time of `aicr bundle`."""

import subprocess
import sys

UNNEEDED = {
    "aicr.bundles.reading",
    "aicr.incluster.probe.host",
    "aicr.recipe.resolve",
    "aicr.recipe.snapshot.inventory",
    "difflib",
    "ssl",
    "subprocess",
    "traceback",
}


def test_the_command_imports_nothing_that_a_finished_recipe_does_not_need():
    code = "import sys, aicr.app.cli.dispatch, aicr.app.cli.commands.bundle; print(*sys.modules)"

    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert "aicr.bundles.make" in loaded
    assert loaded & UNNEEDED == set()

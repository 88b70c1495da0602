"""Whatever would run a converted or half-written bundle says what is wrong with it."""

import subprocess

import pytest

from support.commands import aicr


def convert(root):
    for file in filter(lambda each: each.is_file(), root.rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    return "line-ends-converted"


def interrupt(root):
    (root / ".aicr-update").mkdir()
    return "update-interrupted"


@pytest.mark.parametrize("harm", [convert, interrupt])
def test_each_command_names_the_cause(data, harm):
    root = data.bundle().root
    code = harm(root)

    aicr("verify", root).fails_with(code)
    aicr("check", root, "--offline").fails_with(code)
    aicr("deploy", root, "--yes").fails_with(code)
    aicr("undeploy", root, "--yes").fails_with(code)


@pytest.mark.parametrize("script", ["deploy.sh", "undeploy.sh", "001-app/install.sh"])
def test_a_script_names_its_line_ends(data, script):
    convert(data.bundle().root)

    result = subprocess.run(["bash", data.output / script], capture_output=True, text=True)

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "core.autocrlf" in result.stderr


@pytest.mark.parametrize("name", ["undeploy.sh", "lib.sh"])
def test_undeploy_runs_no_edited_script(data, name):
    root = data.bundle().root
    with (root / name).open("a") as script:
        script.write("echo edited\n")

    aicr("undeploy", root, "--yes").fails_with("edited-script", at=root / name)


@pytest.mark.parametrize("command", ["check", "deploy", "rehearse", "status", "undeploy", "verify"])
def test_a_recipe_in_place_of_a_bundle_gets_the_command_that_makes_one(data, tmp_path, command):
    recipe = tmp_path / "recipe.yaml"
    data.recipe("-o", recipe)

    aicr(command, recipe).fails_with("not-a-bundle", naming=f"aicr bundle --recipe {recipe}")


@pytest.mark.parametrize("content", [b"kind: Snapshot", b"\x1f\x8b\xff", b""])
def test_any_other_file_is_not_called_a_recipe(tmp_path, content):
    (file := tmp_path / "other").write_bytes(content)

    assert "--recipe" not in str(aicr("verify", file).fails_with("not-a-bundle", naming=str(file)))

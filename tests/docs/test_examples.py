"""A `console` block shows real output. An `sh` block is for commands that cannot run here."""

import doctest
import os
import shutil
import subprocess
import sysconfig

import pytest

from support import manual

README = manual.ROOT / "README.md"
TUTORIAL = manual.ROOT / "docs/tutorial.md"
GUIDES = [page for page in manual.PAGES if manual.steps(page) and page not in (README, TUTORIAL)]


def is_shown_by(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    # A first line of dots stands for notes that only some machines print, so it may match nothing.
    return doctest.OutputChecker().check_output(shown.replace("...\n", "..."), printed, flags)


def follow(page, folder):
    """Runs the page's commands in turn, and gives their number."""
    environment = os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "CLONE": str(manual.ROOT),
        # As on a terminal, results and messages come in the order in which they were printed.
        "PYTHONUNBUFFERED": "1",
    }
    steps, status = manual.steps(page), 0
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        done = subprocess.run(
            ["bash", "-c", f"(exit {status}); {step.command}"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        status = done.returncode
        story = f"$ {step.command}\nexits {status}, and prints:\n{done.stdout}"
        assert is_shown_by(step.output, done.stdout), f"{story}\nbut the page has:\n{step.output}"
        assert status == 0 or (following and following.command == "echo $?"), story
    return len(steps)


@pytest.mark.cluster
def test_the_tutorial_runs_in_an_empty_folder(tmp_path):
    assert follow(TUTORIAL, tmp_path) > 10


def test_the_readme_opens_with_a_fault_that_is_really_caught(tmp_path):
    shutil.copytree(manual.ROOT / "examples", tmp_path / "examples")

    assert follow(README, tmp_path) == 3
    assert "gpu-2" in (tmp_path / "build/check.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("page", GUIDES, ids=manual.name_of)
def test_a_guide_shows_what_its_commands_print(page, tmp_path):
    assert follow(page, tmp_path) > 0


@pytest.mark.parametrize("session", ["$ echo a b\na c", "$ echo a", "$ false", "$ false\n$ true"])
def test_wrong_output_and_a_failure_that_is_not_shown_are_noticed(session, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```console\n{session}\n```\n")

    with pytest.raises(AssertionError, match="and prints"):
        follow(page, tmp_path)

"""A folder holds the old bundle or the new one, or says so and is mended by the next run."""

import itertools
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from aicr.bundles import writer
from aicr.bundles.verify import verify
from aicr.core.errors import ConflictError
from aicr.core.files import locked
from support.commands import aicr, bundled, files_of

EDIT = b"size: 3\n"
CHANGING_CALLS = ("rename", "replace", "mkdir", "rmdir", "unlink")

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def versions(data, tmp_path):
    """Three bundles. The second moves db from 002 to 001, and the third has other values."""
    flags = ((), ("--set=app:enabled=false",), ("--set=app:a=1", "--set=db:a=1"))
    return [
        files_of(bundled(tmp_path / f"v{n}", *data.flags, "--service=acme", *each).root)
        for n, each in enumerate(flags)
    ]


def killed_at(step, root, files):
    """Writes in a child that is killed at its nth change to a folder. False if it got through."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def fatal(call):
            def counted(*args, **keywords):
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return call(*args, **keywords)

            return counted

        for name in CHANGING_CALLS:
            setattr(os, name, fatal(getattr(os, name)))
        try:
            writer.put(root, files)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


def entries(root):
    return {str(path.relative_to(root)) for path in root.rglob("*")}


def with_edit(files):
    return {p: EDIT if p.endswith("-db/cluster-values.yaml") else d for p, d in files.items()}


@pytest.mark.slow
def test_any_next_run_mends_a_kill_at_any_step_and_keeps_the_edits(versions, tmp_path):
    root = tmp_path / "out"
    for step in itertools.count():
        writer.put(root, with_edit(versions[0]))
        was_killed = killed_at(step, root, versions[1])
        if files_of(root) not in map(with_edit, versions):
            assert [each.hint for each in verify(root).problems] == ["bundle it again"]
        assert (root / "deploy.sh").is_file()
        killed_at(step, root, versions[2])

        for last, files in enumerate(versions):
            copy = shutil.copytree(root, tmp_path / "copy", symlinks=True)
            writer.put(copy, files)

            assert files_of(copy) == with_edit(files), (step, last)
            assert entries(copy) == entries(tmp_path / f"v{last}"), (step, last)
            shutil.rmtree(copy)
        shutil.rmtree(root)
        if not was_killed:
            break
    assert step > 20


def test_a_killed_first_run_leaves_no_bundle_and_the_next_leaves_nothing_else(versions, tmp_path):
    root = tmp_path / "parent" / "out"
    for step in itertools.count():
        if not killed_at(step, root, versions[0]):
            break
        assert not root.exists()

        writer.put(root, versions[1])

        assert files_of(root) == versions[1]
        assert list(root.parent.iterdir()) == [root]
        shutil.rmtree(root)
    assert step > 3


def test_an_edit_made_after_a_kill_is_not_taken_for_ours(versions, tmp_path):
    root = tmp_path / "out"
    for step in itertools.count():
        shutil.rmtree(root, ignore_errors=True)
        writer.put(root, versions[0])
        assert killed_at(step, root, versions[1])
        if (edited := root / "001-db/values.yaml").exists():
            break
    edited.write_bytes(EDIT)

    with pytest.raises(ConflictError) as refusal:
        writer.put(root, versions[1])

    assert [each.at.source for each in refusal.value.problems] == [str(edited)]


@pytest.mark.parametrize("exists", [False, True])
def test_writers_and_readers_take_turns(versions, tmp_path, exists):
    def write_and_verify(root, files):
        writer.put(root, files)
        return verify(root).problems

    for round_ in range(5):
        root = tmp_path / f"round-{round_}" / "out"
        if exists:
            writer.put(root, versions[0])
        with ThreadPoolExecutor(6) as pool:
            problems = list(pool.map(write_and_verify, [root] * 6, versions * 2))

        assert problems == [[]] * 6
        assert files_of(root) in versions
        assert list(root.parent.iterdir()) == [root]


def test_a_folder_that_stays_in_use_is_refused(data, monkeypatch):
    before = files_of(data.bundle().root)
    monkeypatch.setattr("aicr.core.files.PATIENCE_SECONDS", 0)

    with locked(data.output):
        data.try_bundle("--set=app:a=1").fails_with("folder-in-use", at=data.output)

    assert files_of(data.output) == before
    assert aicr("verify", data.output).code == 0

"""Putting a bundle into a folder that may hold an earlier one, and the user's own files.

A bundle with a credential is its owner's alone, since a checksum is enough to guess a password.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from aicr.bundles import changes, checksums
from aicr.bundles.changes import Changes
from aicr.bundles.records import is_private
from aicr.bundles.verify import is_os_file
from aicr.clients import git
from aicr.core.errors import ConflictError, InvalidInputError, Location, Problem
from aicr.core.files import locked


def mode_of(path: str, *, private: bool) -> int:
    """Before the umask."""
    return (0o777 if path.endswith(".sh") else 0o666) & (0o700 if private else 0o777)


def refuse_in_git(root: Path, files: Mapping[str, bytes]) -> None:
    """Git neither asks before it takes a file, nor keeps its mode."""
    real = root.resolve()
    if not (shutil.which("git") and (work_tree := git.work_tree_of(real))):
        return
    paths = [str(real.relative_to(work_tree) / path) for path in files if path.endswith(".yaml")]
    if not git.ignores_all(work_tree, paths):
        raise InvalidInputError(
            "the bundle holds a credential, and Git does not ignore this folder",
            at=Location(str(root)),
            hint="keep the credential in a Secret, or untrack the folder and have Git ignore it",
            code="credential-in-work-tree",
        )


class Written(NamedTuple):
    has_changed: bool
    warnings: list[Problem]


def put(
    root: Path, files: Mapping[str, bytes], *, force: bool = False, source: Path | None = None
) -> Written:
    """Write all of it or, on any failure, leave the folder as it was.

    If the process is killed, the next run repairs the folder.
    `source` is the recipe that the bundle was made from, which may lie in the folder.
    """
    if private := is_private(files):
        refuse_in_git(root, files)
    try:
        while not root.exists():
            if _create(root.resolve(), files, private=private):
                return Written(True, [])
        if not root.is_dir():
            raise InvalidInputError("is not a folder", at=Location(str(root)))
        with locked(root):
            return _update(root, files, force=force, source=source, private=private)
    except OSError as error:
        raise InvalidInputError(
            f"cannot write the bundle: {error.strerror}", at=Location(str(root))
        ) from None


def _create(root: Path, files: Mapping[str, bytes], *, private: bool) -> bool:
    """False if another run got in between."""
    # Every run uses the same name, and so clears what a killed one left.
    staged = root.with_name(f".aicr-{checksums.digest(os.fsencode(root.name))[:12]}")
    root.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        staged.mkdir()
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(locked(staged))
        except FileNotFoundError:
            if staged.is_symlink():
                raise
            return False
        try:
            if root.exists():
                staged.rmdir()
                return False
            for left in staged.iterdir():
                _remove(left)
            if private:
                staged.chmod(0o700)
            write_files(staged, files, private=private)
            staged.rename(root)
        except BaseException:
            if not root.exists():
                _remove(staged)
            raise
    return True


def _update(
    root: Path, files: Mapping[str, bytes], *, force: bool, source: Path | None, private: bool
) -> Written:
    planned, work = changes.plan(root, files, force=force), root / checksums.WORK_FOLDER
    was_interrupted = work.exists()
    if private:
        for kept in planned.kept:
            (root / kept).chmod(0o600)
    if not (planned.write or planned.carry or planned.remove or was_interrupted):
        return Written(False, planned.warnings)
    # No path of the bundle leads through a link, so only the root has to be resolved.
    real = root.resolve()
    if source and not force and str(source.resolve()) in {f"{real}/{p}" for p in planned.write}:
        hint = "choose another --output; --force replaces it with the recipe as bundled"
        message = "the bundle would overwrite its own input"
        raise ConflictError(message, at=Location(str(source)), hint=hint, code="overwrites-input")
    moved: list[tuple[Path, Path]] = []
    try:
        _stage(root, planned, private=private)
        changes.record_pending(root, planned, files)
        for move in _moves(root, planned):
            move[1].parent.mkdir(parents=True, exist_ok=True)
            moved.append(move)
            move[0].rename(move[1])
    except BaseException:
        _undo(root, moved)
        if not was_interrupted:
            _remove_empty(root, checksums.folders_of(files) - checksums.folders_of(planned.known))
            _remove(work)
        raise
    vacated = checksums.folders_of(planned.known) - checksums.folders_of(files)
    message = "is no longer part of the bundle, but is kept since it has files of yours"
    left = [
        Problem(message, Location(str(each)), code="folder-kept")
        for each in _remove_empty(root, vacated)
    ]
    _remove(work)
    return Written(True, [*planned.warnings, *left])


def _stage(root: Path, planned: Changes, *, private: bool) -> None:
    """The new files, and a copy of each that is to go, with which the update can be undone."""
    work = root / checksums.WORK_FOLDER
    work.mkdir(mode=0o700, exist_ok=True)
    for side in ("new", "old"):
        _remove(work / side)
        (work / side).mkdir()
    write_files(work / "new", planned.write, private=private)
    for path in (*planned.write, *planned.carry, *planned.remove):
        if (root / path).exists():
            (work / "old" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / path, work / "old" / path)


def _moves(root: Path, planned: Changes) -> Iterator[tuple[Path, Path]]:
    """No file is ever absent between its two versions: without main.tf, an apply destroys all."""
    new = root / checksums.WORK_FOLDER / "new"
    yield from ((root / earlier, root / path) for path, earlier in planned.carry.items())
    # The files at the root name those in the folders, and the checksums name them all.
    for path in sorted(planned.write, key=lambda path: (path == checksums.FILE, "/" not in path)):
        yield new / path, root / path
    yield from ((root / path, new / path) for path in planned.remove)


def _undo(root: Path, moved: list[tuple[Path, Path]]) -> None:
    for source, target in reversed(moved):
        if not source.exists():
            target.rename(source)
            if (copy := root / checksums.WORK_FOLDER / "old" / target.relative_to(root)).exists():
                copy.rename(target)


def write_files(folder: Path, files: Mapping[str, bytes], *, private: bool = False) -> None:
    """Into an empty folder. It fails where two names are one file, as when case is ignored."""
    # Path and file objects would cost as much as the system calls do.
    for path in sorted(checksums.folders_of(files)):
        os.mkdir(f"{folder}/{path}")  # noqa: PTH102
    for path, data in files.items():
        mode = mode_of(path, private=private)
        descriptor = os.open(f"{folder}/{path}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        try:
            done = 0
            while done < len(data):
                done += os.write(descriptor, data[done:])
        finally:
            os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _remove_empty(root: Path, folders: Iterable[str]) -> list[Path]:
    """Returns those that hold files of the user's."""
    left = []
    for folder in filter(Path.is_dir, (root / path for path in sorted(folders, reverse=True))):
        if all(map(is_os_file, folder.iterdir())):
            _remove(folder)
        else:
            left.append(folder)
    return left

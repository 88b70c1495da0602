"""Asking Git about a work tree."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from aicr.core.errors import InvalidInputError


class GitError(InvalidInputError):
    """Git is missing, or refuses to read the work tree."""


def work_tree_of(folder: Path) -> Path | None:
    """The folder need not exist. In a linked work tree or a submodule, .git is a file."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def ignores_all(root: Path, paths: Collection[str]) -> bool:
    """The paths are relative to the root, and a folder's ends in '/'. No tracked file counts."""
    listed = "\0".join(f"./{path}" for path in paths)
    return _run(root, "check-ignore", "--stdin", "-z", stdin=listed).count("\0") >= len(paths)


def remote_urls(root: Path) -> list[str]:
    return re.findall(r"\t(\S+)", _run(root, "remote", "-v"))


def _run(root: Path, *arguments: str, stdin: str = "") -> str:
    import subprocess  # noqa: PLC0415 (slow to import, and most bundles ask Git nothing)

    try:
        done = subprocess.run(
            ["git", "-C", root, *arguments], input=os.fsencode(stdin), capture_output=True
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror})") from None
    # check-ignore exits with 1 when nothing is ignored.
    if done.returncode not in (0, 1):
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git cannot read {root} ({reason})")
    return done.stdout.decode(errors="replace")

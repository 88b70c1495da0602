"""A GitOps bundle's path in its repository, from the Git work tree that it is written into.

Only the path comes from the work tree. The URL and the branch differ between clones, and the same
config must give the same bundle in each.
"""

import re
from pathlib import Path

from msgspec.structs import replace

from aicr.bundles.deployers import choosing
from aicr.bundles.deployers.shared.repository import RepositoryOptions, parse_folder
from aicr.bundles.make import Inputs
from aicr.clients import git
from aicr.core.errors import Faults, InvalidInputError, Location

_FLAG = "--repo-path"
_HINT = (
    "give the folder of the repository that the bundle will be committed as, or . for its root "
    "(in a config: spec.bundle.deployment.repoPath)"
)


def without_repo_path(inputs: Inputs) -> RepositoryOptions | None:
    """The options of a bundle that is read from Git, if they do not give its path there."""
    options = choosing.repository_of(inputs.deployer_options)
    return options if options and not options.is_oci and _FLAG not in options.given else None


def with_repo_path(inputs: Inputs, folder: Path) -> Inputs:
    if not (options := without_repo_path(inputs)):
        return inputs
    faults = Faults()
    with faults:
        choosing.require_repository(inputs.deployer, options)
    with faults:
        path = path_in_repository(folder, options.repo)
    faults.raise_any()
    return inputs._replace(deployer_options=replace(options, repo_path=path))


def require_root(folder: Path) -> None:
    """For a bundle that was made with no folder in sight, and so for a repository's root."""
    folder = folder.resolve()
    if (root := git.work_tree_of(folder)) and root != folder and not _is_ignored(root, folder):
        path = folder.relative_to(root).as_posix()
        raise InvalidInputError(
            f"this bundle is for the root of a repository, and the folder is {path} of {root}",
            hint=f"bundle with repo_path={path!r}, or with repo_path='.' if the root is meant",
        )


def path_in_repository(output: Path, repo: str) -> str:
    folder = output.resolve()
    if (root := git.work_tree_of(folder)) is None:
        raise _unknown(f"{output} is in no Git work tree")
    try:
        if _is_ignored(root, folder):
            raise _unknown(f"Git ignores {output}")
        remotes = set(map(_identity, git.remote_urls(root)))
    except git.GitError as error:
        raise _unknown(str(error)) from None
    if repo and remotes and _identity(repo) not in remotes:
        raise _unknown(f"{output} is in {root}, which has no remote for {repo}")
    return parse_folder(folder.relative_to(root).as_posix(), Location(str(output)))


def _is_ignored(root: Path, folder: Path) -> bool:
    return folder != root and git.ignores_all(root, [f"{folder.relative_to(root).as_posix()}/"])


def _identity(url: str) -> str:
    """What the https and ssh URLs of one repository have in common.

    >>> urls = ("git@Example.com:a/b.git", "https://example.com/a/b/", "ssh://me@example.com:22/a/b")
    >>> set(map(_identity, urls))
    {'example.com/a/b'}
    """
    scheme, _, rest = url.lower().rpartition("://")
    rest = re.sub(r"^[^/]*@", "", rest)
    rest = re.sub(r"^([^/]*):\d+/", r"\1/", rest) if scheme else re.sub(":/?", "/", rest, count=1)
    return rest.rstrip("/").removesuffix(".git")


def _unknown(reason: str) -> InvalidInputError:
    message = f"{_FLAG} is needed, since {reason}"
    return InvalidInputError(message, hint=_HINT)

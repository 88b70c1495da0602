"""--repo and --repo-revision for the controllers that must be told what kind of revision it is."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from aicr.deployers.target import Target
from aicr.errors import Problem


class GitSource(NamedTuple):
    url: str
    kind: Literal["branch", "tag", "commit"]
    revision: str


def git_source(target: Target, tool: str) -> GitSource:
    """
    >>> git_source(Target(repo="git@example.com:a/b.git", repo_revision="refs/tags/v1"), "Flux")
    GitSource(url='git@example.com:a/b.git', kind='tag', revision='v1')
    """
    if target.repo.startswith(("oci://", "file://")):
        hint = "give the https or ssh URL of a Git repository"
        raise target.refusal("--repo", f"a {tool} bundle is read from a Git server", hint)
    revision = target.repo_revision
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision):
        return GitSource(target.repo, "commit", revision)
    if revision.startswith("refs/tags/"):
        return GitSource(target.repo, "tag", revision.removeprefix("refs/tags/"))
    if revision == "HEAD" or re.match(r"refs/(?!heads/)", revision):
        hint = "give a branch, refs/tags/NAME or a whole commit hash"
        raise target.refusal("--repo-revision", f"a {tool} bundle cannot follow {revision}", hint)
    return GitSource(target.repo, "branch", revision.removeprefix("refs/heads/"))


def revision_warnings(target: Target) -> Iterator[Problem]:
    if re.fullmatch(r"v?[0-9]+\.[0-9].*|[0-9a-f]{7,39}", target.repo_revision):
        yield Problem(
            f"{target.repo_revision} is taken for a branch",
            target.given_at.get("--repo-revision"),
            "write a tag as refs/tags/NAME, a commit in full, or a branch as refs/heads/NAME",
        )

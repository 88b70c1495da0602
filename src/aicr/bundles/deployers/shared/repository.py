"""The options that say where a GitOps controller will read the bundle: in Git or a registry."""

import re
from typing import Annotated, Self

from msgspec.structs import replace

from aicr.bundles.deployers.deployer import DeployerOptions, deployer_option
from aicr.clients.oci.references import Destination, Reference
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError, Location
from aicr.core.kube.names import subdomain
from aicr.core.request import matching
from aicr.recipe.catalog.rules import has_credentials

AppName = Annotated[
    str,
    deployer_option(
        "of Argo CD's parent Application, or Fleet's GitRepo",
        "NAME",
        subdomain,
        config="appName",
    ),
]


def _repository(text: str, at: Location) -> str:
    pattern = r"(?:https?://|file://(?![^/]*@)|ssh://|oci://|[\w.-]+@[\w.-]+:)\S+"
    if not re.fullmatch(pattern, text) or not text.isprintable() or has_credentials(text):
        message = "must be a repository's URL, with no credentials"
        raise InvalidInputError(message, at=at, code="invalid-repository")
    if "?" in text or "#" in text:
        hint = "the URL is written into the bundle; give the controller a Secret for the repository"
        message = "must have no query or fragment, which may hold a token"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-repository")
    return text


def parse_folder(text: str, at: Location) -> str:
    parts = [part for part in text.split("/") if part not in ("", ".")]
    is_plain = all(re.fullmatch(r"[\w .+@-]+", part) for part in parts)
    if text.startswith("/") or ".." in parts or not is_plain:
        hint = "use letters, digits, spaces and _ . + @ -: the tools read other signs as patterns"
        message = "must be a folder inside the repository"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-repo-path")
    return "/".join(parts)


class RepositoryOptions(DeployerOptions, frozen=True):
    repo: Annotated[
        str,
        deployer_option(
            "the Git or oci:// repository that the bundle will be read from",
            "URL",
            _repository,
            config="repo",
        ),
    ] = ""
    repo_path: Annotated[
        str,
        deployer_option(
            "the bundle's folder in it; default: its place in the Git work tree",
            "DIR",
            parse_folder,
            config="repoPath",
        ),
    ] = ""
    repo_revision: Annotated[
        str,
        deployer_option(
            "default: main",
            "BRANCH",
            matching(r"\w[\w./+@-]*", "a branch, a tag or a commit"),
            config="repoRevision",
        ),
    ] = "main"

    @property
    def reads_repository(self) -> bool:
        return True

    @property
    def is_oci(self) -> bool:
        """Then `repo` names the whole artifact, and `repo_revision` is its tag or digest."""
        return self.repo.startswith("oci://")

    def in_repo(self, path: str) -> str:
        """A path of the bundle, from the root of the repository."""
        return "/".join(filter(None, (self.repo_path, path))) or "."

    def for_listing(self) -> Self:
        return replace(self, repo=self.repo or "https://repository.invalid/a.git")

    def recorded(self) -> Tree:
        return {
            "repoURL": "--repo" in self.given and self.repo,
            "targetRevision": "--repo-revision" in self.given and self.repo_revision,
            "appName": "--app-name" in self.given and self.given["--app-name"].value,
        }


class RegistryOptions(RepositoryOptions, frozen=True):
    """For a controller that can also read the bundle as an OCI artifact."""

    # Not an option of the deployer's: it follows from how the registry is reached.
    plain_http: bool = False

    def for_destination(self, destination: Destination | None, plain_http: bool) -> Self:
        """--repo wins over the destination: an artifact may only be on its way to another place."""
        options = self
        if destination and "--repo" not in self.given:
            options = self._at_the_destination(destination)
        if not options.is_oci:
            return options
        return replace(options._with_revision(destination), plain_http=plain_http)

    def _at_the_destination(self, destination: Destination) -> Self:
        if destination.reference is None:
            message = "a GitOps controller cannot read an oci-layout: folder"
            hint = "give --repo oci://HOST/REPOSITORY, where the layout will be copied to"
            raise InvalidInputError(message, at=Location("--output"), hint=hint, code="repo-needed")
        for flag in ("--repo-path", "--repo-revision"):
            if flag in self.given:
                hint = "leave it out: the controller then reads the artifact of --output"
                raise self.refusal(flag, "unused-option", "needs --repo", hint)
        return replace(self, repo=destination.reference.url)

    def _with_revision(self, destination: Destination | None) -> Self:
        """A controller takes the tag apart from the URL."""
        home = Reference.parse(self.repo, self.where_given("--repo"))
        stated = home.digest or home.tag
        revision = self.repo_revision
        if "--repo-revision" not in self.given:
            revision = stated or (destination.tag if destination else revision)
        elif stated:
            message, hint = "--repo has a tag or a digest already", "give only one of the two"
            raise self.refusal("--repo-revision", "conflicting-options", message, hint)
        return replace(self, repo=home.url, repo_revision=revision)


def git_revision(options: RepositoryOptions, tool: str) -> tuple[str, str]:
    """Its kind and its name, for a controller that must be told the kind.

    >>> git_revision(RepositoryOptions(repo_revision="refs/tags/v1"), "Flux")
    ('tag', 'v1')
    """
    if options.repo.startswith(("oci://", "file://")):
        message = f"a {tool} bundle must be read from a Git server"
        hint = "give the https or ssh URL of a Git repository"
        raise options.refusal("--repo", "invalid-repository", message, hint)
    revision = options.repo_revision
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision):
        return "commit", revision
    if revision.startswith("refs/tags/"):
        return "tag", revision.removeprefix("refs/tags/")
    if revision == "HEAD" or re.match(r"refs/(?!heads/)", revision):
        message = f"a {tool} bundle cannot follow {revision}"
        hint = "give a branch, refs/tags/NAME or a whole commit hash"
        raise options.refusal("--repo-revision", "invalid-revision", message, hint)
    if re.fullmatch(r"v?[0-9]+\.[0-9].*|[0-9a-f]{7,39}", revision):
        message = f"{tool} must be told whether {revision} is a tag, a branch or a commit"
        hint = f"write refs/tags/{revision}, refs/heads/{revision}, or the whole commit hash"
        raise options.refusal("--repo-revision", "ambiguous-revision", message, hint)
    return "branch", revision.removeprefix("refs/heads/")

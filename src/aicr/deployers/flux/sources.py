"""Where Flux gets charts: the bundle's own Git repository, and each chart repository."""

import re

from aicr.deployers.git_source import git_source
from aicr.deployers.target import Target
from aicr.documents.tree import Tree
from aicr.documents.writer import to_yaml
from aicr.kube import names
from aicr.stack.model import STACK_LABEL, Release, RemoteChart, Stack

_API = "source.toolkit.fluxcd.io/v1"


class Sources:
    def __init__(self, stack: Stack, target: Target) -> None:
        self._stack, self._target = stack, target
        self._git = git_source(target, "Flux")
        # Flux refuses the short form, user@host:path.
        self.git_url = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", self._git.url)
        self.git_name = self.name("bundle")
        self.git_file = f"sources/gitrepo-{_slug(self.git_url)}.yaml"

    def name(self, name: str) -> str:
        """Several stacks can share Flux's namespace."""
        return names.shorten(f"{self._stack.name}-{name}")

    def metadata(self, name: str, labels: Tree | None = None) -> Tree:
        return {
            "name": name,
            "namespace": self._target.flux_namespace,
            "labels": {STACK_LABEL: self._stack.name, **(labels or {})},
            # Or a Kustomization with postBuild would rewrite each ${...} in the object.
            "annotations": {"kustomize.toolkit.fluxcd.io/substitute": "disabled"},
        }

    def chart_spec(self, release: Release, folder: str) -> Tree:
        chart = release.chart
        if isinstance(chart, RemoteChart):
            source = {"kind": "HelmRepository", "name": self.name(_slug(chart.repository))}
            return {"chart": chart.name, "version": chart.version, "sourceRef": source}
        return {
            "chart": f"./{self._target.in_repo(folder)}",
            # The default strategy sees no edit until Chart.yaml has a new version.
            "reconcileStrategy": "Revision",
            "sourceRef": {"kind": "GitRepository", "name": self.git_name},
        }

    def files(self) -> dict[str, str]:
        git: Tree = {
            "url": self.git_url,
            "ref": {self._git.kind: self._git.revision},
            "interval": "1m",
        }
        if self.git_url.startswith("ssh://"):
            git["secretRef"] = {"name": self.git_name}
        files = {self.git_file: self._source("GitRepository", self.git_name, git)}
        charts = (release.chart for release in self._stack.releases)
        for url in {chart.repository for chart in charts if isinstance(chart, RemoteChart)}:
            spec = {"url": url} | ({"type": "oci"} if url[:4] == "oci:" else {"interval": "10m"})
            text = self._source("HelmRepository", self.name(_slug(url)), spec)
            files[f"sources/helmrepo-{_slug(url)}.yaml"] = text
        return files

    def _source(self, kind: str, name: str, spec: Tree) -> str:
        metadata = self.metadata(name)
        return to_yaml({"apiVersion": _API, "kind": kind, "metadata": metadata, "spec": spec})


def _slug(url: str) -> str:
    return names.shorten(url.removeprefix("https://"), 50)

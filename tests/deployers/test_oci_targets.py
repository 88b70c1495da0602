"""What Flux and Argo CD are told about a bundle in a registry."""

import pytest

from aicr.bundles.locations import opened
from aicr.clients.oci.references import Transport
from support.commands import aicr, load

HOME = "oci://registry.example.com/team/stack"


@pytest.fixture
def to_layout(data, tmp_path):
    def run(tag, *flags):
        output = f"oci-layout:{tmp_path}/layout:{tag}"
        return output, aicr("bundle", "-o", output, *data.flags, "--service=acme", *flags)

    return run


def read(output, path):
    with opened(output, Transport()) as root:
        return load(root / path)


def test_argo_cd_gets_the_whole_artifact_and_its_tag_apart(to_layout):
    output, _ = to_layout("v2", "-d", "argocd", f"--repo={HOME}")

    source = read(output, "app-of-apps.yaml")["spec"]["source"]
    assert (source["repoURL"], source["targetRevision"], source["path"]) == (HOME, "v2", ".")
    assert "chart" not in source


@pytest.mark.parametrize(("flags", "name"), [((), "stack"), (("--chart-name=gpu",), "gpu")])
def test_the_chart_is_named_as_helm_will_look_for_it(to_layout, flags, name):
    output, _ = to_layout("1.2.3_b", "-d", "argocd-helm", f"--repo={HOME}", *flags)

    assert read(output, "Chart.yaml") == {"apiVersion": "v2", "name": name, "version": "1.2.3+b"}
    values = read(output, "values.yaml")
    assert (values["repoURL"], values["targetRevision"]) == (HOME, "1.2.3_b")


@pytest.mark.parametrize(
    ("flags", "code", "at"),
    [
        (("-d", "flux"), "repo-needed", "--output"),
        (("-d", "argocd-helm", f"--repo={HOME}"), "invalid-version", "--output"),
        (
            ("-d", "argocd", f"--repo={HOME}:v1", "--repo-revision=v2"),
            "conflicting-options",
            "--repo-revision",
        ),
        (("-d", "fleet", f"--repo={HOME}"), "invalid-repository", "--repo"),
        (("-d", "helm", "--chart-name=a"), "not-for-this-deployer", "--chart-name"),
        (
            ("-d", "flux", "--repo=https://example.com/a", "--flux-oci-source-name=a"),
            "unused-option",
            "--flux-oci-source-name",
        ),
    ],
)
def test_what_a_controller_could_not_resolve_is_refused(to_layout, tmp_path, flags, code, at):
    to_layout("latest", *flags)[1].fails_with(code, at=at)
    assert not (tmp_path / "layout").exists()


def test_an_artifact_can_carry_a_bundle_that_is_meant_for_git(to_layout):
    output, done = to_layout("v1", "-d", "fleet", "--repo=https://git.example.com/a.git")

    assert not done.warnings
    assert read(output, "gitrepo.yaml")["spec"]["repo"] == "https://git.example.com/a.git"

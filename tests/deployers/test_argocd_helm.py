"""Install-time values of the argocd-helm chart, as Helm 3 and 4 render them."""

import json
import subprocess

import pytest

from support.commands import bundled
from support.drivers.argocd_helm import objects, template
from support.strategies import AWKWARD_FOR_TOOLS

pytestmark = pytest.mark.slow

CHILDREN = "--set=deployer.includeRootApp=false"
GKE = ("--service=gke", "--accelerator=h100", "--os=cos", "--intent=training")


@pytest.fixture
def bundle(data):
    data.acme({"name": "db", "dependencyRefs": ["app"]})

    def write(*flags):
        return data.bundle("--deployer=argocd-helm", *flags)

    return write


def children(root, helm, *flags):
    found = objects(root, helm, CHILDREN, *flags)
    return {each["metadata"]["name"]: each for each in found if each["kind"] == "Application"}


def values_of(application):
    return json.loads(application["spec"]["sources"][1]["helm"]["values"])


def file_of(tmp_path, values):
    (tmp_path / "given.yaml").write_text(json.dumps(values))
    return f"--values={tmp_path}/given.yaml"


def test_given_values_pass_through_the_parent_and_win(bundle, helm, tmp_path):
    written = bundle(*(f"--set=app:a.{key}=static" for key in "wxyz"))
    edits = {"a": {"x": "edited", "y": "edited"}}
    (written.folder("app") / "cluster-values.yaml").write_text(json.dumps(edits))
    more = {"texts": [*AWKWARD_FOR_TOOLS, "<no value>"], "big": 1000000}
    given = {"app": {"a": {"y": False, "z": None}, **more}}

    (parent,) = objects(written.root, helm, file_of(tmp_path, given))
    passed = json.loads(parent["spec"]["source"]["helm"]["values"])
    found = children(written.root, helm, file_of(tmp_path, passed))

    expected = {"w": "static", "x": "edited", "y": False, "z": None}
    assert values_of(found["app"]) == {"a": expected, **more}


def test_an_install_time_value_changes_the_stamp_that_dependents_await(bundle, helm4):
    root = bundle().root
    before, after = children(root, helm4), children(root, helm4, "--set=app.size=2")

    stamp = after["app"]["metadata"]["labels"]["aicr.run/stamp"]
    assert stamp != before["app"]["metadata"]["labels"]["aicr.run/stamp"]
    assert after["db"]["metadata"]["annotations"]["aicr.run/awaits"] == f"app={stamp}"
    assert after["db"]["spec"] == before["db"]["spec"]


def test_settings_at_install_time_equal_those_of_bundling(bundle, helm4):
    settings = "appName=top,repoURL=oci://example.com/a,repoPath=b,targetRevision=v1"
    later = f"--set={settings},deployer.namePrefix=x-,deployer.project=gpus"
    root = bundle().root
    rendered = [objects(root, helm4, later), objects(root, helm4, later, CHILDREN)]

    repository = ("--repo=oci://example.com/a", "--repo-path=b", "--repo-revision=v1")
    bundle("--app-name=top", *repository, "--argocd-name-prefix=x-", "--argocd-project=gpus")

    assert [objects(root, helm4), objects(root, helm4, CHILDREN)] == rendered


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("ap.size=1", "'ap'"),
        ("app=1", "object"),
        ("deployer.projct=a", "projct"),
        ("appName=Top", "appName"),
        ("appName=db", "would both be named db"),
        (f"deployer.namePrefix={'a' * 52}", "over 53 characters"),
        ("deployer.destinationServer=https://gpu.example.com", "allowUnordered"),
    ],
)
def test_a_bad_setting_fails_the_render(bundle, helm, setting, cause):
    done = template(bundle().root, helm, f"--set={setting}")

    assert done.returncode
    assert cause in done.stderr


def test_a_broken_file_of_values_fails_the_render(bundle, helm):
    written = bundle()
    (written.folder("app") / "cluster-values.yaml").write_text("a: [")

    assert "001-app/cluster-values.yaml is not a YAML map" in template(written.root, helm).stderr


def test_a_required_value_must_be_given(bundle, data, helm):
    data.app(requiredValues=["a.b"])
    root = bundle("--dynamic=app:a.b").root

    assert "app needs a value for a.b" in template(root, helm).stderr
    assert values_of(children(root, helm, "--set=app.a.b=0")["app"]) == {"a": {"b": 0}}


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    return bundled(tmp_path_factory.mktemp("gke") / "bundle", "--deployer=argocd-helm", *GKE).root


@pytest.mark.parametrize(
    ("plugin", "is_refused"),
    [
        ({"enabled": True}, True),
        ({"enabled": False}, True),
        ({"enabled": None}, True),
        ({"enabled": {"below": 1}}, True),
        ("above", True),
        (None, True),
        ({"sibling": 1}, False),
    ],
)
def test_a_key_at_above_or_below_an_owned_path(profiled, helm, tmp_path, plugin, is_refused):
    done = template(profiled, helm, file_of(tmp_path, {"gpu-operator": {"devicePlugin": plugin}}))

    assert bool(done.returncode) == is_refused, done.stderr
    assert ("devicePlugin.enabled is owned by the profile" in done.stderr) == is_refused


def test_the_lock_also_reads_cluster_values(tmp_path, helm4):
    written = bundled(tmp_path / "bundle", "--deployer=argocd-helm", *GKE)
    file = written.folder("gpu-operator") / "cluster-values.yaml"
    file.write_text("devicePlugin: {enabled: false}")

    assert (
        f"take it out of {file.relative_to(written.root)}" in template(written.root, helm4).stderr
    )


def test_the_packaged_chart_renders_the_same(bundle, helm, tmp_path):
    root = bundle("--dynamic=app:size", "--set=app:size=1").root
    subprocess.run([helm, "package", root, "--destination", tmp_path], check=True)

    assert children(tmp_path / "aicr-bundle-0.1.0.tgz", helm) == children(root, helm)

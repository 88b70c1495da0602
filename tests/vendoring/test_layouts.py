"""Vendoring changes where a chart comes from, and nothing else."""

import json
import shutil
import subprocess

import pytest

from aicr.bundles.deployers import DEPLOYERS
from aicr.bundles.reading import read_bundle
from support import reconciled
from support.charts import ECHO, chart_yaml
from support.checking import workload
from support.commands import aicr, files_of, load
from support.registry import Registry

pytestmark = pytest.mark.slow

HOOK = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "hook"}}
HOOK["metadata"]["annotations"] = {"helm.sh/hook": "pre-upgrade"}
APP = {
    "values.yaml": "size: 7",
    ".helmignore": "files/",
    ".gitignore": "charts/",
    "files/a.txt": "kept",
    "templates/application.yaml": ECHO + "  file: {{ .Files.Get `files/a.txt` | quote }}\n",
    "templates/hook.yaml": json.dumps(HOOK),
    "charts/sub/Chart.yaml": chart_yaml("sub"),
    "charts/sub/templates/a.yaml": ECHO.replace("{{ .Release.Name }}", "sub-{{ .Chart.Version }}"),
}


@pytest.fixture
def write(data, repository):
    reconciled.small_stack(data, repository, "apps", "helm")
    repository.add("app", APP, version="1.2.0")
    data.acme({"name": "app", "version": "1.2.0"})

    def run(deployer, *flags):
        data.output = data.output.with_name(f"{deployer}-{len(flags)}")
        return data.bundle(f"--deployer={deployer}", "--readiness-hooks", *flags).root

    return run


def rendered(helm, install, *chart):
    command = [helm, "template", install.name, *chart, "-n", install.namespace, "-f", "-"]
    text = json.dumps(install.values)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "flags",
    [*([each] for each in DEPLOYERS), ["flux", "--repo=oci://example.com/stack:v1"]],
    ids=" ".join,
)
def test_releases_and_objects_are_the_same(write, repository, helm4, flags):
    def facts(contents):
        return [
            (e.name, e.namespace, e.values, e.needs, e.role, e.waits_for_jobs, e.timeout_seconds)
            for e in contents.installs
        ]

    remote, root = read_bundle(write(*flags)), write(*flags, "--vendor-charts")
    vendored = read_bundle(root)

    assert facts(vendored) == facts(remote)
    app = vendored.installs[0]
    assert app.chart == remote.installs[0].chart
    expected = rendered(helm4, app, "app", "--repo", repository.url, "--version=1.2.0")
    assert all(text in expected for text in ("pre-upgrade", '"kept"', "sub-1.0.0"))
    assert rendered(helm4, app, app.vendored) == expected
    assert aicr("verify", root).code == 0
    info = load(root / "bundle-info.yaml")
    assert info["build"]["settings"]["vendorCharts"] is True
    listed = load(root / info["layout"]["provenance"])["vendoredCharts"]
    assert [each["name"] for each in listed] == ["app", "db", "side"]
    records = ("README.md", "recipe.yaml", "stack.yaml", "provenance.yaml", "registry.yaml", ".env")
    naming = [path for path, data in files_of(root).items() if repository.url.encode() in data]
    assert all(path.endswith(records) for path in naming), naming


def test_check_judges_a_vendored_chart_as_it_does_a_remote_one(checking):
    checking.component(
        "app", ECHO.replace(".Values", ".Values.size"), files={"values.yaml": "size: 1"}
    )
    checking.bundle("--set=app:sise=2")
    remote = checking.findings("unknown-value")
    checking.bundle("--set=app:sise=2", "--vendor-charts", "--charts", checking.charts)
    shutil.rmtree(checking.charts / "app-1.0.0")

    assert checking.findings("unknown-value") == remote != []


@pytest.mark.cluster
@pytest.mark.parametrize("deployer", ["helm", "terraform", "argocd"])
def test_a_rehearsal_takes_the_charts_from_the_bundle(checking, deployer):
    checking.component("app", workload("Deployment", "app"))
    root = checking.bundle(f"--deployer={deployer}", "--vendor-charts", "--charts", checking.charts)

    report = aicr("rehearse", root, "--offline", *checking.data.flags, "--format=json").data()

    assert [(each["name"], each["result"]) for each in report["releases"]] == [("app", "installed")]


def test_lax_transport_for_the_output_does_not_reach_other_hosts(data):
    with Registry() as output, Registry(tls=True) as origin:
        helm = {"defaultRepository": f"oci://{origin.host}/charts", "defaultVersion": "1.0.0"}
        data.registry(*({"name": name, "helm": helm} for name in ("app", "db")))
        flags = (*data.flags, "--service=acme", "--vendor-charts", "--insecure-tls")

        pushed = aicr("bundle", "-o", output.reference("stack:v1"), *flags)
        written = aicr("bundle", "-o", data.output, *flags)

    assert "certificate" in pushed.err
    assert "certificate" not in written.err
    assert "not found" in written.err


def test_a_helm_op_cannot_carry_a_chart(data, repository):
    data.registry(*({"name": n, "helm": served(repository, n)} for n in ("app", "db")))

    done = data.try_bundle("-d", "fleet", "--fleet-mode=helmop", "--vendor-charts")

    assert (done.code, data.output.exists()) == (2, False)
    assert "a HelmOp cannot install a vendored chart" in done.err


def test_a_failed_download_leaves_the_earlier_bundle(data, repository):
    data.registry(*({"name": n, "helm": served(repository, n)} for n in ("app", "db")))
    before = files_of(data.bundle("--vendor-charts").root)
    data.acme({"name": "db", "version": "9.9.9"})

    assert data.try_bundle("--vendor-charts").code == 3
    assert files_of(data.output) == before


def test_charts_alone_is_refused(data, tmp_path):
    data.try_bundle("--charts", tmp_path).fails_with("unused-option", at="--charts")


def served(repository, name):
    repository.add(name)
    return {"defaultRepository": repository.url, "defaultVersion": "1.0.0"}

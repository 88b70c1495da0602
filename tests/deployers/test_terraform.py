import base64
import contextlib
import itertools
import json
import re
import shutil
import subprocess
import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aicr.bundles.deployers.terraform import hcl
from aicr.clients import programs
from aicr.clients.tofu import offline_settings
from aicr.core.charts import RemoteChart
from support import gated, tool_bundles
from support.charts import ECHO, component, crd, release, stack
from support.cluster import BASH
from support.commands import bundled, problem_among
from support.drivers.terraform import Driver
from support.leaves import every_request
from support.strategies import AWKWARD_FOR_TOOLS
from support.tool_bundles import OWN_NAMESPACE, crd_description, manifests, pod_security

pytestmark = pytest.mark.slow

AWKWARD = "".join(AWKWARD_FOR_TOOLS) + '"\u754c\U0001f600\t'
MODES = [
    {"terraform_child_module": child, "terraform_cluster_rollover": rollover}
    for child, rollover in itertools.product((False, True), repeat=2)
]


def tofu(folder, *arguments, **options):
    command = [programs.pinned("tofu"), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def awkward_stack():
    required = ((AWKWARD, 0), ("a",))
    return stack(
        release("3d.io", RemoteChart(f"oci://{AWKWARD}", AWKWARD, AWKWARD), owns_crds=True),
        release("for", RemoteChart("https://example.com", "a", "1.10"), wait=False),
        release("null", manifests(), needs=("3d.io", "for"), holds_its_namespace=True),
        components=[component("null", required_at_install=required)],
    )


@pytest.fixture
def driver(cluster, data, helm4):
    with contextlib.closing(Driver(cluster, data.output, helm4)) as opened:
        yield opened


@pytest.fixture
def write(cluster, driver):
    def write(*releases, components=(), **flags):
        placed = tool_bundles.stack_in(cluster, *releases, components=components)
        return tool_bundles.write("terraform", placed, driver.root, **flags)

    return write


def test_every_kind_of_bundle_is_formatted(tmp_path):
    stacks = (awkward_stack(), stack(release("local", manifests())), stack())
    for number, (each, mode) in enumerate(itertools.product(stacks, MODES)):
        tool_bundles.write("terraform", each, tmp_path / str(number), **mode)
    for name, flags in list(every_request())[::12]:
        bundled(tmp_path / name, "--deployer=terraform", "--readiness-hooks", *flags)
    for example in tmp_path.glob("*/terraform.tfvars.example"):
        example.rename(example.with_suffix(""))

    assert tofu(tmp_path, "fmt", "-check", "-diff", "-recursive") == ""


@pytest.mark.parametrize("mode", [MODES[0], MODES[-1]])
def test_an_awkward_bundle_is_valid_with_the_helm_provider_alone(mode, tmp_path):
    tool_bundles.write("terraform", awkward_stack(), tmp_path / "bundle", **mode)
    variables = offline_settings(tmp_path)

    tofu(tmp_path / "bundle", "init", env=variables)

    report = json.loads(tofu(tmp_path / "bundle", "validate", "-json", env=variables))
    assert report["diagnostics"] == []


@settings(max_examples=5)
@given(st.lists(st.text() | st.text('$%{}~"\\\n'), min_size=40, max_size=40))
def test_tofu_reads_any_text_as_one_literal(tmp_path_factory, texts):
    texts = [unicodedata.normalize("NFC", text) for text in (*texts, *AWKWARD_FOR_TOOLS, "$$${x}")]
    expression = f"base64encode(jsonencode([{', '.join(map(hcl.string, texts))}]))"

    output = tofu(tmp_path_factory.mktemp("empty"), "console", input=expression)

    assert json.loads(base64.b64decode(output.strip('"\n'))) == texts


@pytest.mark.parametrize(("flags", "edges"), [((), []), (("--serial",), ["module.app"])])
def test_serial_chains_independent_releases(data, flags, edges):
    text = (data.bundle("--deployer=terraform", *flags).root / "main.tf").read_text()

    assert re.findall(r"depends_on = \[\s*(module\S+),\s*\]", text) == edges


def test_a_namespace_that_another_release_may_create_first_is_warned_of(tmp_path):
    releases = (
        release("app", RemoteChart("https://example.com", "app", "1.0.0"), owns_crds=True),
        release("db", manifests(OWN_NAMESPACE), holds_its_namespace=True),
    )

    rendered = tool_bundles.write("terraform", stack(*releases), tmp_path)

    (warning,) = rendered.warnings
    problem_among([warning], "namespace-race", naming=("-target=module.db", " app "))
    assert warning.message in rendered.files["README.md"]


@pytest.mark.cluster
def test_text_in_decomposed_form_reaches_the_chart_unchanged(cluster, driver, write, repository):
    values = {"e\u0301": ["e\u0301 \U0001f600 \\ \u212b", "007", 7, 1.5, True], "plain": "y"}
    write(release("app", repository.add("echo")), components=[component("app", values)])

    assert driver.apply()

    assert cluster.values("app") == values


@pytest.mark.cluster
def test_an_edit_to_a_bundled_chart_shows_in_the_plan_and_runs_the_gate(cluster, driver, data):
    gated.set_signal(cluster, "green")
    data.registry({"name": "app", "helm": {"defaultNamespace": cluster.namespace}})
    data.write("m.yaml", ECHO)
    data.overlay("base", componentRefs=[{"name": "app", "manifestFiles": ["m.yaml"]}])
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    written = data.bundle("--deployer=terraform", "--readiness-hooks", "--gate-window=0.1s")
    assert driver.apply()
    assert driver.plan() == {}
    before = gated.jobs(cluster).keys()
    manifest = written.folder("app") / "manifests/001-m.yaml"

    manifest.write_text("{{ broken")
    assert not driver.apply()
    assert not driver.apply()
    manifest.write_text(ECHO + "  edited: by hand\n")

    assert driver.plan() == {"app": "update", "app-readiness": "update"}
    assert driver.apply()
    assert cluster.api.get(cluster.path("configmaps", "app"))["data"]["edited"] == "by hand"
    assert gated.jobs(cluster).keys() - before


@pytest.mark.cluster
def test_dropping_a_component_replaces_no_other_release(cluster, driver, write, repository):
    kept = (release("remote", repository.add("echo")), release("local", manifests()))
    write(release("first", manifests()), *kept)
    assert driver.apply()
    uid = cluster.api.get(cluster.path("configmaps", "local"))["metadata"]["uid"]

    write(*kept)

    changes = {name: action for name, action in driver.plan().items() if "-ownership-" not in name}
    assert changes == {"first": "delete", "local": "update"}
    assert driver.apply()
    assert cluster.releases() == {"remote": "deployed", "local": "deployed"}
    assert cluster.api.get(cluster.path("configmaps", "local"))["metadata"]["uid"] == uid


@pytest.mark.cluster
def test_a_child_module_rolls_over_when_its_keepers_change(cluster, driver, write):
    releases = (release("app", manifests()), release("db", manifests(), needs=("app",)))
    driver.workdir = cluster.folder / "caller"
    driver.workdir.mkdir()

    def call(keepers):
        write(*releases, terraform_child_module=True, terraform_cluster_rollover=bool(keepers))
        (driver.workdir / "main.tf").write_text(f"""
            provider "helm" {{
              kubernetes = {{ config_path = "{cluster.sandbox.kubeconfig}" }}
            }}
            resource "terraform_data" "cluster" {{
              input = "{keepers}"
            }}
            module "stack" {{
              source     = "../bundle"
              depends_on = [terraform_data.cluster]
              {keepers and "cluster_keepers = { id = terraform_data.cluster.output }"}
            }}
        """)

    call("")
    assert driver.apply()
    call("one")
    assert driver.plan() == {}
    assert driver.apply()
    uid = cluster.api.get(cluster.path("configmaps", "db"))["metadata"]["uid"]

    call("two")

    assert driver.plan() == {"app": "delete+create", "db": "delete+create"}
    assert driver.apply()
    assert cluster.api.get(cluster.path("configmaps", "db"))["metadata"]["uid"] != uid


@pytest.mark.cluster
def test_a_pre_release_may_hold_its_own_namespace(cluster, driver, write):
    pre = release("app-pre", manifests(OWN_NAMESPACE), component="app", holds_its_namespace=True)
    assert not write(pre, release("app", manifests(), needs=("app-pre",))).warnings

    assert driver.apply()

    assert cluster.releases() == {"app-pre": "deployed", "app": "deployed"}
    assert pod_security(cluster) == "privileged"


@pytest.mark.cluster
def test_nothing_is_installed_while_a_required_value_is_empty(cluster, driver, write):
    components = [component("db", required_at_install=(("a", "b"),))]
    db = release("db", manifests(), needs=("app",))
    write(release("app", manifests()), db, components=components)

    assert not driver.apply()
    assert "a.b is required and is empty" in driver.run.output
    assert cluster.releases() == {}

    driver.edit("db", {"a": {"b": 0}})
    assert driver.apply()
    assert cluster.values("db") == {"db": {"a": {"b": 0}}}


@pytest.mark.cluster
def test_a_new_chart_version_waits_until_the_readme_has_upgraded_its_crds(
    cluster, driver, write, repository
):
    group = f"{cluster.namespace}.example"
    for version, is_applied in (("1.0.0", True), ("2.0.0", False)):
        files = {"crds/a.yaml": crd(group, description=version), "templates/a.yaml": ECHO}
        rendered = write(release("app", repository.add("app", files, version), owns_crds=True))
        assert driver.apply() == is_applied
    assert "Upgrading CRDs" in " ".join(driver.run.output.split())
    assert crd_description(cluster, group) == "1.0.0"
    section = rendered.files["README.md"].split("## Upgrading CRDs")[1].split("\n\n")[2]
    path = f"{programs.pinned('tofu').parent}:{cluster.environment['PATH']}"
    variables = cluster.environment | driver.variables | {"PATH": path}

    subprocess.run(
        [BASH, "-ec", textwrap.dedent(section)], env=variables, cwd=driver.root, check=True
    )

    assert crd_description(cluster, group) == "2.0.0"
    assert driver.apply()
    assert json.loads(driver.tofu("output", "-json", "releases"))["app"]["version"] == "2.0.0"


@pytest.mark.cluster
def test_a_folder_named_like_a_chart_is_not_installed_in_its_place(
    cluster, driver, write, repository
):
    write(release("app", repository.add("app")), release("decoy", manifests()))
    shutil.copytree(driver.root / "002-decoy", driver.root / "app")

    assert not driver.apply()

    assert "would take the local path app" in driver.run.output
    assert cluster.releases() == {}


@pytest.mark.cluster
def test_a_gate_with_nothing_to_wait_for_leaves_nothing(cluster, driver, data):
    data.registry({"name": "app", "helm": {"defaultNamespace": cluster.namespace}})
    data.write("m.yaml", "{{- if .Values.app.wanted }}\n" + ECHO + "{{- end }}\n")
    data.overlay("base", componentRefs=[{"name": "app", "manifestFiles": ["m.yaml"]}])
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    data.bundle("--deployer=terraform", "--readiness-hooks")
    assert driver.apply()
    assert cluster.find(cluster.path("configmaps", "app-readiness"))
    assert not gated.jobs(cluster)

    driver.remove()

    assert not cluster.find(cluster.path("configmaps", "app-readiness"))

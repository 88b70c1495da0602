import contextlib
import json
import subprocess

import pytest

from aicr.bundles.stack.model import STACK_LABEL
from aicr.clients import programs
from aicr.core.charts import RemoteChart
from aicr.core.errors import InvalidInputError
from support import gated, tool_bundles
from support.charts import ECHO, chart_yaml, component, crd, release, stack
from support.commands import load, problem_among
from support.drivers.helmfile import Driver
from support.tool_bundles import OWN_NAMESPACE, crd_description, manifests, pod_security


@pytest.fixture
def driver(cluster, data, helm4):
    with contextlib.closing(Driver(cluster, data.output, helm4)) as opened:
        yield opened


@pytest.fixture
def write(cluster, driver):
    def write(*releases, **options):
        placed = tool_bundles.stack_in(cluster, *releases, **options)
        tool_bundles.write("helmfile", placed, driver.root)

    return write


@pytest.fixture
def gated_app(cluster, data, repository):
    for version in ("1.0.0", "1.1.0"):
        repository.add("app", version=version)
    data.registry(gated.served_chart("app", repository, cluster.namespace))
    data.overlay("base", componentRefs=[{"name": "app", "overrides": {"size": 1}}])
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    return data.bundle("--deployer=helmfile", "--readiness-hooks", "--gate-window=0.1s")


@pytest.mark.slow
def test_the_hook_is_clean_under_shellcheck(tmp_path):
    app = release("app", manifests(), foreign_crd_subcharts=("a $b",))
    components = [component("app", required_at_install=(("$(x)'",),))]
    tool_bundles.write("helmfile", stack(app, components=components), tmp_path)

    command = [programs.pinned("shellcheck"), tmp_path / "hooks.sh", tmp_path / "lib.sh"]
    result = subprocess.run(command, capture_output=True, text=True)

    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("text", ['{{ env "HOME" }}', "ref+file://secret"])
def test_text_that_helmfile_would_evaluate_is_refused(text, tmp_path):
    app = release("app", RemoteChart("https://example.com", "app", text))

    with pytest.raises(InvalidInputError) as raised:
        tool_bundles.write("helmfile", stack(app), tmp_path)

    problem_among(raised.value.problems, "helmfile-expression", naming=("app", text))


@pytest.mark.parametrize(("flags", "needs"), [((), None), (("--serial",), ["app/app"])])
def test_serial_chains_independent_releases(data, flags, needs):
    root = data.bundle("--deployer=helmfile", *flags).root

    assert [each.get("needs") for each in load(root / "helmfile.yaml")["releases"]] == [None, needs]


@pytest.mark.cluster
@pytest.mark.usefixtures("each_helm")
def test_owned_crds_are_upgraded_and_others_left_alone(cluster, driver, write, repository):
    ours, theirs, new = (f"{name}.{cluster.namespace}.example" for name in ("a", "b", "c"))
    for number, group in enumerate((ours, theirs)):
        file = cluster.folder / f"crd-{number}.json"
        file.write_text(crd(group, description="old"))
        apply = ["kubectl", "apply", "--server-side", "--field-manager=helm", "-f", file]
        subprocess.run(apply, env=cluster.environment, check=True)
    files = {
        "crds/a.yaml": crd(ours, description="new"),
        "charts/sub/Chart.yaml": chart_yaml("sub"),
        "charts/sub/crds/b.yaml": crd(theirs, description="new"),
        "charts/sub/crds/c.yaml": crd(new, description="new"),
        "templates/a.yaml": ECHO,
    }
    chart = repository.add("app", files)
    write(release("app", chart, owns_crds=True, foreign_crd_subcharts=("other", "sub")))

    driver.helmfile("sync")

    assert [crd_description(cluster, each) for each in (ours, theirs, new)] == ["new", "old", "new"]
    record = cluster.api.get(cluster.path("secrets", "sh.helm.release.v1.app.v1"))
    assert record["metadata"]["labels"][STACK_LABEL] == cluster.namespace


@pytest.mark.cluster
@pytest.mark.usefixtures("each_helm")
def test_a_pre_release_may_hold_its_own_namespace(cluster, driver, write, repository):
    pre = release("app-pre", manifests(OWN_NAMESPACE), component="app", holds_its_namespace=True)
    unrelated = release("other", manifests())
    late = release("late", repository.add("late"), needs=("other",))
    write(pre, release("app", manifests(), needs=("app-pre",)), unrelated, late)

    driver.helmfile("sync")

    assert cluster.releases() == dict.fromkeys(("app-pre", "app", "other", "late"), "deployed")
    assert pod_security(cluster) == "privileged"


@pytest.mark.cluster
def test_nothing_is_installed_while_a_required_value_is_empty(cluster, driver, write):
    components = [component("db", required_at_install=(("a", "b"),))]
    write(release("app", manifests()), release("db", manifests()), components=components)

    assert "a.b is required and is empty" in driver.helmfile("sync", status=1)
    assert cluster.releases() == {}

    driver.edit("db", {"a": {"b": 0}})
    driver.helmfile("sync")
    assert cluster.values("db") == {"db": {"a": {"b": 0}}}


@pytest.mark.cluster
def test_the_hook_follows_helmfile_to_its_cluster(cluster, driver, write, repository):
    group = f"{cluster.namespace}.example"
    write(release("app", repository.add("app", {"crds/a.yaml": crd(group), "templates/a": ECHO})))
    config = load(cluster.sandbox.kubeconfig)
    elsewhere = cluster.folder / "kubeconfig"
    elsewhere.write_text(json.dumps(config | {"current-context": "missing"}))

    output = driver.helmfile("sync", f"--kubeconfig={cluster.sandbox.kubeconfig}", status=1)
    assert "set KUBECONFIG instead" in output
    assert cluster.crd(group) is None

    context = f"--kube-context={config['current-context']}"
    driver.helmfile("sync", context, KUBECONFIG=str(elsewhere), KUBE_CONTEXT="missing")
    assert cluster.crd(group)


@pytest.mark.cluster
@pytest.mark.usefixtures("gated_app")
def test_apply_is_refused_when_there_are_gates(cluster, driver):
    assert "run 'helmfile sync'" in driver.helmfile("apply", status=1)
    assert cluster.releases() == {}


@pytest.mark.cluster
def test_hand_edits_reach_the_gate_and_a_component_can_be_removed(cluster, driver, gated_app):
    gated.set_signal(cluster, "green")
    state, seen = gated_app.root / "helmfile.yaml", set()

    def runs_the_gate():
        driver.helmfile("sync")
        new = gated.jobs(cluster).keys() - seen
        seen.update(new)
        return bool(new)

    assert runs_the_gate()
    state.write_text(state.read_text().replace('"1.0.0"', '"1.1.0"', 1))
    assert runs_the_gate()
    (gated_app.folder("app") / "values.yaml").write_text("{}")
    assert runs_the_gate()

    driver.helmfile("destroy", "--selector", "aicr.run/component=app")
    assert cluster.releases() == {}

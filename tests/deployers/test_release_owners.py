"""A release that someone else installed, under each deployer that can tell."""

import contextlib
import json
import subprocess
import threading

import pytest

from support import drivers, tool_bundles
from support.charts import ECHO, component, release
from support.waiting import eventually

pytestmark = pytest.mark.cluster

PASSWORD = "correct-horse"
THEIRS = {"mig": {"strategy": "mixed"}, "driver": "535", "same": 1, "adminPassword": PASSWORD}
OURS = {"driver": "580", "same": 1}
INVALID = "{{ if .Values.broken }}\n" + ECHO.replace("name: ", "name: Not-") + "{{ end }}"


@pytest.fixture(params=["helm", "helmfile", "terraform"])
def deployer(request):
    return request.param


@pytest.fixture
def chart(repository):
    return repository.add("echo", {"templates/a.yaml": ECHO, "templates/b.yaml": INVALID})


@pytest.fixture
def driver(deployer, cluster, data, helm4, chart):
    releases = (release("first", chart), release("app", chart, needs=("first",)))
    stack = tool_bundles.stack_in(cluster, *releases, components=[component("app", OURS)])
    tool_bundles.write(deployer, stack, data.output)
    with contextlib.closing(drivers.module_of(deployer).Driver(cluster, data.output, helm4)) as it:
        yield it


@pytest.fixture
def helm_by_hand(cluster):
    def run(*arguments, values=None, succeeds=True):
        command = ["helm", *arguments, "--namespace", cluster.namespace]
        done = subprocess.run(
            command + ["--values=-"] * bool(values),
            input=json.dumps(values),
            env=cluster.environment,
            capture_output=True,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stderr

    return run


@pytest.fixture
def install_by_hand(helm_by_hand, chart):
    def install(*flags, succeeds=True):
        source = (chart.name, f"--repo={chart.repository}", "--create-namespace")
        helm_by_hand(
            "upgrade", "--install", "app", *source, *flags, values=THEIRS, succeeds=succeeds
        )

    return install


def take_over(deployer, driver, cluster):
    if deployer == "helm":
        cluster.run(driver.root / "deploy.sh", "--take-over")
    elif deployer == "helmfile":
        driver.helmfile("sync", AICR_TAKE_OVER="other,app")
    else:
        driver.tofu("import", "module.app.helm_release.this", f"{cluster.namespace}/app")
        driver.tofu("apply", "-auto-approve", '-var=take_over=["app"]')


@pytest.mark.parametrize("status", ["deployed", "failed"])
def test_a_release_installed_by_hand_is_taken_over_only_when_asked(
    deployer, driver, cluster, install_by_hand, status
):
    install_by_hand()
    if status == "failed":
        install_by_hand("--set=broken=true", succeeds=False)
    before = cluster.values("app")

    assert not driver.apply()

    said = driver.run.output
    assert (cluster.releases(), cluster.values("app")) == ({"app": status}, before)
    assert f"helm get values app --namespace {cluster.namespace}" in said
    assert PASSWORD not in said
    way = {"helm": "--take-over", "helmfile": "AICR_TAKE_OVER=app", "terraform": "take_over="}
    assert way[deployer] in said
    if deployer != "terraform":
        lost = ("mig.strategy (dropped)", "driver (changed)", "adminPassword (dropped)")
        assert [each for each in lost if each not in said] == []
        assert "same (" not in said

    take_over(deployer, driver, cluster)

    assert cluster.values("app") == OURS
    assert driver.apply()


def test_removing_the_stack_leaves_a_release_installed_by_hand(
    deployer, driver, cluster, install_by_hand
):
    install_by_hand()

    if deployer == "helmfile":
        for flags in ((), ("--skip-charts",)):
            assert "--selector name!=app" in driver.helmfile("destroy", *flags, status=1)
        driver.helmfile("destroy", "--selector", "name!=app")
    else:
        assert not driver.apply()
        driver.remove()

    assert (cluster.releases(), cluster.values("app")) == ({"app": "deployed"}, THEIRS)


def test_what_was_uninstalled_is_nobodys_and_an_upgrade_by_hand_stays_ours(
    deployer, driver, cluster, chart, install_by_hand, helm_by_hand
):
    alone = tool_bundles.stack_in(
        cluster, release("app", chart), components=[component("app", OURS)]
    )
    tool_bundles.write(deployer, alone, driver.root)
    install_by_hand()
    helm_by_hand("uninstall", "app", "--keep-history")

    assert driver.apply()
    assert cluster.values("app") == OURS
    install_by_hand()
    assert driver.apply()


@pytest.mark.parametrize("deployer", ["helm"])
class TestTheScripts:
    def test_install_sh_refuses_by_itself_and_a_skipped_release_stays(
        self, driver, cluster, install_by_hand, each_helm
    ):
        install_by_hand()

        assert "mig.strategy" in cluster.run(driver.root / "002-app/install.sh", status=1)
        cluster.run(driver.root / "deploy.sh", "--skip=app")

        assert (set(cluster.releases()), cluster.values("app")) == ({"first", "app"}, THEIRS)

    def test_a_release_installed_while_the_run_is_under_way_is_refused(
        self, driver, cluster, chart, repository, install_by_hand
    ):
        slow = repository.add("slow")
        repository.gates["slow"] = gate = threading.Event()
        releases = (release("first", slow), release("app", chart, needs=("first",)))
        tool_bundles.write("helm", tool_bundles.stack_in(cluster, *releases), driver.root)
        driver.start()
        eventually(lambda: "slow" in repository.downloads)

        install_by_hand()
        gate.set()

        assert not driver.finish()
        assert cluster.values("app") == THEIRS

import json
import subprocess
from pathlib import Path

import pytest

from aicr.recipe import catalog
from aicr.sandbox.stand_ins import StandIn
from support import wire
from support.commands import aicr, bundled, snapshot_file
from support.validation import BRIEF
from support.waiting import eventually

pytestmark = pytest.mark.cluster

CHECK = "expected-resources"
INSTALLER_CHECK = Path(catalog.__file__).parent / "builtin/checks/gcp-driver-installer"
OPTIONAL = """\
{{- if (index .Values "tuning").tuningEnabled }}
apiVersion: v1
kind: ConfigMap
metadata: {name: tuning}
{{- end }}
"""


def asserting(name, **labels):
    metadata = {"name": name} | ({"labels": labels} if labels else {})
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})


def tuning(validation, text=OPTIONAL, **values):
    validation.data.write("components/tuning/tuning.yaml", text)
    validation.component(
        "tuning",
        values,
        entry={"helm": {"defaultNamespace": "tuning"}},
        manifestFiles=["components/tuning/tuning.yaml"],
        healthCheckAsserts=asserting("tuning"),
    )


def test_healthy_components_pass_and_those_without_a_check_are_named(validation):
    validation.create("v1", "ConfigMap", "settings")
    validation.workload("Deployment", "db")
    validation.component("app", healthCheckAsserts=asserting("settings"))
    validation.component("db", expectedResources=[{"kind": "Deployment", "name": "db"}])
    validation.component("bare")

    validation.run(CHECK).passed("2 of 3 components", "bare is skipped, as it has no health check")


def test_every_unhealthy_component_is_reported(validation):
    validation.component("app", healthCheckAsserts=asserting("settings"))
    validation.component("db", expectedResources=[{"kind": "StatefulSet", "name": "db"}])

    outcome = validation.run(CHECK, timeout=BRIEF)

    outcome.failed("app: there is no ConfigMap named settings", "db: there is no StatefulSet")


def test_a_component_that_renders_nothing_is_skipped_with_the_reason(validation):
    tuning(validation, tuningEnabled=False)

    validation.run(CHECK).ended("skipped", "tuning is skipped, as it renders nothing")


def test_a_component_that_renders_something_must_be_there(validation):
    tuning(validation, tuningEnabled=True)

    validation.run(CHECK, timeout=BRIEF).failed("there is no ConfigMap named tuning")


def test_a_render_error_is_not_rendering_nothing(validation):
    tuning(validation, '{{ fail "no such accelerator" }}')

    validation.run(CHECK).failed("cannot be rendered", "no such accelerator")


@pytest.mark.parametrize("deployer", ["helm", "flux"])
def test_a_bundle_is_judged_by_the_values_that_it_ships(validation, tmp_path, deployer):
    tuning(validation, tuningEnabled=True)
    validation.command({"deployment": {"checks": [CHECK]}})
    criteria = (*validation.data.flags, "--service=acme", f"--deployer={deployer}")
    root = bundled(tmp_path / "bundle", *criteria, "--set=tuning:tuningEnabled=false").root
    snapshot = snapshot_file(tmp_path, validation.readings)

    result = aicr("validate", "--bundle", root, "-s", snapshot, "-k", validation.wire.kubeconfig)

    (test,) = result.data()["results"]["tests"]
    assert (test["status"], "renders nothing" in test["message"]) == ("skipped", True)


@pytest.mark.parametrize(
    ("part_of", "status"), [({"app.kubernetes.io/part-of": "aicr"}, "passed"), ({}, "failed")]
)
def test_a_hand_applied_installer_does_not_pass_as_ours(validation, part_of, status):
    name, text = "nvidia-driver-installer", (INSTALLER_CHECK / "health-check.yaml").read_text()
    validation.component("gcp-driver-installer", healthCheckAsserts=text)
    validation.script(lambda pod: StandIn(exit_code=None))
    pod = {
        "initContainers": [{"name": name, "image": "installer"}],
        "containers": [{"name": "pause", "image": "pause"}],
    }
    made = validation.workload("DaemonSet", name, labels={"k8s-app": name, **part_of}, pod=pod)
    path = validation.api.path_of(made)
    eventually(lambda: validation.api.get(path)["status"].get("numberReady") == 3)

    outcome = validation.run(CHECK, timeout=BRIEF)

    outcome.ended(status, *([] if part_of else ["app.kubernetes.io/part-of"]))


def test_helm_rewrites_managed_by_so_only_part_of_can_identify_a_release(
    validation, helm4, tmp_path
):
    labels = {"app.kubernetes.io/managed-by": "aicr", "app.kubernetes.io/part-of": "aicr"}
    (tmp_path / "chart/templates").mkdir(parents=True)
    (tmp_path / "chart/Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    (tmp_path / "chart/templates/map.yaml").write_text(asserting("settings", **labels))
    install = [helm4, "install", "app", tmp_path / "chart", "-n", validation.namespace]
    subprocess.run(install, env=validation.sandbox.environment(helm4), check=True)

    outcomes = []
    for key, value in labels.items():
        validation.component("app", healthCheckAsserts=asserting("settings", **{key: value}))
        outcomes.append(validation.run(CHECK, timeout=BRIEF))

    outcomes[0].failed("managed-by", "Helm")
    outcomes[1].passed()


@pytest.mark.parametrize(
    ("reply", "phrase"),
    [
        (wire.status(403), "403 injected"),
        (wire.status(500), "500 injected"),
        (wire.DROP, "no answer"),
    ],
)
def test_a_fault_of_the_api_is_neither_a_skip_nor_an_absence(validation, reply, phrase):
    tuning(validation, tuningEnabled=False)
    validation.wire.answer("configmaps/tuning", reply)

    validation.run(CHECK, timeout=BRIEF).ended("other", "could not tell", phrase)


def test_an_error_at_the_deadline_does_not_hide_the_real_reason(validation):
    validation.component("app", healthCheckAsserts=asserting("settings"))
    replies = iter([None])
    validation.wire.answer("configmaps/settings", lambda _: next(replies, wire.status(500)))

    outcome = validation.run(CHECK, timeout=BRIEF)

    outcome.ended("other", "500 injected", "there is no ConfigMap named settings")

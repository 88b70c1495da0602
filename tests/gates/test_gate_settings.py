"""Which gates a bundle gets."""

import pytest

from support import gated
from support.commands import bundled, load

GKE = ("--service=gke", "--os=cos", "--profile=gpuStack=bundle-installer")


def gates(bundle):
    return {
        name.removesuffix("-readiness") for name in bundle.needs() if name.endswith("-readiness")
    }


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--service=aks", "--readiness-hooks=false"), set()),
        (("--service=aks",), {"gpu-operator", "network-operator"}),
        (("--service=kind", "--readiness-hooks"), {"gpu-operator"}),
    ],
)
def test_gates_are_on_by_default_where_there_is_something_to_wait_for(tmp_path, flags, expected):
    assert gates(bundled(tmp_path / "bundle", *flags)) == expected


def test_all_gates_on_health_but_not_on_a_node_that_needs_a_reboot(tmp_path):
    bundle = bundled(tmp_path / "bundle", *GKE, "--readiness-hooks=all")

    spec = load(bundle.folder("gcp-driver-installer-readiness") / "code/spec.json")
    steps = [each["step"] for each in spec["operations"]]
    assert gates(bundle) == set(load(bundle.root / "recipe.yaml")["deploymentOrder"])
    assert "installer-is-ready" in steps
    assert not [step for step in steps if "reboot" in step]
    assert bundle.needs()["gpu-operator-dra-reroll"] == ["gpu-operator-readiness"]


def test_deadlines_nest_and_the_readme_says_that_gates_block(tmp_path):
    flags = ("--readiness-hooks", "--gate-timeout=10m", "--gate-image=example.com/python:3")
    bundle = bundled(tmp_path / "bundle", *GKE, *flags)

    folder = bundle.folder("gpu-operator-readiness")
    job = load(folder / "job.json")["spec"]
    assert (load(folder / "code/spec.json")["timeout"], job["activeDeadlineSeconds"]) == (600, 900)
    assert "\nTIMEOUT=990\n" in (folder / "install.sh").read_text()
    assert job["template"]["spec"]["containers"][0]["image"] == "example.com/python:3"
    assert "Permission is hereby granted" in (folder / "code/jmespath/LICENSE").read_text()
    assert "block under `--no-wait`" in (bundle.root / "README.md").read_text()


@pytest.mark.parametrize(
    ("resource", "code", "line"),
    [
        ({"(a + b)": 1}, "unsupported-expression", 18),
        ({"metadata": {"name": "($name)"}}, "invalid-check", 19),
        ({"metadata": {"namespace": None}}, "invalid-check", 19),
        ({"metadata": []}, "invalid-check", 15),
    ],
)
def test_a_check_that_cannot_be_evaluated_is_refused_when_bundling(data, resource, code, line):
    operation = {"assert": {"resource": {"apiVersion": "v1", "kind": "Pod", **resource}}}
    data.write("components/app/readiness.yaml", gated.check(operation))

    data.try_bundle("--readiness-hooks").fails_with(code, at=f"readiness.yaml:{line}")


@pytest.mark.parametrize(
    ("flags", "code", "at"),
    [
        (("--readiness-hooks=some",), "invalid-boolean", "--readiness-hooks"),
        (("--readiness-hooks=false", "--gate-timeout=5m"), "unused-option", "--gate-timeout"),
        (("--readiness-hooks", "--gate-timeout=10s"), "timeout-within-window", "--gate-timeout"),
        (("--gate-image=a b",), "invalid-image", "--gate-image"),
        (
            ("--dra-reroll=false", "--dra-reroll-timeout=1h"),
            "unused-option",
            "--dra-reroll-timeout",
        ),
    ],
)
def test_a_flag_that_cannot_take_effect_is_refused(data, flags, code, at):
    data.try_bundle(*flags).fails_with(code, at=at)


def test_asking_for_gates_where_there_is_no_check_is_said(data):
    assert "no component of this recipe has a check" in data.bundle("--readiness-hooks").notes


def test_stated_tolerations_keep_a_job_off_dead_nodes(tmp_path):
    bundle = bundled(tmp_path / "bundle", *GKE, "--system-node-toleration=infra:NoExecute")

    job = load(bundle.folder("gpu-operator-dra-reroll") / "job.json")["spec"]
    assert job["template"]["spec"]["tolerations"] == [
        {"key": "infra", "operator": "Exists", "effect": "NoExecute"},
    ]

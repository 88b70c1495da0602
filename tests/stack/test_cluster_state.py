"""Bundles of recipes whose snapshot shows a driver, a storage class or an operator."""

import json
import re

import pytest

from support.checking import node, snapshot_of
from support.commands import aicr, snapshot_file

OWN, DRIVER = "ebs-csi-default-sc", "aws-ebs-csi-driver"
PROMETHEUS = "kube-prometheus-stack"
NO_DRIVER = f"--set={DRIVER}:enabled=false"
PINNED = ("--system-node-selector=a=b", "--accelerated-node-selector=a=c")
SLURM = ("--gpu=h100", "--intent=training", "--platform=slurm", *PINNED)
ACCOUNTING = "--slurm-accounting-mode=aicr-provided"
LOADED = {"GPU.hardware": {"gpu-present": True, "driver-loaded": True}}
OPERATOR = {"K8s.policy": {"driver.enabled": "true"}}


@pytest.fixture
def eks(tmp_path):
    """A saved recipe of a cluster with these classes, each with whether it is a default."""

    def write(classes):
        items = [({"name": name}, {"default": default}) for name, default in classes.items()]
        snapshot, recipe = tmp_path / "snapshot.json", tmp_path / "recipe.yaml"
        snapshot.write_text(json.dumps(snapshot_of([node("a")], storage_classes=items)))
        assert aicr("recipe", "--service=eks", "-s", snapshot, "-o", recipe).code == 0
        return f"--recipe={recipe}"

    return write


@pytest.fixture
def showing(tmp_path):
    def write(readings):
        path = snapshot_file(tmp_path, {"K8s.server": {"version": "v1.34.1"}} | readings)
        return f"--snapshot={path}"

    return write


def class_of_prometheus(bundle):
    storage = bundle.values(PROMETHEUS)["prometheus"]["prometheusSpec"]["storageSpec"]
    return storage["volumeClaimTemplate"]["spec"].get("storageClassName")


def classes_made(bundle):
    """Each with whether it is a default, as the chart reads its values."""
    values = bundle.values(DRIVER)
    listed = [(each["name"], "is-default-class" in str(each)) for each in values["storageClasses"]]
    return listed + [(OWN, True)] * values["defaultStorageClass"]["enabled"]


@pytest.mark.parametrize(
    ("there", "is_default"),
    [
        (None, False),
        ({"gp2": False}, False),
        ({"gp3": True}, False),
        ({"gp3": True, OWN: True}, False),
        ({"gp2": False, OWN: True}, True),
    ],
)
def test_claims_name_our_class_which_stays_a_default_only_if_it_is_the_only_one(
    bundle, eks, there, is_default
):
    written = bundle("--service=eks" if there is None else eks(there))

    assert class_of_prometheus(written) == OWN
    assert classes_made(written) == [(OWN, is_default)]
    assert "storage" not in written.notes


def test_a_default_class_can_be_asked_for_but_never_a_second(bundle, attempt, eks):
    asked = f"--set={DRIVER}:defaultStorageClass.enabled=true"

    assert classes_made(bundle(eks({"gp2": False}), asked)) == [(OWN, True)]
    attempt(eks({"gp3": True}), asked).fails_with("second-default", naming="gp3")
    given_up = bundle(eks({OWN: True}), asked.replace("true", "false"))
    assert classes_made(given_up) == [(OWN, False)]


def test_a_claim_with_no_class_anywhere_is_refused(bundle, attempt, eks):
    recipe = eks({"gp2": False, "io2": False})

    attempt(recipe, NO_DRIVER).fails_with(
        "no-default-class", naming=(PROMETHEUS, "--storage-class", "gp2, io2")
    )
    attempt(recipe, NO_DRIVER, "--storage-class=gp3", PINNED[0]).fails_with(
        "unknown-class", naming=("gp3", "gp2")
    )
    named = bundle(recipe, NO_DRIVER, "--storage-class=io2", PINNED[0])
    assert class_of_prometheus(named) == "io2"
    assert attempt(recipe, NO_DRIVER, f"--set={PROMETHEUS}:prometheus.enabled=false").code == 0


def test_the_clusters_default_serves_where_the_bundle_has_no_class(bundle, eks):
    for source in (eks({"gp3": True}), "--service=eks"):
        written = bundle(source, NO_DRIVER)

        assert class_of_prometheus(written) is None
        assert "storage" not in written.notes


def test_a_snapshot_that_only_counts_default_classes_is_enough(attempt, showing):
    none = showing({"K8s.default-storage-class": {"collection-state": "absent"}})

    attempt("--service=eks", none, NO_DRIVER).fails_with("no-default-class")


def test_mariadb_gets_the_class_in_a_field_that_its_operator_lets_change(bundle):
    size = "--set=slurm-accounting-mariadb:mariadb.storage.size=32Gi"

    written = bundle("--service=eks", "--os=ubuntu", *SLURM, ACCOUNTING, size)

    assert written.values("slinky-slurm")["controller"]["persistence"]["storageClassName"] == OWN
    assert written.values("slurm-accounting-mariadb")["mariadb"]["storage"] == {
        "size": "32Gi",
        "volumeClaimTemplate": {
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "32Gi"}},
            "storageClassName": OWN,
        },
    }
    assert "MariaDB" not in written.notes


@pytest.mark.parametrize(
    ("state", "stack", "code"),
    [("api-detected", "", 2), ("crs-detected", "", 2), ("crs-detected", "aicr", 0)],
)
def test_only_a_mariadb_operator_of_ours_may_be_there(attempt, tmp_path, state, stack, code):
    release = ({"name": "mariadb-operator", "namespace": "mariadb-system"}, {"stack": stack})
    document = snapshot_of([node("a")], releases=[release])
    found = {"subtype": "mariadb-operator", "data": {"collection-state": state}}
    document["measurements"][0]["subtypes"].append(found)
    (tmp_path / "s.json").write_text(json.dumps(document))

    assert attempt("--service=kind", *SLURM, ACCOUNTING, "-s", tmp_path / "s.json").code == code


@pytest.mark.parametrize(
    "readings",
    [
        LOADED,
        {"GPU.smi": {"driver": "580.1"}},
        LOADED
        | OPERATOR
        | {"NodeTopology.label": {"nvidia.com/gpu.deploy.driver": "pre-installed|a"}},
    ],
)
def test_a_second_driver_is_refused_and_each_choice_works(attempt, bundle, showing, readings):
    flags = ("--service=eks", showing(readings))

    refusal = attempt(*flags)

    refusal.fails_with("second-driver")
    keep, replace = (line.split() for line in re.findall("--set .*", refusal.err))
    kept = bundle(*flags, *keep)
    assert kept.values("gpu-operator")["driver"]["enabled"] is False
    assert kept.values("nvidia-dra-driver-gpu")["nvidiaDriverRoot"] == "/"
    assert bundle(*flags, *replace).values("gpu-operator")["driver"]["enabled"] is True


def test_the_operators_own_driver_is_no_second_one(bundle, showing):
    written = bundle("--service=eks", showing(LOADED | OPERATOR))

    assert written.values("gpu-operator")["driver"]["enabled"] is True


def test_a_driver_in_only_one_pool_is_neither_doubled_nor_relied_on(attempt, showing):
    pools = [
        {"context": {"name": name}, "data": {"gpu-model": "h100", "driver-version": version}}
        for name, version in (("bare", ""), ("image", "580.1"))
    ]
    bare = {"GPU.hardware": {"gpu-present": True, "driver-loaded": False}}
    flags = ("--gpu=h100", showing(bare | {"NodeTopology.pools": pools}))

    # No flag would keep the driver of one pool alone.
    assert "driver.enabled=false" not in attempt(*flags).fails_with("second-driver").hint
    attempt(*flags, "--set=gpu-operator:driver.enabled=false").fails_with("no-driver")


def test_a_driver_that_would_wait_for_mofed_is_refused(attempt):
    flags = ("--service=aks", "--profile=gpuStack=operator-managed")
    flags += ("--set=network-operator:enabled=false",)

    attempt(*flags).fails_with("CheckHostMofedWithoutNetworkOperator")
    for choice in ("true", "false"):
        assert attempt(*flags, f"--set=gpu-operator:driver.rdma.enabled={choice}").code == 0

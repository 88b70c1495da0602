"""The built-in catalog with other people's charts and images, which the repository cannot hold."""

import json
import os
import shutil
import subprocess

import pytest

from aicr.core.documents.tree import lookup
from aicr.incluster.workloads import DAEMON_SETS, name_of
from aicr.sandbox.containers.runtime import ContainerKey, RealWorkloads
from aicr.sandbox.nodes import GPU_NODE_RESOURCES, NodeSpec
from aicr.sandbox.session import Sandbox
from support.charts import chart_yaml
from support.checking import node, snapshot_of
from support.commands import aicr, bundled
from support.fresh_clusters import fresh_nodes
from support.gpu_stack import DRA, HAS_GPU, OPERATOR, PLUGIN, POLICY
from support.images import local_store, real_images
from support.refusals import HOSTS_ON_ONE_KERNEL, MISSING_INPUTS, SETTINGS, host_labels
from support.rehearsing import POOL, links, report_of, said
from support.waiting import eventually

CHARTS = os.environ.get("AICR_TEST_CHARTS")
EKS = ("--service=eks", "--accelerator=h100", "--os=ubuntu", "--intent=training")
OPERATOR_IMAGE = "nvcr.io/nvidia/gpu-operator:v26.7.0"
CERT_MANAGER_IMAGES = [
    f"quay.io/jetstack/cert-manager-{name}:v1.20.2"
    for name in ("controller", "webhook", "cainjector", "startupapicheck")
]
pytestmark = [
    pytest.mark.cluster,
    pytest.mark.skipif(not CHARTS, reason="AICR_TEST_CHARTS does not name a folder of charts"),
]


def stock_with(folder, settings, *, criteria=EKS, also=()):
    """The stock stack, cut down to NFD, the GPU Operator and `also`."""
    names = aicr("query", *criteria, "--selector=deploymentOrder").data()
    off = (f"--set={n}:enabled=false" for n in names if n not in ("nfd", OPERATOR, *also))
    settings = {"dcgmExporter.serviceMonitor.enabled": False} | settings
    sets = (f"--set-json={OPERATOR}:{path}={json.dumps(each)}" for path, each in settings.items())
    return bundled(folder, *criteria, *off, *sets).root


def rehearsed(root, *flags, nodes=(), charts=CHARTS, code=8):
    if nodes:
        snapshot = root.with_name("snapshot.json")
        snapshot.write_text(json.dumps(snapshot_of([node("plain"), *nodes])))
        flags += ("--snapshot", snapshot)
    report = report_of(
        root, "--charts", charts, "--images", real_images(OPERATOR_IMAGE), *flags, code=code
    )
    assert OPERATOR in report["realComponents"]
    return report


def refusals_in(report):
    return [each["message"] for each in report["findings"] if each["rule"] == "operator-refusal"]


def test_an_install_and_a_driver_upgrade_end_with_a_gpu_pod(tmp_path):
    real_images(*CERT_MANAGER_IMAGES)
    old, new = (
        stock_with(tmp_path / version, {"driver.version": version}, also=("cert-manager", DRA))
        for version in ("580.1.1", "580.2.2")
    )

    report = rehearsed(new, "--from", old, code=0)

    assert report["realComponents"] == ["cert-manager", OPERATOR]
    restarted = {name.rpartition("/")[2]: nodes for name, nodes in report["restarted"].items()}
    assert restarted == {"nvidia-driver-daemonset": ["gpu-0", "gpu-1"], PLUGIN: ["gpu-0", "gpu-1"]}
    assert [bool(placed) for placed, _ in links(report).values()] == [True]
    assert not [each for each in report["simulated"] if "webhook" in each]


@pytest.mark.parametrize("refusal", [*SETTINGS, *MISSING_INPUTS], ids=lambda each: each.name)
def test_a_refusal_fails_with_the_operators_own_message(tmp_path, refusal):
    (message,) = refusals_in(rehearsed(stock_with(tmp_path / "bundle", refusal.settings)))

    assert refusal.says in message


def test_two_systems_on_one_kernel_are_refused_under_a_precompiled_driver(tmp_path):
    root = stock_with(
        tmp_path / "bundle", {"driver.usePrecompiled": True, "gdrcopy.enabled": False}
    )
    hosts = enumerate(HOSTS_ON_ONE_KERNEL)
    nodes = [node(f"gpu-{n}", host_labels(*host), gpus=8) for n, host in hosts]

    assert "different OS versions" in said(rehearsed(root, nodes=nodes), OPERATOR)


@pytest.mark.parametrize(
    ("settings", "link"),
    [
        ({"toolkit.enabled": False}, "container toolkit"),
        ({"devicePlugin.enabled": False}, "device plugin"),
        ({"daemonsets.tolerations": [{"key": "other", "operator": "Exists"}]}, "driver"),
    ],
)
def test_the_first_missing_link_is_named(tmp_path, settings, link):
    nodes = [node("gpu-0", {POOL: "gpu"}, gpus=8, taints=[("team", "ml", "NoSchedule")])]

    report = rehearsed(stock_with(tmp_path / "bundle", settings), nodes=nodes)

    assert links(report) == {"gpu": ("", link)}


@pytest.mark.parametrize(
    ("service", "system", "profile"),
    [
        ("aks", "ubuntu", "azure-managed"),
        ("gke", "cos", "gke-default"),
        ("gke", "cos", "bundle-installer"),
        ("oke", "ubuntu", "oci-managed"),
    ],
)
def test_no_cloud_raises_a_false_alarm(tmp_path, service, system, profile):
    criteria = {"service": service, "accelerator": "a100", "os": system, "intent": "training"}
    flags = (
        *(f"--{key}={text}" for key, text in criteria.items()),
        f"--profile=gpuStack={profile}",
    )
    also = (DRA, "gcp-driver-installer", "dra-node-labeler", "nvsentinel")
    root = stock_with(tmp_path / "bundle", {}, criteria=flags, also=also)

    # These profiles cannot do without NVSentinel, which has no part in offering GPUs.
    charts = shutil.copytree(
        CHARTS, tmp_path / "charts", ignore=shutil.ignore_patterns("nvsentinel*")
    )
    (charts / "nvsentinel").mkdir()
    (charts / "nvsentinel/Chart.yaml").write_text(chart_yaml("nvsentinel"))

    report = rehearsed(root, nodes=fresh_nodes(criteria, profile), charts=charts, code=0)

    assert [bool(placed) for placed, _ in links(report).values()] == [True]


def operands_under(root, workloads):
    """What the operator makes of the bundle's values, on a node that NFD has labelled."""
    labels = HAS_GPU | host_labels("ubuntu", "24.04", "6.8.0")
    (values,) = root.glob(f"*-{OPERATOR}/values.yaml")
    install = ["helm", "install", OPERATOR, f"{CHARTS}/{OPERATOR}", "-f", values, "-n", OPERATOR]
    with Sandbox(
        nodes=[NodeSpec("gpu", labels, allocatable=GPU_NODE_RESOURCES)], runs_images=True
    ) as sandbox:
        sandbox.run_for_real(workloads)
        subprocess.run([*install, "--create-namespace"], env=sandbox.environment(), check=True)
        eventually(lambda: sandbox.api.find(DAEMON_SETS.path(OPERATOR, "nvidia-driver-daemonset")))
        reason = ("status", "conditions", 0, "reason")
        eventually(lambda: lookup(sandbox.api.get(POLICY), reason) == "Reconciled")
        return {
            name_of(each): (
                each["status"]["desiredNumberScheduled"],
                each["spec"]["updateStrategy"]["type"] if "validator" not in name_of(each) else "",
                *map(
                    each["spec"]["template"]["spec"].get,
                    ("nodeSelector", "tolerations", "priorityClassName"),
                ),
            )
            for each in sandbox.api.items(DAEMON_SETS.path(OPERATOR))
        }


@pytest.mark.parametrize(
    "settings", [{}, {"dcgm.enabled": False, "nodeStatusExporter.enabled": True}]
)
def test_the_stand_in_makes_the_daemon_sets_of_the_real_operator(tmp_path, settings):
    image = local_store(real_images(OPERATOR_IMAGE)).get(OPERATOR_IMAGE)
    root = stock_with(tmp_path / "bundle", settings)
    real = RealWorkloads({ContainerKey(OPERATOR, OPERATOR, OPERATOR_IMAGE): image})

    assert operands_under(root, RealWorkloads()) == operands_under(root, real)

"""The end of a rehearsal, with the stand-in for the GPU Operator."""

import pytest

from aicr.checks.run import RenderOptions, render_bundle
from aicr.clients.charts.store import ChartStore
from aicr.sandbox.rehearsal.gpu_nodes import chain_of
from support import gpu_stack
from support.checking import manifest, named, node, snapshot_of, workload
from support.gpu_stack import HAS_GPU, OPERATOR
from support.refusals import nested
from support.rehearsing import POOL, links, rehearsed, said

TAINT = ("team", "ml", "NoSchedule")
WITH_NFD = {"providesNodeLabels": [{"nodes": "gpu", "labels": HAS_GPU}]}
NFD_LABELS = {"app.kubernetes.io/name": "node-feature-discovery", "role": "worker"}


def operator(checking, settings=None, entry=WITH_NFD):
    usual = {"driver": gpu_stack.DRIVER, "toolkit.enabled": True, "devicePlugin.enabled": True}
    spec = nested(usual | (settings or {}))
    checking.component(
        OPERATOR,
        workload("Deployment", OPERATOR, pod={"nodeSelector": {POOL: "system"}}),
        manifest("nvidia.com/v1", "ClusterPolicy", "cluster-policy", spec=spec),
        files={"crds/policy.yaml": gpu_stack.crd()},
        entry={"hasSelfRefCRDs": True, "install": {"wait": False}, **entry},
    )


def cluster_of(**taints_by_pool):
    """Its GPUs are on offer, as under an earlier install."""
    nodes = [
        node(f"{pool}-0", {POOL: pool}, gpus=8, taints=t) for pool, t in taints_by_pool.items()
    ]
    return snapshot_of([node("system-0", {POOL: "system"}), *nodes])


@pytest.mark.cluster
def test_each_pool_gets_a_pod_or_names_its_first_missing_link(checking):
    worker = workload("DaemonSet", "worker", pod={"tolerations": [{"key": "team", "value": "ml"}]})
    worker["spec"]["template"]["metadata"]["labels"] |= NFD_LABELS
    checking.component("nfd", worker, entry=WITH_NFD)
    operator(checking, entry={})
    checking.bundle()
    snapshot = cluster_of(open=[], tainted=[TAINT], unseen=[("other", "x", "NoSchedule")])

    report = rehearsed(checking, snapshot=snapshot, code=8)

    assert links(report) == {
        "open": ("open-0", ""),
        "tainted": ("", "driver"),
        "unseen": ("", "label of Node Feature Discovery"),
    }
    causes = ("nvidia-driver-daemonset", "team=ml:NoSchedule", "nfd/worker", "other=x:NoSchedule")
    assert named(said(report, OPERATOR), *causes) == list(causes)


@pytest.mark.parametrize(
    ("switch", "link"),
    [("toolkit.enabled", "container toolkit"), ("devicePlugin.enabled", "device plugin")],
)
@pytest.mark.cluster
def test_a_link_that_is_turned_off_is_named(checking, switch, link):
    operator(checking, {switch: False})
    checking.bundle()

    report = rehearsed(checking, snapshot=cluster_of(gpu=[]), code=8)

    assert links(report) == {"gpu": ("", link)}
    (finding,) = report["findings"]
    assert f"{OPERATOR}:{switch}=true" in finding["fix"]


@pytest.mark.cluster
def test_a_refusal_is_predicted_and_no_pool_to_try_is_not_passed_over(checking):
    operator(checking, {"driver.usePrecompiled": True, "gdrcopy.enabled": True})
    checking.bundle()

    report = rehearsed(checking, snapshot=cluster_of(), code=8)

    found = {each["rule"]: each["severity"] for each in report["findings"]}
    assert found == {"operator-refusal": "error", "gpu-pod": "warning"}


@pytest.mark.cluster
def test_a_node_image_brings_driver_and_toolkit_and_dra_offers_the_gpus(checking):
    off = dict.fromkeys(("driver.enabled", "toolkit.enabled", "devicePlugin.enabled"), False)
    operator(checking, off)
    selectors = [{"cel": {"expression": "device.attributes['gpu.nvidia.com'].type == 'gpu'"}}]
    served = manifest(
        "resource.k8s.io/v1", "DeviceClass", "gpu.nvidia.com", spec={"selectors": selectors}
    )
    checking.component("dra", served, workload("DaemonSet", "kubelet-plugin"))
    checking.bundle()

    report = rehearsed(checking, snapshot=cluster_of(gpu=[]))

    assert links(report) == {"gpu": ("gpu-0", "")}


@pytest.mark.parametrize(
    ("controller", "expected"),
    [
        ("", ["driver"]),
        ("ClusterPolicy/cluster-policy", ["driver", "container toolkit", "device plugin"]),
    ],
)
def test_the_clusters_own_toolkit_and_plugin_count_but_not_an_earlier_installs(
    checking, controller, expected
):
    operator(checking, {"toolkit.enabled": False, "devicePlugin.enabled": False})
    names = {"RuntimeClass": "nvidia", "DaemonSet": "nvidia-device-plugin-daemonset"}
    objects = [({"kind": kind, "name": names[kind]}, {"controller": controller}) for kind in names]
    snapshot = checking.data.write("../snapshot.json", snapshot_of([], objects=objects))
    options = RenderOptions(str(snapshot))

    bundle = render_bundle(
        checking.bundle(), options.catalog, ChartStore(checking.charts), options.read_snapshot()
    )

    assert [each.title for each in chain_of(bundle).links] == expected

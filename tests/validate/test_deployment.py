import pytest

from aicr.sandbox.stand_ins import StandIn
from support.validation import BRIEF
from support.waiting import eventually

pytestmark = pytest.mark.cluster

GPU_NODES = ("gpu-0", "gpu-1")
SMI = "GPU-6f1c0a52-7d0e-4b7c-9a51-0c3f5e2d8b41, NVIDIA H100 80GB HBM3, {}\n"


def operator(validation, tag="v25.10.1", **options):
    validation.component("gpu-operator", version="v25.10.1")
    image = f"example.com:5000/gpu-operator:{tag}"
    return validation.workload("Deployment", "gpu-operator", image=image, **options)


def settled(validation, workload, **status):
    path = validation.api.path_of(workload)
    eventually(lambda: status.items() <= validation.api.get(path)["status"].items())


def test_a_ready_operator_is_healthy(validation):
    operator(validation)

    validation.run("operator-health").passed("is rolled out and ready")


def test_an_operator_whose_pod_cannot_pull_its_image_fails_with_that_reason(validation):
    validation.script(lambda pod: StandIn(waiting="ImagePullBackOff", message="no such tag"))
    operator(validation)
    pods = f"/api/v1/namespaces/{validation.namespace}/pods"
    eventually(lambda: "ImagePullBackOff" in str(validation.api.items(pods)))

    outcome = validation.run("operator-health", timeout=BRIEF)

    outcome.failed("0 of 1 pods ready", "ImagePullBackOff: no such tag", "gave up after 1 s")


def test_an_operator_scaled_to_nothing_is_not_healthy(validation):
    settled(validation, operator(validation, spec={"replicas": 0}), observedGeneration=1)

    validation.run("operator-health", timeout=BRIEF).failed("wants no pods")


def test_a_recipe_without_the_operator_skips_its_checks(validation):
    validation.run("operator-health").ended("skipped", "the recipe has no gpu-operator")


@pytest.mark.parametrize(
    ("tag", "floor", "status", "phrase"),
    [
        ("v25.10.1", ">= v25.3.0", "passed", "v25.10.1"),
        ("v24.9.2", ">= v25.3.0", "failed", "is at v24.9.2, and must be >= v25.3.0"),
        ("v25.3.0", None, "failed", "must be == v25.10.1"),
        ("latest", ">= v25.3.0", "failed", "nor a label gives"),
    ],
)
def test_the_operators_version_is_that_of_its_image(validation, tag, floor, status, phrase):
    operator(validation, tag)
    constraints = {"Deployment.gpu-operator.version": floor} if floor else {}

    validation.run("gpu-operator-version", constraints=constraints).ended(status, phrase)


def smi_on(validation, **by_node):
    usual = StandIn(SMI.format("580.95.05"))
    validation.script(lambda pod: by_node.get(pod["spec"]["nodeName"].replace("-", "_"), usual))


def test_nvidia_smi_runs_on_every_gpu_node(validation):
    smi_on(validation)

    outcome = validation.run(
        "check-nvidia-smi", constraints={"Deployment.gpu-driver.version": ">= 580.65.06"}
    )

    outcome.passed("all 2 GPU nodes")
    assert [line.partition(":")[0] for line in outcome.evidence.splitlines()] == list(GPU_NODES)


def test_each_node_where_nvidia_smi_is_wrong_is_named(validation):
    lost = StandIn(exit_code=9, message="NVIDIA-SMI has failed")
    smi_on(validation, gpu_0=lost, gpu_1=StandIn(SMI.format("570.86.15")))

    outcome = validation.run(
        "check-nvidia-smi", constraints={"Deployment.gpu-driver.version": ">= 580.65.06"}
    )

    outcome.failed("on node gpu-0", "NVIDIA-SMI has failed", "node gpu-1 is at 570.86.15")


def test_a_pod_that_succeeds_without_listing_a_gpu_does_not_pass(validation):
    validation.run("check-nvidia-smi").failed("on node gpu-0 nvidia-smi lists no GPU")


def test_a_node_whose_gpus_are_all_in_use_is_not_passed(validation):
    container = {"name": "a", "image": "a", "resources": {"limits": {"nvidia.com/gpu": 8}}}
    spec = {"nodeName": "gpu-1", "containers": [container], "terminationGracePeriodSeconds": 0}
    smi_on(validation, gpu_1=None)
    validation.create("v1", "Pod", "training", spec=spec)

    validation.run("check-nvidia-smi").ended(
        "other", "gpu-1 was not tried: all its GPUs are in use"
    )


def dra_driver(validation, *, slices=GPU_NODES):
    validation.component("nvidia-dra-driver-gpu")
    for node in slices:
        spec = {
            "driver": "compute-domain.nvidia.com",
            "nodeName": node,
            "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
            "devices": [{"name": "channel-0"}],
        }
        validation.create("resource.k8s.io/v1", "ResourceSlice", node, spec=spec)
    return validation.workload(
        "DaemonSet", "nvidia-dra-driver-gpu-kubelet-plugin", pod={"nodeSelector": {"dra": "true"}}
    )


def test_dra_covers_both_gpu_nodes(validation):
    for node in GPU_NODES:
        validation.label_node(node, {"dra": "true"})
    dra_driver(validation)

    validation.run("dra-node-coverage").passed("all 2 GPU nodes")


def test_a_plugin_on_one_of_two_gpu_nodes_fails_and_names_the_other(validation):
    validation.label_node("gpu-0", {"dra": "true"})
    settled(validation, dra_driver(validation, slices=["gpu-1"]), numberReady=1)

    outcome = validation.run("dra-node-coverage", timeout=BRIEF)

    assert outcome.status == "failed"
    assert outcome.message.splitlines()[:2] == [
        "node gpu-0 has no ResourceSlice of nvidia.com",
        "node gpu-1 has no plugin pod: it lacks the label dra=true",
    ]


def test_tcpxo_needs_eight_ready_networks_on_every_gpu_node(validation):
    api = "networking.gke.io/v1"
    validation.run("gke-gpu-nic-networks").failed("does not serve Network")
    validation.crd(api, "Network", "networks", namespaced=False)
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    names = [f"gpu-nic-{number}" for number in range(8)]
    for name in names:
        validation.create(api, "Network", name, spec={"type": "Device"}, status=ready)

    def attach(node, networks, count="1"):
        offered = {f"networking.gke.io.networks/{name}": count for name in networks}
        body = {"status": {"allocatable": offered}}
        validation.api.send("PATCH", f"/api/v1/nodes/{node}/status", body)

    for node, networks in (("gpu-0", names), ("gpu-1", names[1:])):
        attach(node, networks)
        validation.callback(attach, node, names, None)
    outcome = validation.run("gke-gpu-nic-networks", timeout=BRIEF)
    outcome.failed("node gpu-1 is attached to 7 of the 8")
    attach("gpu-1", names)

    validation.run("gke-gpu-nic-networks").passed()

import json

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from aicr.cluster.validate.performance import nccl_jobs
from aicr.sandbox.stand_ins import StandIn
from support.acting import on_each
from support.benchmarks import all_reduce_log, nccl_line

pytestmark = pytest.mark.cluster

PLAIN, NET, NVLS = (f"nccl-all-reduce-bw{variant}" for variant in ("", "-net", "-nvls"))
NODES = ("gpu-0", "gpu-1")
DRA = "resource.k8s.io/v1"
RDMA, EFA = "rdma/hca_shared_devices_a", "vpc.amazonaws.com/efa"


def run(validation, check, *flags, floor=">= 299.5", **options):
    return validation.run(check, *flags, constraints={check: floor}, **options)


def offer(validation, resources):
    for node in NODES:
        path = f"/api/v1/nodes/{node}/status"
        undo = {"status": {"allocatable": dict.fromkeys(resources)}}
        validation.callback(validation.api.send, "PATCH", path, undo)
        validation.api.send("PATCH", path, {"status": {"allocatable": resources}})


def benchmark(validation, log, **ending):
    """The pods that ran, by host name."""
    pods = {}

    def script(pod):
        name = pod["spec"].get("hostname")
        pods[name] = pod
        stand_ins = {
            "nccl-worker": StandIn(exit_code=None),
            "nccl-launcher": StandIn(log, **ending),
        }
        return stand_ins.get(name)

    validation.script(script)
    return pods


def main(pod):
    return pod["spec"]["containers"][0]


def publish(validation, driver, count):
    validation.create(DRA, "DeviceClass", driver, spec={})
    devices = [{"name": f"{validation.namespace}-{number}"} for number in range(count)]
    for node in NODES:
        pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
        spec = {"driver": driver, "nodeName": node, "pool": pool, "devices": devices}
        validation.create(DRA, "ResourceSlice", node, spec=spec)


def with_nvlink(validation):
    driver = "compute-domain.nvidia.com"
    validation.crd("resource.nvidia.com/v1beta1", "ComputeDomain", "computedomains")
    publish(validation, driver, 1)
    for node in NODES:
        validation.label_node(node, {"nvidia.com/gpu.clique": "rack.1"})

    def write_template(domain):
        metadata = domain["spec"]["channel"]["resourceClaimTemplate"]
        metadata["namespace"] = domain["metadata"]["namespace"]
        claim = {"devices": {"requests": [{"name": "c", "exactly": {"deviceClassName": driver}}]}}
        template = {"apiVersion": DRA, "kind": "ResourceClaimTemplate", "metadata": metadata}
        return validation.api.create(template | {"spec": {"spec": claim}})

    on_each(validation, "/apis/resource.nvidia.com/v1beta1/computedomains", write_template)


def test_two_nodes_with_all_their_gpus_and_adapters_reach_the_floor(validation):
    validation.criteria = {"service": "eks"}
    offer(validation, {EFA: "32"})
    log = all_reduce_log(299.6, "NET/Libfabric/0/GDRDMA")
    pods = benchmark(validation, log + nccl_line("NET/OFI Selected provider is efa, fabric is efa"))

    outcome = run(validation, PLAIN, floor=">= 299.55")

    outcome.passed("299.6 GB/s at 16 GiB", "16 GPUs on gpu-0 and gpu-1", "NET/Libfabric")
    assert "# Avg bus bandwidth" in outcome.evidence
    assert {pod["spec"]["nodeName"] for pod in pods.values()} == set(NODES)
    for pod in pods.values():
        assert main(pod)["resources"]["limits"] == {"nvidia.com/gpu": "8", EFA: "32"}


def test_a_bandwidth_just_under_nine_tenths_of_the_floor_fails(validation):
    validation.criteria = {"service": "aks"}
    offer(validation, {RDMA: "1000"})
    for node in NODES:
        validation.label_node(
            node, {"node.kubernetes.io/instance-type": "Standard_ND96isr_H100_v5"}
        )
    pods = benchmark(validation, all_reduce_log(269.5))

    run(validation, PLAIN, floor=">= 299").passed("within the 10% that is allowed")
    run(validation, PLAIN).failed("269.5 GB/s", "wants >= 299.5 GB/s, less 10%")
    worker = main(pods["nccl-worker"])
    assert worker["resources"]["limits"][RDMA] == "1"
    assert "NCCL_TOPO_FILE" in {each["name"] for each in worker["env"]}


def test_tcpxo_pods_get_their_daemon_and_eight_networks(validation):
    validation.component("gke-nccl-tcpxo")
    offer(validation, {f"networking.gke.io.networks/nic-{n}.IP": "1" for n in range(8)})
    pods = benchmark(validation, all_reduce_log(via="NET/FasTrak/0/GDRDMA"))

    run(validation, PLAIN).passed("NET/FasTrak")
    for pod in pods.values():
        interfaces = json.loads(pod["metadata"]["annotations"]["networking.gke.io/interfaces"])
        assert interfaces[8] == {"interfaceName": "eth8", "network": "nic-7"}
        assert pod["spec"]["initContainers"][0]["restartPolicy"] == "Always"


def test_the_network_variant_turns_nvlink_off(validation):
    validation.criteria = {"service": "oke"}
    manifest = "components/network-operator/manifests/rdma-net-oke-gb300.yaml"
    validation.data.write(manifest, "{apiVersion: v1, kind: ConfigMap, metadata: {name: net}}")
    validation.component("network-operator", manifestFiles=[manifest])
    offer(validation, {"nvidia.com/mlnxnics": "2"})
    pods = benchmark(validation, all_reduce_log())

    run(validation, NET).passed("over NET/IB")
    command = main(pods["nccl-launcher"])["command"]
    assert {"NCCL_MNNVL_ENABLE=0", "NCCL_NVLS_ENABLE=0"} <= set(command)
    networks = pods["nccl-worker"]["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"]
    assert networks.split(",") == [f"{validation.namespace}/rdma-net"] * 2


def test_under_dra_the_gpus_are_counted_in_slices_and_claimed(validation):
    validation.component("nvidia-dra-driver-gpu", {"resources": {"gpus": {"enabled": True}}})
    offer(validation, {RDMA: "64"})
    publish(validation, "gpu.nvidia.com", 4)
    pods = benchmark(validation, all_reduce_log())

    run(validation, PLAIN).failed("expected 4 ranks on each of two hosts, and saw 8 on")
    resources = main(pods["nccl-launcher"])["resources"]
    assert (resources["claims"], resources["limits"]) == ([{"name": "gpus"}], {RDMA: "1"})


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (all_reduce_log(via="P2P/MNNVL"), "used P2P/MNNVL between the nodes"),
        (all_reduce_log(via="NET/Socket/0"), "used NET/Socket between the nodes"),
        (all_reduce_log(hosts=("one", "one")), "two hosts, and saw 16 on one"),
    ],
    ids=["nvlink", "tcp", "one host"],
)
def test_a_fast_run_over_something_else_than_the_network_fails(validation, log, reason):
    offer(validation, {RDMA: "64"})
    benchmark(validation, log)

    run(validation, NET).failed(reason)


def test_the_nvlink_variant_gives_both_pods_a_channel(validation):
    with_nvlink(validation)
    validation.component("gke-gb200-rdma")
    pods = benchmark(validation, all_reduce_log(840, "P2P/MNNVL"))

    run(validation, NVLS).passed("840 GB/s", "over P2P/MNNVL")
    assert [main(pod)["resources"]["claims"] for pod in pods.values()] == [
        [{"name": "channel"}]
    ] * 2


def test_the_nvlink_variant_fails_if_nccl_fell_back_to_the_network(validation):
    with_nvlink(validation)
    benchmark(validation, all_reduce_log(840))

    run(validation, NVLS).failed("used NET/IB between the nodes, not multi-node NVLink")


def test_the_nvlink_variant_needs_two_nodes_of_one_clique(validation):
    validation.label_node("gpu-0", {"nvidia.com/gpu.clique": "rack.1"})

    run(validation, NVLS).failed("gpu-0 has 8 x GPU in clique rack.1", "gpu-1 has no label")


def test_a_failed_run_gives_nccls_warning(validation):
    offer(validation, {RDMA: "64"})
    warning = "nccl-worker:7:9 [0] misc/ibvwrap.cc:212 NCCL WARN Call to ibv_reg_mr failed\n"
    benchmark(validation, warning, exit_code=3)

    run(validation, PLAIN).failed("exit code 3", "NCCL WARN Call to ibv_reg_mr failed")


def test_why_the_worker_cannot_start_survives_the_timeout(validation):
    offer(validation, {RDMA: "64"})
    validation.script(lambda _pod: StandIn(waiting="ImagePullBackOff", message="no such tag"))

    run(validation, PLAIN, timeout="5s").failed("ImagePullBackOff: no such tag", "gave up")


def test_one_gpu_node_is_a_skip(validation):
    outcome = run(validation, PLAIN, "--node-selector", "kubernetes.io/hostname=gpu-0")

    outcome.ended("skipped", "1 GPU node, gpu-0, and two are needed")


def test_a_cordoned_second_node_is_a_failure(validation):
    path = "/api/v1/nodes/gpu-1"
    validation.callback(validation.api.send, "PATCH", path, {"spec": {"unschedulable": None}})
    validation.api.send("PATCH", path, {"spec": {"unschedulable": True}})

    run(validation, PLAIN).failed("1 of 2 GPU nodes", "gpu-1 is cordoned")


def test_a_node_whose_gpus_are_in_use_is_not_taken(validation):
    app = {"name": "app", "image": "example.com/app:1"}
    app["resources"] = {"limits": {"nvidia.com/gpu": "1"}}
    spec = {"nodeName": "gpu-1", "containers": [app], "terminationGracePeriodSeconds": 0}
    validation.create("v1", "Pod", "training", spec=spec)

    run(validation, PLAIN, timeout="1s").failed(f"in use by pod {validation.namespace}/training")


@pytest.mark.parametrize(
    ("service", "reason"), [("eks", f"gpu-1 offers no {EFA}"), ("acme", "no fabric that aicr can")]
)
def test_without_a_fabric_tcp_is_not_measured(validation, service, reason):
    validation.criteria = {"service": service}

    run(validation, PLAIN).failed(reason)


@pytest.mark.parametrize("floor", ["<= 300", ">= 300.1.2"])
def test_a_malformed_floor_fails(validation, floor):
    run(validation, PLAIN, floor=floor).failed("must be '>= NUMBER', in GB/s")


def test_a_missing_floor_fails(validation):
    validation.run(PLAIN).failed(f"no performance constraint {PLAIN}")


def test_each_run_has_a_valid_key_of_its_own():
    keys = [load_pem_private_key(nccl_jobs.new_private_key().encode(), None) for _ in range(2)]

    assert keys[0].curve.name == "secp256r1"
    assert keys[0].public_key() != keys[1].public_key()

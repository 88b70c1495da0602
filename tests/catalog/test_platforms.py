"""The manifests of the inference, Kubeflow and Slurm platforms, as Helm renders them."""

import json
import subprocess

import pytest
import yaml

from support.commands import bundled

H100 = ("--accelerator", "h100")
INFERENCE = ("--service", "kind", *H100, "--intent", "inference")
TRAINING = (*H100, "--intent", "training")
KUBEFLOW = ("--service", "gke", "--os", "cos", *TRAINING, "--platform", "kubeflow")
SLURM = ("--service", "kind", *TRAINING, "--platform", "slurm")
PLACED = ("--system-node-selector", "pool=system", "--accelerated-node-selector", "pool=gpu")
INTERFACES = [{"interfaceName": f"eth{n}", "network": f"gpu-{n}"} for n in range(1, 9)]
VOLUMES = [
    {"name": claim, "persistentVolumeClaim": {"claimName": claim}}
    for claim in ("shared-home", "shared-data")
]
MOUNTED = {
    "loginsets.slinky.podSpec.volumes": VOLUMES,
    "nodesets.slinky.podSpec.volumes": VOLUMES,
}
CLASSES = {"storage.home.storageClassName": "nfs", "storage.data.storageClassName": "nfs"}


class Chart:
    def __init__(self, helm, folder):
        self.command = [helm, "template", folder]

    def _template(self, values):
        flags = [f"--set-json={path}={json.dumps(value)}" for path, value in values.items()]
        return subprocess.run([*self.command, *flags], capture_output=True, text=True, check=False)

    def objects(self, values):
        done = self._template(values)
        assert done.returncode == 0, done.stderr
        return {each["metadata"]["name"]: each for each in yaml.safe_load_all(done.stdout) if each}

    def refusal(self, values):
        done = self._template(values)
        assert done.returncode != 0, done.stdout
        return done.stderr


@pytest.fixture
def chart(helm, tmp_path):
    def after(component, criteria):
        bundle = bundled(tmp_path / "bundle", *criteria, *PLACED)
        return Chart(helm, bundle.folder(f"{component}-post"))

    return after


def pod_of(runtime):
    (job,) = runtime["spec"]["template"]["spec"]["replicatedJobs"]
    return job["template"]["spec"]["template"]


def test_the_gateway_admits_private_ranges_and_runs_on_system_nodes(chart):
    objects = chart("agentgateway", INFERENCE).objects({})

    reference = objects["inference-gateway"]["spec"]["infrastructure"]["parametersRef"]
    proxy = objects[reference["name"]]["spec"]
    ranges = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]
    assert proxy["service"]["spec"] == {"loadBalancerSourceRanges": ranges}
    assert proxy["deployment"]["spec"]["template"]["spec"]["nodeSelector"] == {"pool": "system"}


def test_the_gateway_cannot_be_opened_by_emptying_its_ranges_at_install_time(chart):
    gateway = chart("agentgateway", INFERENCE)

    assert "has no authentication" in gateway.refusal({"allowedSourceRanges": []})


def test_without_interfaces_there_is_only_the_plain_runtime(chart):
    objects = chart("kubeflow-trainer", KUBEFLOW).objects({})

    assert list(objects) == ["torch-distributed"]
    assert pod_of(objects["torch-distributed"])["spec"]["nodeSelector"] == {"pool": "gpu"}


def test_the_tcpxo_runtime_attaches_each_network(chart):
    objects = chart("kubeflow-trainer", KUBEFLOW).objects({"tcpxoInterfaces": INTERFACES})

    pod = pod_of(objects["torch-distributed-tcpxo"])
    attached = json.loads(pod["metadata"]["annotations"]["networking.gke.io/interfaces"])
    assert attached == [{"interfaceName": "eth0", "network": "default"}, *INTERFACES]
    names = {"name": "NCCL_FASTRAK_IFNAME", "value": "eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8"}
    assert names in pod["spec"]["containers"][0]["env"]


def test_the_tcpxo_runtime_refuses_a_repeated_interface(chart):
    repeated = {"tcpxoInterfaces": [*INTERFACES[:7], INTERFACES[0]]}

    assert "eight different interfaces" in chart("kubeflow-trainer", KUBEFLOW).refusal(repeated)


def test_shared_storage_is_off_until_asked_for(chart):
    slurm = chart("slinky-slurm", SLURM)

    assert slurm.objects({}) == {}
    claims = slurm.objects(
        {"storage.enabled": True, "storage.data.size": "2Ti"} | CLASSES | MOUNTED
    )
    sizes = {
        name: each["spec"]["resources"]["requests"]["storage"] for name, each in claims.items()
    }
    assert sizes == {"shared-home": "100Gi", "shared-data": "2Ti"}


def test_shared_storage_that_is_half_set_up_is_refused(chart):
    slurm, enabled = chart("slinky-slurm", SLURM), {"storage.enabled": True}

    assert "loginsets.slinky does not use the claim" in slurm.refusal(enabled | CLASSES)
    assert "--shared-storage-class" in slurm.refusal(enabled | MOUNTED)
    assert "storage.enabled is not true" in slurm.refusal(CLASSES)

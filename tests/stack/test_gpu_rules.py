"""The rules that tie components together, on the built-in catalog."""

import pytest

from support.commands import aicr, bundled, load, snapshot_file

EKS = ("--service=eks",)
GKE = ("--service=gke", "--os=cos")
AKS = ("--service=aks", "--gpu=h100", "--intent=training")
GATEWAY = ("--service=kind", "--intent=inference")
SLURM = (
    *("--service=kind", "--gpu=h100", "--intent=training", "--platform=slurm"),
    *("--system-node-selector=a=b", "--accelerated-node-selector=a=c"),
)
DRA, LABELER = "nvidia-dra-driver-gpu", "dra-node-labeler"
VARIABLE = "NODE_LABEL_FOR_GPU_POD_EVICTION"
HOST_DRIVER = ("--set=gpuoperator:driver.enabled=false",)


@pytest.fixture
def bundle(tmp_path):
    return lambda *flags: bundled(tmp_path / "bundle", *flags)


@pytest.fixture
def attempt(tmp_path):
    return lambda *flags: aicr("bundle", "-o", tmp_path / "bundle", *flags)


@pytest.fixture
def snapshot(tmp_path):
    def write(loaded, **more):
        hardware = {"gpu-present": True, "driver-loaded": loaded}
        readings = {"K8s.server": {"version": "v1.34.1"}, "GPU.hardware": hardware}
        return f"--snapshot={snapshot_file(tmp_path, readings | more)}"

    return write


def test_eviction_is_wired_by_default(bundle):
    written = bundle(*EKS, "--accelerated-node-selector=pool=gpu")

    key = "nvidia.com/dra-kubelet-plugin"
    assert written.values(DRA)["kubeletPlugin"]["nodeSelector"] == {"pool": "gpu", key: "true"}
    assert written.values("gpu-operator")["driver"]["manager"]["env"] == [
        {"name": VARIABLE, "value": key}
    ]
    assert written.notes.count(f"{key}=true") == 1
    assert f"{key}=true" in (written.root / "README.md").read_text()


def test_another_label_rewrites_the_variable_and_keeps_the_others(bundle):
    env = f'[{{"name":"{VARIABLE}","value":"old"}},{{"name":"A"}},{{"name":"{VARIABLE}"}}]'

    written = bundle(
        *EKS,
        "--dra-eviction-node-label=a.io/b=07",
        f"--set-json=gpuoperator:driver.manager.env={env}",
    )

    assert written.values("gpu-operator")["driver"]["manager"]["env"] == [
        {"name": "A"},
        {"name": VARIABLE, "value": "a.io/b"},
    ]
    assert written.values(LABELER).items() >= {"labelKey": "a.io/b", "labelValue": "07"}.items()


def test_without_the_labeler_the_warning_says_where_the_label_belongs(bundle):
    notes = bundle(*EKS, f"--set={LABELER}:enabled=false").notes

    for phrase in ("Karpenter", "--node-labels", "no ResourceSlices", "DESIRED=0"):
        assert phrase in notes


@pytest.mark.parametrize(
    "flag", ["--dra-eviction-node-label=none", "--set=dradriver:enabled=false"]
)
def test_with_no_wiring_the_labeler_is_left_out(bundle, flag):
    written = bundle(*EKS, flag)

    assert LABELER not in written.needs()
    assert "manager" not in written.values("gpu-operator")["driver"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((*EKS, "--dynamic=dradriver:kubeletPlugin"), "carries the DRA eviction label"),
        ((*EKS, "--set-json=gpuoperator:driver.manager.env={}"), "must be a list, not a map"),
        ((*EKS, "--dra-eviction-node-label=a=false"), "never pauses"),
        ((*EKS, *HOST_DRIVER), "nvidiaDriverRoot=/"),
        ((*EKS, *HOST_DRIVER), "labeler.assumeDriverInstalled=true"),
        ((*EKS, "--set=dradriver:nvidiaDriverRoot=/"), "puts the driver in /run/nvidia/driver"),
        ((*EKS, "--set=gpuoperator:hostPaths.driverInstallDir=//"), "cannot be /"),
        ((*EKS, "--dynamic=gpuoperator:driver.enabled"), "decides who owns the driver"),
        ((*EKS, "--dynamic=gpuoperator:devicePlugin"), "decides who allocates GPUs"),
        ((*EKS, "--set=gpuoperator:operator.runtimeClass=x"), "runtimeClassName=x"),
        ((*EKS, "--set=nvsentinel:global.tracing.enabled=true"), "tracing.endpoint is not set"),
        (
            (*GATEWAY, "--set=nvsentinel:global.preflight.enabled=true"),
            "preflight calls nvidia-dcgm",
        ),
        (
            (
                *EKS,
                "--set=nvsentinel:global.preflight.enabled=true",
                "--set=nvsentinel:preflight.gangDiscovery.name=kai",
                "--set=kaischeduler:enabled=false",
            ),
            "kai-scheduler is not in the bundle",
        ),
        (
            (
                *EKS,
                "--set=nvsentinel:global.nicHealthMonitor.enabled=true",
                "--set=nvsentinel:global.metadataCollector.enabled=false",
            ),
            "finds no NIC",
        ),
        ((*AKS, "--accelerated-node-toleration=*"), "a toleration with no key"),
        ((*GKE, "--set=gcpdriverinstaller:installer.enabled=true"), "is owned by the profile"),
        ((*GATEWAY, '--set-json=agentgateway:allowedSourceRanges="10.0.0.0/8"'), "must be a list"),
        (
            (*GATEWAY, '--set-json=agentgateway:allowedSourceRanges=["10.0.0.1/8"]'),
            "mean 10.0.0.0/8?",
        ),
        (
            (
                "--service=oke",
                "--os=ubuntu",
                "--gpu=gb300",
                "--intent=training",
                "--set=networkoperator:enabled=false",
            ),
            "would stay NotReady",
        ),
        ((*AKS, "--set-json=skyhookcustomizations:acceleratedTolerations=1"), "must be a list"),
        ((*EKS, "--set-json=dradriver:kubeletPlugin.nodeSelector=[]"), "is a list, not a map"),
        (SLURM[:4], "slinky-slurm needs a node selector"),
        ((*SLURM, "--set=slinkyslurm:accounting.enabled=true"), "owned by the accounting mode"),
        ((*SLURM, "--slurm-accounting-mode=on"), "unknown accounting mode"),
        ((*EKS, "--slurm-accounting-mode=disabled"), "the recipe has no Slurm"),
        ((*EKS, "--gke-tcpxo-interfaces=eth1=a"), "no TCPXO training runtime"),
    ],
)
def test_a_stack_that_would_not_work_is_refused(attempt, flags, message):
    attempt(*flags).refused(message)


def test_the_flags_that_the_errors_name_mend_a_host_driver(bundle):
    mends = (
        "--set=dradriver:nvidiaDriverRoot=/",
        "--set=nvsentinel:labeler.assumeDriverInstalled=true",
    )

    assert bundle(*EKS, *HOST_DRIVER, *mends).values(DRA)["nvidiaDriverRoot"] == "/"


@pytest.mark.parametrize(
    ("loaded", "more", "state"),
    [
        (False, {}, "absent"),
        (True, {}, "preinstalled"),
        (True, {"K8s.policy": {"driver.enabled": "true"}}, None),
    ],
)
def test_the_recipe_records_the_driver_state(snapshot, loaded, more, state):
    recipe = aicr("recipe", *EKS, snapshot(loaded, **more)).data()

    assert recipe["metadata"].get("gpuDriverState") == state


def test_a_second_driver_is_warned_of(bundle, snapshot):
    assert "shows a GPU driver on the nodes" in bundle(*EKS, snapshot(True)).notes


def test_gke_nodes_are_not_left_without_a_driver(attempt, snapshot):
    labels = {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb|a"}
    opted_out = {
        "NodeTopology.label": labels | {"gke-no-default-nvidia-gpu-device-plugin": "true|a"},
        "K8s.gke-gpu-pools": {"gpu-driver-installation": "Disabled"},
    }

    attempt(*GKE, snapshot(False, **{"NodeTopology.label": labels})).refused(
        "gpuStack=bundle-installer",
        "gke-no-default-nvidia-gpu-device-plugin=true",
        "gpu-driver-version=disabled",
        "gcp-driver-installer",
        "Do not apply a standalone",
    )
    assert (
        attempt(*GKE, snapshot(False, **opted_out), "--profile=gpuStack=bundle-installer").code == 0
    )


@pytest.mark.parametrize(("flags", "pods"), [((), "32"), (("--nodes=10",), "320")])
def test_gke_gets_a_quota_for_critical_pods(bundle, flags, pods):
    written = bundle(*GKE, *flags)

    (quota,) = map(load, written.folder("gpu-operator-pre").glob("manifests/*quota*"))
    assert quota["spec"]["hard"] == {"pods": pods}
    assert ("admits only 32" in written.notes) == (not flags)


def test_the_gateway_admits_only_private_ranges_by_default(bundle):
    ranges = bundle(*GATEWAY).values("agentgateway")["allowedSourceRanges"]

    assert ranges == ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]


@pytest.mark.parametrize("mode", ["disabled", "customer-managed", "aicr-provided"])
def test_the_accounting_mode_decides_on_the_database(bundle, mode):
    written = bundle(*SLURM, f"--slurm-accounting-mode={mode}")

    assert written.values("slinky-slurm")["accounting"]["enabled"] == (mode != "disabled")
    assert ("mariadb-operator" in written.needs()) == (mode == "aicr-provided")
    assert load(written.root / "recipe.yaml")["configuration"] == {
        "slurm": {"accounting": {"mode": mode}}
    }


def test_a_second_mariadb_operator_is_refused(attempt, snapshot):
    taken = snapshot(True, **{"K8s.mariadb-operator": {"collection-state": "crs-detected"}})

    attempt(*SLURM, taken, "--slurm-accounting-mode=aicr-provided").refused("has MariaDB objects")


def test_tcpxo_networks_reach_the_trainer_and_are_then_fixed(bundle, attempt):
    flags = (*GKE, "--gpu=h100", "--intent=training", "--platform=kubeflow")
    networks = "--gke-tcpxo-interfaces=" + ",".join(f"eth{n}=net-{n}" for n in range(1, 9))
    assert "TCPXO training runtime is left out" in bundle(*flags).notes

    interfaces = bundle(*flags, networks).values("kubeflow-trainer")["tcpxoInterfaces"]

    assert interfaces[7] == {"interfaceName": "eth8", "network": "net-8"}
    attempt(*flags, networks, "--set=trainer:tcpxoInterfaces[0].network=x").refused("must stay")
    attempt(*flags, "--gke-tcpxo-interfaces=eth1=a").refused("expected eth1=NETWORK")


def test_shared_volumes_are_mounted_in_every_login_and_node_set(bundle):
    written = bundle(*SLURM, "--set=slinkyslurm:storage.enabled=true", "--shared-storage-class=nfs")

    values = written.values("slinky-slurm")
    for group, container in (("loginsets", "login"), ("nodesets", "slurmd")):
        members = values[group]["slinky"]
        assert {"name": "shared-home", "mountPath": "/home"} in members[container]["volumeMounts"]
        assert {"shared-home", "shared-data"} <= {v["name"] for v in members["podSpec"]["volumes"]}

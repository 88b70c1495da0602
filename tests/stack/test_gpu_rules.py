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
OWN, CLIENT = "nvidia.com/dra-kubelet-plugin", "nvidia.com/gpu.deploy.client"
OWN_LABEL = f"--dra-eviction-node-label={OWN}=true"
HOST_DRIVER = ("--set=gpuoperator:driver.enabled=false",)


@pytest.fixture
def snapshot(tmp_path):
    def write(loaded, **more):
        hardware = {"gpu-present": True, "driver-loaded": loaded}
        readings = {"K8s.server": {"version": "v1.34.1"}, "GPU.hardware": hardware}
        return f"--snapshot={snapshot_file(tmp_path, readings | more)}"

    return write


def test_eviction_is_wired_by_default(bundle):
    written = bundle(*EKS, "--accelerated-node-selector=pool=gpu")

    assert written.values(DRA)["kubeletPlugin"]["nodeSelector"] == {"pool": "gpu", CLIENT: "true"}
    assert LABELER not in written.needs()
    assert CLIENT not in written.notes
    assert f"{CLIENT}=true" in (written.root / "README.md").read_text()


def test_the_drivers_pod_is_the_same_with_and_without_the_labeler(bundle, tmp_path):
    with_labeler = bundle(*EKS, OWN_LABEL).values("gpu-operator")
    without = bundle(*EKS)
    again = bundled(tmp_path / "again", "--recipe", without.root / "recipe.yaml")

    assert with_labeler["driver"]["manager"]["env"] == [{"name": VARIABLE, "value": OWN}]
    assert without.values("gpu-operator") == again.values("gpu-operator") == with_labeler


@pytest.mark.parametrize(
    ("flag", "keys"),
    [
        (OWN_LABEL, {OWN, CLIENT}),
        (f"--set={LABELER}:anything=1", {OWN, CLIENT}),
        ("--set=gpuoperator:driver.manager.version=v0.11.0", {OWN}),
    ],
)
def test_the_labeler_stays_where_it_is_asked_for_or_needed(bundle, flag, keys):
    written = bundle(*EKS, flag)

    assert written.values(DRA)["kubeletPlugin"]["nodeSelector"].keys() == keys
    assert written.values(LABELER)["labelKey"] == OWN


@pytest.mark.parametrize(
    ("flags", "is_warned"),
    [
        (("gpuoperator:devicePlugin.enabled=false",), True),
        (
            ("gpuoperator:devicePlugin.enabled=false", "dradriver:resources.gpus.enabled=true"),
            False,
        ),
    ],
)
def test_moving_the_allocation_warns_only_if_nothing_is_left_to_do_it(bundle, flags, is_warned):
    written = bundle(*EKS, *(f"--set={flag}" for flag in flags))

    assert ("devicePlugin.enabled" in written.notes) == is_warned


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
    written = bundle(*EKS, OWN_LABEL, f"--set={LABELER}:enabled=false")

    written.warns_of("label-not-set", naming=(OWN, "Karpenter", "--node-labels", "DESIRED=0"))


@pytest.mark.parametrize(
    "flag", ["--dra-eviction-node-label=none", "--set=dradriver:enabled=false"]
)
def test_with_no_wiring_the_labeler_is_left_out(bundle, flag):
    written = bundle(*EKS, flag)

    assert LABELER not in written.needs()
    assert "manager" not in written.values("gpu-operator")["driver"]


@pytest.mark.parametrize(
    ("flags", "code", "name"),
    [
        ((*EKS, "--dynamic=dradriver:kubeletPlugin"), "dynamic-eviction-label", "kubeletPlugin"),
        ((*EKS, "--set-json=gpuoperator:driver.manager.env={}"), "wrong-type", "env"),
        ((*EKS, "--dra-eviction-node-label=a=false"), "unusable-eviction-label", ()),
        ((*EKS, *HOST_DRIVER), "wrong-driver-root", "nvidiaDriverRoot=/"),
        ((*EKS, *HOST_DRIVER), "CheckNVSentinelDriverLabelDetectable", "Installed=true"),
        ((*EKS, "--set=dradriver:nvidiaDriverRoot=/"), "wrong-driver-root", "=/run/nvidia/driver"),
        ((*EKS, "--set=gpuoperator:hostPaths.driverInstallDir=//"), "invalid-driver-dir", ()),
        ((*EKS, "--dynamic=gpuoperator:driver.enabled"), "dynamic-driver", ()),
        ((*EKS, "--dynamic=gpuoperator:devicePlugin"), "dynamic-allocation", ()),
        ((*EKS, "--set=dradriver:resources.gpus.enabled=true"), "two-gpu-allocators", ()),
        (
            (*EKS, "--set=gpuoperator:operator.runtimeClass=x"),
            "CheckNVSentinelRuntimeClassCoherence",
            "runtimeClassName=x",
        ),
        (
            (*EKS, "--set=nvsentinel:global.tracing.enabled=true"),
            "CheckNVSentinelTracingEndpointRequired",
            (),
        ),
        (
            (*GATEWAY, "--set=nvsentinel:global.preflight.enabled=true"),
            "CheckNVSentinelPreflightDCGMReachable",
            (),
        ),
        (
            (
                *EKS,
                "--set=nvsentinel:global.preflight.enabled=true",
                "--set=nvsentinel:preflight.gangDiscovery.name=kai",
                "--set=kaischeduler:enabled=false",
            ),
            "CheckNVSentinelPreflightGangSchedulerRequired",
            (),
        ),
        (
            (
                *EKS,
                "--set=nvsentinel:global.nicHealthMonitor.enabled=true",
                "--set=nvsentinel:global.metadataCollector.enabled=false",
            ),
            "CheckNVSentinelNicHealthMonitorRequiresMetadataCollector",
            (),
        ),
        ((*AKS, "--accelerated-node-toleration=*"), "CheckWildcardAcceleratedToleration", ()),
        ((*GKE, "--set=gcpdriverinstaller:installer.enabled=true"), "locked-value", "gpuStack"),
        ((*GATEWAY, '--set-json=agentgateway:allowedSourceRanges="10.0.0.0/8"'), "wrong-type", ()),
        (
            (*GATEWAY, '--set-json=agentgateway:allowedSourceRanges=["10.0.0.1/8"]'),
            "invalid-cidr",
            "10.0.0.0/8",
        ),
        (
            (
                "--service=oke",
                "--os=ubuntu",
                "--gpu=gb300",
                "--intent=training",
                "--set=networkoperator:enabled=false",
            ),
            "CheckNetworkOperatorPresent",
            (),
        ),
        ((*AKS, "--set-json=skyhookcustomizations:acceleratedTolerations=1"), "wrong-type", ()),
        (
            (*EKS, "--set-json=dradriver:kubeletPlugin.nodeSelector=[]"),
            "path-blocked",
            "nodeSelector",
        ),
        (SLURM[:4], "selector-required", "slinky-slurm"),
        (
            (*SLURM, "--set=slinkyslurm:accounting.enabled=true"),
            "locked-value",
            "--slurm-accounting-mode",
        ),
        ((*SLURM, "--slurm-accounting-mode=on"), "invalid-choice", ()),
        (
            (*EKS, "--slurm-accounting-mode=disabled"),
            "option-not-applicable",
            "--slurm-accounting-mode",
        ),
        (
            (*EKS, "--gke-tcpxo-interfaces=eth1=a"),
            "option-not-applicable",
            "--gke-tcpxo-interfaces",
        ),
    ],
)
def test_a_stack_that_would_not_work_is_refused(attempt, flags, code, name):
    attempt(*flags).fails_with(code, naming=name)


def test_the_flags_that_the_errors_name_fix_a_host_driver(bundle):
    fixes = (
        "--set=dradriver:nvidiaDriverRoot=/",
        "--set=nvsentinel:labeler.assumeDriverInstalled=true",
    )

    assert bundle(*EKS, *HOST_DRIVER, *fixes).values(DRA)["nvidiaDriverRoot"] == "/"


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


def test_gke_nodes_are_not_left_without_a_driver(attempt, snapshot):
    labels = {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb|a"}
    opted_out = {
        "NodeTopology.label": labels | {"gke-no-default-nvidia-gpu-device-plugin": "true|a"},
        "K8s.gke-gpu-pools": {"gpu-driver-installation": "Disabled"},
    }

    result = attempt(*GKE, snapshot(False, **{"NodeTopology.label": labels}))

    result.fails_with(
        "no-driver",
        naming=(
            "gpuStack=bundle-installer",
            "gpu-driver-version=disabled",
            "gke-no-default-nvidia-gpu-device-plugin=true",
            "gcp-driver-installer",
        ),
    )
    assert (
        attempt(*GKE, snapshot(False, **opted_out), "--profile=gpuStack=bundle-installer").code == 0
    )


@pytest.mark.parametrize(("flags", "pods"), [((), "2080000"), (("--nodes=10",), "320")])
def test_gke_gets_a_quota_for_critical_pods(bundle, flags, pods):
    written = bundle(*GKE, *flags)

    (quota,) = map(load, written.folder("gpu-operator-pre").glob("manifests/*quota*"))
    assert quota["spec"]["hard"] == {"pods": pods}
    assert "warning" not in written.notes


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

    attempt(*SLURM, taken, "--slurm-accounting-mode=aicr-provided").fails_with(
        "CheckMariaDBOperatorOwnershipCoherence"
    )


def test_tcpxo_networks_reach_the_trainer_and_are_then_fixed(bundle, attempt):
    flags = (*GKE, "--gpu=h100", "--intent=training", "--platform=kubeflow")
    networks = "--gke-tcpxo-interfaces=" + ",".join(f"eth{n}=net-{n}" for n in range(1, 9))
    assert "--gke-tcpxo-interfaces" in (bundle(*flags).root / "README.md").read_text()

    interfaces = bundle(*flags, networks).values("kubeflow-trainer")["tcpxoInterfaces"]

    assert interfaces[7] == {"interfaceName": "eth8", "network": "net-8"}
    attempt(*flags, networks, "--set=trainer:tcpxoInterfaces[0].network=x").fails_with(
        "CheckGKETCPXOInterfacesCoherence"
    )
    attempt(*flags, "--gke-tcpxo-interfaces=eth1=a").fails_with("invalid-interfaces")


def test_shared_volumes_are_mounted_in_every_login_and_node_set(bundle):
    written = bundle(*SLURM, "--set=slinkyslurm:storage.enabled=true", "--shared-storage-class=nfs")

    values = written.values("slinky-slurm")
    for group, container in (("loginsets", "login"), ("nodesets", "slurmd")):
        members = values[group]["slinky"]
        assert {"name": "shared-home", "mountPath": "/home"} in members[container]["volumeMounts"]
        assert {"shared-home", "shared-data"} <= {v["name"] for v in members["podSpec"]["volumes"]}

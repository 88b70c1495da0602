"""The os-talos mixin, used by an overlay from --data."""

import subprocess

import pytest

from aicr.sandbox.session import Sandbox
from support.commands import bundled, load

MOVED = (
    "gpu-operator",
    "network-operator",
    "nodewright-operator",
    "nvidia-dra-driver-gpu",
    "nvsentinel",
)
NAMESPACES = {name: f"privileged-{name}" for name in MOVED} | {
    "nfd": "node-feature-discovery",
    "prometheus-operator-crds": "monitoring",
}


def talos_bundle(data, service):
    data.registry()
    for overlay in (data.root / "overlays").iterdir():
        overlay.unlink()
    criteria = {"service": service, "os": "talos"}
    data.overlay(f"{service}-talos", base=service, criteria=criteria, mixins=["os-talos"])
    return bundled(data.output, "--data", data.root, "--service", service, "--os", "talos")


def test_each_namespace_comes_before_what_runs_in_it(data):
    bundle = talos_bundle(data, "kind")

    releases = {each["name"]: each for each in load(bundle.root / "stack.yaml")["releases"]}
    for name, namespace in NAMESPACES.items():
        assert releases[name]["needs"] == [f"{name}-pre"]
        assert releases[name]["namespace"] == releases[f"{name}-pre"]["namespace"] == namespace


def test_nvsentinel_finds_dcgm_in_the_gpu_operators_new_namespace(data):
    dcgm = talos_bundle(data, "kind").values("nvsentinel")["global"]["dcgm"]

    assert dcgm == {"service": {"endpoint": "nvidia-dcgm.privileged-gpu-operator.svc"}}


def test_the_mixin_adds_no_network_operator(data):
    assert "network-operator-pre" not in talos_bundle(data, "eks").needs()


@pytest.mark.cluster
def test_the_pre_manifests_install_as_privileged_namespaces(data, helm):
    bundle = talos_bundle(data, "kind")
    wanted = {}
    for mode in ("enforce", "audit", "warn"):
        wanted[f"pod-security.kubernetes.io/{mode}"] = "privileged"
        wanted[f"pod-security.kubernetes.io/{mode}-version"] = "latest"

    # The namespaces have fixed names, so the shared sandbox will not do.
    with Sandbox() as sandbox:
        for name, namespace in NAMESPACES.items():
            script = bundle.folder(f"{name}-pre") / "install.sh"
            subprocess.run([script], env=sandbox.environment(helm=helm), check=True)

            labels = sandbox.api.get(f"/api/v1/namespaces/{namespace}")["metadata"]["labels"]
            assert wanted.items() <= labels.items()

import json
import os

import pytest

from aicr.cluster.capture.providers import read_dumps
from aicr.core.errors import InvalidInputError, NotFoundError
from support.commands import aicr, snapshot_file

H100 = "Standard_ND96isr_H100_v5"


def aks_pool(name="gpu", size=H100, **profile):
    return {"name": name, "count": 2, "vmSize": size, "gpuProfile": profile or None}


def gke_pool(name, machine, *versions):
    accelerators = [
        {"acceleratorCount": "8", "acceleratorType": "nvidia-h100-80gb"}
        | ({"gpuDriverInstallationConfig": {"gpuDriverVersion": version}} if version else {})
        for version in versions
    ]
    config = {"machineType": machine} | ({"accelerators": accelerators} if versions else {})
    return {"name": name, "status": "RUNNING", "config": config}


def addons(**states):
    listed = [{"name": n, "lifecycle-state": s, "addon-error": None} for n, s in states.items()]
    return {"data": listed}


@pytest.fixture
def read(tmp_path):
    def readings(cloud, content, encoding="utf-8"):
        file = tmp_path / "dump.json"
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        file.write_text(text, encoding=encoding, newline="\r\n")
        (subtype,) = read_dumps(**{cloud: str(file)})
        return subtype.data

    return readings


@pytest.mark.parametrize(
    ("pool", "mode"),
    [
        (aks_pool(), "Install"),
        (aks_pool(size="standard_nc24ads_a100_v4", driver="None", nvidia=None), "None"),
        (aks_pool(size="Standard_NV36ads_A10_v5", driver="Install"), "Install"),
        (aks_pool(driver="Install", nvidia={"managementMode": "Managed"}), "Managed"),
        (aks_pool(driver="Install", nvidia={"managementMode": "Unmanaged"}), "Install"),
        (aks_pool(driver="Later"), "Unknown(Later)"),
        (
            aks_pool() | {"tags": {"SkipGPUDriverInstall": "True"}},
            "Unknown(tag SkipGPUDriverInstall)",
        ),
        (aks_pool(size=None), "Unknown(no vmSize)"),
    ],
)
def test_an_aks_pool_says_who_installs_its_driver(read, pool, mode):
    assert read("aks", [aks_pool("system", "Standard_D4s_v5"), pool]) == {
        "gpu-driver": mode,
        "gpu-pool-count": 1,
        "gpu-pools": f"gpu={mode}",
    }


def test_pools_that_disagree_are_mixed(read):
    assert read("aks", [aks_pool("b"), aks_pool("a", driver="None")]) == {
        "gpu-driver": "Mixed",
        "gpu-pool-count": 2,
        "gpu-pools": "a=None,b=Install",
    }


@pytest.mark.parametrize(
    ("versions", "mode"),
    [
        (["DEFAULT", "LATEST"], "Installed"),
        (["INSTALLATION_DISABLED"], "Disabled"),
        (["GPU_DRIVER_VERSION_UNSPECIFIED"], "NotInstalled"),
        ([None], "NotConfigured"),
        ([], "NotConfigured"),
        (["NEWEST"], "Unknown(NEWEST)"),
        (["LATEST", "INSTALLATION_DISABLED"], "Mixed"),
    ],
)
def test_a_gke_pool_says_whether_gke_installs_its_driver(read, versions, mode):
    pools = [gke_pool("system", "e2-standard-4"), gke_pool("gpu", "a3-megagpu-8g", *versions)]

    assert read("gke", pools) == {
        "gpu-driver-installation": mode,
        "gpu-pool-count": 1,
        "gpu-pools": f"gpu={mode}",
    }


@pytest.mark.parametrize(
    ("state", "reading"),
    [("ACTIVE", "installed"), ("DELETED", "absent"), ("DELETING", "Unknown(DELETING)")],
)
def test_an_oke_addon_is_installed_only_when_it_is_active(read, state, reading):
    assert read("oke", addons(CoreDNS="ACTIVE", NvidiaGpuPlugin=state)) == {
        "addon-count": 2,
        "nvidia-gpu-plugin": reading,
        "nvidia-network-operator": "absent",
    }


@pytest.mark.parametrize(
    ("size", "fits"),
    [
        (H100, True),
        ("Standard_D4s_v5", False),
        ("Standard_ND96isr_MI300X_v5", False),
        ("Standard_NV8as_v4", False),
    ],
)
def test_without_an_nvidia_pool_the_profile_is_not_met(read, tmp_path, size, fits):
    readings = {
        "K8s.server": {"version": "v1.34.1"},
        "K8s.aks-gpu-pools": read("aks", [aks_pool(size=size)]),
    }

    result = aicr("recipe", "-s", snapshot_file(tmp_path, readings), "--service", "aks")

    assert (result.code == 0, "aks-gpu-pools.gpu-driver" in result.err) == (fits, not fits)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dump_reads_the_same_as_powershell_saves_it(read, encoding):
    assert read("aks", [aks_pool()], encoding) == read("aks", [aks_pool()])


@pytest.mark.parametrize(
    ("cloud", "content", "code"),
    [
        ("oke", addons(CoreDNS="ACTIVE") | {"opc-next-page": "x"}, "incomplete-list"),
        ("aks", {"value": [aks_pool()], "nextLink": "x"}, "incomplete-list"),
        ("oke", {"data": [{"name": "c", "lifecycle-state": "ACTIVE", "id": "x"}]}, "wrong-kind"),
        ("oke", "", "empty-file"),
        ("oke", [aks_pool()], "wrong-type"),
        ("aks", [gke_pool("gpu", "a3-megagpu-8g")], "wrong-type"),
        ("aks", aks_pool(), "wrong-type"),
        ("gke", [aks_pool()], "wrong-type"),
        ("gke", [], "empty-list"),
        ("gke", "\nNAME  MACHINE_TYPE\n", "invalid-json"),
        pytest.param("gke", "[" * 100_000, "nested-too-deep", id="deep"),
        pytest.param("gke", " " * 2**20 + "[]", "file-too-large", id="large"),
    ],
)
def test_a_wrong_dump_is_refused_with_the_command_to_run(read, cloud, content, code):
    with pytest.raises(InvalidInputError) as caught:
        read(cloud, content)

    (problem,) = caught.value.problems
    assert problem.code == code
    assert str(problem.at).endswith("dump.json:2" if code == "invalid-json" else "dump.json")
    assert {"aks": "az aks", "gke": "gcloud container", "oke": "--all"}[cloud] in problem.hint


def test_a_pipe_and_a_folder_are_both_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(InvalidInputError) as caught:
        read_dumps(aks=str(tmp_path / "pipe"), oke=str(tmp_path))

    assert [each.code for each in caught.value.problems] == ["not-a-file"] * 2


def test_a_missing_dump_is_not_found_but_an_unnamed_one_is_not_read(tmp_path):
    assert read_dumps() == []
    with pytest.raises(NotFoundError):
        read_dumps(gke=str(tmp_path / "absent.json"))

"""What a pod needs to reach the network between the GPUs of each service."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from aicr.cluster.validate.model import Context, FailedError, Image
from aicr.cluster.validate.nodes import GKE_NETWORK, Host
from aicr.cluster.validate.workloads import container
from aicr.core.documents.tree import Tree, lookup
from aicr.recipe.selections import TCPXO_VALUE

_AZURE_H100 = "Standard_ND96isr_H100_v5"
# Each GPU shares a switch with one InfiniBand adapter, and each socket has four switches.
_GPU_DOMAINS = (0x1, 0x2, 0x3, 0x8, 0x9, 0xA, 0xB, 0xC)
_FIRST_ADAPTER_DOMAIN = 0x101
_CPU = {"arch": "x86_64", "vendor": "GenuineIntel", "familyid": "6", "modelid": "143"}
_SWITCH, _GPU, _ADAPTER = "0x060400", "0x030200", "0x020700"
_GOOGLE = "us-docker.pkg.dev/gce-ai-infra"
_PLAIN_IMAGE = Image(
    "nccl-tests", "ghcr.io/coreweave/nccl-tests:13.0.2-devel-ubuntu24.04-nccl2.30.4-1-2eedd7c"
)
_EFA_IMAGE = Image(
    "nccl-tests-efa",
    "public.ecr.aws/hpc-cloud/nccl-tests:"
    "cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3",
)
_GIB_IMAGE = Image(
    "nccl-tests-gib", f"{_GOOGLE}/gpudirect-gib/nccl-plugin-gib-diagnostic-arm64:v1.1.0"
)
# Google releases these two in step with the plugin that gke-nccl-tcpxo installs.
_TCPXO_IMAGE = Image(
    "nccl-tests-tcpxo", f"{_GOOGLE}/gpudirect-tcpxo/nccl-plugin-gpudirecttcpx-dev:v1.0.15"
)
_TCPXO_DAEMON = Image("tcpxo-daemon", f"{_GOOGLE}/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21")
IMAGES = (_PLAIN_IMAGE, _EFA_IMAGE, _GIB_IMAGE, _TCPXO_IMAGE, _TCPXO_DAEMON)

_EFA = "vpc.amazonaws.com/efa"
_OKE_ADAPTERS = "nvidia.com/mlnxnics"
_GKE_LIBRARIES = "/usr/local/nvidia/lib64"
_PREFER_GKE_LIBRARIES = f'export LD_LIBRARY_PATH="{_GKE_LIBRARIES}:$LD_LIBRARY_PATH"'
_OWN_VERBS = {"NCCL_NET_PLUGIN": "none"}


class Fabric(NamedTuple):
    name: str
    image: Image = _PLAIN_IMAGE
    tests_folder: str = "/opt/nccl-tests/build"
    limits: Mapping[str, str] = {}
    env: Mapping[str, str] = {}
    # Shell lines that each pod runs first.
    setup: tuple[str, ...] = ()
    annotations: Mapping[str, str] = {}
    # A folder of the node for each volume, and where the benchmark's container has it.
    host_paths: Mapping[str, str] = {}
    mounts: Mapping[str, str] = {}
    sidecars: tuple[Tree, ...] = ()


def network(context: Context, hosts: Sequence[Host]) -> Fabric:
    service = context.target.recipe.criteria.service
    if service == "eks":
        limits = {_EFA: str(_offered(hosts, _EFA))}
        return Fabric("EFA", _EFA_IMAGE, limits=limits, env={"FI_PROVIDER": "efa"})
    if service == "oke":
        return _oke(context, hosts)
    if context.find_component("gke-nccl-tcpxo"):
        return _tcpxo(context, hosts)
    if context.find_component("gke-gb200-rdma"):
        return _gib()
    return _shared_rdma(hosts)


def nvlink(context: Context) -> Fabric:
    """It needs no adapter. But GKE puts its own NCCL into pods, and that one expects gIB."""
    if context.find_component("gke-gb200-rdma"):
        return _gib()._replace(name="NVLink")
    return Fabric("NVLink", env=_OWN_VERBS | {"NCCL_IB_DISABLE": "1"})


def _offered(hosts: Sequence[Host], resource: str) -> int:
    lacking = [host.name for host in hosts if host.allocatable.get(resource, "0") == "0"]
    if lacking:
        reasons = (f"node {name} offers no {resource}" for name in lacking)
        raise FailedError(*reasons, "without it NCCL would measure TCP")
    # The API server writes 1000 as 1k.
    return min(int(host.allocatable[resource].replace("k", "000")) for host in hosts)


def _shared_rdma(hosts: Sequence[Host]) -> Fabric:
    offers = hosts[0].allocatable.items()
    resources = [name for name, count in offers if name.startswith("rdma/") and count != "0"]
    if not resources:
        raise FailedError(
            f"no fabric that aicr can configure: node {hosts[0].name} offers no rdma/* resource, "
            "and the recipe is not one for EFA, TCPXO, gIB or OKE",
            "without one NCCL would measure TCP",
        )
    for resource in resources:
        _offered(hosts, resource)
    # One share of a resource gives all of its adapters.
    fabric = Fabric("RDMA", limits=dict.fromkeys(resources, "1"), env=_OWN_VERBS)
    if hosts[0].instance_type != _AZURE_H100:
        return fabric
    env = {
        "TOPOLOGY": _azure_topology(),
        "NCCL_TOPO_FILE": "/tmp/topology.xml",
        "NCCL_IB_PCI_RELAXED_ORDERING": "1",
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
    }
    return fabric._replace(env=_OWN_VERBS | env, setup=('echo "$TOPOLOGY" >"$NCCL_TOPO_FILE"',))


def _azure_topology() -> str:
    system = Element("system", version="1")
    sockets = [SubElement(system, "cpu", _CPU, numaid=str(number)) for number in range(2)]
    for index, domain in enumerate(_GPU_DOMAINS):
        switch = _device(sockets[index // 4], f"ffff:ff:{index + 1:02x}.0", _SWITCH)
        _device(switch, f"{domain:04x}:00:00.0", _GPU)
        _device(switch, f"{_FIRST_ADAPTER_DOMAIN + index:04x}:00:00.0", _ADAPTER)
    # NCCL has an XML parser of its own, so keep to the spelling of Azure's file.
    return tostring(system, encoding="unicode").replace(" />", "/>")


def _device(parent: Element, address: str, kind: str) -> Element:
    link = {"link_speed": "32.0 GT/s PCIe", "link_width": "16"}
    return SubElement(parent, "pci", {"busid": address, "class": kind} | link)


def _oke(context: Context, hosts: Sequence[Host]) -> Fabric:
    count = _offered(hosts, _OKE_ADAPTERS)
    operator = context.find_component("network-operator")
    if not operator or not any("/rdma-net-" in path for path in operator.ref.manifest_files):
        return Fabric("InfiniBand", limits={_OKE_ADAPTERS: "1"}, env=_OWN_VERBS)
    # Each adapter moves into the pod and gets an IPv6 address. The tuning is Oracle's for GB300.
    env = {
        "NCCL_IB_ADDR_FAMILY": "AF_INET6",
        "NCCL_IB_TC": "41",
        "NCCL_IB_TIMEOUT": "22",
        "NCCL_IB_QPS_PER_CONNECTION": "4",
        "NCCL_IB_SPLIT_DATA_ON_QPS": "0",
        "NCCL_NET_GDR_C2C": "1",
        "NCCL_BUFFSIZE": "16777216",
    }
    networks = ",".join([f"{operator.namespace}/rdma-net"] * count)
    return Fabric(
        "RoCE",
        limits={_OKE_ADAPTERS: str(count)},
        env=_OWN_VERBS | env,
        annotations={"k8s.v1.cni.cncf.io/networks": networks},
    )


def _gke_interfaces(networks: Sequence[str], first: int) -> dict[str, str]:
    named = [(0, "default"), *enumerate(networks, first)]
    interfaces = [{"interfaceName": f"eth{number}", "network": name} for number, name in named]
    return {
        "networking.gke.io/default-interface": "eth0",
        "networking.gke.io/interfaces": json.dumps(interfaces),
    }


def _gib() -> Fabric:
    return Fabric(
        "gIB",
        _GIB_IMAGE,
        "/third_party/nccl-tests/build",
        setup=(_PREFER_GKE_LIBRARIES, "source /usr/local/gib/scripts/set_nccl_env.sh"),
        annotations=_gke_interfaces([f"rdma-{number}" for number in range(4)], first=2),
        host_paths={"driver": "/home/kubernetes/bin/nvidia", "gib": "/home/kubernetes/bin/gib"},
        mounts={"driver": "/usr/local/nvidia", "gib": "/usr/local/gib"},
    )


def _tcpxo_networks(context: Context, host: Host) -> list[str]:
    if recorded := lookup(context.target.recipe.configuration, ("gke", TCPXO_VALUE)):
        return [each["network"] for each in recorded]
    offered = {name for name in host.allocatable if name.startswith(GKE_NETWORK)}
    names = {name.removeprefix(GKE_NETWORK).removesuffix(".IP") for name in offered} - {"default"}
    if len(names) != 8:
        raise FailedError(f"TCPXO needs eight GPU networks, and node {host.name} has {len(names)}")
    return sorted(names)


def _tcpxo(context: Context, hosts: Sequence[Host]) -> Fabric:
    devices = [*(f"nvidia{n}" for n in range(8)), "nvidiactl", "nvidia-uvm", "dmabuf_import_helper"]
    injected = "".join(f"- path: /dev/{device}\n" for device in devices)
    entrypoint = "/fts/entrypoint_rxdm_container.sh"
    command = ["sh", "-ec", f"chmod 755 {entrypoint}; exec {entrypoint} --num_hops=2"]
    mounts = {"libraries": _GKE_LIBRARIES, "sys": "/hostsysfs", "proc-sys": "/hostprocsysfs"}
    daemon = container("tcpxo-daemon", context.image(_TCPXO_DAEMON), command) | {
        "restartPolicy": "Always",
        "env": [{"name": "LD_LIBRARY_PATH", "value": _GKE_LIBRARIES}],
        "securityContext": {"capabilities": {"add": ["NET_ADMIN", "NET_BIND_SERVICE"]}},
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in mounts.items()],
    }
    apertures = "/dev/aperture_devices"
    return Fabric(
        "TCPXO",
        _TCPXO_IMAGE,
        "/third_party/nccl-tests-mpi/build",
        env={"NCCL_LIB_DIR": _GKE_LIBRARIES, "NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY": apertures},
        setup=(_PREFER_GKE_LIBRARIES, 'source "$NCCL_LIB_DIR/nccl-env-profile.sh"'),
        annotations=_gke_interfaces(_tcpxo_networks(context, hosts[0]), first=1)
        | {"devices.gke.io/container.tcpxo-daemon": injected},
        host_paths={
            "libraries": "/home/kubernetes/bin/nvidia/lib64",
            "sys": "/sys",
            "proc-sys": "/proc/sys",
            "apertures": apertures,
        },
        mounts={"libraries": _GKE_LIBRARIES, "apertures": apertures},
        sidecars=(daemon,),
    )

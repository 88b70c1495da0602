"""The GKE driver installer: what renders, where it lands, what its script does, and its check."""

import stat
import subprocess
from typing import NamedTuple

import jmespath
import pytest
import yaml

from aicr.core.kube.scheduling import Taint
from aicr.sandbox.nodes import NodeSpec, node_object
from aicr.sandbox.session import Sandbox
from support.commands import aicr, bundled
from support.waiting import eventually

pytestmark = pytest.mark.slow

COMPONENT = "gcp-driver-installer"
GKE = ("--service", "gke", "--os", "cos")
H100 = (*GKE, "--accelerator", "h100", "--intent", "training")
OWN_INSTALLER = ("--profile", "gpuStack=bundle-installer")
PINNED, OLDER = "580.173.02", "570.172.08"

GPU = {"cloud.google.com/gke-accelerator": "nvidia-h100-mega-80gb"}
OPT_OUT_KEY = "gke-no-default-nvidia-gpu-device-plugin"
OPT_OUT = {OPT_OUT_KEY: "true"}
DRIVER_VERSION_KEY = "cloud.google.com/gke-gpu-driver-version"
CONFIDENTIAL = {"cloud.google.com/gke-confidential-nodes-instance-type": "TDX"}
GPU_TAINT = Taint("nvidia.com/gpu", "present", "NoSchedule")
NODES = (
    NodeSpec("system"),
    NodeSpec("opted-out", GPU | OPT_OUT, [GPU_TAINT]),
    NodeSpec("opted-out-reserved", GPU | OPT_OUT, [GPU_TAINT, Taint("team", "a", "NoExecute")]),
    NodeSpec("opted-out-no-gpu", OPT_OUT),
    NodeSpec("opted-out-confidential", GPU | OPT_OUT | CONFIDENTIAL, [GPU_TAINT]),
    NodeSpec("opted-out-wrong-pool", GPU | OPT_OUT | {DRIVER_VERSION_KEY: "default"}, [GPU_TAINT]),
    NodeSpec("not-opted-out", GPU | {OPT_OUT_KEY: "false"}, [GPU_TAINT]),
    NodeSpec("unlabelled", GPU, [GPU_TAINT]),
    NodeSpec("gke-managed", GPU | {DRIVER_VERSION_KEY: "default"}, [GPU_TAINT]),
)
NODE_LIST = "/api/v1/nodes"
PODS = "/api/v1/namespaces/kube-system/pods"
DAEMONSETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"


def template(helm, chart, *args):
    command = [helm, "template", COMPONENT, chart, "--namespace", "kube-system", *args]
    return subprocess.run(command, capture_output=True, text=True)


def rendered(helm, chart, *args):
    result = template(helm, chart, *args)
    assert result.returncode == 0, result.stderr
    return [each for each in yaml.safe_load_all(result.stdout) if each]


def pod_spec(helm, chart, *args):
    (daemonset,) = rendered(helm, chart, *args)
    return daemonset["spec"]["template"]["spec"]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return bundled(tmp_path_factory.mktemp("own") / "bundle", *H100, *OWN_INSTALLER)


@pytest.fixture(scope="module")
def chart(bundle):
    return bundle.folder(COMPONENT)


@pytest.fixture(scope="module")
def default_chart(tmp_path_factory):
    return bundled(tmp_path_factory.mktemp("default") / "bundle", *H100).folder(COMPONENT)


def test_the_installer_comes_before_the_gpu_operator(bundle):
    needs = bundle.needs()

    assert needs["gpu-operator"] == ["gpu-operator-pre"]
    assert COMPONENT in needs["gpu-operator-pre"]


def test_gke_default_renders_nothing(helm, default_chart):
    assert rendered(helm, default_chart) == []


@pytest.mark.parametrize(
    ("installer", "objects"),
    [
        ('{"enabled": true}', 1),
        ('{"enabled": "true"}', 1),
        *((f'{{"enabled": {v}}}', 0) for v in ("false", '"false"', '"True"', '"yes"', 1, "null")),
        ("null", 0),
        ("true", 0),
    ],
)
def test_only_true_opens_the_gate(helm, chart, installer, objects):
    assert len(rendered(helm, chart, "--set-json", f"installer={installer}")) == objects


def test_the_gate_cannot_be_opened_behind_the_profile(tmp_path):
    opening = ("--set", "gcpdriverinstaller:installer.enabled=true")

    result = aicr("bundle", "-o", tmp_path / "bundle", *H100, *opening)

    result.fails_with("locked-value", naming=("installer.enabled", "gpuStack=gke-default"))
    assert not (tmp_path / "bundle").exists()


def test_the_retired_value_is_refused_with_the_way_forward():
    aicr("recipe", *H100, "--profile", "gpuStack=driver-installer").refused(
        "valid values: gpuStack=gke-default, gpuStack=bundle-installer",
        "kubectl -n kube-system delete daemonset nvidia-driver-installer",
    )


@pytest.mark.parametrize("nothing", ["[]", "null"])
def test_tolerations_fall_back_to_all(helm, chart, nothing):
    spec = pod_spec(helm, chart, "--set-json", f"acceleratedTolerations={nothing}")

    assert spec["tolerations"] == [{"operator": "Exists"}]


@pytest.mark.parametrize("version", ["latest", "", "580", "580.1.2; reboot"])
def test_a_version_that_cannot_be_compared_is_refused(helm, chart, version):
    result = template(helm, chart, "--set-string", f"driverVersion={version}")

    assert result.returncode != 0
    assert f'driverVersion is "{version}"; set an exact version' in result.stderr


@pytest.mark.parametrize("intent", ["training", "inference", "any"])
@pytest.mark.parametrize(
    ("accelerator", "digest"), [("h100", "e226275d"), ("gb200", "73234730"), ("gb300", "73234730")]
)
def test_grace_nodes_get_the_arm64_partition_image(helm3, tmp_path, accelerator, intent, digest):
    criteria = (*GKE, "--accelerator", accelerator, "--intent", intent)
    chart = bundled(tmp_path / "bundle", *criteria, *OWN_INSTALLER).folder(COMPONENT)

    assert f"@sha256:{digest}" in pod_spec(helm3, chart)["initContainers"][1]["image"]


def test_both_values_files_give_the_operator_the_same_cos_settings(bundle, tmp_path):
    inference = (*GKE, "--accelerator", "h100", "--intent", "inference", *OWN_INSTALLER)

    values = bundled(tmp_path / "bundle", *inference).values("gpu-operator")

    assert values == bundle.values("gpu-operator")
    assert values["driver"]["enabled"] is False


class Ending(NamedTuple):
    code: int
    report: str


class Host:
    """A temporary root. Each path that the container's variables name is moved into it."""

    def __init__(self, root, loaded=None):
        self.root = root
        self.module = root / "sys/module/nvidia"
        self.install_dir = root / "root/home/kubernetes/bin/nvidia"
        self.install_dir.mkdir(parents=True, mode=0o700)
        (root / "root/run").mkdir()
        # Loaded on Grace with or without a GPU driver.
        (root / "sys/module/nvidia_cspmu").mkdir(parents=True)
        (root / "installs").touch()
        if loaded:
            self.module.mkdir()
            (self.module / "version").write_text(f"{loaded}\n")
        self.installer()

    def installer(self, *, loads="${2#--version=}", code=0):
        load = f'mkdir -p "$MODULE_DIR"; echo "{loads}" > "$MODULE_DIR/version"' if loads else ""
        program = self.root / "cos-gpu-installer"
        program.write_text(f'#!/bin/sh\necho "$*" >> installs\n{load}\nexit {code}\n')
        program.chmod(0o755)

    @property
    def installs(self):
        return (self.root / "installs").read_text().splitlines()

    @property
    def mode(self):
        return stat.S_IMODE(self.install_dir.stat().st_mode)

    def run(self, spec):
        container = spec["initContainers"][0]
        variables = {"PATH": "/usr/bin:/bin"}
        for entry in container["env"]:
            name = entry["name"]
            if "valueFrom" in entry:
                assert entry["valueFrom"]["fieldRef"]["fieldPath"] == "spec.nodeName"
                variables[name] = spec.get("nodeName", "gpu-0")
            else:
                # A _HOST path is relative to ROOT_MOUNT_DIR.
                moved = entry["value"].startswith("/") and not name.endswith("_HOST")
                variables[name] = f"{self.root}{entry['value']}" if moved else entry["value"]
        code = subprocess.run(container["command"], env=variables, cwd=self.root).returncode
        report = self.root / container["terminationMessagePath"].lstrip("/")
        return Ending(code, report.read_text())


@pytest.fixture(scope="module")
def spec(helm3, chart):
    return pod_spec(helm3, chart)


GOOD = Ending(0, f"node gpu-0 runs the pinned driver {PINNED}\n")
INSTALL = f"install --version={PINNED}"


def test_with_no_driver_the_pinned_one_is_installed_once(spec, tmp_path):
    host = Host(tmp_path)

    assert [host.run(spec), host.run(spec)] == [GOOD, GOOD]
    assert (host.installs, host.mode) == ([INSTALL], 0o755)


def test_a_matching_driver_is_left_alone(spec, tmp_path):
    host = Host(tmp_path, PINNED)

    assert host.run(spec) == GOOD
    assert (host.installs, host.mode) == ([], 0o700)


@pytest.mark.parametrize("loaded", [OLDER, "580.173", f"{PINNED}1"])
def test_a_different_driver_is_left_alone_and_reported(spec, tmp_path, loaded):
    host = Host(tmp_path, loaded)

    assert host.run(spec) == Ending(
        0,
        "node gpu-0 needs a reboot or replacement: "
        f"driver {loaded} is loaded and {PINNED} is pinned; drain it first\n",
    )
    assert (host.installs, host.mode) == ([], 0o700)


def test_a_driver_that_tells_no_version_does_not_pass(spec, tmp_path):
    host = Host(tmp_path)
    host.module.mkdir()

    assert "needs a reboot or replacement: driver unknown is loaded" in host.run(spec).report
    assert host.installs == []


@pytest.mark.parametrize("loads", [None, PINNED])
def test_a_failed_install_fails_the_pod_and_is_tried_again(spec, tmp_path, loads):
    host = Host(tmp_path)
    host.installer(loads=loads, code=3)

    code, report = host.run(spec)

    assert code == 1
    assert f"could not install driver {PINNED}" in report
    host.installer()
    assert host.run(spec) == GOOD
    assert (host.installs, host.mode) == ([INSTALL, INSTALL], 0o755)


def test_an_install_that_loads_nothing_fails(spec, tmp_path):
    host = Host(tmp_path)
    host.installer(loads=None)

    code, report = host.run(spec)

    assert code == 1
    assert "has no driver loaded" in report


def test_an_install_that_loads_another_version_is_reported(spec, tmp_path):
    host = Host(tmp_path)
    host.installer(loads=OLDER)

    code, report = host.run(spec)

    assert code == 0
    assert f"needs a reboot or replacement: driver {OLDER}" in report
    assert "the installer chose that version" in report


def matches(pattern, found):
    if not isinstance(pattern, dict):
        return pattern == found
    return isinstance(found, dict) and all(
        matches(wanted, jmespath.search(key, found) if key.startswith("(") else found.get(key))
        for key, wanted in pattern.items()
    )


class Gke:
    def __init__(self, sandbox, helm):
        self.api = sandbox.api
        self._environment = sandbox.environment(helm=helm)
        refs = aicr("recipe", *H100, *OWN_INSTALLER).data()["componentRefs"]
        (ref,) = (each for each in refs if each["name"] == COMPONENT)
        self._steps = yaml.safe_load(ref["healthCheckAsserts"])["spec"]["steps"]

    def add(self, nodes):
        version = self.api.get("/version")["gitVersion"]
        for node in nodes:
            self.api.create(NODE_LIST, node_object(node, kubelet_port=1, kubelet_version=version))

    def clear(self):
        command = ["helm", "uninstall", COMPONENT, "--namespace", "kube-system"]
        subprocess.run(command, env=self._environment, check=True)
        eventually(lambda: not self.api.items(DAEMONSETS) and not self.pods())
        self.api.delete(NODE_LIST)

    def deploy(self, chart, *args):
        command = ["helm", "upgrade", "--install", COMPONENT, chart, "--namespace", "kube-system"]
        waiting = ["--wait", "--timeout", "90s"]
        subprocess.run([*command, *waiting, *args], env=self._environment, check=True)
        # Helm 3 returns while as many pods as maxUnavailable allows are not ready.
        eventually(lambda: all(map(self._has_rolled_out, self.api.items(DAEMONSETS))))

    def _has_rolled_out(self, daemonset):
        status = daemonset["status"]
        counts = {status.get(n) for n in ("numberReady", "updatedNumberScheduled")}
        current = status.get("observedGeneration") == daemonset["metadata"]["generation"]
        return current and counts == {status["desiredNumberScheduled"], len(self.api.items(PODS))}

    def pods(self):
        return {pod["spec"]["nodeName"]: pod for pod in self.api.items(PODS)}

    def report(self, node, ending):
        """Record a run of the script as a kubelet would; the simulated one runs no container."""
        pod = self.pods()[node]
        statuses = pod["status"]["initContainerStatuses"]
        statuses[0]["state"]["terminated"] |= {"exitCode": ending.code, "message": ending.report}
        patch = {"status": {"initContainerStatuses": statuses}}
        self.api.patch(f"{PODS}/{pod['metadata']['name']}/status", patch)

    def failures(self):
        """Each failed step of the health check, with the nodes that offend."""
        paths = {"Pod": PODS, "DaemonSet": DAEMONSETS, "Node": NODE_LIST}
        failed = {}
        for step in self._steps:
            ((operation, body),) = (item for entry in step["try"] for item in entry.items())
            pattern = body["resource"]
            header = {key: pattern[key] for key in ("apiVersion", "kind")}
            objects = self.api.items(paths[pattern["kind"]])
            hits = [each for each in objects if matches(pattern, header | each)]
            if bool(hits) == (operation == "error"):
                failed[step["name"]] = [
                    each["spec"].get("nodeName", each["metadata"]["name"]) for each in hits
                ]
        return failed


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(nodes=()) as running:
        yield running


@pytest.fixture
def gke(sandbox, helm):
    opened = Gke(sandbox, helm)
    yield opened
    opened.clear()


def test_it_runs_on_exactly_the_opt_out_nodes_and_leaves_with_the_profile(
    gke, chart, default_chart
):
    gke.add(NODES)
    gke.deploy(default_chart)
    assert gke.api.items(DAEMONSETS) == []
    assert "installer-is-ready" in gke.failures()

    gke.deploy(chart)
    assert set(gke.pods()) == {"opted-out", "opted-out-reserved"}
    assert gke.failures() == {
        "opted-out-node-needs-a-pool-with-gpu-driver-version-disabled": ["opted-out-wrong-pool"]
    }

    gke.api.delete(f"{NODE_LIST}/opted-out-wrong-pool")
    assert gke.failures() == {}
    as_if_applied_by_hand = {"metadata": {"labels": {"app.kubernetes.io/part-of": None}}}
    gke.api.patch(f"{DAEMONSETS}/nvidia-driver-installer", as_if_applied_by_hand)
    assert gke.failures() == {"installer-is-ready": []}

    gke.deploy(default_chart)
    assert gke.api.items(DAEMONSETS) == []


def test_a_node_with_another_driver_fails_the_check_and_holds_up_nothing(gke, chart, tmp_path):
    loaded = {"stale": OLDER, "current": PINNED, "new": None}
    hosts = {name: Host(tmp_path / name, version) for name, version in loaded.items()}
    gke.add(NodeSpec(name, GPU | OPT_OUT, [GPU_TAINT]) for name in hosts)

    def run_scripts():
        for node, pod in gke.pods().items():
            ending = hosts[node].run(pod["spec"])
            # All that a real kubelet asks before it calls this pod Ready.
            assert ending.code == 0
            assert not any(key.endswith("Probe") for key in pod["spec"]["containers"][0])
            gke.report(node, ending)

    reboot = "node-needs-a-reboot-or-replacement-to-load-the-pinned-driver"
    gke.deploy(chart)
    run_scripts()
    assert gke.failures() == {reboot: ["stale"]}

    before = {pod["metadata"]["uid"] for pod in gke.pods().values()}
    gke.deploy(chart, "--set-string", f"driverVersion={OLDER}")
    assert before.isdisjoint(pod["metadata"]["uid"] for pod in gke.pods().values())
    run_scripts()
    assert sorted(gke.failures()[reboot]) == ["current", "new"]

    hosts |= {name: Host(tmp_path / f"{name}-rebooted") for name in ("current", "new")}
    run_scripts()
    assert gke.failures() == {}

    gke.report("new", Ending(0, ""))
    assert gke.failures() == {"every-installer-pod-has-reported-its-driver": ["new"]}

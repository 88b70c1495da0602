"""The scripts in the catalog's manifests, as Helm renders them, against stand-in programs."""

import os
import signal
import subprocess
import tomllib

import pytest
import yaml

from support.commands import bundled
from support.waiting import eventually

AKS = ("--service", "aks", "--accelerator", "h100", "--intent", "training")
OWN_LABEL = "--dra-eviction-node-label=nvidia.com/dra-kubelet-plugin=true"
EKS = ("--service", "eks", "--accelerator", "gb200", "--intent", "training")
GB300 = ("--accelerator", "gb300", "--os", "ubuntu", "--intent", "training")
NO_TUNING = ("--set", "nodewrightcustomizations:tuningEnabled=false")

BY_VARIABLE = "accept-nvidia-visible-devices-envvar-when-unprivileged"
BY_MOUNT = "accept-nvidia-visible-devices-as-volume-mounts"
PERMISSIVE = f"#{BY_VARIABLE} = false\n#{BY_MOUNT} = true\n"
CONFIG = "etc/nvidia-container-runtime/config.toml"
NVIDIA_CTK = f"""
echo call >>"$HOST_ROOT/calls"
[ "$1 $2" = "config --in-place" ] || exit 64
shift 2
while [ "${{1:-}}" = --set ]; do echo "${{2%%=*}} = ${{2#*=}}"; shift 2; done >"$HOST_ROOT/{CONFIG}"
"""


@pytest.fixture
def render(helm4, tmp_path):
    def objects(release, *flags):
        chart = bundled(tmp_path / "bundle", *flags).folder(release)
        command = [helm4, "template", release, chart]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return {each["kind"]: each for each in yaml.safe_load_all(done.stdout) if each}

    return objects


def container_of(objects):
    (container,) = objects["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    return container


class Node:
    """Runs a container's endless loop one round at a time: `sleep` waits for the test."""

    def __init__(self, folder):
        self.folder, self.host, self.process = folder, folder / "host", None
        self.host.mkdir(parents=True)
        self.ready_file = folder / "ready"
        self.program("bin/chroot", 'root=$1 program=$2; shift 2; exec "$root/${program#/}" "$@"')
        self.program(
            "bin/sleep",
            f'cd "{folder}"; touch asleep; until rm wake 2>/dev/null; do /bin/sleep 0.01; done',
        )

    def program(self, path, body):
        self.write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def write(self, path, text):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def start(self, container):
        variables = {each["name"]: each.get("value", "node-1") for each in container["env"]}
        moved = {"HOST_ROOT": self.host, "READY_FILE": self.ready_file, "HOME": self.folder}
        variables |= {name: str(path) for name, path in moved.items() if name in variables}
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                container["command"],
                env=variables | {"PATH": f"{self.folder}/bin:/usr/bin:/bin"},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        eventually((self.folder / "asleep").exists)

    def next_round(self):
        (self.folder / "asleep").unlink()
        (self.folder / "wake").touch()
        eventually((self.folder / "asleep").exists)

    @property
    def log(self):
        return (self.folder / "log").read_text().splitlines()


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path / "node")
    yield node
    if node.process:
        os.killpg(node.process.pid, signal.SIGKILL)
        node.process.wait()


@pytest.fixture
def hardening(render):
    container = container_of(render("gpu-operator-post", *AKS))
    ready_file = next(each["value"] for each in container["env"] if each["name"] == "READY_FILE")
    assert container["readinessProbe"]["exec"]["command"] == ["test", "-f", ready_file]
    return container


def test_hardening_writes_the_config_once_and_again_when_it_is_reverted(node, hardening):
    config = node.write(f"host/{CONFIG}", PERMISSIVE)
    node.program("host/nvidia-ctk", NVIDIA_CTK)

    node.start(hardening)
    node.next_round()
    assert (node.host / "calls").read_text() == "call\n"
    config.write_text(PERMISSIVE)
    node.next_round()

    assert tomllib.loads(config.read_text()) == {BY_VARIABLE: False, BY_MOUNT: True}
    assert node.ready_file.exists()


@pytest.mark.parametrize(
    ("nvidia_ctk", "reason"),
    [("echo no such flag >&2; exit 1", "no such flag"), ("exit 0", "nvidia-ctk left it as it was")],
)
def test_hardening_stops_being_ready_and_says_why(node, hardening, nvidia_ctk, reason):
    config = node.write(f"host/{CONFIG}", PERMISSIVE)
    node.program("host/nvidia-ctk", NVIDIA_CTK)
    node.start(hardening)
    assert node.ready_file.exists()

    config.write_text(PERMISSIVE)
    node.program("host/nvidia-ctk", nvidia_ctk)
    node.next_round()

    assert not node.ready_file.exists()
    assert node.log == [f"/{CONFIG} is hardened", f"cannot harden /{CONFIG}: {reason}"]


def test_there_is_no_hardening_to_wait_for_where_the_operator_owns_the_toolkit(render):
    assert render("gpu-operator-post", *AKS, "--profile", "gpuStack=operator-managed") == {}


def test_the_reloader_retries_until_the_module_loads_and_reports_each_change_once(node, render):
    container = container_of(render("network-operator-post", *AKS))
    node.program("host/usr/sbin/modprobe", "echo Module not found >&2; exit 1")

    node.start(container)
    node.next_round()
    node.program("host/usr/sbin/modprobe", '[ "$*" = nvidia-peermem ]')
    node.next_round()
    node.process.terminate()

    assert node.log == ["cannot load nvidia-peermem: Module not found", "nvidia-peermem is loaded"]
    assert node.process.wait(30) == 0
    assert "readinessProbe" not in container


def test_the_labeler_is_ready_only_after_its_label_was_accepted(node, render):
    node.program("bin/kubectl", "exit 1")
    node.start(container_of(render("dra-node-labeler", *EKS, OWN_LABEL)))
    assert not (node.folder / "labelled").exists()

    node.program("bin/kubectl", '[ "$1" = get ] || echo "$*"')
    node.next_round()

    assert node.log == ["label node -- node-1 nvidia.com/dra-kubelet-plugin=true"]
    assert (node.folder / "labelled").exists()


def test_the_labeler_leaves_a_node_that_has_the_key_alone(node, render):
    node.program("bin/kubectl", 'if [ "$1" = get ]; then echo node/node-1; else echo "$*"; fi')

    node.start(container_of(render("dra-node-labeler", *EKS, OWN_LABEL)))

    assert node.log == []
    assert (node.folder / "labelled").exists()


def test_the_crio_drop_in_passes_its_check_only_once_it_is_written(render, tmp_path):
    tuning = render("nodewright-customizations", "--service", "oke", *GB300)["NodeWright"]["spec"]
    scripts = tuning["packages"]["crio-multus-default-network"]["configMap"]

    def run(name):
        script = scripts[name].replace(" /etc/", " etc/").replace(">/etc/", ">etc/")
        assert "/etc/" not in script
        return subprocess.run(["/bin/sh", "-c", script], cwd=tmp_path, check=False).returncode == 0

    assert [run("apply_check.sh"), run("apply.sh"), run("apply_check.sh")] == [False, True, True]
    (written,) = (tmp_path / "etc/crio/crio.conf.d").iterdir()
    network = {"cni_default_network": "multus-cni-network"}
    assert tomllib.loads(written.read_text()) == {"crio": {"network": network}}


@pytest.mark.parametrize(
    ("flags", "reboots"),
    [
        (EKS, {"nvidia-setup-kernel": False, "nvidia-tuned": True, "nvidia-setup-full": True}),
        (EKS + NO_TUNING, {"nvidia-setup-kernel": True, "nvidia-setup-full": True}),
        (AKS, {"nvidia-setup-kernel": False, "nvidia-setup-full": True}),
    ],
)
def test_a_new_kernel_is_booted_before_the_full_setup(render, flags, reboots):
    packages = render("nodewright-customizations", *flags)["NodeWright"]["spec"]["packages"]

    assert {name: "interrupt" in package for name, package in packages.items()} == reboots


def test_bare_metal_with_tuning_off_has_no_object(render):
    assert render("nodewright-customizations", "--service", "generic", *GB300, *NO_TUNING) == {}

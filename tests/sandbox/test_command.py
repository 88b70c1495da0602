"""``aicr sandbox`` as a whole process."""

import os
import pty
import select
import signal
import subprocess
import sys

import pytest

from support.waiting import eventually, processes_under

pytestmark = pytest.mark.cluster

AICR = [sys.executable, "-m", "aicr", "sandbox"]
WAITS = ["--", "sh", "-c", "touch started; exec sleep 600"]


class Machine:
    """A working, home and temporary folder of its own, so that anything left behind shows."""

    def __init__(self, folder):
        self.folder = folder
        self.home, self.temp = folder / "home", folder / "temp"
        self.home.mkdir()
        self.temp.mkdir()
        self.environment = {**os.environ, "HOME": str(self.home), "TMPDIR": str(self.temp)}
        self.started = []

    def start(self, *arguments, command=AICR, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*command, *arguments],
            cwd=self.folder,
            env=self.environment,
            text=True,
            start_new_session=True,
            # A test run in the background inherits these as ignored.
            preexec_fn=lambda: [
                signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGHUP)
            ],
            **pipes | options,
        )
        self.started.append(process)
        return process

    def run(self, *arguments):
        process = self.start(*arguments)
        output, messages = process.communicate(timeout=180)
        return process.returncode, output, messages

    def start_waiting(self):
        process = self.start(*WAITS)
        eventually(lambda: (self.folder / "started").exists() or process.poll() is not None, 180)
        assert process.poll() is None, process.communicate()
        return process

    def leftovers(self):
        return [*processes_under(self.folder).values(), *self.temp.iterdir()]


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    for process in machine.started:
        process.kill()
        process.wait()


def test_a_command_sees_only_the_sandbox_and_leaves_nothing(machine):
    own = machine.home / "kubeconfig"
    own.write_text("the user's own")
    machine.environment |= {"KUBECONFIG": str(own), "HELM_KUBECONTEXT": "prod", "TF_VAR_x": "1"}
    script = """
        kubectl get nodes -o name && helm list --short && kubectl config set-context other >&2
        echo "[$HELM_KUBECONTEXT$TF_VAR_x] $1"
        setsid sleep 600 &
        exit 42
    """

    code, output, messages = machine.run(
        "--gpu-nodes", "1", "--system-nodes", "2", "--", "sh", "-c", script, "sh", "--gpu-nodes $x"
    )

    assert (code, output) == (42, "node/gpu-0\nnode/system-0\nnode/system-1\n[] --gpu-nodes $x\n")
    assert "left running" in messages
    assert machine.leftovers() == []
    assert list(machine.home.iterdir()) == [own]
    assert own.read_text() == "the user's own"


def test_the_catalog_labels_nodes_and_a_signal_gives_128_more(machine):
    (machine.folder / "chart").mkdir()
    (machine.folder / "chart/Chart.yaml").write_text("apiVersion: v2\nname: c\nversion: 1.0.0\n")
    script = r"""
        helm install gpu-operator ./chart &&
        kubectl wait node/gpu-0 '--for=jsonpath={.metadata.labels.nvidia\.com/gpu\.present}=true' &&
        kill -USR1 $$
    """

    code, _, messages = machine.run("--", "sh", "-c", script)

    assert code == 128 + signal.SIGUSR1, messages


@pytest.mark.parametrize(
    ("program", "expected", "message"),
    [("kubectl get", 127, "command not found: 'kubectl get'"), ("./home", 126, "not executable")],
)
def test_a_command_that_cannot_run_is_refused_at_once(machine, program, expected, message):
    code, _, messages = machine.run("--", program)

    assert code == expected
    assert message in messages
    assert "Starting" not in messages


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=repr)
def test_a_signal_ends_the_command_and_leaves_nothing(machine, number):
    process = machine.start_waiting()

    process.send_signal(number)

    _, messages = process.communicate(timeout=60)
    assert process.returncode == 9, messages
    assert machine.leftovers() == []


def test_ctrl_c_during_the_start_leaves_nothing(machine):
    process = machine.start(*WAITS)
    eventually(lambda: list(machine.temp.glob("*/kube-apiserver.log")), 180)

    os.killpg(process.pid, signal.SIGINT)

    _, messages = process.communicate(timeout=60)
    assert process.returncode == 9, messages
    assert machine.leftovers() == []


def test_even_kill_9_leaves_nothing(machine):
    process = machine.start_waiting()
    assert machine.leftovers()

    process.kill()

    assert eventually(lambda: not machine.leftovers())


def test_a_component_that_dies_ends_the_run_with_its_log(machine):
    process = machine.start_waiting()
    (scheduler,) = (p for p, line in processes_under(machine.temp).items() if "scheduler" in line)

    os.kill(scheduler, signal.SIGKILL)

    _, messages = process.communicate(timeout=60)
    assert process.returncode == 6
    assert "kube-scheduler was killed by signal 9. Its log" in messages
    assert machine.leftovers() == []


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/sh"])
def test_the_shell_skips_start_up_files_and_outlives_ctrl_c(machine, shell):
    start_up = machine.home / ".bashrc"
    start_up.write_text("export KUBECONFIG=/nonexistent; exit 1\n")
    machine.environment |= {"SHELL": shell, "ENV": str(start_up), "TERM": "dumb"}
    keyboard, terminal = pty.openpty()
    on_terminal = "import os, sys; os.login_tty(0); os.execv(sys.executable, sys.argv[1:])"
    process = machine.start(command=[sys.executable, "-c", on_terminal, *AICR], stdin=terminal)
    screen = bytearray()

    def type_and_see(keys, text):
        def seen():
            if select.select([keyboard], [], [], 0)[0]:
                screen.extend(os.read(keyboard, 4096))
            assert process.poll() is None, screen
            return text in screen

        screen.clear()
        os.write(keyboard, keys)
        eventually(seen, 120)

    try:
        type_and_see(b"", b"(aicr sandbox) $ ")
        # Without job control, aicr is in the foreground too and gets the signal.
        type_and_see(b"set +m; sh -c 'echo $((40 + 2))x; exec sleep 600'\n", b"42x")
        type_and_see(b"\x03", b"(aicr sandbox) $ ")
        type_and_see(b"kubectl get nodes -o name\n", b"node/gpu-1")
        os.write(keyboard, b"exit 5\n")
        assert process.wait(60) == 5
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert machine.leftovers() == []
    assert list(machine.home.iterdir()) == [start_up]

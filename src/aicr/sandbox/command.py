"""Runs the user's command in a sandbox, and sees that nothing it started outlives it."""

import ctypes
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from aicr.core import signals
from aicr.core.errors import InvalidInputError, Problem
from aicr.core.text import listed
from aicr.sandbox.session import Sandbox

_PROVIDED = ("helm", "kubectl")
_WITHOUT_START_UP_FILES = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config", "--private"]}
_START_UP_CODE = ("ENV", "BASH_ENV", "PROMPT_COMMAND")
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 10
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


# The exit codes of these two are a shell's.
class CommandNotRunnableError(InvalidInputError):
    exit_code = 126


class CommandNotFoundError(InvalidInputError):
    exit_code = 127


def check_runnable(program: str) -> None:
    """Refuse a mistyped command before a control plane is started for it."""
    if program in _PROVIDED or shutil.which(program):
        return
    if os.sep in program and Path(program).exists():
        hint = "name a file that is executable, or run it as: aicr sandbox -- bash FILE"
        raise CommandNotRunnableError(f"{program!r} is not executable", hint=hint)
    hint = (
        "give the program and its arguments as separate words, or use: aicr sandbox -- sh -c 'LINE'"
    )
    raise CommandNotFoundError(f"command not found: {program!r}", hint=hint)


def run(sandbox: Sandbox, argv: Sequence[str]) -> int:
    """Give the command's exit code, or 128 plus the signal that ended it.

    This takes over the whole process: any child that appears meanwhile counts as the command's,
    unless it is in the sandbox's process group.
    """
    return _supervise(sandbox, argv, sandbox.environment(), signal.SIGTERM)


def run_shell(sandbox: Sandbox) -> int:
    """The user's shell without its start-up files, which often set KUBECONFIG to a real cluster."""
    environment = {
        name: value for name, value in sandbox.environment().items() if name not in _START_UP_CODE
    }
    # With its default limits, a shell would cut the user's own history short.
    environment |= {"PS1": "(aicr sandbox) $ ", "HISTFILE": str(sandbox.folder / "history")}
    shell = environment.get("SHELL", "")
    flags = _WITHOUT_START_UP_FILES.get(Path(shell).name)
    argv = [shell, *flags] if flags and shutil.which(shell) else ["/bin/sh"]
    # An interactive shell ignores SIGTERM.
    return _supervise(sandbox, argv, environment, signal.SIGHUP)


def _supervise(
    sandbox: Sandbox, argv: Sequence[str], environment: dict[str, str], stop_signal: signal.Signals
) -> int:
    prctl = ctypes.CDLL(None).prctl
    # Orphans of the command become our children, even those that detach, so we can find them.
    prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    spared = set(_children(sandbox))
    # The terminal sends these to the command too, and it is for the command to end or go on.
    from_keyboard = (signal.SIGINT, signal.SIGQUIT) if _in_foreground() else ()
    with signals.handled(from_keyboard, lambda *_: None):
        try:
            process = subprocess.Popen(
                argv,
                env=environment,
                # What our caller passed on, as for <(...), is the command's. Ours close on exec.
                close_fds=False,
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(stop_signal)),
            )
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            raise (CommandNotFoundError if missing else CommandNotRunnableError)(
                f"cannot run {argv[0]!r}: {error.strerror}",
                hint="a script needs a first line such as #!/bin/sh, naming a program that exists",
            ) from error
        try:
            code = _wait(process, sandbox, spared)
        finally:
            with signals.postponed():
                _stop(process, stop_signal)
                _kill_children(sandbox, spared)
    return code if code >= 0 else 128 - code


def _in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _wait(process: subprocess.Popen[bytes], sandbox: Sandbox, spared: set[int]) -> int:
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
        sandbox.check()
        # Until an orphan is reaped, a script that waits for it to go still sees it.
        if os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            for pid in _children(sandbox).keys() - spared - {process.pid}:
                os.waitpid(pid, os.WNOHANG)


def _stop(process: subprocess.Popen[bytes], stop_signal: signal.Signals) -> None:
    process.send_signal(stop_signal)
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _kill_children(sandbox: Sandbox, spared: set[int]) -> None:
    """Generation by generation, as each death hands us the next."""
    killed = set()
    while children := {pid: name for pid, name in _children(sandbox).items() if pid not in spared}:
        for pid, name in children.items():
            if os.waitpid(pid, os.WNOHANG)[0]:
                continue
            try:
                os.kill(pid, signal.SIGKILL)
            except PermissionError:
                spared = spared | {pid}
                message = f"cannot kill {name} (process {pid}): it belongs to another user"
                sandbox.progress.warn(Problem(message, code="stray-process"))
            else:
                os.waitpid(pid, 0)
                killed.add(name)
    if killed:
        message = f"killed the processes that the command left running: {listed(sorted(killed))}"
        sandbox.progress.warn(Problem(message, code="stray-process"))


def _children(sandbox: Sandbox) -> dict[int, str]:
    children = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            # "PID (NAME) STATE PARENT GROUP ...", where the name may contain anything.
            head, _, tail = (folder / "stat").read_text(errors="replace").rpartition(")")
            parent, group = map(int, tail.split()[1:3]) if tail else (0, 0)
            if parent == os.getpid() and group != sandbox.processes.id:
                children[int(folder.name)] = head.partition("(")[2]
    return children

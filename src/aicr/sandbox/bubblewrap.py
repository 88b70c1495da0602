"""A stand-in for a container: this installation's Python, confined by bubblewrap."""

import json
import os
import signal
import ssl
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from aicr.clients import programs
from aicr.core.errors import UnavailableError

REQUIREMENTS = (
    "bubblewrap needs unprivileged user namespaces. Where AppArmor restricts them, as on "
    "Ubuntu 24.04, put a bwrap on PATH that has a profile; in a container, allow them and "
    "unmask /proc"
)
NOBODY = "65534"
_BIN = "/opt/bin"
_AUTHORITIES = "/etc/ssl/authorities.pem"
_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/etc/ld.so.cache",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/resolv.conf",
)


class ConfinedProcess:
    """It shares our network, as the API server listens on loopback."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        mounts: Mapping[str, Path],
        environment: Mapping[str, str],
        log: Path,
        process_group: int,
        host_ipc: bool = False,
    ) -> None:
        bwrap = programs.find("bwrap")
        self._reports = log.with_suffix(".status")
        with log.open("ab") as output, self._reports.open("wb") as reports:
            flags = [*_confinement(mounts), "--json-status-fd", str(reports.fileno())]
            flags += [] if host_ipc else ["--unshare-ipc"]
            try:
                self._bwrap = subprocess.Popen(
                    [bwrap, *flags, "--", *command],
                    cwd=log.parent,
                    env={"PATH": _BIN, "SSL_CERT_FILE": _AUTHORITIES, **environment},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[reports.fileno()],
                    process_group=process_group,
                )
            except OSError as error:
                raise UnavailableError(f"cannot run {bwrap}: {error.strerror}") from error

    @property
    def running(self) -> bool:
        return self._bwrap.poll() is None

    @property
    def exit_code(self) -> int | None:
        """The command's own. There is none if bubblewrap could not start it or was killed."""
        return self._reported("exit-code")

    def send(self, number: signal.Signals) -> None:
        """To the command, as bubblewrap passes no signal on. Lost if it has not yet started."""
        if (pid := self._reported("child-pid")) and self.running:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self) -> None:
        # bubblewrap ends by itself once the command is gone, which proves that it is.
        deadline = time.monotonic() + 5
        while self.running and time.monotonic() < deadline:
            self.send(signal.SIGKILL)
            time.sleep(0.01)
        self._bwrap.kill()
        self._bwrap.wait()

    def _reported(self, key: str) -> int | None:
        whole_lines = self._reports.read_text().split("\n")[:-1]
        return next((each[key] for each in map(json.loads, whole_lines) if key in each), None)


def _confinement(mounts: Mapping[str, Path]) -> Iterator[str]:
    yield from ("--unshare-user", "--unshare-pid", "--as-pid-1")
    yield from ("--uid", NOBODY, "--gid", NOBODY, "--cap-drop", "ALL", "--die-with-parent")
    for path in (*_SYSTEM, *_python_libraries()):
        yield from ("--ro-bind-try", path, path)
    # The interpreter that a virtual environment was made from.
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    yield from ("--ro-bind", python, python, "--symlink", python, f"{_BIN}/python3")
    if authorities := ssl.get_default_verify_paths().cafile:
        yield from ("--ro-bind", os.path.realpath(authorities), _AUTHORITIES)
    for device in ("/dev/null", "/dev/urandom"):
        yield from ("--dev-bind", device, device)
    for target, source in mounts.items():
        yield from ("--ro-bind", str(source), target)
    # The loader finds the libraries of a relocatable Python through /proc/self/exe.
    proc = "/proc"
    if any(target.startswith("/proc/") for target in mounts):
        proc = "/run/proc"
        yield from ("--symlink", f"{proc}/self", "/proc/self")
    yield from ("--proc", proc, "--remount-ro", proc, "--remount-ro", "/", "--chdir", "/")


def _python_libraries() -> list[str]:
    """Not the whole prefix, which can be a home folder. Paths are compiled in, so they are kept."""
    folders = {Path(sysconfig.get_path("stdlib")).parent}
    folders |= {Path(sys.base_exec_prefix, name) for name in ("lib", sys.platlibdir)}
    paths = {str(each) for folder in folders for each in (folder, folder.resolve())}
    return sorted(paths - set(_SYSTEM))

"""A private folder and the processes that work in it. They go together, however the owner ends."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from aicr.errors import UnavailableError
from aicr.sandbox import janitor

_LOG_LINES = 15
_LOG_LINE_LENGTH = 400


class ProcessDiedError(UnavailableError):
    """A program of the control plane ended. The message holds the end of its log."""


class ProcessGroup:
    """The group is not the terminal's, so Ctrl-C does not reach it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="aicr-sandbox-")).absolute()
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        try:
            self._janitor = subprocess.Popen(
                [sys.executable, "-I", "-S", janitor.__file__, self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        except BaseException:
            self.folder.rmdir()
            raise

    @property
    def id(self) -> int:
        return self._janitor.pid

    @property
    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self._running.items()}

    def start(
        self,
        name: str,
        command: Sequence[str | Path],
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """Nothing is inherited from our environment: no proxy, kubeconfig or ETCD_ setting."""
        home = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "PATH": os.defpath}
        with self._log(name).open("wb") as log:
            try:
                self._running[name] = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env={**home, **(environment or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    process_group=self.id,
                )
            except OSError as error:
                raise UnavailableError(f"cannot run {command[0]}: {error.strerror}") from error

    def check(self) -> None:
        for name, process in self._running.items():
            if (code := process.poll()) is not None:
                how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                raise ProcessDiedError(f"the sandbox's {name} {how}. {self.log_tail(name)}")

    def log_tail(self, name: str) -> str:
        lines = self._log(name).read_text(errors="replace").splitlines()[-_LOG_LINES:]
        tail = "".join(f"\n    {line[:_LOG_LINE_LENGTH]}" for line in lines)
        return f"Its log ends:{tail}" if lines else "Its log is empty."

    def close(self) -> None:
        # The data is thrown away, so nothing is gained by a graceful stop.
        with suppress(ProcessLookupError):
            os.killpg(self._janitor.pid, signal.SIGKILL)
        for process in self._running.values():
            process.wait()
        self._janitor.communicate()
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

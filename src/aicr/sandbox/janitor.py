"""Cleans up after a sandbox whose owner was killed. It runs as a script of its own.

It leads the process group of the control plane. Its standard input is a pipe that only the owner
holds open, so the end of input means that the owner is gone.
"""

import os
import shutil
import signal
import sys
import time
from pathlib import Path


def main(folder: Path) -> None:
    sys.stdin.buffer.read()
    group = os.getpid()
    # A leader cannot leave its group, so a child outlives the kill and does the rest.
    if os.fork():
        os.wait()
        return
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    for _ in range(50):  # A dying process may still write a file.
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Waiting for what other processes do."""

import time
from pathlib import Path


def eventually(probe, seconds=60):
    """The first true result of the probe. A long wait asks less often: most probes cost CPU."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return result


def processes_under(folder):
    """The live processes whose working folder or arguments lie in a folder, by id."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            arguments = (process / "cmdline").read_text(errors="replace").replace("\0", " ")
            if str(folder) in f"{arguments} {(process / 'cwd').readlink()}":
                found[int(process.name)] = arguments
        except OSError:
            continue
    return found

"""This machine: where aicr keeps its own files, and how many cores it may use."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("AICR_CACHE_DIR"):
        return Path(chosen).absolute()
    # The XDG specification has a relative path ignored.
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "aicr"


def usable_cores(root: Path = Path("/")) -> int:
    """The least of its CPU affinity and its cgroups' quotas. `root` holds /proc and /sys."""
    has_affinity = hasattr(os, "sched_getaffinity")
    allowed = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min([allowed, *(math.ceil(quota) for quota in _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    for folder in _cgroup_folders(root):
        # Version 2 has one file, and version 1 two. "max" and -1 mean no limit.
        for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
            with contextlib.suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                if quota > 0:
                    yield quota / period


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """Its own, and all above them.

    A container may be told the host's path, and have only its own cgroup mounted, at the top.
    """
    try:
        lines = (root / "proc/self/cgroup").read_text(errors="replace").splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
            own = Path(path.lstrip("/"))
            yield from (mount / each for each in (own, *own.parents))

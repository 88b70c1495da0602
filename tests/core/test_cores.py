import os
import re
import subprocess
import sys

import pytest

from aicr.core.machine import usable_cores

V1 = "2:cpuset:/\n1:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.mark.parametrize(
    ("cgroup", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 64),
        ("0::/\n", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/a/b:c\n", {"a/cpu.max": "400000 100000", "a/b:c/cpu.max": "max 100000"}, 4),
        ("0::/a\n", {"other/cpu.max": "100000 100000"}, 64),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        (None, {}, 64),
    ],
)
def test_a_quota_lowers_the_64_cores_of_a_host(tmp_path, monkeypatch, cgroup, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: set(range(64)), raising=False)
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (tree | {"proc/self/cgroup": cgroup} if cgroup else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    assert usable_cores(tmp_path) == cores


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has CPU affinity")
def test_affinity_counts():
    script = (
        "import os; from aicr.core.machine import usable_cores;"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(usable_cores())"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


def test_nothing_else_counts_cores(request):
    sources = (request.config.rootpath / "src").rglob("*.py")
    counting = re.compile(r"cpu_count|sched_getaffinity|PoolExecutor\(\)")

    assert [each.name for each in sources if counting.search(each.read_text())] == ["machine.py"]

"""One `aicr bundle`, and a `build` of many clusters, as ratios to `python -c pass` in one run.

Memory is the peak sum of the proportional set sizes of all its processes, so this needs Linux.
"""

import argparse
import contextlib
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import startup
import yaml

from aicr.core.machine import usable_cores

RATIO_LIMIT = 0.7
LEAST_SPEEDUP = 3
MEMORY_LIMIT_MB = 300
SAMPLE_SECONDS = 0.1
DIMENSIONS = ("service", "accelerator", "os", "intent", "platform")
# Upstream v0.11.1 has overlays for all of these too.
CRITERIA = (
    "eks h100 ubuntu training",
    "eks h100 ubuntu training kubeflow",
    "eks h100 ubuntu inference dynamo",
    "eks gb200 ubuntu training kubeflow",
    "eks gb200 ubuntu inference dynamo",
    "aks h100 ubuntu training",
    "aks h100 ubuntu inference dynamo",
    "gke h100 cos training",
)
BASE = {
    "kind": "AICRConfig",
    "shared": True,
    "spec": {"bundle": {"scheduling": {"acceleratedNodeTolerations": ["gpu=true:NoSchedule"]}}},
}


class Cluster(NamedTuple):
    name: str
    criteria: dict[str, str]
    nodes: int
    sets: list[str]

    def config(self) -> dict[str, object]:
        recipe = {"criteria": {**self.criteria, "nodes": self.nodes}, "output": {"path": "r.yaml"}}
        scheduling = {
            "systemNodeSelector": {"pool": f"{self.name}-system"},
            "acceleratedNodeSelector": {"pool": f"{self.name}-gpu"},
        }
        bundle = {
            "output": {"target": "bundle"},
            "deployment": {"set": self.sets},
            "scheduling": scheduling,
        }
        spec = {"recipe": recipe, "bundle": bundle}
        return {"kind": "AICRConfig", "extends": "../../base.yaml", "spec": spec}

    def commands(self, program: Path, folder: Path) -> list[list[str]]:
        recipe = str(folder / f"{self.name}.yaml")
        criteria = [f"--{name}={value}" for name, value in self.criteria.items()]
        flags = [
            *(f"--set={each}" for each in self.sets),
            f"--system-node-selector=pool={self.name}-system",
            f"--accelerated-node-selector=pool={self.name}-gpu",
            "--accelerated-node-toleration=gpu=true:NoSchedule",
        ]
        return [
            [str(program), "recipe", *criteria, f"--nodes={self.nodes}", "-o", recipe],
            [str(program), "bundle", "-r", recipe, "-o", str(folder / self.name), *flags],
        ]


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def clusters(count: int) -> Iterator[Cluster]:
    """No two have the same recipe or the same values."""
    chance = random.Random(1)
    for index in range(count):
        name = f"c{index:05}"
        sets = [
            f"gpuoperator:driver.version=580.{chance.randrange(200)}.{index}",
            f"certmanager:podLabels.cluster={name}",
        ]
        criteria = dict(zip(DIMENSIONS, chance.choice(CRITERIA).split(), strict=False))
        yield Cluster(name, criteria, index + 1, sets)


def megabytes_of(pid: int) -> float:
    with contextlib.suppress(OSError, IndexError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]
        return int(own) / 1024 + sum(megabytes_of(int(child)) for child in children)
    return 0.0


def measure(commands: list[list[str]], *, samples_memory: bool = False) -> Measured:
    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, cpu_at_start, peak = time.perf_counter(), cpu_seconds(), 0.0
    for command in commands:
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(command, stdout=log, stderr=log)
            while samples_memory and process.poll() is None:
                peak = max(peak, megabytes_of(process.pid))
                time.sleep(SAMPLE_SECONDS)
            if process.wait():
                log.seek(0)
                sys.exit(f"failed: {' '.join(command)}\n{log.read().decode()[-2000:]}")
    return Measured(time.perf_counter() - start, cpu_seconds() - cpu_at_start, peak)


def baseline() -> list[float]:
    return [measure([[sys.executable, "-c", "pass"]]).seconds for _ in range(15)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upstream", type=Path, help="an upstream binary to measure alongside")
    parser.add_argument("--clusters", type=int, default=1000)
    args = parser.parse_args()
    is_slow_to_start = startup.measure(args.upstream, rounds=25)
    print()
    wanted, results, starts = list(clusters(args.clusters)), {}, baseline()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "ours")
        for cluster in wanted:
            (folder := root / "clusters" / cluster.name).mkdir(parents=True)
            (folder / "cluster.yaml").write_text(yaml.safe_dump(cluster.config()))
        (root / "base.yaml").write_text(yaml.safe_dump(BASE))
        os.environ["AICR_CACHE_DIR"] = str(Path(name, "cache"))
        build = [str(Path(sys.executable).with_name("aicr")), "build", str(root)]
        for label, flags in (("first build", []), ("unchanged", []), ("--check", ["--check"])):
            results[label] = measure([[*build, *flags]], samples_memory=True)
            # Writing back the files would slow the baseline, and flatter the ratios.
            os.sync()
            starts += baseline()
        listings = {each.read_bytes() for each in root.glob("clusters/*/bundle/checksums.txt")}
        if len(listings) != len(wanted):
            sys.exit(f"{len(wanted)} clusters gave {len(listings)} different bundles")
        if args.upstream:
            shutil.rmtree(root)
            program = args.upstream.resolve()
            commands = [each for one in wanted for each in one.commands(program, Path(name))]
            results["upstream"] = measure(commands)
    return report(results, len(wanted), statistics.median(starts)) or is_slow_to_start


def report(results: dict[str, Measured], count: int, start: float) -> int:
    cores = usable_cores()
    print(f"{count} clusters, {cores} cores; python -c pass takes {start * 1000:.1f} ms")
    print(f"limits: a ratio of {RATIO_LIMIT:g} for each cluster, and {MEMORY_LIMIT_MB} MB")
    print(f"{'run':<13}{'s':>7}{'ms each':>9}{'ratio':>7}{'CPU ms each':>13}{'MB':>6}")
    missed = False
    for label, (seconds, cpu_seconds, megabytes) in results.items():
        ratio = seconds / count / start
        is_over = label != "upstream" and (ratio >= RATIO_LIMIT or megabytes >= MEMORY_LIMIT_MB)
        missed |= is_over
        times = f"{seconds:7.1f}{seconds / count * 1000:9.1f}{ratio:7.2f}"
        costs = f"{cpu_seconds / count * 1000:13.1f}{round(megabytes) or '-':>6}"
        print(f"{label:<13}{times}{costs}{'  over' if is_over else ''}")
    speedup = results["first build"].seconds / results["unchanged"].seconds
    print(f"unchanged is {speedup:.1f} times as fast as the first build; at least {LEAST_SPEEDUP}")
    return int(missed or speedup < LEAST_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())

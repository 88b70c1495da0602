"""Whole-process times, as ratios to `python -c pass` of the same environment in the same run."""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aicr

CRITERIA = ["--service", "eks", "--accelerator", "h100", "--os", "ubuntu", "--intent", "training"]
BASELINE = "python -c pass"
LIMITS = {"aicr --help": 2.5, "aicr bundle": 15.0}
MEMORY_LIMIT_MB = 60


def commands_of(name: str, program: Path, folder: Path) -> dict[str, list[str]]:
    recipe = folder / f"{name}.yaml"
    subprocess.run([program, "recipe", *CRITERIA, "-o", recipe], check=True, capture_output=True)
    return {
        f"{name} --help": [str(program), "--help"],
        f"{name} recipe": [str(program), "recipe", *CRITERIA],
        f"{name} bundle": [str(program), "bundle", "-r", str(recipe), "-o", str(folder / "bundle")],
    }


def run_once(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(command[0], command, os.environ, file_actions=silence), 0
    )
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upstream", type=Path, help="an upstream binary to measure alongside")
    parser.add_argument("--rounds", type=int, default=25)
    args = parser.parse_args()
    return measure(args.upstream, args.rounds)


def measure(upstream: Path | None, rounds: int) -> int:
    """Prints the figures, and returns 1 if one is over its limit."""
    # pip compiles what it installs, but not an editable checkout.
    compileall.compile_dir(Path(aicr.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands = {BASELINE: [sys.executable, "-c", "pass"]}
        commands |= commands_of("aicr", Path(sys.executable).with_name("aicr"), folder)
        if upstream:
            commands |= commands_of("upstream", upstream.resolve(), folder)
        samples: dict[str, list[tuple[float, float]]] = {label: [] for label in commands}
        for _ in range(rounds):
            for label, command in commands.items():
                samples[label].append(run_once(command))
                shutil.rmtree(folder / "bundle", ignore_errors=True)
    return report(samples)


def report(samples: dict[str, list[tuple[float, float]]]) -> int:
    medians = {label: statistics.median(s for s, _ in runs) for label, runs in samples.items()}
    print(f"{'command':<18}{'ms':>7}{'ratio':>7}{'limit':>7}{'MB':>6}")
    missed = False
    for label, seconds in medians.items():
        ratio, megabytes = seconds / medians[BASELINE], max(mb for _, mb in samples[label])
        is_over = label in LIMITS and (ratio > LIMITS[label] or megabytes > MEMORY_LIMIT_MB)
        missed |= is_over
        figures = f"{seconds * 1000:7.1f}{ratio:7.2f}{LIMITS.get(label, '')!s:>7}{megabytes:6.0f}"
        print(f"{label:<18}{figures}{'  over' if is_over else ''}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

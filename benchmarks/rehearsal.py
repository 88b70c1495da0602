"""`aicr rehearse` of the EKS H100 stack on 100 nodes: with real controllers, and with stand-ins.

It needs the real charts and the controllers' images. A component whose chart is not in --charts is
left out of the stack, and named.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

AICR = str(Path(sys.executable).with_name("aicr"))
EKS = ("--service=eks", "--accelerator=h100", "--os=ubuntu", "--intent=training")
NODES = ("--gpu-nodes=97", "--system-nodes=3")
MOST_SECONDS = {"real": 120, "stand-ins": 60}


def output_of(*arguments: str | Path) -> str:
    done = subprocess.run([AICR, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"aicr {arguments[0]} failed:\n{done.stderr}{done.stdout}")
    return done.stdout


def without_a_chart(charts: Path) -> list[str]:
    """Those too that hold only objects for such a component's operator."""
    components = json.loads(output_of("query", *EKS, "--selector=components", "--format=json"))
    absent = {
        name
        for name, each in components.items()
        if each.get("source") and not any(charts.glob(f"{each['chart'].rpartition('/')[2]}*"))
    }
    for name, each in components.items():
        if not each.get("source") and absent.intersection(each.get("dependencyRefs", ())):
            absent.add(name)
    return sorted(absent)


def measure(way: str, *arguments: str | Path) -> bool:
    """Returns whether it was in time."""
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    report = json.loads(output_of("rehearse", *arguments, *NODES, "--offline", "--format=json"))
    seconds = time.perf_counter() - start
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    installing = max(each["end"] for each in report["releases"])
    real = ", ".join(report["realComponents"]) or "none"
    print(
        f"\n{way}: {seconds:.0f} s of at most {MOST_SECONDS[way]}; {cpu:.0f} s of CPU; real: {real}"
    )
    print(f"  {seconds - installing:5.1f} s  starting, rendering, settling and the GPU pod")
    for each in report["releases"]:
        print(
            f"  {each['end'] - each['start']:5.1f} s  {each['name']}, from {each['start']:.0f} s on"
        )
    return seconds <= MOST_SECONDS[way] and bool(report["realComponents"]) == (way == "real")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--charts", type=Path, required=True)
    parser.add_argument("--images", type=Path, required=True)
    args = parser.parse_args()
    absent = without_a_chart(args.charts)
    print(f"left out: {', '.join(absent) or 'nothing'}")
    with tempfile.TemporaryDirectory() as folder:
        output_of("bundle", *EKS, *(f"--set={each}:enabled=false" for each in absent), "-o", folder)
        common = (folder, "--charts", args.charts)
        in_time = [
            measure("real", *common, "--images", args.images),
            measure("stand-ins", *common, "--simulate=all"),
        ]
    return int(not all(in_time))


if __name__ == "__main__":
    sys.exit(main())

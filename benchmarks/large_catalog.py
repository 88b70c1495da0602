"""Whole processes on generated catalogs, as ratios to `python -c pass` in the same run."""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from startup import CRITERIA, run_once

import aicr
from aicr.bundles.deployers import DEPLOYERS
from aicr.core.documents.writer import to_yaml

COMPONENTS, OVERLAYS = 500, 2000
# Twice upstream's 0.3 to 1.4 s and 75 MB, where the baseline took 14 ms.
LIMITS = {"recipe": 43.0, "recipe list": 200.0, "bundle": 200.0}
MEMORY_LIMIT_MB = 150
TIMES_UPSTREAM = 2
SCALE, GROWTH_LIMIT = 10, 13
CHAIN = 5000
GITOPS = ("flux", "fleet", "argocd", "argocd-helm")
IN_GIT = ("--repo=https://git.example.com/stacks.git", "--repo-path=.")

AICR = Path(sys.executable).with_name("aicr")
WANTED = {flag[2:]: value for flag, value in zip(CRITERIA[::2], CRITERIA[1::2], strict=True)}


class Figures(NamedTuple):
    seconds: float
    megabytes: float


class Generator(NamedTuple):
    root: Path
    api_version: str

    def wide(self, components: int, overlays: int) -> None:
        """Trees of 100 overlays, three deep, and one overlay that takes every component."""
        self._components(components)
        refs = [
            _ref(n) | {"dependencyRefs": [_part(n // 2), _part(n // 3)] if n else []}
            for n in range(components)
        ]
        self._overlay("everything", criteria=WANTED, componentRefs=refs)
        for n in range(overlays - 1):
            site, group, member = n // 100, n % 100 // 10, n % 10
            criteria, base = {"service": f"site{site}"}, "base"
            if group or member:
                criteria, base = criteria | {"accelerator": f"gpu{group}"}, f"layer{site * 100}"
            if group and member:
                criteria, base = criteria | {"platform": f"app{member}"}, f"layer{n - member}"
            elif member:
                criteria = {"service": f"site{site}", "platform": f"app{member}"}
            self._overlay(
                f"layer{n}",
                base=base,
                criteria=criteria,
                constraints=[{"name": "K8s.server.version", "value": f">= 1.{30 + n % 4}"}],
                componentRefs=[_ref(n % components) | {"overrides": {"replicas": n}}],
            )

    def deep(self, length: int) -> None:
        """Each overlay has the last as its base, and adds a component that needs the last."""
        self._components(length)
        for n in range(length):
            self._overlay(
                f"layer{n}",
                base=f"layer{n - 1}" if n else "base",
                componentRefs=[_ref(n) | {"dependencyRefs": [_part(n - 1)] if n else []}],
                **({"criteria": WANTED} if n == length - 1 else {}),
            )

    def _components(self, count: int) -> None:
        entries = [_entry(_part(n)) for n in range(count)]
        self._document("registry.yaml", "ComponentRegistry", components=entries)
        for n in range(count):
            values = {"replicas": 1, "image": {"tag": f"v1.{n}"}, "metrics": {"enabled": True}}
            self._write(_ref(n)["valuesFile"], values)

    def _overlay(self, name: str, **spec: Any) -> None:
        path = f"overlays/{name}.yaml"
        self._document(path, "RecipeMetadata", metadata={"name": name}, spec=spec)

    def _document(self, path: str, kind: str, **fields: Any) -> None:
        self._write(path, {"apiVersion": self.api_version, "kind": kind, **fields})

    def _write(self, path: str, value: Any) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(to_yaml(value))


def _part(number: int) -> str:
    return f"part{number}"


def _ref(number: int) -> dict[str, Any]:
    name = _part(number)
    return {"name": name, "type": "Helm", "valuesFile": f"components/{name}/values.yaml"}


def _entry(name: str) -> dict[str, Any]:
    helm = {
        "defaultRepository": "https://charts.example.com",
        "defaultChart": name,
        "defaultVersion": "1.0.0",
        "defaultNamespace": name,
    }
    paths = {"nodeSelectorPaths": ["nodeSelector"], "tolerationPaths": ["tolerations"]}
    return {"name": name, "displayName": name, "helm": helm, "nodeScheduling": {"system": paths}}


def commands_of(program: Path, catalog: Path) -> dict[str, list[str]]:
    """In an order in which they can run: the bundle is of the recipe."""
    data, recipe = ["--data", str(catalog)], str(catalog.with_name("recipe.yaml"))
    bundle = str(catalog.with_name("bundle"))
    return {
        "recipe": [str(program), "recipe", *CRITERIA, *data, "-o", recipe],
        "recipe list": [str(program), "recipe", "list", *data],
        "bundle": [str(program), "bundle", "-r", recipe, *data, "-o", bundle],
    }


def measure(commands: dict[str, list[str]], catalog: Path, rounds: int) -> dict[str, Figures]:
    """The median time and the highest peak of each. A catalog's bundle lies beside it."""
    samples: dict[str, list[tuple[float, float]]] = {label: [] for label in commands}
    for _ in range(rounds):
        for label, command in commands.items():
            samples[label].append(run_once(command))
            shutil.rmtree(catalog.with_name("bundle"), ignore_errors=True)
    return {
        label: Figures(statistics.median(s for s, _ in runs), max(mb for _, mb in runs))
        for label, runs in samples.items()
    }


def upstream_commands(program: Path, catalog: Path) -> Iterator[tuple[str, list[str]]]:
    """Not every release of upstream has every command."""
    for name, command in commands_of(program, catalog).items():
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        shutil.rmtree(catalog.with_name("bundle"), ignore_errors=True)
        if result.returncode:
            print(f"upstream {name} is not compared; it failed: {result.stderr.strip()[-200:]}")
        else:
            yield f"upstream {name}", command


def show(label: str, figures: Figures, ratio: float, limit: object, *, is_over: bool) -> bool:
    numbers = f"{figures.seconds * 1000:8.0f}{ratio:8.1f}{limit!s:>7}{figures.megabytes:6.0f}"
    print(f"{label:<30}{numbers}{'  over' if is_over else ''}", flush=True)
    return is_over


def heading(text: str) -> None:
    print(f"\n{text}\n{'':<30}{'ms':>8}{'ratio':>8}{'limit':>7}{'MB':>6}")


def compare(catalog: Path, upstream: Path | None, rounds: int) -> tuple[dict[str, Figures], bool]:
    commands = commands_of(AICR, catalog)
    if upstream:
        commands |= upstream_commands(upstream.resolve(), catalog)
    # One short process is a noisy measure, so each round has several.
    baselines = {f"baseline {n}": [sys.executable, "-c", "pass"] for n in range(5)}
    found, missed = measure(baselines | commands, catalog, rounds), False
    baseline = statistics.median(found[label].seconds for label in baselines)
    heading(f"{COMPONENTS} components, {OVERLAYS} overlays; the baseline is {baseline:.4f} s")
    for label in commands:
        figures, limit, memory = found[label], LIMITS.get(label), float(MEMORY_LIMIT_MB)
        if theirs := found.get(f"upstream {label}"):
            limit = round(TIMES_UPSTREAM * theirs.seconds / baseline, 1)
            memory = TIMES_UPSTREAM * theirs.megabytes
        ratio = figures.seconds / baseline
        is_over = limit is not None and (ratio > limit or figures.megabytes > memory)
        missed |= show(label, figures, ratio, limit or "", is_over=is_over)
    return found, missed


def grow(catalog: Path, small: dict[str, Figures]) -> bool:
    heading(f"{SCALE} times that size; ratios are to the figures above")
    missed = False
    for label, figures in measure(commands_of(AICR, catalog), catalog, 1).items():
        ratio = figures.seconds / small[label].seconds
        is_over = max(ratio, figures.megabytes / small[label].megabytes) > GROWTH_LIMIT
        missed |= show(label, figures, ratio, GROWTH_LIMIT, is_over=is_over)
    return missed


def chains(folder: Path, api_version: str) -> bool:
    heading("Chains of dependencies and of bases; ratios are to a chain a tenth as long")
    missed = False
    short, long = (
        _bundle_chain(Generator(folder / f"chain-{n}" / "data", api_version), n)
        for n in (CHAIN // SCALE, CHAIN)
    )
    for name in DEPLOYERS:
        ratio = long[name].seconds / short[name].seconds
        is_over = ratio > GROWTH_LIMIT
        missed |= show(f"{name}, {CHAIN}", long[name], ratio, GROWTH_LIMIT, is_over=is_over)
    return missed


def _bundle_chain(generator: Generator, length: int) -> dict[str, Figures]:
    generator.deep(length)
    catalog = generator.root
    places = ["--data", str(catalog), "-o", str(catalog.with_name("bundle"))]
    command = [str(AICR), "bundle", *CRITERIA, *places]
    commands = {name: [*command, "-d", name, *IN_GIT * (name in GITOPS)] for name in DEPLOYERS}
    return measure(commands, catalog, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upstream", type=Path, help="an upstream binary to measure alongside")
    parser.add_argument(
        "--api-version", default="aicr.nvidia.com/v1alpha1", help="one that the binary reads"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="leave out the growth and the chains")
    args = parser.parse_args()
    compileall.compile_dir(Path(aicr.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        small, large = (Generator(Path(name, each, "data"), args.api_version) for each in "ab")
        small.wide(COMPONENTS, OVERLAYS)
        found, missed = compare(small.root, args.upstream, args.rounds)
        if not args.quick:
            large.wide(COMPONENTS * SCALE, OVERLAYS * SCALE)
            missed |= grow(large.root, found)
            missed |= chains(Path(name), args.api_version)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

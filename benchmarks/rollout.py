"""Installing the graph of kind, H100 and inference from small charts that take known times."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aicr.bundles.contents import BundleContents
from aicr.bundles.reading import read_bundle
from aicr.clients import programs
from aicr.clients.charts.store import ChartStore
from aicr.core.charts import RemoteChart
from aicr.sandbox.rehearsal.staging import ChartServer
from aicr.sandbox.session import Sandbox

MOST_RATIO = 1.15
MOST_REHEARSAL_SECONDS = 90
NODES = 100
AICR = Path(sys.executable).with_name("aicr")
# Seconds until each release's pod is ready.
DELAYS = {
    "agentgateway-crds": 2,
    "agentgateway-crds-post": 5,
    "cert-manager": 14,
    "agentgateway": 12,
    "agentgateway-post": 3,
    "nfd": 8,
    "network-operator": 17,
    "nodewright-operator": 10,
    "prometheus-operator-crds": 4,
    "kube-prometheus-stack": 24,
    "gpu-operator": 24,
    "dra-node-labeler": 3,
    "k8s-ephemeral-storage-metrics": 5,
    "kai-scheduler": 13,
    "gpu-operator-dra-reroll": 6,
    "nvidia-dra-driver-gpu": 9,
    "nvsentinel": 11,
    "prometheus-adapter": 7,
}
WORKLOAD = """\
apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations: {sandbox.aicr.run/ready-after: {{ .Values.delay }}}
    spec:
      containers: [{name: main, image: example.com/app:1}]
"""
ON_EVERY_NODE = ("nfd", "dra-node-labeler", "nvidia-dra-driver-gpu", "nvsentinel")


def timed(*command: str | Path, **options: object) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, **options)  # type: ignore[call-overload]
    if done.returncode:
        sys.exit(f"{command} failed: {(done.stderr + done.stdout)[-3000:]}")
    return time.perf_counter() - start


def write(file: Path, content: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


def write_catalog(folder: Path, graph: BundleContents, server: ChartServer) -> None:
    """The names get a prefix, so that no rule about the real components applies."""
    refs = []
    for install in graph.installs:
        name, chart = f"x-{install.name}", folder / "charts" / f"x-{install.name}"
        kind = "DaemonSet" if install.name in ON_EVERY_NODE else "Deployment"
        write(chart / "Chart.yaml", {"apiVersion": "v2", "name": name, "version": "1.0.0"})
        write(chart / "values.yaml", {"kind": kind, "delay": f"{DELAYS[install.name]}s"})
        write(chart / "templates/workload.yaml", WORKLOAD)
        source = server.repository_of(RemoteChart("", name, "1.0.0"))
        needs = [f"x-{each}" for each in install.needs]
        pin = {"source": source, "chart": name, "version": "1.0.0", "namespace": install.namespace}
        refs.append({"name": name, "type": "Helm", "dependencyRefs": needs, **pin})
    write(folder / "catalog/registry.yaml", {"components": [{"name": r["name"]} for r in refs]})
    for name, spec in (
        ("base", {"componentRefs": refs}),
        ("kind", {"criteria": {"service": "kind"}}),
    ):
        overlay = {"kind": "RecipeMetadata", "metadata": {"name": name}, "spec": spec}
        write(folder / f"catalog/overlays/{name}.yaml", overlay)


def critical_path(graph: BundleContents) -> int:
    done: dict[str, int] = {}
    for install in graph.installs:
        done[install.name] = DELAYS[install.name] + max(
            map(done.__getitem__, install.needs), default=0
        )
    return max(done.values())


def measure(folder: Path) -> dict[str, float]:
    catalog = ("--data", folder / "catalog", "--external-only")
    ways = {"aicr deploy": (), "--serial": ("--serial",), "helmfile": ("--deployer=helmfile",)}
    figures = {}
    for number, (way, flags) in enumerate(ways.items()):
        bundle = folder / f"bundle-{number}"
        timed(AICR, "bundle", *catalog, "--service=kind", *flags, "-o", bundle)
        deploy = (AICR, "deploy", bundle, "--yes", "--charts", folder / "charts")
        command = (programs.pinned("helmfile"), "sync") if way == "helmfile" else deploy
        with Sandbox() as sandbox:
            variables = sandbox.environment() | {"HELMFILE_UPGRADE_NOTICE_DISABLED": "1"}
            figures[way] = timed(*command, env=variables, cwd=bundle)
    rehearse = (AICR, "rehearse", folder / "bundle-0", "--charts", folder / "charts")
    return figures | {"rehearse": timed(*rehearse, f"--gpu-nodes={NODES - 1}")}


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed(
            AICR,
            "bundle",
            "--service=kind",
            "--gpu=h100",
            "--intent=inference",
            # The releases that DELAYS names.
            "--readiness-hooks=false",
            "--dra-eviction-node-label=nvidia.com/dra-kubelet-plugin=true",
            "-o",
            folder / "real",
        )
        graph = read_bundle(folder / "real")
        (folder / "charts").mkdir()
        with ChartServer(ChartStore(folder / "charts"), folder / "served") as server:
            write_catalog(folder, graph, server)
            figures = measure(folder)
    path = critical_path(graph)
    print(f"{len(DELAYS)} releases; critical path {path} s; all delays {sum(DELAYS.values())} s")
    for way, seconds in figures.items():
        print(f"{way:<12}{seconds:7.1f} s{seconds / path:6.2f} times the critical path")
    return int(
        figures["aicr deploy"] > MOST_RATIO * path or figures["rehearse"] > MOST_REHEARSAL_SECONDS
    )


if __name__ == "__main__":
    sys.exit(main())

"""For the Flux and Fleet tests: a small stack, and Helm run by hand where a controller would."""

import json
import subprocess
from pathlib import Path

from aicr.cluster.pods import true_conditions
from aicr.core.documents import reader
from aicr.core.documents.writer import to_yaml
from support import gated
from support.charts import ECHO
from support.strategies import AWKWARD_FOR_TOOLS
from support.waiting import eventually

REPO = "--repo=https://git.example.com/stacks.git"
VALUES = {"texts": AWKWARD_FOR_TOOLS, "unset": None, "on": "y", "tag": "019", "big": 1000000}
NAMESPACE = """\
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  labels: {mine: "yes"}
"""
ANCESTORS = {
    "app": [],
    "app-readiness": ["app"],
    "db-pre": ["app", "app-readiness"],
    "db": ["app", "app-readiness", "db-pre"],
    "db-post": ["app", "app-readiness", "db-pre", "db"],
    "side": [],
}


def small_stack(data, repository, namespace, deployer):
    """app with a gate, then db with manifests on both sides; and side. Returns its bundler."""
    components = ("app", "db", "side")
    for name in components:
        repository.add(name)
    data.registry(*(gated.served_chart(name, repository, namespace) for name in components))
    data.write("m.yaml", ECHO.replace(".Values", ".Values.db"))
    manifests = {"preManifestFiles": ["m.yaml"], "manifestFiles": ["m.yaml"]}
    refs = [
        {"name": "app", "overrides": VALUES},
        {"name": "db", "dependencyRefs": ["app"], "overrides": VALUES, **manifests},
        {"name": "side"},
    ]
    data.overlay("base", componentRefs=refs)
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    gates = ("--readiness-hooks", "--gate-window=0.2s", "--gate-timeout=2s")
    return lambda *flags: data.bundle(f"--deployer={deployer}", REPO, *gates, *flags)


def objects_in(text):
    return [each.value for each in reader.read_all(text, "objects") if each.value]


def as_stream(objects):
    return "---\n".join(map(to_yaml, objects))


def run(cluster, *command, text=None):
    return subprocess.run(
        command, input=text, env=cluster.environment, capture_output=True, text=True, timeout=100
    )


def apply(cluster, text, *flags):
    """Server-side, with strict field validation."""
    command = ("kubectl", "apply", "--server-side", "--validate=strict", "-o", "json", "-f", "-")
    return run(cluster, *command, *flags, text=text)


def accepted(cluster, text, *flags):
    """The objects as the API server has them."""
    done = apply(cluster, text, *flags)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    return answer.get("items", [answer])


def install_crds(cluster, text):
    crds = [each for each in objects_in(text) if each["kind"] == "CustomResourceDefinition"]
    for crd in accepted(cluster, "\n".join(map(json.dumps, crds))):
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{crd['metadata']['name']}"
        eventually(lambda path=path: true_conditions(cluster.api.get(path), "Established"))
    gated.set_signal(cluster, "green")


def helm_upgrade(cluster, name, install, *flags):
    chart = [install.chart]
    if not isinstance(install.chart, Path):
        repository, chart_name, version = install.chart
        chart = [chart_name, "--repo", repository, "--version", version]
    command = ["helm", "upgrade", "--install", "--reset-values", name, *chart, "-f", "-"]
    command += ["-n", install.namespace, "--create-namespace", *flags]
    return run(cluster, *command, text=to_yaml(install.values))


def exercise_with_helm(cluster, current, edit):
    """`current()` gives each release's Install and Helm flags; `edit()` sets app's size to 2."""

    def upgrade(*names):
        releases = current()
        return [helm_upgrade(cluster, name, *releases[name]).returncode for name in names]

    gated.set_signal(cluster, "red")
    assert upgrade("app", "app-readiness") == [0, 1]
    gated.set_signal(cluster, "green")
    assert upgrade("app-readiness", "db-pre", "db", "db-post") == [0, 0, 0, 0]
    for name in ("app", "db-pre", "db", "db-post"):
        found = cluster.values(name)
        assert found.pop("unset", None) is None
        assert found.pop("size", 1) == 1
        assert found == {key: value for key, value in VALUES.items() if key != "unset"}

    before = gated.jobs(cluster).keys()
    assert upgrade("app-readiness") == [0]
    assert gated.jobs(cluster).keys() == before
    edit()
    assert upgrade("app", "app-readiness") == [0, 0]
    assert cluster.values("app")["size"] == 2
    assert gated.jobs(cluster).keys() - before

    assert run(cluster, "helm", "uninstall", "app-readiness", "-n", cluster.namespace).stdout
    eventually(lambda: not gated.gate_objects(cluster))

"""From a catalog, through `aicr bundle`, to a cluster and back."""

import json
import subprocess
import sys

import pytest

from support.charts import WORKLOAD
from support.waiting import eventually

pytestmark = pytest.mark.cluster

MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    helm.sh/hook: post-install
data:
  chart: {{ .Chart.Name }}-{{ .Chart.Version }}
  size: {{ .Values.slow.size | quote }}
"""


def write_catalog(folder, namespace, repository):
    def remote(name, chart):
        helm = {
            "defaultRepository": repository.url,
            "defaultChart": chart,
            "defaultVersion": "1.0.0",
            "defaultNamespace": namespace,
        }
        return {"name": name, "helm": helm}

    def header(kind, name):
        return {"apiVersion": "aicr.nvidia.com/v1alpha1", "kind": kind, "metadata": {"name": name}}

    registry = [
        remote("slow", "workload"),
        remote("dependent", "echo"),
        remote("independent", "echo"),
        {"name": "kustomized", "kustomize": {"defaultNamespace": namespace}},
    ]
    references = [
        {
            "name": "slow",
            "type": "Helm",
            "overrides": {"held": True, "size": "small"},
            "manifestFiles": ["components/slow/manifests/settings.yaml"],
        },
        {"name": "dependent", "type": "Helm", "dependencyRefs": ["slow"]},
        {"name": "independent", "type": "Helm"},
        {
            "name": "kustomized",
            "type": "Kustomize",
            "path": "components/kustomized",
            "dependencyRefs": ["independent"],
        },
    ]
    files = {
        "registry.yaml": header("ComponentRegistry", "test") | {"components": registry},
        "overlays/base.yaml": header("RecipeMetadata", "base")
        | {"spec": {"componentRefs": references}},
        "overlays/kind.yaml": header("RecipeMetadata", "kind")
        | {"spec": {"criteria": {"service": "kind"}}},
        "components/slow/manifests/settings.yaml": MANIFEST,
        "components/kustomized/kustomization.yaml": {
            "configMapGenerator": [{"name": "built", "literals": ["text=a {{ b }}"]}],
            "generatorOptions": {"disableNameSuffixHash": True},
        },
    }
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.mark.usefixtures("each_helm")
def test_a_bundle_installs_along_its_graph_and_leaves_no_release(cluster, repository, tmp_path):
    repository.add("echo")
    repository.add("workload", {"templates/a.yaml": WORKLOAD})
    write_catalog(tmp_path / "catalog", cluster.namespace, repository)
    command = "-m aicr bundle --data catalog --external-only --service kind -o out"
    arguments = [sys.executable, *command.split(), "--dynamic", "slow:size"]
    subprocess.run(arguments, cwd=tmp_path, env=cluster.environment, check=True)
    [edited] = tmp_path.glob("out/*-slow/cluster-values.yaml")
    edited.write_text("size: large\n")

    run = cluster.start(tmp_path / "out/deploy.sh")
    cluster.await_held("slow")
    eventually(lambda: cluster.releases().get("kustomized") == "deployed")

    assert cluster.releases() == {
        "slow": "pending-install",
        "independent": "deployed",
        "kustomized": "deployed",
    }
    assert "[dependent]" not in run.output

    cluster.let_go("slow")
    run.finish()

    names = ["slow", "slow-post", "dependent", "independent", "kustomized"]
    assert cluster.releases() == dict.fromkeys(names, "deployed")
    assert cluster.find(cluster.path("configmaps", "built"))["data"] == {"text": "a {{ b }}"}
    settings = cluster.find(cluster.path("configmaps", "settings"))
    assert settings["data"] == {"chart": "workload-1.0.0", "size": "large"}

    output = cluster.run(tmp_path / "out/undeploy.sh", "--yes")

    assert cluster.releases() == {}
    assert cluster.find(cluster.path("configmaps", "settings")) is None
    assert output.index("[dependent] removed") < output.index("[slow-post] removing")
    assert output.index("[slow-post] removed") < output.index("[slow] removing")

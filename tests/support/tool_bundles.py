"""Stacks built by hand, written for helmfile or Terraform over whatever an earlier one left."""

import shutil

import msgspec

from aicr.bundles.deployers import DEPLOYERS, choosing
from aicr.bundles.stack.model import Manifest, ManifestChart
from support import charts

OWN_NAMESPACE = """\
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  labels: {pod-security.kubernetes.io/enforce: privileged}
"""


def manifests(text=charts.ECHO):
    return ManifestChart((Manifest("m.yaml", text),), "parent", "1.0.0")


def write(deployer, stack, root, **flags):
    chosen = DEPLOYERS[deployer]
    rendered = choosing.render(chosen, stack, chosen.options(**flags))
    for folder in root.glob("[0-9][0-9][0-9]-*"):
        shutil.rmtree(folder)
    for path, text in rendered.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return rendered


def stack_in(cluster, *releases, **options):
    placed = [msgspec.structs.replace(each, namespace=cluster.namespace) for each in releases]
    return charts.stack(*placed, name=cluster.namespace, **options)


def crd_description(cluster, group):
    return cluster.crd(group)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"]


def pod_security(cluster):
    labels = cluster.api.get(f"/api/v1/namespaces/{cluster.namespace}")["metadata"]["labels"]
    return labels.get("pod-security.kubernetes.io/enforce")

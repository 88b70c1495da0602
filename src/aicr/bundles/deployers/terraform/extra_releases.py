"""Releases that do what deploy.sh does in a script: check who owns a release, and seed objects."""

import hashlib

from aicr.bundles.deployers.shared.template_files import read_template
from aicr.bundles.deployers.terraform import hcl
from aicr.bundles.stack.model import JobChart, Release, Stack
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_yaml
from aicr.core.kube.names import MAX_RELEASE, shorten
from aicr.core.kube.well_known import (
    MANAGED_BY_LABEL,
    RELEASE_NAME_ANNOTATION,
    RELEASE_NAMESPACE_ANNOTATION,
)

ADDRESS = "helm_release.ownership"

_CHART = "modules/ownership"


def files(stack: Stack) -> dict[str, str]:
    releases = [
        {"name": e.name, "namespace": e.namespace, "module": f"module.{hcl.identifier(e.name)}"}
        for e in sorted(stack.releases, key=lambda release: release.name)
    ]
    values = to_yaml({"takeOver": [], "releases": releases})
    # A new name makes the check run again, and lets two bundles of one stack name coexist.
    digest = hashlib.sha256(values.encode()).hexdigest()[:8]
    name = shorten(stack.name, MAX_RELEASE, suffix=f"-ownership-{digest}")
    settings = {
        "name": hcl.string(name),
        "namespace": '"default"',
        "chart": f'"${{path.module}}/{_CHART}"',
        "values": "[yamlencode({ takeOver = var.take_over })]",
        "max_history": "1",
    }
    return {
        "ownership.tf": read_template(__file__, "take-over.tf")
        + "\n# Stops the apply if someone else has installed one of the releases.\n"
        + hcl.block('resource "helm_release" "ownership"', hcl.attributes(settings)),
        f"{_CHART}/Chart.yaml": "apiVersion: v2\nname: ownership\nversion: 0.1.0\n",
        f"{_CHART}/values.yaml": values,
        f"{_CHART}/templates/check.yaml": read_template(__file__, "ownership/check.yaml"),
    }


def seeds(release: Release) -> dict[str, str]:
    """By path in the chart's folder."""
    marks = {
        "labels": {MANAGED_BY_LABEL: "Helm"},
        "annotations": {
            RELEASE_NAME_ANNOTATION: release.name,
            RELEASE_NAMESPACE_ANNOTATION: release.namespace,
        },
    }
    namespace = {"name": release.namespace}
    if release.holds_its_namespace:
        reason = "Helm stores the release in it, and then adopts it."
        return {"crds/1-namespace.yaml": _seed("Namespace", namespace | marks, reason)}
    if not isinstance(release.chart, JobChart):
        return {}
    counter = {"name": release.name, "namespace": release.namespace, **marks}
    reason = "It owns the first Job, which a retried install would otherwise leave behind."
    return {
        "crds/1-namespace.yaml": _seed("Namespace", namespace, "The counter needs it."),
        "crds/2-counter.yaml": _seed("ConfigMap", counter, reason),
        "templates/idle-counter.yaml": read_template(__file__, "idle-counter.yaml"),
    }


def _seed(kind: str, metadata: Tree, reason: str) -> str:
    content = to_yaml({"apiVersion": "v1", "kind": kind, "metadata": metadata})
    return f"# No CRD, but Helm creates it first from here.\n# {reason}\n{content}"

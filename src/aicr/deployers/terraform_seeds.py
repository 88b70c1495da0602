"""Objects that must exist before Helm renders a chart, where there is no script to make them.

Helm creates whatever is in crds/ first, file by file, and only if it is missing. It then adopts
such an object from the chart's templates, provided that it is marked as the release's own.
"""

from aicr.deployers.static import read_template
from aicr.documents.tree import Tree
from aicr.documents.writer import to_yaml
from aicr.stack.model import JobChart, Release


def seeds(release: Release) -> dict[str, str]:
    """By path in the chart's folder."""
    marks = {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {
            "meta.helm.sh/release-name": release.name,
            "meta.helm.sh/release-namespace": release.namespace,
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
        "templates/idle-counter.yaml": read_template("terraform/idle-counter.yaml"),
    }


def _seed(kind: str, metadata: Tree, reason: str) -> str:
    content = to_yaml({"apiVersion": "v1", "kind": kind, "metadata": metadata})
    return f"# No CRD, but Helm creates it first from here.\n# {reason}\n{content}"

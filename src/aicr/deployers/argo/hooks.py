"""The charts that children read from the repository, and what await needs from the parent."""

from aicr.deployers import job_code
from aicr.deployers.argo.applications import HOOKS_FOLDER
from aicr.deployers.argo.plan import NAMESPACE, Plan
from aicr.deployers.job_charts import job_spec
from aicr.deployers.local_charts import local_chart
from aicr.deployers.static import read_template
from aicr.documents.tree import Tree
from aicr.documents.writer import to_json, to_yaml
from aicr.incluster.job import JOB_LABEL
from aicr.stack.jobs import rule
from aicr.stack.model import STACK_LABEL, JobChart, ManifestChart, RemoteChart

_RBAC = "rbac.authorization.k8s.io"
_LABELS = {JOB_LABEL: "await", "app.kubernetes.io/part-of": "aicr"}


def chart_files(plan: Plan) -> dict[str, str]:
    files = {f"{HOOKS_FOLDER}/{path}": text for path, text in _hooks_chart(plan).items()}
    for release in plan.stack.releases:
        if isinstance(release.chart, RemoteChart):
            continue
        chart = local_chart(release, release.chart)
        if isinstance(release.chart, JobChart):
            chart["templates/job.yaml"] = read_template("argocd/job.yaml")
        if isinstance(release.chart, ManifestChart):
            # Helm drops a key that is set to null only if the chart has a default for it.
            chart["values.yaml"] = "# The values in the Application win over these.\n" + to_yaml(
                plan.stack.components[release.component].static_values
            )
        files |= {f"{plan.folders[release.name]}/{path}": text for path, text in chart.items()}
    return files


def await_objects(plan: Plan) -> list[Tree]:
    """In the parent's first wave: await's code, each child's input, and read-only access."""
    labels = _LABELS | {STACK_LABEL: plan.stack.name}
    metadata = {"name": plan.await_name, "namespace": NAMESPACE, "labels": labels}
    data = {_key(path): text for path, text in job_code.code_files().items()}
    for name in plan.children:
        spec = {
            "program": "await_ancestors",
            "namespace": NAMESPACE,
            "application": plan.application(name),
            "window": plan.stack.job_settings.window_seconds,
        }
        data[f"{name}.json"] = to_json(spec)
    applications = rule(
        "argoproj.io", ["applications"], "get", [*map(plan.application, plan.children)]
    )
    # A ClusterRole, since the hooks' namespaces do not exist yet.
    cluster_wide = {"name": f"aicr:{plan.await_name}", "labels": labels}
    return [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        *_grant(plan, "Role", metadata, [applications]),
        *_grant(plan, "ClusterRole", cluster_wide, _evidence_rules(plan)),
    ]


def _evidence_rules(plan: Plan) -> list[Tree]:
    hooks = [child.evidence for child in plan.children.values() if child.evidence]
    return [
        rule(group, [f"{kind.lower()}s"], "get", named)
        for group, kind in (("", "ConfigMap"), ("batch", "Job"))
        if (named := [name for each, name in hooks if each == kind])
    ]


def _grant(plan: Plan, kind: str, metadata: Tree, rules: list[Tree]) -> list[Tree]:
    common = {"apiVersion": f"{_RBAC}/v1", "metadata": metadata}
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": metadata["name"]},
        "subjects": [{"kind": "ServiceAccount", "name": plan.await_name, "namespace": NAMESPACE}],
    }
    return [common | {"kind": kind, "rules": rules}, common | {"kind": f"{kind}Binding"} | binding]


def _hooks_chart(plan: Plan) -> dict[str, str]:
    settings = plan.stack.job_settings
    chart = JobChart({}, (), "", settings.image, settings.node_selector, settings.tolerations, 0)
    spec = job_spec(plan.await_name, chart, _LABELS)
    del spec["activeDeadlineSeconds"]
    markers = {
        name: child.evidence[1]
        for name, child in plan.children.items()
        if child.evidence and child.evidence[0] == "ConfigMap"
    }
    definition = {
        "namespace": NAMESPACE,
        "stamps": {name: child.stamp for name, child in plan.children.items()},
        "markers": markers,
        "labels": _LABELS,
        "items": [{"key": _key(path), "path": path} for path in job_code.code_files()],
        "spec": spec,
    }
    return {
        "Chart.yaml": to_yaml({"apiVersion": "v2", "name": "aicr-hooks", "version": "0.1.0"}),
        "hooks.json": to_json(definition),
        "templates/hooks.yaml": read_template("argocd/hooks.yaml"),
    }


def _key(path: str) -> str:
    return path.replace("/", ".")

"""GKE admits pods of the system-*-critical classes only in a namespace with a quota for them."""

from collections.abc import Mapping

from aicr.documents.writer import to_yaml
from aicr.errors import Problem
from aicr.recipe.model import Recipe
from aicr.stack.draft import Draft
from aicr.stack.model import Manifest

_NAME = "aicr-gke-critical-pods"
_PODS_PER_NODE = 32


def add_quotas(drafts: Mapping[str, Draft], recipe: Recipe, nodes: int) -> None:
    if recipe.criteria.stated().get("service") != "gke":
        return
    nodes, namespaces = nodes or recipe.criteria.nodes, set()
    for draft in drafts.values():
        if not draft.entry.gke_critical_priority:
            continue
        name = f"{_NAME}-{draft.name}" if draft.namespace in namespaces else _NAME
        namespaces.add(draft.namespace)
        quota = _quota(name, draft.namespace, _PODS_PER_NODE * max(nodes, 1))
        draft.generated_pre_manifests.append(Manifest("gke-critical-pods-quota.yaml", quota))
        if not nodes:
            message = f"the quota in {draft.namespace} admits only {_PODS_PER_NODE} critical pods"
            hint = "give --nodes, the most GPU nodes that the cluster will have"
            draft.warnings.append(Problem(message, hint=hint))


def _quota(name: str, namespace: str, pods: int) -> str:
    classes = ["system-node-critical", "system-cluster-critical"]
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": classes}
    return to_yaml(
        {
            "apiVersion": "v1",
            "kind": "ResourceQuota",
            "metadata": {"name": name, "namespace": namespace},
            "spec": {"hard": {"pods": str(pods)}, "scopeSelector": {"matchExpressions": [scope]}},
        }
    )

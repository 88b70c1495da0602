"""What Flux and Fleet bundles share: a controller in the cluster runs Helm for each release."""

from collections.abc import Iterable, Iterator

from aicr.bundles.deployers.shared.release_folders import suggestions
from aicr.bundles.stack.model import Component, Release, Stack
from aicr.core import graph
from aicr.core.documents.tree import Tree, format_path, lookup
from aicr.core.documents.writer import to_yaml
from aicr.core.errors import InvalidInputError, Problem

CONFIGMAP_VALUES = "configmap-values.yaml"
VALUES_KEY = "values.yaml"


def is_dynamic(component: Component) -> bool:
    return bool(
        component.install_time_values or component.dynamic_paths or component.required_at_install
    )


def main_release(stack: Stack, release: Release) -> Release:
    return stack.by_name[stack.components[release.component].main_release]


def namespace_creators(stack: Stack) -> set[str]:
    """Helm 4 creates one by applying it bare, which strips the labels that a chart gave it."""
    holders = stack.namespace_holders
    creators = {each.name for each in stack.releases if each.namespace not in holders}
    above = graph.ancestors({each.name: each.needs for each in stack.releases})
    for namespace, holder in holders.items():
        up_to_holder = (stack.by_name[name] for name in (holder, *above[holder]))
        creators |= {each.name for each in up_to_holder if each.namespace == namespace}
    return creators


def crd_note(tool: str, releases: Iterable[Release]) -> Iterator[Problem]:
    if names := ", ".join(release.name for release in releases):
        yield Problem(
            f"{tool} does not upgrade the CRDs in the crds/ of {names}",
            hint="before you commit a new bundle, run aicr check --previous OLD-BUNDLE on it, "
            "which names any CRD that you must apply first",
            code="crds-not-upgraded",
        )


def values_configmap(metadata: Tree, text: str) -> str:
    data = {VALUES_KEY: text}
    return to_yaml({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


def editable_configmap(metadata: Tree, component: Component) -> str:
    text = "# Values for this cluster. They win over all others. Bundling again keeps your edits.\n"
    if component.install_time_values:
        text += to_yaml(component.install_time_values)
    return values_configmap(metadata, text + suggestions(component))


def require_values(stack: Stack, tool: str) -> None:
    """Unlike deploy.sh, a controller installs a release whose required value was left empty."""
    problems = []
    for name, component in stack.components.items():
        for path in component.required_at_install:
            value, key = lookup(component.install_time_values, path), format_path(path)
            if (value.strip() if isinstance(value, str) else value) in (None, "", [], {}):
                message = f"{name} needs a value for {key}, and {tool} would install it without one"
                hint = f"give --set {name}:{key}=VALUE; --dynamic still lets you change it later"
                problems.append(Problem(message, hint=hint, code="required-value"))
    InvalidInputError.raise_any(problems)


def unchecked_labels(stack: Stack, tool: str) -> Iterator[Problem]:
    """deploy.sh would look at the nodes before it installs anything."""
    if label := stack.node_label:
        yield Problem(
            f"{label.needed_by} needs {label.label} on each GPU node, which {tool} does not check",
            hint="label the nodes before you install",
            code="node-label-unchecked",
        )

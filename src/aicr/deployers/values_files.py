"""A release's values.yaml and cluster-values.yaml."""

from aicr.documents.tree import MISSING, format_path, lookup
from aicr.documents.writer import to_yaml
from aicr.stack.model import Component, Release

CLUSTER_VALUES = "cluster-values.yaml"


def values_files(release: Release, component: Component) -> dict[str, str]:
    if release.name == component.main_release:
        cluster_values = (
            "# Values for this cluster. They win over values.yaml, and reach every release of\n"
            "# this component. Bundling again keeps your edits.\n"
        )
        if component.install_time_values:
            cluster_values += to_yaml(component.install_time_values)
        cluster_values += suggestions(component)
    else:
        cluster_values = (
            "# Values for this release alone. Those for the whole component belong in the\n"
            f"# {CLUSTER_VALUES} of {component.main_release}, which this release reads too.\n"
        )
    return {"values.yaml": to_yaml(component.static_values), CLUSTER_VALUES: cluster_values}


def suggestions(component: Component) -> str:
    """An empty stub would hide the chart's default, so a path with no value is only named."""
    return "".join(
        f"# Left to the chart's default, unless you set it here: {to_yaml(format_path(path))}"
        for path in component.dynamic_paths
        if lookup(component.install_time_values, path, MISSING) is MISSING
    )

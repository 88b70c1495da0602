"""Numbered release folders: each release's chart, values.yaml and cluster-values.yaml."""

from collections.abc import Mapping

import msgspec

from aicr.bundles.deployers.shared.local_charts import local_chart
from aicr.bundles.stack import credentials
from aicr.bundles.stack.credentials import needs_values, watches_digests
from aicr.bundles.stack.model import Component, JobChart, Release, Stack
from aicr.core.charts import RemoteChart
from aicr.core.documents.tree import MISSING, format_path, lookup
from aicr.core.documents.writer import to_yaml

CLUSTER_VALUES = "cluster-values.yaml"
# What a Job gets in place of values that hold a credential: the SHA-256 of each file of them.
DIGESTS_KEY = "aicrValuesDigests"


def numbered_folders(stack: Stack) -> dict[str, str]:
    """Argo CD and Fleet select folders by three digits, and no deployer takes order from them."""
    return {
        release.name: f"{min(number, 999):03}-{release.name}"
        for number, release in enumerate(stack.releases, start=1)
    }


def in_folder(folder: str, files: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{path}": text for path, text in files.items()}


def folder_files(stack: Stack, folders: Mapping[str, str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for release in stack.releases:
        component = stack.components[release.component]
        own = values_files(release, component)
        if _borrows_values(stack, release):
            # A copy would hide from the Job that a key was deleted from the component's file.
            own["values.yaml"] = f"# This Job reads the values of {component.main_release}.\n{{}}\n"
        if not isinstance(release.chart, RemoteChart):
            own |= local_chart(release, release.chart)
        files |= in_folder(folders[release.name], own)
    return files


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
    static = to_yaml(credentials.static_values_of(release, component))
    return {"values.yaml": static, CLUSTER_VALUES: cluster_values}


def suggestions(component: Component) -> str:
    """An empty stub would hide the chart's default, so a path with no value is only named."""
    return "".join(
        f"# Left to the chart's default, unless you set it here: {to_yaml(format_path(path))}"
        for path in component.dynamic_paths
        if lookup(component.install_time_values, path, MISSING) is MISSING
    )


def required_values(component: Component) -> str:
    """JSON for the chart in lib/preflight.sh: each path's steps, under its name."""
    paths = {format_path(path): path for path in component.required_at_install}
    return msgspec.json.encode(paths).decode() if paths else ""


def values_paths(stack: Stack, release: Release, folders: Mapping[str, str]) -> list[str]:
    """From the bundle's root. A later file wins."""
    component = stack.components[release.component]
    own, main = folders[release.name], folders[component.main_release]
    static = f"{main if _borrows_values(stack, release) else own}/values.yaml"
    if watches_digests(release, component) and not needs_values(release):
        return [static, f"{own}/{CLUSTER_VALUES}"]
    return list(dict.fromkeys((static, f"{main}/{CLUSTER_VALUES}", f"{own}/{CLUSTER_VALUES}")))


def digested_paths(stack: Stack, release: Release, folders: Mapping[str, str]) -> list[str]:
    """From the bundle's root: the files of which a Job is given only the digests."""
    component = stack.components[release.component]
    names = ("values.yaml", CLUSTER_VALUES) if watches_digests(release, component) else ()
    return [f"{folders[component.main_release]}/{name}" for name in names]


def _borrows_values(stack: Stack, release: Release) -> bool:
    component = stack.components[release.component]
    is_main = release.name == component.main_release
    return isinstance(release.chart, JobChart) and not (is_main or component.has_credentials)


def script_settings(stack: Stack, folders: Mapping[str, str]) -> dict[str, list[str]]:
    """Arrays for a script, each with an item for every release."""
    required = {each.main_release: required_values(each) for each in stack.components.values()}
    mains = (stack.components[release.component].main_release for release in stack.releases)
    return {
        "FOLDERS": list(folders.values()),
        "MAIN_FOLDERS": [folders[name] for name in mains],
        "REQUIRED_VALUES": [required.get(name, "") for name in folders],
    }

"""From a stack to the files of an argocd-helm bundle."""

import shlex

from msgspec.structs import replace

from aicr.bundles.deployers.argocd import applications, hooks, rendering
from aicr.bundles.deployers.argocd.applications import ApplicationLayout
from aicr.bundles.deployers.argocd_helm.options import ArgoChartOptions
from aicr.bundles.deployers.deployer import Rendered
from aicr.bundles.deployers.shared import readme
from aicr.bundles.deployers.shared.release_folders import CLUSTER_VALUES, values_files
from aicr.bundles.deployers.shared.stamps import stamps
from aicr.bundles.deployers.shared.template_files import read_template
from aicr.bundles.stack.model import Component, Stack
from aicr.core.documents.tree import Tree, format_path, without
from aicr.core.documents.writer import to_json, to_yaml
from aicr.core.errors import InvalidInputError
from aicr.core.kube import names

_TEMPLATES = (
    "_application.tpl",
    "_values.tpl",
    "aicr-await.yaml",
    "aicr-profile-lock.yaml",
    "aicr-stack.yaml",
)


def render(stack: Stack, options: ArgoChartOptions) -> Rendered:
    layout = applications.layout_of(stack, options, "aicr-stack")
    _check_names(layout)
    later = readme.install_time_values(stack, layout.folders)
    chart = {"apiVersion": "v2", "name": options.chart_name, "version": options.chart_version}
    install = read_template(__file__, "install-oci.md" if options.is_oci else "install.md")
    files = hooks.chart_files(layout) | {
        "README.md": rendering.document(
            layout, install, later, version=shlex.quote(options.chart_version)
        ),
        "Chart.yaml": to_yaml(chart),
        ".helmignore": read_template(__file__, "helmignore"),
        "values.yaml": read_template(__file__, "values.yaml") + to_yaml(_defaults(layout)),
        "values.schema.json": to_json(_schema(stack)),
        "applications.json": to_json(_definition(layout)),
    }
    for name in _TEMPLATES:
        files[f"templates/{name}"] = read_template(__file__, name)
    for name in layout.children:
        files[f"templates/{name}.yaml"] = f'{{{{ include "aicr.child" (list $ "{name}") }}}}\n'
    for component in stack.components.values():
        given = values_files(stack.by_name[component.main_release], component)
        files[f"static/{component.name}.yaml"] = given["values.yaml"]
        editable = given[CLUSTER_VALUES].replace("over values.yaml", "over static/")
        files[f"{layout.folders[component.main_release]}/{CLUSTER_VALUES}"] = editable
    warnings = tuple(rendering.warnings_of(layout))
    return Rendered(files, "Chart.yaml", layout.folders, warnings, layout.vendored)


def _check_names(layout: ApplicationLayout) -> None:
    taken = [name for name in layout.children if f"{name}.yaml" in _TEMPLATES]
    taken += layout.stack.components.keys() & _defaults(layout).keys()
    if taken:
        message = f"the component name {taken[0]} is reserved by the argocd-helm deployer"
        raise InvalidInputError(message, hint="rename that component", code="reserved-name")


def _defaults(layout: ApplicationLayout) -> Tree:
    options = layout.options
    return {
        "appName": layout.parent,
        "repoURL": options.repo,
        "repoPath": options.repo_path,
        "targetRevision": options.repo_revision,
        "deployer": {
            "namePrefix": options.argocd_name_prefix,
            "destinationServer": options.argocd_destination_server,
            "project": options.argocd_project,
            "includeRootApp": True,
            "allowUnordered": not layout.is_ordered,
        },
    }


def _schema(stack: Stack) -> Tree:
    def text(pattern: str, **more: int) -> Tree:
        return {"type": "string", "pattern": f"^({pattern})$", **more}

    def closed(required: Tree, optional: Tree) -> Tree:
        shape = {"type": "object", "additionalProperties": False}
        return shape | {"properties": required | optional, "required": sorted(required)}

    name = "[a-z0-9]([-a-z0-9.]*[a-z0-9])?"
    deployer = {
        "namePrefix": text("|[a-z0-9][-a-z0-9]*"),
        "destinationServer": text(r"https://[^@\s]+"),
        "project": text(name),
        "includeRootApp": {"type": "boolean"},
        "allowUnordered": {"type": "boolean"},
    }
    settings = {
        "appName": text(name, maxLength=names.MAX_LABEL),
        "repoURL": text(r"\S+"),
        "repoPath": text("|[^/].*"),
        "targetRevision": text(r"\S+"),
        "deployer": closed(deployer, {}),
    }
    components = {name: {"type": "object"} for name in stack.components}
    return {"$schema": "http://json-schema.org/draft-07/schema#"} | closed(settings, components)


def _definition(layout: ApplicationLayout) -> Tree:
    """The objects of the argocd deployer, into which the templates put install-time values."""
    bare = replace(layout, options=replace(layout.options, repo_path="", argocd_name_prefix=""))
    children, stamp = {}, stamps(layout.stack)
    for name, child in layout.children.items():
        application = applications.child_application(bare, child)
        sources = application["spec"]["sources"]
        sources[:] = [without(source, ("helm", "values")) for source in sources]
        children[name] = {
            "component": child.releases[0].component,
            "needs": child.needs,
            "application": application,
        }
    return {
        "parent": applications.parent_application(bare, {}),
        "await": hooks.await_objects(bare),
        "children": children,
        "order": list(children),
        "components": {
            name: _rules(each, stamp[name], layout.folders[each.main_release])
            for name, each in layout.stack.components.items()
        },
    }


def _rules(component: Component, stamp: str, folder: str) -> Tree:
    return {
        "stamp": stamp,
        "editable": f"{folder}/{CLUSTER_VALUES}",
        "required": {format_path(path): path for path in component.required_at_install},
        "locked": {
            format_path(path): {"steps": path, "owner": owner}
            for path, owner in component.locked_paths.items()
        },
    }

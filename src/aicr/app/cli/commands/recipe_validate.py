from pathlib import Path
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import format_option
from aicr.checks.lint.findings import as_json, as_text
from aicr.checks.lint.run import KubeVersions, lint_catalog, lint_file
from aicr.clients.kube.connection import ConfigMapConnection
from aicr.clients.outputs import write_text
from aicr.core.errors import InvalidInputError
from aicr.core.request import ConfigOption, Option, Request
from aicr.recipe.request import CatalogOptions

EXAMPLES = """\
  aicr recipe validate --data ./catalog
  aicr recipe validate --data ./catalog catalog/overlays/acme-eks.yaml
"""


class LintRequest(Request, frozen=True):
    config_sections = ("recipe.data", "recipe.externalOnly", "recipe.input.context")

    file: Annotated[
        str,
        Option("an overlay, mixin, registry or check; default: all", "FILE", is_positional=True),
    ] = ""
    format: Annotated[str, format_option("text", "json")] = "text"
    charts: Annotated[
        str, Option("compare each recipe's Kubernetes version with these charts'", "DIR")
    ] = ""
    config: ConfigOption = ""
    catalog: CatalogOptions = CatalogOptions()
    connection: ConfigMapConnection = ConfigMapConnection()


def run(request: LintRequest) -> int:
    catalog = request.catalog.open()
    charts = KubeVersions(Path(request.charts) if request.charts else None)
    if request.file:
        findings = lint_file(catalog, request.file, request.connection, charts)
    else:
        findings = lint_catalog(catalog, charts)
    write_text(None, (as_json if request.format == "json" else as_text)(findings))
    if charts.unread:
        console.info(
            f"The kubeVersion of {len(charts.unread)} charts was not checked: "
            "that needs the pinned versions in --charts or the cache."
        )
    return InvalidInputError.exit_code if any(each.severity == "error" for each in findings) else 0

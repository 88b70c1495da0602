from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import format_for, format_option, formatted, output_option
from aicr.bundles.sources import RecipeOptions
from aicr.clients.outputs import write_result
from aicr.core.errors import AicrError
from aicr.core.request import ConfigOption, Request

EXAMPLES = """\
  aicr recipe --service eks --accelerator h100 --os ubuntu --intent training
  aicr recipe --snapshot snapshot.yaml --intent training --output recipe.yaml
  aicr recipe --config cluster.yaml --data ./catalog
"""


class RecipeRequest(Request, frozen=True):
    config_sections = ("recipe",)

    output: Annotated[str, output_option("recipe.output.path")] = "-"
    format: Annotated[
        str, format_option("yaml", "json", "table", config="recipe.output.format")
    ] = ""
    config: ConfigOption = ""
    options: RecipeOptions = RecipeOptions()


def run(request: RecipeRequest) -> None:
    catalog, style = request.options.catalog.open(), format_for(request.output, request.format)
    try:
        resolved = request.options.resolved(catalog)
    except AicrError:
        # A skipped file is often the reason that criteria are not met.
        console.warn_all(catalog.warnings)
        raise
    console.warn_all((*catalog.warnings, *resolved.warnings))
    text = formatted(resolved.recipe.to_document(), style)
    write_result(request.output, text, request.options.connection, component="recipe", style=style)
    if request.output != "-":
        console.info(f"Wrote {request.output}: {len(resolved.recipe.deployment_order)} components")

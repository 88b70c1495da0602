from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import format_option
from aicr.bundles.explain.run import explain_component, explain_layers
from aicr.bundles.request import StackOptions
from aicr.bundles.sources import RecipeSource
from aicr.clients.outputs import write_text
from aicr.core.documents.writer import to_json
from aicr.core.request import Option, Request

EXAMPLES = """\
  aicr explain gpu-operator:driver.version --config cluster.yaml
  aicr explain gpu-operator --recipe recipe.yaml --format json
  aicr explain --service eks --accelerator h100 --os ubuntu --intent training
"""


class ExplainRequest(Request, frozen=True):
    config_sections = ("recipe", "bundle")

    subject: Annotated[
        str | None,
        Option("default: the choice of overlays", "COMPONENT[:PATH]", is_positional=True),
    ] = None
    format: Annotated[str, format_option("text", "json")] = "text"
    source: RecipeSource = RecipeSource()
    stack: StackOptions = StackOptions()


def run(request: ExplainRequest) -> None:
    source, stack, subject = request.source, request.stack, request.subject
    if subject is None:
        explanation, warnings, failure = explain_layers(source, stack)
    else:
        explanation, warnings, failure = explain_component(source, stack, subject)
    console.warn_all(warnings)
    text = to_json(explanation.data()) if request.format == "json" else explanation.text()
    write_text(None, text)
    if failure:
        raise failure

from typing import Annotated

from aicr.api import Plan
from aicr.app.cli import console
from aicr.app.cli.results import Output, format_option
from aicr.bundles.locations import Bundles, chart_store
from aicr.checks.plan.plan import plan_between
from aicr.checks.run import RenderOptions
from aicr.clients.outputs import check_destination, write_result
from aicr.core.request import Option, Request

EXAMPLES = """\
  aicr plan main/bundle bundle
  aicr plan main/bundle bundle --charts charts --format markdown --output comment.md
"""


class PlanRequest(Request, frozen=True):
    old: Annotated[
        str,
        Option(
            "what is installed: a folder, oci://... or oci-layout:...", "OLD", is_positional=True
        ),
    ]
    new: Annotated[str, Option("the bundle to take its place", "NEW", is_positional=True)]
    format: Annotated[str, format_option("text", "json", "markdown")] = "text"
    output: Output = "-"
    render: RenderOptions = RenderOptions()


def run(request: PlanRequest) -> None:
    render, style = request.render, request.format
    check_destination(request.output)
    with Bundles(render.transport, console.info) as bundles:
        store = chart_store(render.charts, render.transport, request.new, request.old)
        plan = Plan(
            plan_between(bundles.open(request.old), bundles.open(request.new), render, store)
        )
    writers = {"text": plan.to_text, "json": plan.to_json, "markdown": plan.to_markdown}
    text = bundles.shown(writers[style](), style)
    write_result(request.output, text, render.connection, component="plan", style=style)

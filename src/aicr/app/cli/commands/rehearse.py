import signal
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import Report, check_report, format_option
from aicr.app.cli.signing import open_verified
from aicr.app.report import rehearsal as report
from aicr.app.report.html.document import as_html
from aicr.bundles.locations import Bundles, chart_store
from aicr.bundles.request import BundleArgument
from aicr.bundles.signing_options import TrustConfig, TrustOptions
from aicr.clients.outputs import write_text
from aicr.core import signals
from aicr.core.errors import AicrError, Problem
from aicr.core.progress import Progress
from aicr.core.request import Option, Request
from aicr.sandbox.rehearsal.run import RehearsalOptions, rehearse

EXAMPLES = """\
  aicr rehearse bundle --snapshot snapshot.yaml --report rehearsal.html
  aicr rehearse bundle --snapshot snapshot.yaml --from main/bundle
  aicr rehearse bundle --charts charts --images images --offline --gpu-nodes 8
"""


class RehearseRequest(Request, frozen=True):
    config_sections = ("verify",)

    bundle: BundleArgument
    earlier: Annotated[
        str, Option("install this one first, to rehearse an upgrade", "BUNDLE", flag="--from")
    ] = ""
    format: Annotated[str, format_option("text", "json")] = "text"
    report: Report = None
    config: TrustConfig = ""
    options: RehearsalOptions = RehearsalOptions()
    trust: TrustOptions = TrustOptions()


def run(request: RehearseRequest) -> int:
    render, earlier = request.options.render, request.earlier
    check_report(request.report, render.snapshot)
    with (
        signals.handled([signal.SIGHUP], signal.default_int_handler),
        Bundles(render.transport, console.info) as bundles,
    ):
        roots = [open_verified(bundles, request.bundle, request.trust)]
        store = chart_store(render.charts, render.transport, request.bundle)
        if earlier:
            roots.insert(0, open_verified(bundles, earlier, request.trust))
        done = rehearse(roots, request.options, store, _BundleProgress(bundles))
    text = report.as_json(done) if request.format == "json" else report.as_text(done)
    write_text(None, bundles.shown(text, request.format))
    if request.report:
        write_text(request.report, bundles.shown(as_html(report.as_page(done)), "html"))
    return 0 if done.passed else AicrError.exit_code


class _BundleProgress(Progress):
    """Names a pulled bundle by its reference, and not by its temporary folder."""

    def __init__(self, bundles: Bundles) -> None:
        self._bundles = bundles

    def info(self, text: str) -> None:
        console.info(self._bundles.shown(text))

    def warn(self, problem: Problem) -> None:
        console.warn(self._bundles.shown_problem(problem))

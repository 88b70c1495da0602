from collections.abc import Iterator
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import Output, checked_format, format_option
from aicr.bundles.locations import Bundles
from aicr.bundles.mirror.formats import formatted
from aicr.bundles.mirror.run import MirrorOptions, listed
from aicr.clients.outputs import write_result
from aicr.core.errors import InvalidInputError, Problem
from aicr.core.request import Option, Request

EXAMPLES = """\
  aicr mirror list --recipe recipe.yaml --readiness-hooks
  aicr mirror list --bundle bundle --format cyclonedx --output bom.cdx.json
  aicr mirror list -r recipe.yaml --registry-mirror registry.example.com/gpu --node-os ubuntu24.04
"""

# These tools choose the names of their copies.
_COPIERS = ("hauler", "zarf")


class MirrorRequest(Request, frozen=True):
    config_sections = ("recipe", "bundle")

    format: Annotated[
        str, format_option("yaml", "json", *_COPIERS, "cyclonedx", aliases=("-f", "-t"))
    ] = ""
    output: Output = "-"
    allow_incomplete: Annotated[bool, Option("list what is known, and warn of the rest")] = False
    options: MirrorOptions = MirrorOptions()

    def problems(self) -> Iterator[Problem]:
        if self.format in _COPIERS:
            because = f"with {self.format}, which chooses the names of its own copies"
            yield from self.unused("--registry-mirror", because)


def run(request: MirrorRequest) -> None:
    options, style = request.options, checked_format(request.output, request.format, "yaml")
    with Bundles(options.transport, console.info) as bundles:
        found = listed(options, bundles.open(options.bundle) if options.bundle else None)
    gaps = [Problem(gap, code="incomplete-list") for gap in found.artifacts.gaps]
    if gaps and not request.allow_incomplete:
        hint = "--allow-incomplete lists what is known"
        raise InvalidInputError.of([*gaps, Problem("the list would not be complete", hint=hint)])
    text = formatted(found.artifacts, style, found.stack_name, found.mirror)
    kept_as = "json" if style in ("json", "cyclonedx") else "yaml"
    connection = options.source.options.connection
    write_result(request.output, text, connection, component="mirror", style=kept_as)
    console.warn_all([*found.warnings, *gaps])
    if style in _COPIERS and found.mirror:
        message = f"{style} chooses other names than those in {found.mirror}"
        console.warn(Problem(message, code="other-mirror-names"))
    for image in (each for each in found.artifacts.images if each.node_local):
        console.info(f"{image.reference} is part of the node's image, and cannot be mirrored.")

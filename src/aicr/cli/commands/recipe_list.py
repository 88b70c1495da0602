import argparse

from aicr.cli import options

EXAMPLES = """\
examples:
  aicr recipe list --service gke --accelerator h100
  aicr recipe list --data ./catalog --format json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", "-t", metavar="FORMAT", help="table (default), json or yaml")
    options.add_switch(parser, "--no-health", "do not resolve each leaf", "--skip-health")
    options.add_criteria(parser)
    options.add_catalog(parser)
    options.add_config(parser)


def run(args: argparse.Namespace) -> int:
    from aicr.cli import console, inputs
    from aicr.report.overlays import overlay_table
    from aicr.tools.outputs import write_text
    from aicr.workflows import recipes
    from aicr.workflows.listing import list_overlays
    from aicr.workflows.options import RESOLVE_FIELDS

    given = inputs.options_from(args, RESOLVE_FIELDS)
    style = inputs.chosen(given, "--format", ("table", "json", "yaml"), "table")
    catalog, health = recipes.catalog_for(given), not given.value("--no-health")
    rows = list_overlays(catalog, recipes.criteria_of(catalog, given), health=health)
    console.warn_all(catalog.warnings)
    text = overlay_table(rows, health=health) if style == "table" else inputs.formatted(rows, style)
    write_text(None, text)
    return 0

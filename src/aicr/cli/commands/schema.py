import argparse

EXAMPLES = """\
examples:
  aicr schema overlay > overlay.schema.json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    kinds = ("config", "mixin", "overlay", "recipe", "registry", "snapshot")
    parser.add_argument("kind", choices=kinds)


def run(args: argparse.Namespace) -> int:
    from aicr.documents.writer import to_json
    from aicr.workflows.schemas import schema_of

    print(to_json(schema_of(args.kind)), end="")
    return 0

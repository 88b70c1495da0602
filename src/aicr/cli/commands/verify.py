import argparse

from aicr.cli import options

EXAMPLES = """\
examples:
  aicr verify bundle
  aicr verify bundle --format json
"""

_LEVELS = ("unknown", "unverified", "attested", "verified")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the bundle")
    parser.add_argument("--format", metavar="FORMAT", help="text (default) or json")
    parser.add_argument(
        "--min-trust-level",
        metavar="LEVEL",
        help="unverified: checksums are enough; max (default): all that the bundle offers",
    )
    options.add_config(parser)


def run(args: argparse.Namespace) -> int:
    from pathlib import Path

    from aicr.bundle.verify import verify
    from aicr.cli import inputs
    from aicr.documents.writer import to_json
    from aicr.errors import InvalidInputError, Problem
    from aicr.tools.inputs import refuse_scheme
    from aicr.workflows.options import VERIFY_FIELDS

    given = inputs.options_from(args, VERIFY_FIELDS)
    given.refuse_unread("verify")
    style = inputs.chosen(given, "--format", ("text", "json"), "text")
    wanted = inputs.chosen(given, "--min-trust-level", (*_LEVELS, "max"), "max")
    refuse_scheme(args.folder)
    files, problems, is_signed = verify(Path(args.folder))
    level = "unknown" if problems else "unverified"
    if not problems and (wanted in _LEVELS[2:] or (wanted == "max" and is_signed)):
        cause = "aicr cannot check signatures yet" if is_signed else "the bundle is not signed"
        hint = "--min-trust-level unverified accepts checksums alone"
        problems.append(Problem(f"the trust level is only 'unverified': {cause}", hint=hint))
    if style == "json":
        errors = [{"path": p.at and p.at.source, "message": p.message} for p in problems]
        report = {"ok": not problems, "files": files, "trustLevel": level, "errors": errors}
        print(to_json(report), end="")
    elif not problems:
        print(f"{files} files match their checksums, and there are no others. Trust level: {level}")
    InvalidInputError.raise_any(problems)
    return 0

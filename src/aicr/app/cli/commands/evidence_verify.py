from collections import Counter
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import format_option
from aicr.clients.outputs import check_destination, write_text
from aicr.cluster.evidence.integrity import Contents
from aicr.cluster.evidence.verify import UNDECIDED, VALID, Verdict, VerifyOptions, verify
from aicr.core import markdown
from aicr.core.documents.models import encode
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_json
from aicr.core.markdown import escaped
from aicr.core.request import Option, Request
from aicr.core.text import printable

EXAMPLES = """\
  aicr evidence verify evidence --key cosign.pub --insecure-ignore-tlog
  aicr evidence verify pointer.yaml --expected-identity-regexp 'ci@example\\.com' -t json

exit codes:
  0 valid, signed or not    2 invalid, or valid with failed checks
  5 no verdict: try again   9 interrupted
"""

_HEADLINES = ("valid", "valid, and records failed checks", "invalid", "no verdict")
_STATUSES = ("passed", "failed", "other", "skipped")
_EXIT_REJECTED, _EXIT_TRANSIENT, _EXIT_CANCELED = 2, 5, 9


class EvidenceRequest(Request, frozen=True):
    options: VerifyOptions
    output: Annotated[str, Option("default: standard output", "FILE", aliases=("-o",))] = "-"
    format: Annotated[str, format_option("text", "json")] = "text"


def run(request: EvidenceRequest) -> int:
    check_destination(request.output)
    verdict, is_json = verify(request.options), request.format == "json"
    write_text(request.output, (as_json if is_json else as_markdown)(verdict))
    if is_json or request.output != "-":
        if verdict.error:
            console.fail(verdict.error)
        console.info(f"Evidence: {headline(verdict)}")
    if verdict.exit == UNDECIDED:
        return _EXIT_CANCELED if verdict.failure_class == "canceled" else _EXIT_TRANSIENT
    return 0 if verdict.exit == VALID else _EXIT_REJECTED


def headline(verdict: Verdict) -> str:
    return _HEADLINES[verdict.exit] + ("; not signed" if verdict.is_pending else "")


def as_json(verdict: Verdict) -> str:
    document: Tree = {
        "input": verdict.source,
        "exit": verdict.exit,
        "signed": verdict.signer is not None,
        "pending": verdict.is_pending,
        "caveats": list(verdict.caveats()),
    }
    if verdict.signer:
        document["signer"] = encode(verdict.signer)
    if verdict.digest:
        document["bundleDigest"] = verdict.digest
    if verdict.contents:
        document["predicate"] = encode(verdict.contents.predicate)
        document["failedChecks"] = _failed(verdict.contents)
    if error := verdict.error:
        document["problems"] = [str(each._replace(hint=None)) for each in error.problems]
        hint = next((each.hint for each in error.problems if each.hint), error.problems[0].message)
        document["failureCause"] = {"class": verdict.failure_class, "hint": hint}
    return to_json(document)


def as_markdown(verdict: Verdict) -> str:
    parts = [f"# Evidence: {headline(verdict)}\n"]
    if verdict.error:
        causes = [str(each).replace("\n  ", "; ", 1) for each in verdict.error.problems]
        parts.append(_list(f"Cause: {verdict.failure_class}", causes))
    if contents := verdict.contents:
        rows = [(name, escaped(text)) for name, text in _facts(verdict, contents).items() if text]
        parts += [
            markdown.table([("", ""), *rows]),
            _results(contents),
            _list("Failed checks", _failed(contents)),
            _list("Caveats", list(verdict.caveats())),
        ]
    return printable("\n".join(filter(None, parts)))


def _facts(verdict: Verdict, contents: Contents) -> dict[str, str]:
    predicate, signer = contents.predicate, verdict.signer
    issuer = f", issued by {signer.issuer}" if signer and signer.issuer else ""
    return {
        "Recipe": predicate.recipe.name,
        "Recipe digest": predicate.recipe.digest,
        "Validated at": predicate.attested_at,
        "By aicr": predicate.aicr_version,
        "Signer": signer.identity + issuer if signer else "none",
        "Artifact": verdict.digest,
        "Redaction": predicate.redaction.policy if predicate.redaction else "none",
        "Images listed": str(contents.bom.images),
    }


def _results(contents: Contents) -> str:
    rows = [["Phase", "Passed", "Failed", "Could not tell", "Skipped"]]
    for phase, tests in contents.tests.items():
        counts = Counter(test.status for test in tests)
        rows.append([escaped(phase), *(str(counts[status]) for status in _STATUSES)])
    return markdown.table(rows)


def _failed(contents: Contents) -> list[str]:
    return [test.name for tests in contents.tests.values() for test in tests if test.is_failure]


def _list(title: str, items: list[str]) -> str:
    return f"## {title}\n\n" + "".join(f"- {escaped(each)}\n" for each in items) if items else ""

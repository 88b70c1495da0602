from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.results import format_option
from aicr.app.cli.signing import signer_line
from aicr.bundles import trust
from aicr.bundles.locations import Bundles
from aicr.bundles.request import BundleArgument
from aicr.bundles.signing_options import TrustConfig, TrustOptions
from aicr.bundles.trust import Verdict
from aicr.clients.oci.references import PullTransport
from aicr.core.documents.writer import to_json
from aicr.core.errors import InvalidInputError
from aicr.core.request import Request
from aicr.core.text import printable

EXAMPLES = """\
  aicr verify bundle
  aicr verify bundle --key cosign.pub --insecure-ignore-tlog
  aicr verify oci://registry.example.com/stacks/prod:1.0.0 --require-creator ci@example.com \\
      --certificate-oidc-issuer https://login.example.com --format json
"""


class VerifyRequest(Request, frozen=True):
    config_sections = ("verify",)

    bundle: BundleArgument
    format: Annotated[str, format_option("text", "json")] = "text"
    config: TrustConfig = ""
    trust: TrustOptions = TrustOptions()
    transport: PullTransport = PullTransport()


def run(request: VerifyRequest) -> None:
    demands = trust.demands_from(request.trust)
    with Bundles(request.transport, console.info) as bundles:
        verdict = trust.judge(bundles.open(request.bundle), demands)
    verdict = verdict._replace(
        problems=[bundles.shown_problem(each) for each in verdict.problems],
        warnings=[bundles.shown_problem(each) for each in verdict.warnings],
    )
    console.warn_all(verdict.warnings)
    if request.format == "json":
        print(to_json(_report(verdict)), end="")
    elif not verdict.problems:
        print(_summary(verdict))
    InvalidInputError.raise_any(verdict.problems)


def _report(verdict: Verdict) -> dict[str, object]:
    signed = verdict.signed
    errors, warnings = (
        [{"path": each.at and each.at.source, "message": each.message} for each in problems]
        for problems in (verdict.problems, verdict.warnings)
    )
    return {
        "ok": not verdict.problems,
        "files": verdict.files,
        "trustLevel": verdict.level,
        "signer": signed
        and {
            "identity": signed.identity,
            "issuer": signed.issuer or None,
            "rekorLogIndex": signed.log_index,
        },
        "errors": errors,
        "warnings": warnings,
        "notes": list(verdict.notes),
    }


def _summary(verdict: Verdict) -> str:
    text = (
        f"{verdict.files} files match their checksums, and there are no others. "
        f"Trust level: {verdict.level}"
    )
    return printable("\n".join(filter(None, (text, signer_line(verdict), *verdict.notes))))

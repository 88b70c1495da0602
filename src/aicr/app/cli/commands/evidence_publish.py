from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.signing import signer_from
from aicr.bundles.signing_options import SigningOptions
from aicr.clients.oci.references import Transport
from aicr.cluster.evidence import publish
from aicr.core.errors import Problem
from aicr.core.request import Option, Request

EXAMPLES = """\
  aicr evidence publish evidence --push registry.example.com/evidence --signing-key cosign.key
  aicr evidence publish evidence --push registry.example.com/evidence --no-sign
"""


class PublishRequest(Request, frozen=True):
    folder: Annotated[
        str, Option("that of --emit-attestation, or its summary-bundle", "DIR", is_positional=True)
    ]
    push: Annotated[str, Option("default tag: the recipe's name and a hash", "REFERENCE")]
    no_sign: Annotated[bool, Option("push it unsigned, for aicr evidence sign")] = False
    signing: SigningOptions = SigningOptions()
    transport: Transport = Transport()

    def problems(self) -> Iterator[Problem]:
        return self.unused(self.signing.flags if self.no_sign else "", "with --no-sign")


def run(request: PublishRequest) -> None:
    target = publish.push_target(request.given["--push"])
    local = publish.open_local(Path(request.folder))
    if local.contents.predicate.redaction is None:
        message = "this evidence is not redacted: it was written with --full"
        console.warn(Problem(message, code="not-redacted"))
    signer = None if request.no_sign else signer_from(request.signing)
    pointer = publish.publish(local, target, request.transport, signer)
    console.info(f"Evidence: {pointer.describe()}")

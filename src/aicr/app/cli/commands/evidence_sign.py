from pathlib import Path
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.signing import signer_from
from aicr.bundles.signing_options import SigningOptions
from aicr.clients.oci.references import Transport
from aicr.cluster.evidence import publish
from aicr.core.request import Option, Request

EXAMPLES = """\
  aicr evidence sign evidence/pointer.yaml --signing-key cosign.key
  aicr evidence sign evidence/h100-eks-training.yaml --relocate --yes
"""


class SignRequest(Request, frozen=True):
    pointer: Annotated[
        str, Option("of evidence that was pushed unsigned", "POINTER", is_positional=True)
    ]
    relocate: Annotated[bool, Option("move it to RECIPE/SIGNER/sha256-HEX.yaml beside it")] = False
    signing: SigningOptions = SigningOptions()
    transport: Transport = Transport()


def run(request: SignRequest) -> None:
    path = Path(request.pointer)
    pointer = publish.open_pointer(path, may_be_signed=request.relocate)
    if pointer.attestation.signer:
        console.info(f"{path} names a signer already, so it is only moved")
    else:
        pointer = publish.sign_pushed(
            path, pointer, request.transport, signer_from(request.signing)
        )
        console.info(f"Evidence: {pointer.describe()}")
    if request.relocate:
        console.info(f"Its pointer is {publish.relocate(path, pointer)}")

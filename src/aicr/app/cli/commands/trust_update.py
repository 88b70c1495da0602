from typing import Annotated

from aicr.app.cli import console
from aicr.clients.outputs import check_destination, write_text
from aicr.clients.signing import trusted_root
from aicr.core.request import Option, Request

EXAMPLES = """\
  aicr trust update
  aicr trust update --mirror https://tuf.example.com --root root.json
  aicr trust update --emit-signing-config signing-config.json
"""


class UpdateRequest(Request, frozen=True):
    mirror: Annotated[
        str, Option("a TUF repository; default: the last one, or Sigstore's", "URL")
    ] = ""
    root: Annotated[str, Option("the first root.json of a private --mirror", "FILE")] = ""
    emit_signing_config: Annotated[
        str, Option("also save the repository's signing config", "FILE")
    ] = ""


def run(request: UpdateRequest) -> None:
    check_destination(request.emit_signing_config)
    updated = trusted_root.update(request.mirror, request.root)
    console.info(f"Updated {updated.trusted_root} from {updated.mirror}")
    if request.emit_signing_config:
        write_text(request.emit_signing_config, trusted_root.signing_config(updated))

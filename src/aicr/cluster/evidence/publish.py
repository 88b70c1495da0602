"""`evidence publish` and `evidence sign`. Nothing on disk changes until the registry has it all."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from aicr.clients.oci import client
from aicr.clients.oci.references import SCHEME, Reference, Transport
from aicr.clients.outputs import check_destination, write_text
from aicr.clients.signing.envelope import claims
from aicr.clients.signing.sign import Signer
from aicr.cluster.evidence import folder, integrity, model, signatures
from aicr.cluster.evidence.folder import Pointer
from aicr.cluster.evidence.integrity import Contents
from aicr.cluster.evidence.model import slug
from aicr.core import signals
from aicr.core.errors import ConflictError, InvalidInputError, Location
from aicr.core.request import Given


class Local(NamedTuple):
    summary: Path
    contents: Contents


def push_target(given: Given) -> Reference:
    target = Reference.parse(*given)
    client.check_target(target)
    return target


def open_local(root: Path) -> Local:
    """Evidence that has changed since it was written is neither signed nor pushed."""
    summary = folder.summary_in(root)
    contents = integrity.examine(folder.read_summary(summary), str(summary))
    folder.check_pointer_writable(folder.pointer_beside(summary))
    return Local(summary, contents)


def sign_local(local: Local, signer: Signer) -> Pointer:
    return _record(local, signatures.make(local.contents, signer))


def publish(
    local: Local, target: Reference, transport: Transport, signer: Signer | None
) -> Pointer:
    if signer is None and model.SIGNATURE in local.contents.files:
        raise InvalidInputError(
            "the evidence is signed, and --no-sign would leave its signature behind",
            at=Location(str(local.summary / model.SIGNATURE)),
            hint="sign it as it is pushed, or remove this file",
            code="already-signed",
        )
    packed, name = local.contents.as_artifact(), local.contents.predicate.recipe.name
    # Another run gives another tag, so that none is ever moved.
    run = model.sha256(local.contents.files[model.STATEMENT])[:12]
    target = target._replace(tag=target.tag or f"{slug(name)}-{run}")
    pushed = target._replace(digest=packed.digest)
    signature = signatures.make(local.contents, signer, pushed) if signer else None
    client.put(packed, target, transport)
    if signature:
        signatures.attach(pushed, transport, signature, local.contents)
    return _record(local, signature, oci=str(target).removeprefix(SCHEME), digest=packed.digest)


def _record(local: Local, signature: bytes | None, *, oci: str = "", digest: str = "") -> Pointer:
    signer = signatures.signer_of(claims(signature)) if signature else None
    pointer = folder.pointer_to(local.contents, oci=oci, digest=digest, signer=signer)
    with signals.postponed():
        if signature:
            write_text(str(local.summary / model.SIGNATURE), signature.decode())
        write_text(str(folder.pointer_beside(local.summary)), pointer.to_text())
    return pointer


def open_pointer(path: Path, *, may_be_signed: bool) -> Pointer:
    pointer, at = folder.read_pointer(path), Location(str(path))
    check_destination(str(path))
    if not (pointer.attestation.bundle.oci and pointer.attestation.bundle.digest):
        hint = "aicr evidence publish DIR --push REFERENCE pushes and signs it"
        message = "the evidence is not pushed yet"
        raise InvalidInputError(message, at=at, hint=hint, code="not-pushed")
    if (signer := pointer.attestation.signer) and not may_be_signed:
        raise ConflictError(f"is already signed by {signer.identity}", at=at, code="already-signed")
    return pointer


def sign_pushed(path: Path, pointer: Pointer, transport: Transport, signer: Signer) -> Pointer:
    at, bundle = Location(str(path)), pointer.attestation.bundle
    pushed = Reference.parse(f"{bundle.oci.partition('@')[0]}@{bundle.digest}", at)
    contents = integrity.examine(client.pull(pushed, transport).files, str(pushed))
    folder.require_agreement(pointer, contents, bundle.digest, at)
    signature = signatures.make(contents, signer, pushed)
    signatures.attach(pushed, transport, signature, contents)
    attestation = replace(pointer.attestation, signer=signatures.signer_of(claims(signature)))
    signed = replace(pointer, attestations=(attestation,))
    copy = path.parent / model.SUMMARY / model.STATEMENT
    with signals.postponed():
        if copy.is_file() and copy.read_bytes() == contents.files[model.STATEMENT]:
            write_text(str(copy.with_name(model.SIGNATURE)), signature.decode())
        write_text(str(path), signed.to_text())
    return signed


def relocate(path: Path, pointer: Pointer) -> Path:
    assert pointer.attestation.signer
    target = folder.signed_path(path, pointer, pointer.attestation.signer)
    if target == path:
        return path
    if not target.exists():
        write_text(str(target), pointer.to_text())
    elif folder.pointer_at(target) != pointer:
        message = f"cannot move the pointer to {target}: a different file is there"
        hint = f"{path} is signed, and stays where it is"
        raise ConflictError(message, hint=hint, code="foreign-file")
    path.unlink()
    return target

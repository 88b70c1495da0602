"""Signing evidence and checking its signatures. In a registry, each is a referrer of it."""

from collections.abc import Sequence

from aicr.clients.oci import client
from aicr.clients.oci.references import SCHEME, Reference, Transport
from aicr.clients.signing import cosign, envelope, sign, verify
from aicr.clients.signing.envelope import SignatureError, Signed
from aicr.cluster.evidence import model
from aicr.cluster.evidence.folder import Pointer, Signer
from aicr.cluster.evidence.integrity import Contents
from aicr.core.documents.writer import to_json
from aicr.core.errors import Location

# As cosign attaches, and looks for, an attestation.
_SIGNATURE_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"


def make(contents: Contents, signer: sign.Signer, pushed: Reference | None = None) -> bytes:
    """The statement is about the artifact, once the evidence has been pushed."""
    statement = model.parse_tree(contents.files[model.STATEMENT], model.STATEMENT)
    if pushed:
        algorithm, _, value = pushed.digest.partition(":")
        name = pushed.url.removeprefix(SCHEME)
        statement["subject"] = [{"name": name, "digest": {algorithm: value}}]
    return sign.sign(to_json(statement).encode(), signer)


def check(
    signatures: Sequence[bytes],
    contents: Contents,
    policy: verify.Policy,
    *,
    pointer: Pointer | None,
    digest: str,
    at: Location,
) -> Signer | None:
    """The signer of the first valid one. None if there is none, and nothing says there is."""
    if not signatures:
        if pointer and (named := pointer.attestation.signer):
            message = f"has no signature, but the pointer names {named.identity}"
            raise SignatureError(message, at=at, code="signature-removed")
        if policy.names_a_signer or policy.issuer:
            message = "has no signature, and you named a signer"
            hint = "aicr evidence sign adds one to evidence that was pushed"
            raise SignatureError(message, at=at, hint=hint, code="not-signed")
        return None
    problems = []
    for signature in signatures:
        try:
            signed = verify.verify(signature, policy)
            _require_about(signature, signed, contents, digest)
            if pointer:
                _require_named(signature, signed, pointer.attestation.signer)
        except (SignatureError, verify.UncheckedError) as error:
            problems += [
                each._replace(message=f"its signature {each.message}", at=at)
                for each in error.problems
            ]
        else:
            return signer_of(signed)
    raise SignatureError.of(problems)


def _require_about(signature: bytes, signed: Signed, contents: Contents, digest: str) -> None:
    own = model.parse_tree(contents.files[model.STATEMENT], model.STATEMENT)
    if any(signed.statement.get(key) != own[key] for key in ("predicateType", "predicate")):
        raise SignatureError("is for other evidence", code="other-evidence")
    if digest and not signed.covers(digest.removeprefix("sha256:")):
        raise SignatureError(f"is not for the artifact {digest}", code="other-artifact")
    is_ours = bool(contents.predicate.checksum)
    if is_ours and not envelope.is_as_written(signature, signed):
        raise SignatureError("has changed since it was written")


def _require_named(signature: bytes, signed: Signed, named: Signer | None) -> None:
    claimed = envelope.claims(signature)
    # A KMS key is verified by its URI, and a signature knows it only by its fingerprint.
    identity = claimed.identity if cosign.is_kms(signed.identity) else signed.identity
    if named is None or (named.identity, named.issuer) != (identity, signed.issuer):
        who = " through ".join(filter(None, (named.identity, named.issuer))) if named else ""
        message = f"is from {signed.identity}, but the pointer names {who or 'no signer'}"
        raise SignatureError(message, code="other-signer")
    if named.rekor_log_index not in (None, claimed.log_index):
        message = f"is not log entry {named.rekor_log_index}, which the pointer names"
        raise SignatureError(message, code="other-log-entry")


def signer_of(signed: Signed) -> Signer:
    return Signer(signed.identity, signed.issuer, signed.log_index)


def attach(subject: Reference, transport: Transport, signature: bytes, contents: Contents) -> None:
    notes = {
        "dev.sigstore.bundle.content": "dsse-envelope",
        "dev.sigstore.bundle.predicateType": contents.statement.predicate_type,
    }
    client.attach(subject, transport, signature, artifact_type=_SIGNATURE_TYPE, annotations=notes)


def attached_to(subject: Reference, transport: Transport) -> list[bytes]:
    return client.referrers(subject, transport, artifact_type=_SIGNATURE_TYPE)

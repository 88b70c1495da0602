"""What a Sigstore bundle says of itself. Nothing here checks that it is true."""

import base64
import binascii
import hashlib
import json
import re
from typing import Any, NamedTuple

import msgspec

from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"

_ISSUER_AS_TEXT, _ISSUER_AS_DER = "1.3.6.1.4.1.57264.1.1", "1.3.6.1.4.1.57264.1.8"


class SignatureError(InvalidInputError):
    """The signature is malformed, or does not verify."""


class Signed(NamedTuple):
    statement: Tree
    # A certificate's subject, sha256:HEX of a public key, or the URI of a KMS key.
    identity: str
    # Who vouched for a certificate's subject. A key has no issuer.
    issuer: str = ""
    log_index: int | None = None

    def covers(self, sha256: str) -> bool:
        return any(each["digest"].get("sha256") == sha256 for each in self.statement["subject"])


class _Part(msgspec.Struct, frozen=True, rename="camel"):
    pass


class _Subject(_Part, frozen=True):
    digest: dict[str, str]


class _Statement(_Part, frozen=True):
    subject: list[_Subject]
    predicate_type: str


class _Certificate(_Part, frozen=True):
    raw_bytes: bytes


class _Chain(_Part, frozen=True):
    certificates: list[_Certificate]


class _PublicKey(_Part, frozen=True):
    hint: str = ""


class _LogEntry(_Part, frozen=True):
    # Protocol Buffers write a 64-bit number as a string, and leave out a zero.
    log_index: int = 0
    integrated_time: int = 0


class _Material(_Part, frozen=True, forbid_unknown_fields=True):
    certificate: _Certificate | None = None
    x509_certificate_chain: _Chain | None = None
    public_key: _PublicKey | None = None
    tlog_entries: list[_LogEntry] = []
    timestamp_verification_data: dict[str, Any] = {}


class _Dsse(_Part, frozen=True, forbid_unknown_fields=True):
    payload: bytes
    payload_type: str
    signatures: list[dict[str, str]]


# cosign also reads an older format, with other fields. In a file that had both, it would check
# one payload while we read the other.
class Envelope(_Part, frozen=True, forbid_unknown_fields=True):
    media_type: str
    verification_material: _Material
    dsse_envelope: _Dsse

    @property
    def certificate(self) -> bytes | None:
        material = self.verification_material
        chain = material.x509_certificate_chain
        first = material.certificate or next(iter(chain.certificates if chain else ()), None)
        return first.raw_bytes if first else None


def normalised(signature: bytes) -> bytes:
    """The one spelling that aicr writes. cosign's own spacing varies from build to build."""
    return json.dumps(json.loads(signature), sort_keys=True, separators=(",", ":")).encode() + b"\n"


def parse(signature: bytes) -> Envelope:
    try:
        envelope = msgspec.json.decode(signature, type=Envelope, strict=False)
        msgspec.json.decode(envelope.dsse_envelope.payload, type=_Statement)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SignatureError(
            f"is not a Sigstore bundle of an in-toto statement: {error}", code="not-a-signature"
        ) from None
    if envelope.dsse_envelope.payload_type != "application/vnd.in-toto+json":
        raise SignatureError(
            "is a Sigstore bundle, but not of an in-toto statement", code="not-a-signature"
        )
    return envelope


def claims(signature: bytes) -> Signed:
    """Unchecked: for a signature that was just made, or to word a message."""
    envelope = parse(signature)
    material = envelope.verification_material
    if envelope.certificate is not None:
        identity, issuer = _subject_and_issuer(envelope.certificate)
    else:
        identity, issuer = _hinted_key(material.public_key or _PublicKey()), ""
    log_index = material.tlog_entries[0].log_index if material.tlog_entries else None
    return Signed(msgspec.json.decode(envelope.dsse_envelope.payload), identity, issuer, log_index)


def is_as_written(signature: bytes, signed: Signed) -> bool:
    """Of one that aicr wrote: its spacing and the hint at its key, which cosign does not check."""
    has_right_hint = "://" in signed.identity or claims(signature).identity == signed.identity
    return has_right_hint and signature == normalised(signature)


def fingerprint(pem: bytes) -> str | None:
    """None unless it is a public key."""
    found = re.search(rb"-----BEGIN PUBLIC KEY-----([^-]+)-----END PUBLIC KEY-----", pem)
    try:
        return found and f"sha256:{hashlib.sha256(base64.b64decode(found[1])).hexdigest()}"
    except binascii.Error:
        return None


def _hinted_key(key: _PublicKey) -> str:
    try:
        return f"sha256:{base64.b64decode(key.hint, validate=True).hex()}"
    except ValueError:
        return key.hint


def _subject_and_issuer(der: bytes) -> tuple[str, str]:
    # Slow to load, and signatures by a key have no certificate.
    from cryptography import x509  # noqa: PLC0415

    try:
        extensions = x509.load_der_x509_certificate(der).extensions
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        name = next(iter(names))
        subject = _der_text(name.value) if isinstance(name, x509.OtherName) else str(name.value)
        private = {
            each.oid.dotted_string: each.value.value
            for each in extensions
            if isinstance(each.value, x509.UnrecognizedExtension)
        }
        if _ISSUER_AS_DER in private:
            return subject, _der_text(private[_ISSUER_AS_DER])
        return subject, private[_ISSUER_AS_TEXT].decode()
    except Exception:  # cryptography's errors have no common base.
        raise SignatureError("has a certificate that names no signer and issuer") from None


def _der_text(der: bytes) -> str:
    """A UTF8String: a tag, a length of one byte or of several, and the text."""
    return der[2 + (der[1] & 0x7F if der[1] & 0x80 else 0) :].decode()

"""Checking a Sigstore bundle against whom the user trusts. Only a KMS key needs the network."""

import re
from typing import NamedTuple

from aicr.clients.signing import cosign, envelope, trusted_root
from aicr.clients.signing.envelope import SignatureError, Signed
from aicr.core.errors import InvalidInputError, Location, UnavailableError


class Policy(NamedTuple):
    # A file with a public key, or a KMS URI.
    key: str = ""
    # Signed.identity, exactly.
    identity: str = ""
    # RE2, for a certificate's whole subject. ".+" accepts anyone who can get a certificate.
    identity_regexp: str = ""
    issuer: str = ""
    trust_root: str = ""
    ignore_tlog: bool = False

    @property
    def names_a_signer(self) -> bool:
        return bool(self.key or self.identity or self.identity_regexp)


class UncheckedError(InvalidInputError):
    """The policy gives too little to verify the signature."""


def check_policy(policy: Policy) -> None:
    """The faults that need no signature to be seen."""
    if policy.ignore_tlog and not policy.key:
        hint = "only the log shows that a short-lived certificate was valid when it signed"
        raise InvalidInputError(
            "needs --key", at=Location("--insecure-ignore-tlog"), hint=hint, code="needs-key"
        )
    if policy.key and (policy.identity_regexp or policy.issuer):
        raise InvalidInputError(
            "a key has no certificate, and so no identity pattern or issuer to match",
            at=Location("--key"),
            code="conflicting-options",
        )
    if policy.key:
        _key_identity(policy.key)
    if policy.trust_root:
        trusted_root.load(policy.trust_root)


def verify(signature: bytes, policy: Policy) -> Signed:
    """The statement and its signer. The caller still has to see that it `covers` the subject."""
    check_policy(policy)
    parsed, claimed = envelope.parse(signature), envelope.claims(signature)
    _require_fit(policy, claimed, is_keyless=parsed.certificate is not None)
    with cosign.workspace() as work:
        failure = cosign.run(
            "verify-blob-attestation",
            "--check-claims=false",
            f"--bundle={work.file('signature.json', envelope.normalised(signature))}",
            *_signer_flags(policy, claimed, work),
            *_trust_flags(policy, parsed, work),
        )
    if failure:
        raise _error(failure, policy, claimed)
    signed = claimed._replace(
        identity=_key_identity(policy.key) if policy.key else claimed.identity,
        log_index=None if policy.ignore_tlog else claimed.log_index,
    )
    if policy.identity and signed.identity != policy.identity:
        raise SignatureError(
            f"was signed by {signed.identity}, not by {policy.identity}", code="wrong-signer"
        )
    return signed


def _require_fit(policy: Policy, claimed: Signed, *, is_keyless: bool) -> None:
    if is_keyless and not (claimed.identity + claimed.issuer).isprintable():
        raise SignatureError("has a certificate with control characters in its names")
    if is_keyless and policy.key:
        raise SignatureError(
            f"was not made with {policy.key}: it is a keyless signature", code="wrong-key"
        )
    if is_keyless and not policy.names_a_signer:
        raise UncheckedError(
            f"was not checked: it claims to be from {claimed.identity}, through {claimed.issuer}",
            hint="anyone can get a certificate, so name the signer whom you trust",
            code="no-signer-named",
        )
    if not is_keyless and not policy.key:
        hint = "give the signer's public key with --key"
        message = "was not checked: it was made with a key"
        raise UncheckedError(message, hint=hint, code="no-key-given")
    if policy.key and claimed.log_index is None and not policy.ignore_tlog:
        message = "was not checked: it has no entry in a transparency log"
        hint = "if its signer uses no log, --insecure-ignore-tlog trusts the key alone"
        raise UncheckedError(message, hint=hint, code="no-log-entry")


def _key_identity(key: str) -> str:
    if cosign.is_kms(key):
        return key
    if identity := envelope.fingerprint(cosign.read_key(key, "--key")):
        return identity
    hint = "give the PEM file that 'cosign generate-key-pair' writes as cosign.pub"
    raise InvalidInputError(
        "is not a public key", at=Location(key), hint=hint, code="not-a-public-key"
    )


def _signer_flags(policy: Policy, claimed: Signed, work: cosign.Workspace) -> list[str]:
    if cosign.is_kms(policy.key):
        return [f"--key={policy.key}"]
    if policy.key:
        return [f"--key={work.file('key.pub', cosign.read_key(policy.key, '--key'))}"]
    return [
        # Left as it is, a pattern would match any part: ci@example.com.attacker.test.
        f"--certificate-identity-regexp=^(?:{policy.identity_regexp})$"
        if policy.identity_regexp
        else f"--certificate-identity={claimed.identity}",
        f"--certificate-oidc-issuer={policy.issuer or claimed.issuer}",
    ]


def _trust_flags(policy: Policy, parsed: envelope.Envelope, work: cosign.Workspace) -> list[str]:
    if policy.ignore_tlog:
        empty = work.file("root.json", cosign.EMPTY_TRUSTED_ROOT)
        return ["--insecure-ignore-tlog", f"--trusted-root={empty}"]
    data, root = trusted_root.load(policy.trust_root)
    flags = [f"--trusted-root={work.file('root.json', data)}"]
    if not root.ctlogs:
        # A private authority often has no certificate log, and its root then lists none.
        flags.append("--insecure-ignore-sct")
    material = parsed.verification_material
    if material.timestamp_verification_data and not any(
        entry.integrated_time for entry in material.tlog_entries
    ):
        # Rekor v2 records no time.
        flags.append("--use-signed-timestamps")
    return flags


def _error(failure: str, policy: Policy, claimed: Signed) -> Exception:
    is_keys_fault = re.search("loading verifier|could not fetch verifier", failure)
    if cosign.is_kms(policy.key) and (is_keys_fault or cosign.is_unreachable(failure)):
        message = f"cannot get the key {policy.key}: {failure}"
        return UnavailableError(message, code="key-unavailable")
    if policy.key and "accepted signatures do not match" in failure:
        return SignatureError(
            f"was not made with {policy.key}, or has changed since", code="wrong-key"
        )
    if "no matching CertificateIdentity" in failure:
        who = f"{claimed.identity}, through {claimed.issuer}"
        return SignatureError(
            f"is from {who}, which is not the signer that you named", code="wrong-signer"
        )
    return SignatureError(f"does not verify: {failure}", code="invalid-signature")

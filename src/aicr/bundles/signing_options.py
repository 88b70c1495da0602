"""The options that say how to sign, and whose signature to trust."""

from typing import Annotated, Any

from aicr.core.request import Option, Request

TrustConfig = Annotated[
    str, Option("an AICRConfig file, of which only spec.verify is read", "FILE")
]
TRUST_LEVELS = ("unknown", "unverified", "attested", "verified")


def _guarded(summary: str, metavar: str, config: str, **more: Any) -> Option:
    return Option(summary, metavar, config=config, empty="given", **more)


class SigningOptions(Request, frozen=True):
    title = "signing"

    signing_key: Annotated[
        str,
        _guarded(
            "a cosign key file [COSIGN_PASSWORD] or a KMS URI; default: keyless",
            "KEY",
            "bundle.attestation.signingKey",
            is_path=True,
        ),
    ] = ""
    tlog_upload: Annotated[
        bool | None,
        Option(
            "record a key's signature in the public transparency log",
            config="bundle.attestation.tlogUpload",
        ),
    ] = None
    identity_token: Annotated[
        str,
        Option(
            "an OIDC token, or a file that holds one", "TOKEN", variable="COSIGN_IDENTITY_TOKEN"
        ),
    ] = ""
    oidc_device_flow: Annotated[
        bool,
        Option(
            "log in with a device code",
            variable="AICR_OIDC_DEVICE_FLOW",
            config="bundle.attestation.oidcDeviceFlow",
        ),
    ] = False
    fulcio_url: Annotated[
        str,
        _guarded(
            "a private certificate authority",
            "URL",
            "bundle.attestation.fulcioURL",
            variable="AICR_FULCIO_URL",
        ),
    ] = ""
    rekor_url: Annotated[
        str,
        _guarded("a Rekor v1 log", "URL", "bundle.attestation.rekorURL", variable="AICR_REKOR_URL"),
    ] = ""
    signing_config: Annotated[
        str,
        _guarded(
            "Sigstore services to use",
            "FILE",
            "bundle.attestation.signingConfig",
            variable="AICR_SIGNING_CONFIG",
            is_path=True,
        ),
    ] = ""
    yes: Annotated[
        bool,
        Option(
            "agree to the record in a transparency log",
            aliases=("--assume-yes",),
            variable="AICR_ASSUME_YES",
        ),
    ] = False

    @property
    def flags(self) -> str:
        """The given ones that describe a signer."""
        return " ".join(flag for flag in self.given if flag != "--yes")


class TrustOptions(Request, frozen=True):
    title = "verification"

    min_trust_level: Annotated[
        str,
        Option(
            "unverified (checksums), attested (signed) or max (default: all that it offers)",
            "LEVEL",
            choices=(*TRUST_LEVELS, "max"),
            config="verify.policy.minTrustLevel",
        ),
    ] = "max"
    require_creator: Annotated[
        str,
        _guarded(
            "the signer's address, workflow or key", "IDENTITY", "verify.policy.requireCreator"
        ),
    ] = ""
    cli_version_constraint: Annotated[
        str,
        _guarded(
            "on the aicr that signed; a bare version means at least that",
            "RANGE",
            "verify.policy.cliVersionConstraint",
        ),
    ] = ""
    key: Annotated[
        str,
        _guarded(
            "the signer's public key: a file or a KMS URI", "KEY", "verify.trust.key", is_path=True
        ),
    ] = ""
    certificate_identity_regexp: Annotated[
        str,
        _guarded(
            "a keyless signer's whole identity", "RE2", "verify.trust.certificateIdentityRegexp"
        ),
    ] = ""
    certificate_oidc_issuer: Annotated[
        str,
        _guarded(
            "who must vouch for a keyless signer", "URL", "verify.trust.certificateOidcIssuer"
        ),
    ] = ""
    trust_root: Annotated[
        str,
        _guarded(
            "a trusted_root.json; default: that of 'trust update'",
            "FILE",
            "verify.trust.trustRoot",
            is_path=True,
        ),
    ] = ""
    insecure_ignore_tlog: Annotated[bool, Option("trust --key alone, with no log entry")] = False

"""Signing an in-toto statement, with a key or with a short-lived certificate."""

import functools
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from aicr.clients.signing import cosign, envelope, trusted_root
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError, Location, UnauthorizedError, UnavailableError
from aicr.core.files import read_file
from aicr.core.urls import redacted

_NO_SERVICES = b'{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json"}'
_PUBLIC_CA = "Sigstore's public certificate authority and its log"
_PUBLIC_LOG = "Sigstore's public transparency log"
# With one of these, cosign gets a token without a person.
_AMBIENT_TOKENS = ("SIGSTORE_ID_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL")


@dataclass(frozen=True)
class Signer:
    """With no key it is keyless. Whoever makes one has the user's consent to its `services`."""

    key: str = ""
    password: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)
    device_flow: bool = False
    fulcio_url: str = ""
    rekor_url: str = ""
    signing_config: bytes = field(default=b"", repr=False)
    # Whether a key's signature goes to the public log. A keyless one is always logged.
    tlog_upload: bool = False

    @property
    def services(self) -> list[str]:
        """Who would get a record of the signature."""
        if self.signing_config:
            config = parse_signing_config(self.signing_config)
            authorities = [] if self.key else config.ca_urls
            listed = (*authorities, *config.rekor_tlog_urls, *config.tsa_urls)
            return [redacted(each.url) for each in listed]
        if self.key and not (self.rekor_url or self.tlog_upload):
            return []
        mirror = trusted_root.current_mirror()
        if mirror != trusted_root.PUBLIC_MIRROR and not (self.fulcio_url or self.rekor_url):
            return [f"the services that {redacted(mirror)} lists"]
        if not self.key:
            return [self.fulcio_url or _PUBLIC_CA, self.rekor_url or _PUBLIC_LOG]
        return [self.rekor_url or _PUBLIC_LOG]


class _Service(msgspec.Struct, frozen=True):
    url: str


# cosign would also take ca_urls and the like, and reach a service that the user was not told of.
class SigningConfig(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    media_type: str
    ca_urls: list[_Service] = []
    oidc_urls: list[_Service] = []
    rekor_tlog_urls: list[_Service] = []
    tsa_urls: list[_Service] = []
    rekor_tlog_config: dict[str, object] = {}
    tsa_config: dict[str, object] = {}


def read_signing_config(name: str, *, needs_authority: bool, needs_log: bool) -> bytes:
    data = read_file(name)
    invalid = functools.partial(InvalidInputError, at=Location(name))
    try:
        config = parse_signing_config(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        message = f"is not a Sigstore signing config: {error}"
        hint = "'cosign signing-config create' writes one"
        raise invalid(message, hint=hint, code="invalid-signing-config") from None
    if needs_authority and not config.ca_urls:
        hint = "add one, or sign with a key"
        raise invalid("lists no certificate authority", hint=hint, code="no-authority")
    if (needs_authority or needs_log) and not config.rekor_tlog_urls:
        hint = "keyless signing and uploading to a log need one"
        raise invalid("lists no transparency log", hint=hint, code="no-log")
    return data


def parse_signing_config(data: bytes) -> SigningConfig:
    return msgspec.json.decode(data, type=SigningConfig)


def checked_token(text: str, at: Location) -> str:
    if not re.fullmatch(r"[\w=-]+\.[\w=-]+\.[\w=-]+", text.strip()):
        message = "is neither an OIDC token nor a file that contains one"
        raise InvalidInputError(message, at=at, code="invalid-token")
    return text.strip()


def checked_service_url(url: str, at: Location) -> str:
    """It is not repeated, as it may hold a password."""
    if url and not re.fullmatch(r"https://[^\s/@?#]+(/[^\s?#]*)?", url):
        message = "must be an https:// URL with no user or query"
        raise InvalidInputError(message, at=at, code="invalid-url")
    return url


def check_key(signer: Signer) -> None:
    """Fail now, rather than after the work that is to be signed."""
    is_file = not cosign.is_kms(signer.key)
    if is_file and b"PRIVATE KEY-----" not in cosign.read_key(signer.key, "--signing-key"):
        hint = "'cosign generate-key-pair' writes one as cosign.key"
        message = "is not a private key"
        raise InvalidInputError(message, at=Location(signer.key), hint=hint, code="invalid-key")
    _run(signer, "public-key", _key_flag(signer))


def sign(statement: Tree | bytes, signer: Signer) -> bytes:
    """A Sigstore bundle. A statement given as bytes is signed exactly as it is."""
    payload = statement if isinstance(statement, bytes) else json.dumps(statement).encode()
    with cosign.workspace() as work:
        result = work.folder / "signature.json"
        _run(
            signer,
            "attest-blob",
            "--yes",
            f"--statement={work.file('statement.json', payload)}",
            f"--bundle={result}",
            *_identity_flags(signer, work),
            *_service_flags(signer, work),
        )
        return envelope.normalised(result.read_bytes())


def _key_flag(signer: Signer) -> str:
    return f"--key={signer.key if cosign.is_kms(signer.key) else Path(signer.key).absolute()}"


def _identity_flags(signer: Signer, work: cosign.Workspace) -> list[str]:
    if signer.key:
        return [_key_flag(signer)]
    if signer.identity_token:
        return [f"--identity-token={work.file('token', signer.identity_token.encode())}"]
    return ["--fulcio-auth-flow=device"] if signer.device_flow and _must_log_in(signer) else []


def _service_flags(signer: Signer, work: cosign.Workspace) -> list[str]:
    if not signer.services:
        return [
            f"--signing-config={work.file('config.json', _NO_SERVICES)}",
            f"--trusted-root={work.file('root.json', cosign.EMPTY_TRUSTED_ROOT)}",
        ]
    if signer.signing_config:
        return [f"--signing-config={work.file('config.json', signer.signing_config)}"]
    urls = {"--fulcio-url": signer.fulcio_url, "--rekor-url": signer.rekor_url}
    named = [f"{flag}={url}" for flag, url in urls.items() if url]
    return ["--use-signing-config=false", *named] if named else []


def _must_log_in(signer: Signer) -> bool:
    return not (signer.key or signer.identity_token or any(map(os.environ.get, _AMBIENT_TOKENS)))


def _run(signer: Signer, *arguments: str) -> None:
    variables = {"COSIGN_PASSWORD": signer.password}
    failure = cosign.run(*arguments, variables=variables, is_interactive=_must_log_in(signer))
    if not failure:
        return
    token = signer.identity_token
    reason = failure.replace(token, "[the token]") if token else failure
    if "decryption failed" in reason:
        hint = "set COSIGN_PASSWORD to the key's password"
        message = "the password does not decrypt this key"
        raise UnauthorizedError(message, at=Location(signer.key), hint=hint, code="wrong-password")
    if cosign.is_unreachable(failure):
        hint = "check the network and HTTPS_PROXY; a key file signs with no network"
        raise UnavailableError(f"cannot sign: {reason}", hint=hint, code="unreachable")
    if "unsupported pem type" in reason:
        hint = "'cosign import-key-pair --key FILE' converts it"
        raise InvalidInputError("is not in cosign's format", at=Location(signer.key), hint=hint)
    raise InvalidInputError(f"cannot sign: {reason}", code="signing-failed")

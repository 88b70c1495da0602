"""Requests to one registry, and logging in to it."""

import json
import re
import urllib.parse
from collections.abc import Callable, Mapping

from aicr.clients import http, proxies
from aicr.clients.http import Answer
from aicr.clients.oci.credentials import Credential
from aicr.core.errors import UnavailableError
from aicr.core.urls import is_loopback, origin_of

# The distribution specification's limit for a manifest.
MOST_DOCUMENT_BYTES = 4 * 2**20
MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)

_HINTS = {"untrusted-certificate": http.UNTRUSTED_HINT, "tls-failed": http.NO_TLS_HINT}


class Session:
    """Credentials go to the registry and to the token service that it names, and nowhere else."""

    def __init__(
        self,
        address: str,
        *,
        seconds: float,
        credential: Callable[[], Credential | None] = lambda: None,
        allow_http: bool = False,
        insecure_tls: bool = False,
    ) -> None:
        """`seconds` is for all requests together. `credential` is asked only on a challenge."""
        self._address, self._credential, self._allow_http = address, credential, allow_http
        self._authorization = ""
        self._secrets: set[str] = set()
        self._tls = http.tls_context(insecure=insecure_tls)
        self.client = http.Client(
            "the registry",
            seconds,
            fault=UnavailableError,
            hints=_HINTS,
            uses_proxy=not is_loopback(address),
            most_redirects=5,
        )

    def request(
        self,
        method: str,
        url: str,
        *,
        body: bytes | None = None,
        headers: Mapping[str, str] = {},
        limit: int = MOST_DOCUMENT_BYTES,
    ) -> Answer:
        """A refusal by the token service is given as the answer."""

        def send() -> Answer:
            return self._follow(
                method, url, body, headers, limit, (self._address, self._authorization)
            )

        try:
            answer = send()
            if answer.status != 401 or origin_of(answer.url) != origin_of(self._address):
                return answer
            return self._log_in(answer) or send()
        except (ValueError, RecursionError):
            raise UnavailableError("the registry's answer cannot be read") from None

    def scrubbed(self, text: str) -> str:
        """A server's words may repeat what it was sent."""
        for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    def _log_in(self, refusal: Answer) -> Answer | None:
        """None if the request is worth another try."""
        challenges = {
            each.partition(" ")[0].lower(): each
            for each in refusal.headers.getlist("WWW-Authenticate")
        }
        credential = self._credential() or Credential()
        self._secrets |= {credential.password, credential.identity_token, credential.bearer_token}
        login = f"{credential.username}:{credential.password}".encode()
        basic = proxies.basic(login) if credential.password else ""
        self._secrets.add(basic.removeprefix("Basic "))
        if "bearer" not in challenges:
            self._authorization = basic if "basic" in challenges else ""
            return None if self._authorization else refusal
        token: object = credential.bearer_token
        if not token:
            answer = self._ask_for_token(challenges["bearer"], basic, credential.identity_token)
            if answer.status != 200:
                # OAuth refuses a stale refresh token with 400.
                return answer._replace(status=401) if answer.status in (400, 404) else answer
            granted = json.loads(answer.body)
            token = isinstance(granted, dict) and (
                granted.get("token") or granted.get("access_token")
            )
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise UnavailableError("the registry's token service gave no usable token")
        self._secrets.add(token)
        self._authorization = f"Bearer {token}"
        return None

    def _ask_for_token(self, challenge: str, basic: str, identity_token: str) -> Answer:
        pairs = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', challenge)
        asked = {key.lower(): quoted or bare for key, quoted, bare in pairs}
        realm = asked.get("realm", "")
        fields = {key: asked[key] for key in ("service", "scope") if key in asked}
        if identity_token:
            fields |= {
                "grant_type": "refresh_token",
                "refresh_token": identity_token,
                "client_id": "aicr",
            }
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            body = urllib.parse.urlencode(fields).encode()
            self._secrets.add(urllib.parse.quote_plus(identity_token))
            return self._send("POST", realm, body, form, MOST_DOCUMENT_BYTES)
        query = urllib.parse.urlencode({k: v.split() for k, v in fields.items()}, doseq=True)
        url = f"{realm}{'&' if '?' in realm else '?'}{query}"
        return self._follow("GET", url, None, {}, MOST_DOCUMENT_BYTES, (realm, basic))

    def _follow(
        self,
        method: str,
        url: str,
        body: bytes | None,
        headers: Mapping[str, str],
        limit: int,
        trusted: tuple[str, str],
    ) -> Answer:
        """`trusted` is an address, and the Authorization that its origin alone is sent."""
        address, authorization = trusted

        def send(target: str, redirect: Answer | None) -> Answer:
            is_trusted = authorization and origin_of(target) == origin_of(address)
            entitled = {**headers, "Authorization": authorization} if is_trusted else headers
            # Storage behind the registry's own name may refuse a second kind of authorization.
            answer = self._send(method, target, body, headers if redirect else entitled, limit)
            if redirect and is_trusted and answer.status == 401:
                return self._send(method, target, body, entitled, limit)
            return answer

        return self.client.follow(method, url, send)

    def _send(
        self, method: str, url: str, body: bytes | None, headers: Mapping[str, str], limit: int
    ) -> Answer:
        is_local = is_loopback(url)
        may_be_plain = self._allow_http or (is_local and self._address.startswith("http://"))
        schemes = ("https", "http") if may_be_plain else ("https",)
        parts = urllib.parse.urlsplit(url)
        is_misplaced = is_local and not is_loopback(self._address)
        if parts.scheme not in schemes or is_misplaced or "@" in parts.netloc:
            raise UnavailableError("refused to follow the registry to a local or non-HTTPS address")
        return self.client.send(method, url, limit=limit, headers=headers, body=body, tls=self._tls)

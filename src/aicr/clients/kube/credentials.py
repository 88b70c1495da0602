"""Signing in as a kubeconfig says: certificates, tokens, credential plugins and oidc."""

import base64
import json
import math
import os
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, quote_plus, urlencode, urlsplit

from aicr.clients import http
from aicr.clients.proxies import Proxy, basic
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError, Location, UnauthorizedError
from aicr.core.urls import origin_of, redacted
from aicr.incluster.api import as_object

_EXEC_EXTENSION = "client.authentication.k8s.io/exec"
_MOST_OIDC_BYTES = 2**20
_OIDC_SECONDS = 60
# A token is replaced this long before it expires, as the server's clock may be ahead.
_EARLY_SECONDS = 60


class Credentials:
    """`cluster` and `user` are entries of a kubeconfig, and `user_at` is where the user stands."""

    def __init__(
        self,
        context: str,
        cluster: Tree,
        user: Tree,
        proxy: Proxy | None = None,
        user_at: Location | None = None,
        *,
        is_in_cluster: bool = False,
    ) -> None:
        self.context, self.proxy, self.is_in_cluster = context, proxy, is_in_cluster
        self.server = urlsplit(cluster["server"]).geturl().rstrip("/")
        self.server_name: str | None = cluster.get("tls-server-name")
        self._cluster, self._user, self._user_at = cluster, user, user_at
        self._lock = threading.Lock()
        self.tls: ssl.SSLContext | None = None
        with self._explained():
            if self.server.startswith("https:") or (proxy and proxy.scheme == "https"):
                self.tls = _trusting(cluster, "certificate-authority")
                self.tls.hostname_checks_common_name = False
                self._present(_pem(user, "client-certificate"), _pem(user, "client-key"))
            self._authorization, self._expiry = self._sign_in()

    def headers(self) -> list[tuple[str, str]]:
        """A token that has expired is fetched again."""
        with self._lock, self._explained():
            if _is_due(self._expiry):
                self._authorization, self._expiry = self._sign_in()
        own = [("Authorization", self._authorization)] if self._authorization else []
        return [*own, *_impersonation(self._user)]

    def _sign_in(self) -> tuple[str, float]:
        """The Authorization header, and the time until which it is valid."""
        user = self._user
        if "auth-provider" in user:
            return self._by_provider(user["auth-provider"])
        if "tokenFile" in user and ("token" not in user or Path(user["tokenFile"]).exists()):
            # The kubelet, or a login helper, replaces the file's content before it expires.
            return _bearer(Path(user["tokenFile"]).read_text()), 0
        if "token" in user:
            return _bearer(user["token"]), math.inf
        if "exec" in user:
            return self._by_plugin(user["exec"])
        if "username" in user:
            return basic(f"{user['username']}:{user.get('password', '')}".encode()), math.inf
        return "", math.inf

    def _by_plugin(self, plugin: object) -> tuple[str, float]:
        if not isinstance(plugin, dict) or not {"command", "apiVersion"} <= plugin.keys():
            raise ValueError("its exec entry needs a command and an apiVersion")
        status = _run_plugin(plugin, self._cluster)
        pair = (status.get(key) or "" for key in ("clientCertificateData", "clientKeyData"))
        self._present(*(each.encode() for each in pair))
        written = status.get("expirationTimestamp")
        expiry = datetime.fromisoformat(written).timestamp() if written else math.inf
        return _bearer(status.get("token") or ""), expiry

    def _by_provider(self, provider: object) -> tuple[str, float]:
        match provider:
            case {"name": "oidc", "config": dict(config)}:
                if _is_due(_expiry_of(config.get("id-token"))):
                    tls = _trusting(config, "idp-certificate-authority")
                    _refresh_oidc(config, tls, self._user_at)
                return _bearer(config["id-token"]), _expiry_of(config["id-token"])
        raise ValueError(
            "the only supported auth-provider is oidc, with a config. "
            "Get a new kubeconfig from your cloud: it will have an exec entry"
        )

    def _present(self, certificate: bytes, key: bytes) -> None:
        if self.tls and certificate:
            with _private_file(certificate + b"\n" + key) as file:
                # Without a password, OpenSSL would ask the terminal for one.
                self.tls.load_cert_chain(file, password="")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            hint = "check its certificate-authority, client-certificate and client-key"
            raise InvalidInputError(
                f"context {self.context} is unusable: {error}",
                at=self._user_at,
                hint=hint if isinstance(error, ssl.SSLError) else None,
                code="unusable-context",
            ) from None


def _is_due(expiry: float) -> bool:
    return expiry - _EARLY_SECONDS <= time.time()


def _bearer(token: object) -> str:
    text = str(token).strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("its token has a line break or another invalid character")
    return text and f"Bearer {text}"


def _impersonation(user: Tree) -> Iterator[tuple[str, str]]:
    for field, header in (("as", "Impersonate-User"), ("as-uid", "Impersonate-Uid")):
        if user.get(field):
            yield header, user[field]
    yield from (("Impersonate-Group", group) for group in user.get("as-groups") or ())
    for key, values in (user.get("as-user-extra") or {}).items():
        yield from ((f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values)


def _trusting(entry: Tree, field: str) -> ssl.SSLContext:
    insecure = bool(entry.get("insecure-skip-tls-verify"))
    if not (entry.get(field) or entry.get(f"{field}-data")):
        return http.tls_context(insecure=insecure)
    with _private_file(_pem(entry, field)) as file:
        return http.tls_context(insecure=insecure, authority=file)


def _pem(entry: Tree, field: str) -> bytes:
    """FIELD names a file, and FIELD-data holds its content."""
    if data := entry.get(f"{field}-data"):
        return base64.b64decode(str(data))
    return Path(entry[field]).read_bytes() if entry.get(field) else b""


@contextmanager
def _private_file(content: bytes) -> Iterator[str]:
    """Python's TLS takes a key from nothing but a file."""
    with tempfile.NamedTemporaryFile(prefix="aicr-") as file:
        file.write(content)
        file.flush()
        yield file.name


def _run_plugin(plugin: Tree, cluster: Tree) -> Tree:
    """The status of the ExecCredential: a token, or a certificate with its key."""
    mode = plugin.get("interactiveMode", "IfAvailable")
    is_interactive = mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    if mode == "Always" and not is_interactive:
        raise _plugin_failure(plugin, "it needs a terminal")
    try:
        done = subprocess.run(
            [plugin["command"], *map(str, plugin.get("args", ()))],
            env=_plugin_environment(plugin, cluster, is_interactive=is_interactive),
            stdin=None if is_interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if sys.stderr.isatty() else subprocess.PIPE,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise _plugin_failure(plugin, str(error.strerror), plugin.get("installHint")) from None
    if done.returncode:
        raise _plugin_failure(
            plugin, f"exit code {done.returncode}: {done.stderr or 'see above'}".strip()
        )
    answer = as_object(done.stdout) or {}
    status = answer.get("status")
    if answer.get("apiVersion") != plugin["apiVersion"] or not isinstance(status, dict):
        raise _plugin_failure(plugin, f"it printed no ExecCredential of {plugin['apiVersion']}")
    if not (status.get("token") or {"clientCertificateData", "clientKeyData"} <= status.keys()):
        raise _plugin_failure(plugin, "it gave neither a token nor a certificate with its key")
    return status


def _plugin_environment(plugin: Tree, cluster: Tree, *, is_interactive: bool) -> dict[str, str]:
    spec: Tree = {"interactive": is_interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = {key: value for key, value in cluster.items() if key != "extensions"}
        for each in cluster.get("extensions", ()):
            if each.get("name") == _EXEC_EXTENSION:
                spec["cluster"]["config"] = each.get("extension")
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    own = {each["name"]: str(each.get("value", "")) for each in plugin.get("env", ())}
    return {**os.environ, **own, "KUBERNETES_EXEC_INFO": json.dumps(request)}


def _plugin_failure(plugin: Tree, cause: str, hint: str | None = None) -> UnauthorizedError:
    message = f"the credential plugin {plugin['command']} failed: {cause}"
    hint = hint or "log in to your cloud, and check that kubectl works with this context"
    return UnauthorizedError(message, hint=hint, code="credential-plugin-failed")


def _expiry_of(id_token: object) -> float:
    """0 for what is no token. Its signature is for the API server to check."""
    try:
        _, claims, _ = str(id_token).split(".")
        return float(json.loads(base64.urlsafe_b64decode(f"{claims}==")).get("exp", math.inf))
    except (ValueError, TypeError, AttributeError):
        return 0


def _refresh_oidc(config: Tree, tls: ssl.SSLContext, kubeconfig: Location | None) -> None:
    """Exchanges the refresh token for a new ID token, and puts both into `config`."""
    issuer, spent = str(config.get("idp-issuer-url", "")), str(config.get("refresh-token", ""))
    if not issuer or not spent:
        raise _refresh_failure("there is no refresh-token with an idp-issuer-url", kubeconfig)
    discovery = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    page = http.fetch(discovery, _MOST_OIDC_BYTES, http.Access(origin_of(issuer), tls=tls))
    endpoint = str((as_object(page.decode(errors="replace")) or {}).get("token_endpoint"))
    if urlsplit(endpoint).scheme != "https":
        raise _refresh_failure(f"{redacted(issuer)} names no https:// token endpoint", kubeconfig)
    client, secret = str(config.get("client-id", "")), str(config.get("client-secret") or "")
    form = {"grant_type": "refresh_token", "refresh_token": spent}
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    if secret:
        headers["Authorization"] = basic(f"{quote_plus(client)}:{quote_plus(secret)}".encode())
    else:
        form["client_id"] = client
    answer = http.Client("the identity provider", _OIDC_SECONDS, Location(redacted(endpoint))).send(
        "POST",
        endpoint,
        limit=_MOST_OIDC_BYTES,
        headers=headers,
        body=urlencode(form).encode(),
        tls=tls,
    )
    granted = as_object(answer.body.decode(errors="replace")) or {}
    if answer.status != 200 or not _expiry_of(granted.get("id_token")):
        raise _refresh_failure(
            f"{redacted(issuer)} answered {answer.status} with no ID token", kubeconfig
        )
    config["id-token"] = granted["id_token"]
    config["refresh-token"] = fresh = str(granted.get("refresh_token") or spent)
    if kubeconfig and fresh != spent:
        # Such a provider takes a refresh token once, so the old one would lock kubectl out.
        file = Path(kubeconfig.source)
        file.write_bytes(file.read_bytes().replace(spent.encode(), fresh.encode()))


def _refresh_failure(cause: str, at: Location | None) -> UnauthorizedError:
    return UnauthorizedError(
        f"the oidc ID token has expired, and cannot be refreshed: {cause}",
        at=at,
        hint="log in again, and check that kubectl works with this context",
        code="oidc-refresh-failed",
    )

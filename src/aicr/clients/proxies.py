"""Which proxy leads to a server, and connections through it."""

import base64
import ipaddress
import ssl
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.contrib.socks import SOCKSProxyManager

from aicr.core.errors import InvalidInputError, Location

_PORTS = {"http": 80, "https": 443, "socks5": 1080}


class Proxy(NamedTuple):
    scheme: str
    host: str
    port: int
    # A user and a password.
    login: tuple[str, str] | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def headers(self) -> dict[str, str]:
        return {"Proxy-Authorization": basic(":".join(self.login).encode())} if self.login else {}


def basic(login: bytes) -> str:
    """The value of an Authorization header for `user:password`."""
    return f"Basic {base64.b64encode(login).decode()}"


def pools_through(
    proxy: Proxy | None, proxy_tls: ssl.SSLContext | None = None, **settings: Any
) -> urllib3.PoolManager:
    if proxy is None:
        return urllib3.PoolManager(**settings)
    if proxy.scheme == "socks5":
        # Go leaves names to the proxy, which is often the only one that can resolve them.
        user, password = proxy.login or (None, None)
        return SOCKSProxyManager(str(proxy._replace(scheme="socks5h")), user, password, **settings)
    return urllib3.ProxyManager(
        str(proxy), proxy_headers=proxy.headers, proxy_ssl_context=proxy_tls, **settings
    )


def parse_proxy(url: str, at: Location) -> Proxy:
    """
    >>> parse_proxy("socks5://me:p%40ss@bastion", Location("kubeconfig"))
    Proxy(scheme='socks5', host='bastion', port=1080, login=('me', 'p@ss'))
    """
    # The URL is not repeated, as it may hold a password.
    refusal = InvalidInputError(
        "the proxy must be an http://, https:// or socks5:// URL",
        at=at,
        hint="write it as SCHEME://[USER:PASSWORD@]HOST[:PORT], with %XX for signs in a password",
        code="invalid-proxy",
    )
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise refusal from None
    if parts.scheme not in _PORTS or not parts.hostname:
        raise refusal
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    return Proxy(parts.scheme, parts.hostname, port or _PORTS[parts.scheme], login)


def for_download(url: str) -> Proxy | None:
    """By Python's rules, which also know the settings of macOS."""
    parts = urlsplit(url)
    if not (proxy := getproxies().get(parts.scheme)) or proxy_bypass(parts.netloc):
        return None
    return _from_variable(f"{parts.scheme.upper()}_PROXY", proxy)


def for_cluster(server: str, environment: Mapping[str, str]) -> Proxy | None:
    """By the rules of Go's net/http, so that aicr goes the same way as the Helm that it runs."""

    def first_set(name: str) -> tuple[str, str]:
        name = name if environment.get(name) else name.lower()
        return name, environment.get(name, "")

    parts = urlsplit(server)
    name, url = first_set(f"{parts.scheme.upper()}_PROXY")
    host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
    exempt = ("127.0.0.0/8", "::1", *first_set("NO_PROXY")[1].lower().split(","))
    if not url or host == "localhost" or any(_matches(e.strip(), host, port) for e in exempt):
        return None
    return _from_variable(name, url)


def _from_variable(name: str, url: str) -> Proxy:
    url = url.replace("socks5h://", "socks5://", 1) if "://" in url else f"http://{url}"
    return parse_proxy(url, Location(name))


def _matches(entry: str, host: str, port: int) -> bool:
    """An entry of NO_PROXY is *, a network, or an address or a domain with an optional port."""
    if entry == "*":
        return True
    name, _, entry_port = entry.rpartition(":")
    if name and (name.endswith("]") or ":" not in name):
        if entry_port not in ("", str(port)):
            return False
        entry = name.strip("[]")
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        # With a leading dot, a domain stands for its subdomains alone.
        domain = entry.removeprefix("*") if entry.startswith("*.") else entry
        is_below = host.endswith(domain if domain.startswith(".") else f".{domain}")
        return bool(domain) and not _is_address(host) and (is_below or host == domain)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True

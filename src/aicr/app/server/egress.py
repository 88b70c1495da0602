"""Where a worker may fetch charts from."""

import ipaddress
import sys
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from aicr.clients import http
from aicr.core.errors import InvalidInputError
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.layers import ComponentRef

_HINT = "the operator lists hosts in AICR_ALLOWED_CHART_HOSTS"
# Azure's platform endpoint, which is link-local in all but its number.
_AZURE_WIRE_SERVER = ipaddress.ip_address("168.63.129.16")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(text: str) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by that."""
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast and address != _AZURE_WIRE_SERVER
    if address in _NAT64:
        return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
    if carried := address.ipv4_mapped or address.sixtofour:
        return is_public(str(carried))
    return address in _GLOBAL_UNICAST and address.is_global


def is_listed(url: str, hosts: Iterable[str]) -> bool:
    """A host with no port stands for the scheme's usual one."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return False
    usual = 80 if parts.scheme == "http" else 443
    names = {f"{host}:{port or usual}", *([host] if port in (None, usual) else [])}
    # URL parsers disagree on where a user ends and the host begins.
    return "@" not in parts.netloc and not names.isdisjoint(hosts)


def confine(hosts: tuple[str, ...]) -> None:
    """For the rest of this process: only these hosts or, with none, only public addresses."""

    def only_listed(url: str) -> None:
        if not is_listed(url, hosts):
            raise _not_listed(url)

    def only_public(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and not is_public(arguments[1][0]):
            message = "the server fetches from public addresses only"
            raise InvalidInputError(message, hint=_HINT, code="private-address")

    if hosts:
        http.url_guards.append(only_listed)
    else:
        # This event has the very address that is connected to, whichever library connects. So a
        # name cannot resolve to one address for the check and to another for the download.
        sys.addaudithook(only_public)


def require_trusted_registries(
    refs: Iterable[ComponentRef], hosts: tuple[str, ...], catalog: Catalog
) -> None:
    """Helm pulls from oci://, out of `confine`'s sight, so the operator must have named it."""
    own = {e.helm.default_repository.rstrip("/") for e in catalog.registry.values() if e.helm}
    for ref in refs:
        is_trusted = is_listed(ref.source, hosts) if hosts else ref.source.rstrip("/") in own
        if ref.source.startswith("oci://") and not is_trusted:
            raise _not_listed(ref.source)


def _not_listed(url: str) -> InvalidInputError:
    host = url.partition("://")[2].partition("/")[0].partition("?")[0].rpartition("@")[2]
    message = f"the server does not fetch from {host}"
    return InvalidInputError(message, hint=_HINT, code="host-not-allowed")

"""cm://NAMESPACE/NAME: one document in a ConfigMap, under upstream's keys."""

import base64
import lzma
import re
from datetime import UTC, datetime

from aicr import __version__
from aicr.clients.kube.connection import CONFIG_MAP, Connection
from aicr.core.documents import reader
from aicr.core.documents.tree import Tree
from aicr.core.errors import ConflictError, InvalidInputError, Location, NotFoundError
from aicr.core.kube import names

_READABLE = ("yaml", "json")
_PACKED = ".xz"
_OWNER_LABEL = "app.kubernetes.io/name"
_OWN_KEY = re.compile(r"format|timestamp|snapshot\.(yaml|json|txt)(\.xz)?")
# A ConfigMap holds 1 MiB.
MOST_BYTES = 1_040_000


def parse_address(address: str) -> tuple[str, str]:
    namespace, slash, name = address.removeprefix(CONFIG_MAP).partition("/")
    at = Location(address)
    if not slash:
        message = "the ConfigMap's name is missing"
        hint = "write cm://NAMESPACE/NAME"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-name")
    names.check_dns_label(namespace, "namespace", at)
    names.check_subdomain(name, "ConfigMap name", at)
    return namespace, name


def read(connection: Connection, address: str) -> bytes:
    namespace, name = parse_address(address)
    cluster, at = connection.open(), Location(address)
    found = cluster.find(f"/api/v1/namespaces/{namespace}/configmaps/{name}")
    if found is None:
        message = f"there is no such ConfigMap in {cluster}"
        raise NotFoundError(message, at=at, code="no-such-config-map")
    data, packed = found.get("data") or {}, found.get("binaryData") or {}
    style = data.get("format")
    if style and style not in _READABLE:
        message = f"the ConfigMap has the format {style!r}, which cannot be read back"
        raise InvalidInputError(message, at=at, code="wrong-format")
    keys = [f"snapshot.{suffix}" for suffix in ([style] if style else _READABLE)]
    for key in keys:
        if key in data:
            return str(data[key]).encode()
        if key + _PACKED in packed:
            return _unpacked(base64.b64decode(packed[key + _PACKED]), at)
    hint = f"it has: {', '.join((*data, *packed)) or 'no keys'}"
    message = f"the ConfigMap has no key {' or '.join(keys)}"
    raise InvalidInputError(message, at=at, hint=hint, code="missing-key")


def _unpacked(data: bytes, at: Location) -> bytes:
    unpacker = lzma.LZMADecompressor(memlimit=2**28)
    try:
        unpacked = unpacker.decompress(data, reader.MAX_BYTES + 1)
    except lzma.LZMAError as error:
        raise InvalidInputError(f"the ConfigMap cannot be decompressed: {error}", at=at) from None
    if not unpacker.eof and len(unpacked) <= reader.MAX_BYTES:
        raise InvalidInputError("the ConfigMap's compressed content is truncated", at=at)
    return unpacked


def write(connection: Connection, address: str, text: str, *, component: str, style: str) -> None:
    namespace, name = parse_address(address)
    at, key = Location(address), f"snapshot.{style if style in _READABLE else 'txt'}"
    data = {"format": style, "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
    binary = {}
    if len(text.encode()) <= MOST_BYTES:
        data[key] = text
    elif len(packed := lzma.compress(text.encode(), preset=3)) <= MOST_BYTES:
        binary[key + _PACKED] = base64.b64encode(packed).decode()
    else:
        message = "the result is over a ConfigMap's 1 MiB, even compressed"
        raise InvalidInputError(message, at=at, hint="write it to a file", code="too-large")
    labels = {
        _OWNER_LABEL: "aicr",
        "app.kubernetes.io/component": component,
        "app.kubernetes.io/version": names.shorten(__version__),
    }
    cluster, maps = connection.open(), f"/api/v1/namespaces/{namespace}/configmaps"
    old = cluster.find(f"{maps}/{name}")
    metadata: Tree = old["metadata"] if old else {"name": name}
    old_labels = metadata.get("labels", {})
    old_keys = [*old.get("data", ()), *old.get("binaryData", ())] if old else []
    is_ours = old_labels.get(_OWNER_LABEL) == "aicr" and all(map(_OWN_KEY.fullmatch, old_keys))
    if old_keys and not is_ours:
        hint = "choose another name, or delete it"
        message = "this ConfigMap holds data that aicr did not write"
        raise ConflictError(message, at=at, hint=hint, code="foreign-config-map")
    metadata = metadata | {"labels": old_labels | labels}
    body = {"metadata": metadata, "data": data, "binaryData": binary}
    cluster.send("PUT" if old else "POST", f"{maps}/{name}" if old else maps, body)

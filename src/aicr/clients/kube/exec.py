"""Running a command in a container, over a websocket."""

import contextlib
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast
from urllib.parse import urlencode

import urllib3
import websocket

from aicr.clients.kube.client import Cluster
from aicr.clients.kube.errors import failure, refusal
from aicr.incluster.api import Object, as_object
from aicr.incluster.workloads import PODS, dig

_CONNECT_SECONDS = 10
_TICK_SECONDS = 0.5
_PROTOCOL = "v4.channel.k8s.io"
# Standard output, standard error, and the Status at the end.
_CHANNELS = (1, 2, 3)


class Ran(NamedTuple):
    exit_code: int
    out: str
    err: str


def execute(
    cluster: Cluster,
    pod: Object,
    container: str,
    command: Sequence[str],
    *,
    seconds: float,
    tick: Callable[[], None] = lambda: None,
) -> Ran:
    """`tick` may raise to stop waiting. That does not end the command, and nor does the limit."""
    path = PODS.path(pod["metadata"]["namespace"], pod["metadata"]["name"]) + "/exec"
    query = {"container": container, "stdout": "true", "stderr": "true", "command": list(command)}
    url = f"ws{cluster.server[len('http') :]}{path}?{urlencode(query, doseq=True)}"
    subject = f"{command[0]} through {path}"
    try:
        with contextlib.closing(_connect(cluster, url)) as stream:
            channels = _read(stream, time.monotonic() + seconds, tick)
    except websocket.WebSocketBadStatusException as error:
        raise refusal(subject, error.status_code, error.resp_body or b"") from None
    except (websocket.WebSocketException, urllib3.exceptions.HTTPError, OSError) as error:
        raise cluster.unanswered(subject, error) from None
    out, err, ending = (channels[number].decode(errors="replace") for number in _CHANNELS)
    return Ran(_exit_code(subject, as_object(ending) or {}), out, err)


def _connect(cluster: Cluster, url: str) -> websocket.WebSocket:
    with contextlib.ExitStack() as on_failure:
        opened = on_failure.enter_context(_open_socket(cluster))
        stream = websocket.create_connection(
            url,
            timeout=_CONNECT_SECONDS,
            socket=opened,
            header=[": ".join(header) for header in cluster.credentials.headers()],
            subprotocols=[_PROTOCOL],
            # A redirect would be sent the credentials too.
            redirect_limit=0,
        )
        on_failure.pop_all()
    return stream


def _open_socket(cluster: Cluster) -> socket.socket:
    """With the TLS settings and the proxy of the cluster's other requests."""
    server = urllib3.util.parse_url(cluster.server)
    pool = cluster.pools.connection_from_url(cluster.server)
    proxy = cluster.credentials.proxy if isinstance(cluster.pools, urllib3.ProxyManager) else None
    if proxy and (proxy.scheme, server.scheme) == ("https", "http"):
        raise OSError("an https:// proxy can carry a stream only to an https:// server")
    host, port = (proxy.host, proxy.port) if proxy else (pool.host, pool.port)
    connection = pool.ConnectionCls(host=host, port=port, timeout=_CONNECT_SECONDS, **pool.conn_kw)
    if proxy:
        target_port = server.port or urllib3.connection.port_by_scheme[pool.scheme or ""]
        connection.set_tunnel(server.host or "", target_port, proxy.headers, proxy.scheme)
    try:
        connection.connect()
    except BaseException:
        connection.close()
        raise
    return cast("socket.socket", cast("urllib3.connection.HTTPConnection", connection).sock)


def _read(
    stream: websocket.WebSocket, deadline: float, tick: Callable[[], None]
) -> defaultdict[int, bytes]:
    """The first byte of each message is its channel."""
    channels: defaultdict[int, bytes] = defaultdict(bytes)
    stream.settimeout(_TICK_SECONDS)
    while time.monotonic() < deadline:
        tick()
        try:
            opcode, data = stream.recv_data(control_frame=True)
        except websocket.WebSocketTimeoutException:
            continue
        except websocket.WebSocketConnectionClosedException:
            return channels
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            return channels
        if opcode == websocket.ABNF.OPCODE_BINARY and data:
            channels[data[0]] += data[1:]
    raise TimeoutError("the command did not end in time")


def _exit_code(subject: str, status: Object) -> int:
    if status.get("status") == "Success":
        return 0
    for cause in dig(status, "details", "causes") or ():
        if cause.get("reason") == "ExitCode":
            return int(cause["message"])
    raise failure(f"{subject}: {status.get('message') or 'the stream ended with no exit code'}")

"""The API server's one way out, to webhooks and kubelets: a proxy, as on a managed cluster.

So a webhook needs no port on this machine, and a controller cannot have the API server call one.
"""

import json
import os
import socketserver
from http import HTTPStatus
from pathlib import Path

from aicr.sandbox.containers.network import Dial, relay
from aicr.sandbox.credentials import QuietHandler, StoppableServer

_SOCKET = "egress.sock"


def write_config(folder: Path) -> str:
    """Returns the flag for an API server that runs in that folder."""
    connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": _SOCKET}}}
    config = {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [
            {"name": name, "connection": connection} for name in ("cluster", "controlplane")
        ],
    }
    (folder / "egress.json").write_text(json.dumps(config))
    return "--egress-selector-config-file=egress.json"


class EgressProxy(StoppableServer, socketserver.UnixStreamServer):
    def __init__(self, folder: Path, dial: Dial) -> None:
        self.dial = dial
        # The folder's own path may be longer than a socket's can be.
        descriptor = os.open(folder, os.O_PATH)
        try:
            super().__init__(f"/proc/self/fd/{descriptor}/{_SOCKET}", _Tunnel)
        finally:
            os.close(descriptor)


class _Tunnel(QuietHandler):
    server: EgressProxy

    def do_CONNECT(self) -> None:  # noqa: N802
        host, _, port = self.path.rpartition(":")
        try:
            far = self.server.dial((host, int(port)))
        except OSError as error:
            # The API server passes on the status line, and not the body.
            self.send_response(HTTPStatus.BAD_GATEWAY, error.strerror or str(error))
            self.end_headers()
            return
        self.send_response_only(HTTPStatus.OK)
        self.end_headers()
        self.connection.settimeout(None)
        relay(self.connection.dup(), far)

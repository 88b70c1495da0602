"""The kubelet's port, which the API server calls for ``kubectl logs`` and ``kubectl exec``."""

import socketserver
import ssl
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from aicr.sandbox.api import LOOPBACK
from aicr.sandbox.credentials import Credentials


class LogServer(socketserver.ThreadingTCPServer):
    """It answers only a client that holds the sandbox's key."""

    daemon_threads = True
    request_queue_size = 128
    timeout = 0.1

    def __init__(self, credentials: Credentials) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=credentials.certificate)
        tls.load_cert_chain(credentials.certificate, credentials.key)
        tls.verify_mode = ssl.CERT_REQUIRED
        # The handshake is left to the request's thread, so that a silent client blocks no other.
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A client that hangs up or has no certificate sees its own error.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        match urlsplit(self.path).path.split("/"):
            case ["", "containerLogs", namespace, pod, container]:
                text = f"pod {namespace}/{pod} is simulated: container {container} was not run"
                self._answer(HTTPStatus.OK, text)
            case _:
                self.do_POST()

    def do_POST(self) -> None:
        text = "pods are simulated: there is no container to exec in, attach or forward to"
        self._answer(HTTPStatus.NOT_IMPLEMENTED, text)

    def _answer(self, status: HTTPStatus, text: str) -> None:
        body = f"aicr sandbox: {text}\n".encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error belongs to the user's command."""

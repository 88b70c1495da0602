"""The keys, token and kubeconfig of one sandbox, and HTTPS on loopback with those keys."""

import base64
import datetime
import ipaddress
import json
import secrets
import socketserver
import ssl
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from aicr.sandbox.api import LOOPBACK

CONTEXT = "aicr-sandbox"


class Credentials(NamedTuple):
    # Self-signed: it is the authority, the serving certificate and the kubelet's client at once.
    certificate: Path
    key: Path
    service_account_key: Path
    token_file: Path
    token: str

    @property
    def ca_bundle(self) -> str:
        return base64.b64encode(self.certificate.read_bytes()).decode()

    def write_kubeconfig(self, path: Path, server: str) -> Path:
        cluster = {"server": server, "certificate-authority-data": self.ca_bundle}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": CONTEXT, "cluster": cluster}],
            "users": [{"name": CONTEXT, "user": {"token": self.token}}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
            "current-context": CONTEXT,
        }
        return _write_private(path, json.dumps(config, indent=2))


def create(folder: Path) -> Credentials:
    certificate, key = _self_signed()
    token = secrets.token_hex(32)
    return Credentials(
        certificate=_write_private(folder / "tls.crt", certificate),
        key=_write_private(folder / "tls.key", key),
        service_account_key=_write_private(folder / "sa.key", _self_signed()[1]),
        token_file=_write_private(folder / "tokens.csv", f"{token},admin,admin,system:masters\n"),
        token=token,
    )


def _write_private(path: Path, text: str) -> Path:
    path.touch(mode=0o600)
    path.write_text(text)
    return path


def _self_signed() -> tuple[str, str]:
    """A certificate for loopback and its key, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, CONTEXT)])
    now = datetime.datetime.now(datetime.UTC)
    address = x509.IPAddress(ipaddress.ip_address(LOOPBACK))
    # Python 3.13 verifies strictly: an authority needs a key usage and a key identifier.
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem).decode(), private.decode()


class QuietHandler(BaseHTTPRequestHandler):
    timeout = 10

    def send_text(
        self, status: HTTPStatus, text: str, content_type: str = "text/plain; charset=utf-8"
    ) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error belongs to the user's command."""


class StoppableServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128
    timeout = 0.1

    def serve_until(self, stop: threading.Event) -> None:
        with self:
            while not stop.is_set():
                self.handle_request()


class TlsServer(StoppableServer):
    def __init__(
        self, credentials: Credentials, handler: type[QuietHandler], *, wants_certificate: bool
    ) -> None:
        super().__init__((LOOPBACK, 0), handler)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=credentials.certificate)
        tls.load_cert_chain(credentials.certificate, credentials.key)
        tls.verify_mode = ssl.CERT_REQUIRED if wants_certificate else ssl.CERT_NONE
        # The handshake is left to the request's thread, so that a silent client blocks no other.
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A client that hangs up or has no certificate sees its own error.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

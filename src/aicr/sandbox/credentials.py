"""Keys, a token and a kubeconfig that last as long as one sandbox."""

import base64
import datetime
import ipaddress
import json
import secrets
from pathlib import Path
from typing import NamedTuple

from aicr.errors import UnavailableError
from aicr.sandbox.api import LOOPBACK
from aicr.tools.programs import EXTRA_HINT

CONTEXT = "aicr-sandbox"


class Credentials(NamedTuple):
    # Self-signed: it is the authority, the serving certificate and the kubelet's client at once.
    certificate: Path
    key: Path
    service_account_key: Path
    token_file: Path
    token: str


def create(folder: Path) -> Credentials:
    try:
        certificate, key = _self_signed()
    except ImportError as error:
        message = "the sandbox needs the cryptography package, which is not installed"
        raise UnavailableError(message, hint=EXTRA_HINT) from error
    token = secrets.token_hex(32)
    return Credentials(
        certificate=_write_private(folder / "tls.crt", certificate),
        key=_write_private(folder / "tls.key", key),
        service_account_key=_write_private(folder / "sa.key", _self_signed()[1]),
        token_file=_write_private(folder / "tokens.csv", f"{token},admin,admin,system:masters\n"),
        token=token,
    )


def write_kubeconfig(path: Path, server: str, credentials: Credentials) -> Path:
    authority = base64.b64encode(credentials.certificate.read_bytes()).decode()
    cluster = {"server": server, "certificate-authority-data": authority}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": CONTEXT, "user": {"token": credentials.token}}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
        "current-context": CONTEXT,
    }
    return _write_private(path, json.dumps(config, indent=2))


def _write_private(path: Path, text: str) -> Path:
    path.touch(mode=0o600)
    path.write_text(text)
    return path


def _self_signed() -> tuple[str, str]:
    """A certificate for loopback and its key, as PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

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

"""Certificates as older clusters and companies have them: valid to Go, and not by RFC 5280."""

import datetime
import ipaddress
import ssl
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NAME = "cluster.invalid"
_PEM = serialization.Encoding.PEM


class Chain(NamedTuple):
    root: Path
    intermediate: Path
    server: ssl.SSLContext


def lax_chain(folder):
    """No key usage and no key identifiers, and the basic constraints are not critical."""
    issuer = None
    for name in ("root", "intermediate", "server"):
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        issuer_name, issuer_key = issuer or (subject, key)
        hosts = [x509.DNSName(NAME), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        is_server = name == "server"
        extension = (
            x509.SubjectAlternativeName(hosts) if is_server else x509.BasicConstraints(True, None)
        )
        builder = x509.CertificateBuilder(
            issuer_name,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            now - day,
            now + day,
        )
        signed = builder.add_extension(extension, critical=False).sign(issuer_key, hashes.SHA256())
        (folder / f"{name}.crt").write_bytes(signed.public_bytes(_PEM))
        issuer = subject, key
    private = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with (folder / "server.crt").open("ab") as file:
        file.write((folder / "intermediate.crt").read_bytes() + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.crt")
    return Chain(folder / "root.crt", folder / "intermediate.crt", context)

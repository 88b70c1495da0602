"""A web server on loopback that can be told to misbehave, and chart archives to put on it."""

import base64
import datetime
import hashlib
import io
import ipaddress
import os
import ssl
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from aicr.core.charts import RemoteChart
from support.charts import ECHO, chart_yaml


class Answer(NamedTuple):
    status: int = 200
    body: bytes = b""
    headers: dict = {}
    # It promises the whole body and sends half.
    is_cut: bool = False


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def tarball(*members):
    """Each is a TarInfo, or a path and its text."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                tar.addfile(member)
            else:
                info, data = tarfile.TarInfo(member[0]), member[1].encode()
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def archive(name="app", version="1.0.0", template=ECHO):
    chart = chart_yaml(name, version)
    return tarball((f"{name}/Chart.yaml", chart), (f"{name}/templates/a.yaml", template))


def self_signed(folder):
    """A certificate for 127.0.0.1, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=charts"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "tls.crt").write_bytes(certificate.public_bytes(pem))
    (folder / "tls.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return folder / "tls.crt", folder / "tls.key"


class Site:
    def __init__(self, tls=None, *, wants_client_certificate=False):
        self.files = {}
        # By path: what to answer, once each, before the file is served.
        self.first = {}
        # USER:PASSWORD, if it asks for one.
        self.login = None
        # Is called with the path of each request, before it is answered.
        self.on_request = lambda path: None
        # Each one's path and the login that came with it.
        self.requests = []
        self._entries = {}
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                answer = site._answer(self.path, self.headers.get("Authorization"))
                self.send_response(answer.status)
                for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(
                        answer.body[: len(answer.body) // 2 if answer.is_cut else None]
                    )

            def do_HEAD(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            if wants_client_certificate:
                context.load_verify_locations(tls[0])
                context.verify_mode = ssl.CERT_REQUIRED
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name="app", version="1.0.0", data=None, **entry):
        data, file = data or archive(name, version), f"{name}-{version}.tgz"
        self.files[f"/{file}"] = Answer(body=data)
        entry = {"name": name, "version": version, "urls": [file], "digest": sha256(data), **entry}
        self._entries.setdefault(name, []).append(entry)
        index = yaml.safe_dump({"apiVersion": "v1", "entries": self._entries})
        self.files["/index.yaml"] = Answer(body=index.encode())
        return RemoteChart(self.url, name, version)

    def count(self, path):
        return [asked for asked, _ in self.requests].count(path)

    def logins(self):
        return {login for _, login in self.requests}

    def _answer(self, path, authorization):
        login = authorization and base64.b64decode(authorization.split()[1]).decode()
        self.requests.append((path, login))
        self.on_request(path)
        if self.login and login != self.login:
            return Answer(401, headers={"WWW-Authenticate": 'Basic realm="charts"'})
        if self.first.get(path):
            return self.first[path].pop(0)
        return self.files.get(path, Answer(404))


@pytest.fixture
def site(own_cache):
    with Site() as serving:
        yield serving


@pytest.fixture
def own_cache(tmp_path, monkeypatch, helm4):
    """An empty cache, none of the user's logins, and a Helm that needs no download."""
    monkeypatch.setenv("PATH", f"{helm4.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("AICR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HELM_CONFIG_HOME", str(tmp_path / "helm"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    for name in list(os.environ):
        if "HELM_REPOSITORY_" in name or name == "HELM_REGISTRY_CONFIG":
            monkeypatch.delenv(name)
    return tmp_path / "cache"

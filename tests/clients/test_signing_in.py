"""Each way of signing in that the sandbox's API server does not take, seen at the wire."""

import base64
import json
import ssl
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from aicr.clients import programs
from aicr.clients.kube.client import Cluster
from aicr.clients.kube.kubeconfig import load_credentials
from aicr.core.errors import AicrError
from aicr.sandbox import credentials
from support.wire import kubeconfig_for


class Handler(BaseHTTPRequestHandler):
    """An API server that says what it was shown, and an identity provider."""

    def do_GET(self):
        if self.path == "/.well-known/openid-configuration":
            self.reply(200, {"token_endpoint": self.server.endpoint})
        else:
            self.reply(200, [self.headers["Authorization"], bool(self.connection.getpeercert())])

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.refreshes.append((self.headers["Authorization"], form))
        self.reply(*self.server.grant)

    def reply(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.keys, self.refreshes = folder, credentials.create(folder), []
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self.keys.certificate)
        tls.verify_mode = ssl.CERT_OPTIONAL
        tls.load_cert_chain(self.keys.certificate, self.keys.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.endpoint = f"{self.url}/token"

    def kubeconfig(self, user):
        cluster = {"server": self.url, "certificate-authority": "tls.crt"}
        return kubeconfig_for(self.folder / "config", cluster, user)

    def open(self, user):
        return Cluster(load_credentials(str(self.kubeconfig(user))))

    def agreed(self, user):
        """What aicr shows, which must be what kubectl shows."""
        ours = shown_by(self.open(user))
        command = [programs.find("kubectl"), "--kubeconfig", self.kubeconfig(user)]
        assert json.loads(subprocess.check_output([*command, "get", "--raw", "/a"])) == ours
        return ours

    def oidc(self, **config):
        usual = {
            "idp-issuer-url": self.url,
            "idp-certificate-authority-data": encoded(self.keys.certificate.read_bytes()),
            "client-id": "aicr",
            "client-secret": "a/b",
            "id-token": id_token(-10),
            "refresh-token": "first-refresh-token",
        }
        config = usual | {key.replace("_", "-"): value for key, value in config.items()}
        return {"auth-provider": {"name": "oidc", "config": config}}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server(tmp_path) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.02,), daemon=True).start()
        yield serving
        serving.shutdown()


def shown_by(cluster):
    return json.loads(cluster.text("/a"))


def encoded(data):
    return base64.b64encode(data).decode()


def id_token(seconds_left):
    claims = json.dumps({"exp": int(time.time()) + seconds_left, "sub": "~~~???"}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


def failure_of(server, user):
    with pytest.raises(AicrError) as raised:
        server.open(user)
    return raised.value.exit_code, raised.value.problems[0].code


@pytest.mark.parametrize("source", ["files", "data", "plugin"])
def test_a_client_certificate_is_presented_and_its_key_is_not_left(server, monkeypatch, source):
    certificate, key = server.keys.certificate.read_text(), server.keys.key.read_text()
    version = "client.authentication.k8s.io/v1beta1"
    status = {"clientCertificateData": certificate, "clientKeyData": key}
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    user = {
        "files": {"client-certificate": "tls.crt", "client-key": "tls.key"},
        "data": {
            "client-certificate-data": encoded(certificate.encode()),
            "client-key-data": encoded(key.encode()),
        },
        "plugin": {"exec": {"apiVersion": version, "command": "printf", "args": ["%s", answer]}},
    }[source]
    (scratch := server.folder / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    assert server.agreed(user) == [None, True]
    assert list(scratch.iterdir()) == []


def test_a_user_and_a_password_are_sent(server):
    user = {"username": "me", "password": "pä:ss"}

    assert server.agreed(user) == [f"Basic {encoded('me:pä:ss'.encode())}", False]


def test_a_token_file_wins_over_a_token_and_is_read_again(server):
    (server.folder / "token").write_text("first\n")
    user = {"token": "stale", "tokenFile": "token"}
    assert server.agreed(user) == ["Bearer first", False]
    cluster = server.open(user)

    (server.folder / "token").write_text("second\n")

    assert shown_by(cluster) == ["Bearer second", False]


def test_an_id_token_that_holds_is_sent_as_it_is(server):
    token = id_token(3600)

    assert server.agreed(server.oidc(id_token=token)) == [f"Bearer {token}", False]
    assert server.refreshes == []


def test_an_expired_id_token_is_refreshed_as_kubectl_does(server):
    server.grant = 200, {"id_token": (token := id_token(3600)), "access_token": "unused"}

    assert server.agreed(server.oidc()) == [f"Bearer {token}", False]
    ours, kubectls = server.refreshes
    assert ours == kubectls


def test_a_client_without_a_secret_names_itself_in_the_form(server):
    server.grant = 200, {"id_token": id_token(3600)}

    server.open(server.oidc(client_secret=""))

    form = {"grant_type": "refresh_token", "refresh_token": "first-refresh-token"}
    assert server.refreshes == [(None, form | {"client_id": "aicr"})]


def test_a_new_refresh_token_takes_the_place_of_the_spent_one(server):
    server.grant = 200, {"id_token": id_token(3600), "refresh_token": "second"}
    file = server.kubeconfig(server.oidc())
    before = file.read_text()

    load_credentials(str(file))

    assert file.read_text() == before.replace("first-refresh-token", "second")


def test_a_refresh_that_is_refused_is_exit_4(server):
    server.grant = 400, {"error": "invalid_grant"}

    assert failure_of(server, server.oidc()) == (4, "oidc-refresh-failed")


def test_a_refresh_token_goes_to_no_untrusted_or_plain_endpoint(server):
    untrusted = server.oidc(idp_certificate_authority_data="")
    assert failure_of(server, untrusted) == (6, "untrusted-certificate")

    server.endpoint = server.endpoint.replace("https:", "http:")
    assert failure_of(server, server.oidc()) == (4, "oidc-refresh-failed")
    assert server.refreshes == []


@pytest.mark.parametrize(
    "user",
    [
        {"auth-provider": {"name": "gcp"}},
        {"tokenFile": "absent"},
        {"token": "two\nlines"},
        {"client-certificate": "tls.crt"},
        {"client-certificate-data": "a", "client-key-data": "a"},
        {"exec": {"command": "true"}},
    ],
)
def test_a_user_that_cannot_sign_in_is_refused_before_any_request(server, user):
    assert failure_of(server, user) == (2, "unusable-context")

"""aicr takes the way to an API server that kubectl takes, and trusts what it trusts."""

import contextlib
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

import pytest

from aicr.clients import http, programs
from aicr.clients.kube.connection import Connection
from aicr.clients.kube.exec import execute
from aicr.clients.proxies import for_cluster
from aicr.core.errors import AicrError, InvalidInputError
from aicr.incluster import crds
from aicr.incluster.api import PodApi
from support.authorities import NAME, lax_chain
from support.errors import raises
from support.pod_exec import answer_exec
from support.proxies import Proxy
from support.wire import kubeconfig_for

pytestmark = pytest.mark.slow

LOGIN = ("corp\\me", "p@ss:/wörd")
BODY = '{"gitVersion": "v1.34.3"}'
POD = {"metadata": {"namespace": "a", "name": "b"}}


class Site(ThreadingHTTPServer):
    """Answers an exec, and any other request with BODY."""

    daemon_threads = True

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        answer_exec(self, lambda command: (3, " ".join(command), ""))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, _pattern, reply):
        self.exec_reply = reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if "/exec?" in self.path:
            self.server.exec_reply(self)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY.encode())

    def log_message(self, *_arguments):
        pass


class Network:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.chain = folder, stack, lax_chain(folder)

    def proxy(self, scheme, login=None):
        tls = self.chain.server if scheme == "https" else None
        return self.stack.enter_context(Proxy(scheme, login, tls))

    def server(self, host, scheme="https"):
        site = self.stack.enter_context(Site(self.chain.server if scheme == "https" else None))
        self.stack.callback(site.shutdown)
        return f"{scheme}://{host}:{site.server_port}"

    def kubeconfig(self, server, **fields):
        cluster = {"server": server, "certificate-authority": str(self.chain.root)}
        cluster |= {key.replace("_", "-"): value for key, value in fields.items()}
        return kubeconfig_for(self.folder / "config", cluster, {"token": "secret"})


@pytest.fixture
def network(tmp_path, monkeypatch):
    programs.find("kubectl")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with contextlib.ExitStack() as stack:
        yield Network(tmp_path, stack)


def url_of(scheme, proxy, login=None):
    user = ":".join(quote(each, safe="") for each in login) + "@" if login else ""
    return f"{scheme}://{user}127.0.0.1:{proxy.port}"


def outcome(kubeconfig, proxy=None):
    """Whether the server answered, and the hosts that the proxy saw. Every client must agree."""

    def by_kubectl():
        command = [programs.find("kubectl"), "--kubeconfig", kubeconfig, "get", "--raw", "/version"]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout == BODY

    def by_request():
        return Connection(str(kubeconfig)).open().text("/version") == BODY

    def by_exec():
        cluster = Connection(str(kubeconfig)).open()
        return execute(cluster, POD, "main", ["echo", "hi"], seconds=60) == (3, "echo hi", "")

    seen, said = {}, ""
    for client in (by_kubectl, by_request, by_exec):
        hosts = proxy.hosts if proxy else []
        hosts.clear()
        try:
            is_answered = client()
        except AicrError as error:
            is_answered = False
            said += unquote(str(error))
        seen[client.__name__] = is_answered, set(hosts)
    assert LOGIN[1] not in said
    assert seen == dict.fromkeys(seen, seen["by_kubectl"])
    return seen["by_kubectl"]


@pytest.mark.parametrize("login", [None, LOGIN])
@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_a_kubeconfigs_proxy_is_used_and_resolves_the_name(network, scheme, login):
    proxy = network.proxy(scheme, login)
    file = network.kubeconfig(network.server(NAME), proxy_url=url_of(scheme, proxy, login))

    assert outcome(file, proxy) == (True, {NAME})


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_server_without_tls_is_reached_through_a_proxy(network, scheme):
    proxy = network.proxy(scheme, LOGIN)
    file = network.kubeconfig(network.server(NAME, "http"), proxy_url=url_of(scheme, proxy, LOGIN))

    assert outcome(file, proxy) == (True, {NAME})


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_refuses_is_not_bypassed(network, scheme):
    proxy = network.proxy(scheme, ("other", "login"))
    file = network.kubeconfig(network.server("127.0.0.1"), proxy_url=url_of(scheme, proxy, LOGIN))

    assert outcome(file, proxy) == (False, set())


@pytest.mark.parametrize("exempt", ["*", "127.0.0.1"])
def test_no_variable_switches_a_kubeconfigs_proxy_off(network, monkeypatch, exempt):
    proxy, other = network.proxy("http"), network.proxy("http")
    monkeypatch.setenv("NO_PROXY", exempt)
    monkeypatch.setenv("no_proxy", exempt)
    monkeypatch.setenv("HTTPS_PROXY", url_of("http", other))
    file = network.kubeconfig(network.server("127.0.0.1"), proxy_url=url_of("http", proxy))

    assert outcome(file, proxy) == (True, {"127.0.0.1"})


@pytest.mark.parametrize("url", ["socks4://127.0.0.1:{}", "socks5h://127.0.0.1:{}", "127.0.0.1:{}"])
def test_a_proxy_that_kubectl_cannot_use_is_refused(network, url):
    proxy = network.proxy("socks5")
    file = network.kubeconfig(network.server("127.0.0.1"), proxy_url=url.format(proxy.port))

    assert outcome(file, proxy) == (False, set())
    with raises(InvalidInputError, "invalid-proxy", at="config:1"):
        Connection(str(file)).open()


# A connection to 0.0.0.0 stays on loopback, yet Go does not exempt it from proxies.
@pytest.mark.parametrize(
    ("host", "variables", "is_proxied"),
    [
        ("0.0.0.0", {"HTTPS_PROXY": "http://{proxy}"}, True),
        ("0.0.0.0", {"https_proxy": "{proxy}"}, True),
        ("0.0.0.0", {"HTTPS_PROXY": "socks5h://{proxy}"}, True),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "https_proxy": "socks5://{proxy}"}, True),
        ("0.0.0.0", {"HTTP_PROXY": "{proxy}", "ALL_PROXY": "http://{proxy}"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "no_proxy": "a.invalid, 0.0.0.0/8"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "0.0.0.0:{port}"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "0.0.0.0:1,.0,"}, True),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "*"}, False),
        (NAME, {"HTTPS_PROXY": "{proxy}", "NO_PROXY": f".{NAME},luster.invalid"}, True),
        ("127.0.0.1", {"HTTPS_PROXY": "{proxy}"}, False),
        ("localhost", {"HTTPS_PROXY": "{proxy}"}, False),
    ],
)
def test_variables_choose_the_proxy(network, monkeypatch, host, variables, is_proxied):
    is_socks = variables.get("HTTPS_PROXY", "").startswith("socks")
    proxy, server = network.proxy("socks5" if is_socks else "http"), network.server(host)
    for name, value in variables.items():
        port = server.rpartition(":")[2]
        monkeypatch.setenv(name, value.format(proxy=f"127.0.0.1:{proxy.port}", port=port))

    file = network.kubeconfig(server, tls_server_name=NAME)

    assert outcome(file, proxy) == (True, {host} if is_proxied else set())


@pytest.mark.parametrize(
    ("server", "exempt"),
    [
        ("https://a.example.com", "example.com"),
        ("https://a.example.com", ".example.com"),
        ("https://a.example.com", "*.example.com"),
        ("https://A.example.com", "a.EXAMPLE.com:443"),
        ("https://[fd00::1]:6443", "fd00::/8"),
        ("https://[fd00::1]:6443", "[fd00::1]:6443"),
        ("https://[::1]:6443", ""),
    ],
)
def test_a_domain_or_an_ipv6_address_can_be_exempt(server, exempt):
    variables = {"HTTPS_PROXY": "proxy:3128", "NO_PROXY": exempt}

    assert for_cluster(server, variables) is None
    assert for_cluster("https://example.org", variables) == ("http", "proxy", 3128, None)


@pytest.mark.parametrize("authority", ["root", "intermediate"])
def test_every_client_trusts_the_authorities_that_kubectl_trusts(network, monkeypatch, authority):
    server, trusted = network.server("127.0.0.1"), getattr(network.chain, authority)
    file = network.kubeconfig(server, certificate_authority=str(trusted))
    port = int(server.rpartition(":")[2])

    assert outcome(file) == (True, set())
    assert PodApi("127.0.0.1", port, trusted, str).request("GET", "/version")["gitVersion"]
    monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
    assert http.fetch(server, 100) == BODY.encode()
    assert crds._download(server) == BODY.encode()


@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
def test_another_authority_or_name_is_refused_unless_the_kubeconfig_says_so(network, tmp_path):
    (tmp_path / "other").mkdir()
    server, other = network.server("127.0.0.1"), str(lax_chain(tmp_path / "other").root)
    unverified = {"certificate_authority": "", "insecure_skip_tls_verify": True}

    assert outcome(network.kubeconfig(server, certificate_authority=other)) == (False, set())
    assert outcome(network.kubeconfig(server, tls_server_name="server")) == (False, set())
    assert outcome(network.kubeconfig(server, **unverified)) == (True, set())

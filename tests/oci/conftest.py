import contextlib
import http.client
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aicr.clients.oci.references import Reference
from support.registry import Registry


class Front(ThreadingHTTPServer):
    """A proxy before the real registry. `rule(request)` gives an answer, or None to pass it on.

    An answer is (status, headers, body).
    """

    daemon_threads = True

    def __init__(self, registry):
        super().__init__(("127.0.0.1", 0), _Request)
        self.registry, self.host = registry, f"127.0.0.1:{self.server_port}"
        self.rule, self.seen = lambda _request: None, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reference(self, path):
        return Reference.parse(f"{self.host}/{path}")

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Request(BaseHTTPRequestHandler):
    def respond(self):
        self.line = f"{self.command} {self.path}"
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.line, self.headers["Authorization"]))
        status, headers, body = self.server.rule(self) or self.passed_on()
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def passed_on(self):
        with contextlib.closing(http.client.HTTPConnection(self.server.registry.host)) as real:
            real.request(self.command, self.path, self.body, dict(self.headers))
            answer = real.getresponse()
            headers = {k: v for k, v in answer.getheaders() if k != "Transfer-Encoding"}
            return answer.status, headers, answer.read()

    do_GET = do_HEAD = do_POST = do_PUT = respond  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def registry():
    with Registry() as running:
        yield running


@pytest.fixture
def front(registry):
    with Front(registry) as proxy:
        yield proxy


@pytest.fixture
def elsewhere(registry):
    with Front(registry) as proxy:
        yield proxy


@pytest.fixture(autouse=True)
def docker(tmp_path, monkeypatch):
    """An empty DOCKER_CONFIG."""
    (tmp_path / "docker").mkdir()
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    return tmp_path / "docker"


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the client would have slept."""

    class Clock(list):
        sleep, monotonic = list.append, time.monotonic

    clock = Clock()
    monkeypatch.setattr("aicr.clients.http.time", clock)
    return clock

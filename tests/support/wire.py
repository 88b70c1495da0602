"""A proxy on loopback before the sandbox's API server, which answers some requests itself.

It stands in for faults of the network, and for what the API server would pass on to a pod.
"""

import base64
import contextlib
import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

import urllib3

from support.commands import load

DROP = object()


def status(code, message="injected"):
    return code, {"kind": "Status", "apiVersion": "v1", "code": code, "message": message}


def kubeconfig_for(file, cluster, user):
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
    }
    file.write_text(json.dumps(config))
    return file


class Wire(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, sandbox, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        config = load(sandbox.kubeconfig)
        authority = base64.b64decode(config["clusters"][0]["cluster"]["certificate-authority-data"])
        tls = ssl.create_default_context(cadata=authority.decode())
        self.api_server = urllib3.HTTPSConnectionPool(
            "127.0.0.1", sandbox.api.port, ssl_context=tls, maxsize=16, retries=False
        )
        self.rules = []
        # "METHOD /path?query" of each request, unquoted.
        self.seen = []
        server = {"server": f"http://127.0.0.1:{self.server_port}"}
        user = config["users"][0]["user"]
        self.kubeconfig = kubeconfig_for(folder / "wire.kubeconfig", server, user)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, pattern, reply):
        """The last rule whose pattern is found in "METHOD /path?query" wins.

        A reply is (status, body), DROP, or None to pass the request on; or a function that
        gives one from the request's handler, which has `line` and `body`.
        """
        self.rules.insert(0, (pattern, reply))

    def close(self):
        self.shutdown()
        self.server_close()
        self.api_server.close()


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        self.line = f"{self.command} {unquote_plus(self.path)}"
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self.line)
        rules = self.server.rules
        reply = next((reply for pattern, reply in rules if re.search(pattern, self.line)), None)
        reply = reply(self) if callable(reply) else reply
        if reply is DROP:
            return
        code, body = reply or self.passed_on()
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        data = body.encode() if isinstance(body, str) else body
        with contextlib.suppress(ConnectionError):
            self.send_response(code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def passed_on(self):
        response = self.server.api_server.urlopen(
            self.command, self.path, self.body or None, dict(self.headers)
        )
        return response.status, response.data

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

    def log_message(self, *_arguments):
        pass

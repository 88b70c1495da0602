"""The program in the tests' own image. Its first argument names what it does."""

import http.client
import http.server
import json
import os
import signal
import socket
import ssl
import sys
import threading
import time
from pathlib import Path

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def post(resource, body):
    """As its own ServiceAccount. Returns the status."""
    tls = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
    host, port = (os.environ[f"KUBERNETES_SERVICE_{key}"] for key in ("HOST", "PORT"))
    connection = http.client.HTTPSConnection(host, int(port), context=tls)
    path = f"/api/v1/namespaces/{(ACCOUNT / 'namespace').read_text()}/{resource}"
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}"}
    connection.request("POST", path, json.dumps(body), headers)
    return connection.getresponse().status


def outcome(act):
    try:
        return act() or "done"
    except OSError as error:
        return error.strerror


class Webhook(http.server.BaseHTTPRequestHandler):
    """It admits a Widget whose size is not negative. From v1 to v2, `size` becomes `width`."""

    def do_GET(self):
        self.answer({})

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        if review["kind"] == "ConversionReview":
            wanted = request["desiredAPIVersion"]
            key = "size" if wanted.endswith("v1") else "width"
            converted = [
                each | {"apiVersion": wanted, "spec": {key: max(each["spec"].values())}}
                for each in request["objects"]
            ]
            response = {"convertedObjects": converted, "result": {"status": "Success"}}
        else:
            is_allowed = min(request["object"]["spec"].values()) >= 0
            response = {"allowed": is_allowed, "status": {"message": "a size cannot be negative"}}
        self.answer(review | {"response": response | {"uid": request["uid"]}})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def serve():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain("/certificates/tls.crt", "/certificates/tls.key")
    server = http.server.ThreadingHTTPServer(("0.0.0.0", 8443), Webhook)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


def report(*arguments):
    """What it was given, and then each change of /config."""
    statuses = [post(each, {"metadata": {"name": "made"}}) for each in ("configmaps", "secrets")]
    print(json.dumps({"arguments": arguments, "variables": dict(os.environ), "posts": statuses}))
    shown = None
    while True:
        files = {each.name: each.read_text() for each in Path("/config").glob("[!.]*")}
        if files != shown:
            print(json.dumps(shown := files))
        time.sleep(0.1)


def look_around(file, port):
    attempts = {
        "read": lambda: Path(file).read_text(),
        "host path": lambda: str(list(Path("/host").iterdir())),
        "connect": lambda: socket.create_connection(("127.0.0.1", int(port))).close(),
        "write root": lambda: Path("/new").touch(),
        "write image": lambda: Path(__file__).write_text(""),
        "write tmp": lambda: Path("/tmp/new").touch(),
        "interfaces": lambda: [name for _, name in socket.if_nameindex() if name[-1] != "0"],
        "processes": lambda: [each.name for each in Path("/proc").glob("[0-9]*")],
    }
    print(json.dumps({name: outcome(act) for name, act in attempts.items()}))


def leave_a_note():
    time.sleep(0.5)
    Path("/config/note").write_text("left")


def crash():
    sys.exit("no such flag: --old")


def hang(*_marks):
    """It ignores SIGTERM, and has a child in a session of its own."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with socket.create_server(("0.0.0.0", 8443)):
        if not os.fork():
            os.setsid()
        threading.Event().wait()


def grow():
    held = b"x" * 2**26
    time.sleep(len(held))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    globals()[sys.argv[1]](*sys.argv[2:])

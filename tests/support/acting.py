"""Standing in for a controller, or for a server that the API server calls, while a check runs."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aicr.clients.kube.errors import ClusterError


def on_each(validation, path, act):
    """Call `act` with each object under the path that a check has made, until it returns true."""
    stop, done = threading.Event(), set()

    def reconcile():
        for found in validation.api.items(path, "aicr.run/run-id"):
            if found["metadata"]["uid"] not in done and act(found):
                done.add(found["metadata"]["uid"])

    def work():
        while not stop.wait(0.1):
            try:
                reconcile()
            except ClusterError as error:
                # The check is cleaning up, or has changed the object.
                if error.status not in (403, 404, 409):
                    raise

    done.update(found["metadata"]["uid"] for found in validation.api.items(path))
    thread = threading.Thread(target=work)
    thread.start()
    validation.callback(thread.join)
    validation.callback(stop.set)


def serve_tls(validation, answer):
    """The loopback port at which `answer(path, body)` replies, with the sandbox's certificate."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(self.path.partition("?")[0], json.loads(body or "{}"))
            data = json.dumps(reply).encode()
            self.send_response(200 if reply else 404)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = respond  # noqa: N815

        def log_message(self, *_arguments):
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    folder = validation.sandbox.folder
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    validation.callback(server.server_close)
    validation.callback(server.shutdown)
    return server.server_port

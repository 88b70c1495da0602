import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.commands import aicr


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/").partition("?")[0]
        body = self.server.recipe
        allowed = name != "private" or self.headers["Authorization"] == "Basic bWU6c2VjcmV0"
        self.send_response(int(name) if name.isdecimal() else 200 if allowed else 401)
        self.send_header("Location", "/recipe")
        self.send_header("Content-Length", {"huge": 2**40, "cut": 2**20}.get(name, len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def query():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.recipe = aicr("recipe", "--service", "kind").out.encode()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def run(path, credentials=""):
            url = f"http://{credentials}127.0.0.1:{server.server_port}/{path}"
            return aicr("query", "-r", url, "--selector", "criteria.service")

        yield run
        server.shutdown()


@pytest.mark.parametrize("path", ["recipe", "302", "private"])
def test_a_recipe_is_read_from_a_url(query, path):
    assert query(path, "me:secret@") == (0, "kind\n", "")


@pytest.mark.parametrize(
    ("path", "code"), [("404", 3), ("403", 4), ("500", 6), ("429", 7), ("cut", 6), ("huge", 2)]
)
def test_a_failure_has_its_exit_code_and_shows_no_credentials(query, path, code):
    problem = {"cut": "cut-short", "huge": "too-large"}.get(path, f"http-{path}")

    result = query(f"{path}?token=secret", "me:secret@")

    result.fails_with(problem, at=f"/{path}", exit_code=code)
    assert "secret" not in result.err

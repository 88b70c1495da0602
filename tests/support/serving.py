"""The real aicrd on loopback, and a client that adds nothing of its own."""

import http.client
import io
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from aicr.core.errors import Problem
from support.commands import problem_among

AICRD = Path(sys.executable).with_name("aicrd")
EKS = {"service": "eks", "accelerator": "h100", "os": "ubuntu", "intent": "training"}
TOKEN = "a-token-for-the-tests"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self, status=200):
        assert self.status == status, self.body
        return json.loads(self.body)

    def archive(self):
        assert self.status == 200, self.body
        return zipfile.ZipFile(io.BytesIO(self.body))

    def files(self):
        archive = self.archive()
        return {name: archive.read(name) for name in archive.namelist()}

    def fails_with(self, code, *, at=None, naming=(), status=400):
        error = self.json(status)
        problems = [
            Problem(e["message"], e.get("at"), e.get("hint"), e.get("code", ""))
            for e in error["details"]["problems"]
        ]
        problem_among(problems, code, at=at, naming=naming)
        return error


def environment(**variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "AICR_CACHE_DIR"
        or not (name.upper().startswith("AICR_") or name.upper().endswith("_PROXY"))
    }
    usual = {"PORT": 0, "AICR_RATE_LIMIT": 0, "AICR_BUNDLE_WORKERS": 1}
    return inherited | {name: str(value) for name, value in (usual | variables).items()}


def refusal_to_start(*arguments, code=2, **variables):
    done = subprocess.run(
        [AICRD, *map(str, arguments)],
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == code, done.stderr
    return done.stderr


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def recipe_of(**ref):
    app = {"name": "app", "namespace": "app", "source": "https://charts.example.com"}
    return {"kind": "RecipeResult", "componentRefs": [app | {"version": "1.0.0"} | ref]}


class Server:
    def __init__(self, *arguments, **variables):
        self._command = [AICRD, *map(str, arguments)]
        self._variables = environment(**{"AICR_SHUTDOWN_DELAY_SECONDS": 0} | variables)

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(self._command, env=self._variables, stderr=log)
        try:
            until(self._is_ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)
        self._folder.cleanup()

    def log(self):
        return self._log.read_text()

    def send(self, method, path, query=(), body=None, headers=None):
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | (headers or {})
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, query=(), **more):
        return self.send("GET", path, query, **more)

    def bundle(self, recipe, query=(), **more):
        return self.send("POST", "/v1/bundle", query, recipe, **more)

    def _is_ready(self):
        assert self.process.poll() is None, self.log()
        for line in self.log().splitlines(keepends=True):
            if '"url"' in line and line.endswith("\n"):
                self.url = json.loads(line)["url"]
                self.port = int(self.url.rpartition(":")[2])
                try:
                    return self.get("/ready").status == 200
                except ConnectionError:
                    return False
        return False

"""Evidence from a real `aicr validate`, of an API server that has one Deployment and no more."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support.checking import Checking, workload
from support.commands import Data, aicr, problem_among, snapshot_document
from support.wire import kubeconfig_for, status

IMAGE = "example.com/app:1"

_HEALTHY = {
    "metadata": {"name": "gpu-operator", "namespace": "gpu-operator", "generation": 1},
    "spec": {"replicas": 1},
    "status": {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1},
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        code, body = self.server.answer
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Change `overrides`, `ref`, `phases`, `snapshot` or `answer` before `validate`."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        self.folder, self.out, self.data = folder, folder / "evidence", Data(folder)
        self.seen, self.answer = [], (200, _HEALTHY)
        self.overrides, self.ref = {}, {}
        self.phases = {"deployment": {"checks": ["operator-health"]}}
        self.snapshot = snapshot_document({"K8s.server": {"version": "v1.34.3"}})
        self.checking = Checking(self.data)
        self.chart = self.checking.component("gpu-operator", workload("Deployment", "gpu-operator"))

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def forbid(self, message):
        self.answer = status(403, message)

    def recipe(self):
        data = self.data
        helm = {
            "defaultRepository": "https://charts.example.com",
            "defaultVersion": "1.0.0",
            "defaultNamespace": "gpu-operator",
        }
        data.registry({"name": "gpu-operator", "helm": helm})
        ref = {"name": "gpu-operator", "overrides": self.overrides, **self.ref}
        data.overlay("base", componentRefs=[ref])
        return data.acme(validation=self.phases)

    def validate(self, *flags):
        server = {"server": f"http://127.0.0.1:{self.server_port}"}
        kubeconfig = kubeconfig_for(self.folder / "kubeconfig", server, {"token": "test"})
        snapshot = self.data.write("../snapshot.json", self.snapshot)
        inputs = ("-r", self.recipe(), "-s", snapshot, *self.data.flags)
        return aicr("validate", *inputs, "-k", kubeconfig, "--check-timeout=1s", *flags)

    def emit(self, *flags):
        charts = ("--charts", self.checking.charts, "--offline")
        return self.validate("--emit-attestation", self.out, *charts, *flags)

    def emitted(self, *flags):
        result = self.emit(*flags)
        assert result.code == 0, result.err
        return self.out

    def read(self, name):
        return json.loads((self.out / "summary-bundle" / name).read_text())


class Verified(NamedTuple):
    code: int
    verdict: dict
    errors: tuple

    def valid(self, *, signed):
        found = self.verdict
        assert (self.code, found["exit"]) == (0, 0), found
        assert (found["signed"], found["pending"], "signer" in found) == (
            signed,
            not signed,
            signed,
        )
        return found

    def invalid(self, cause, code=None, *, at=None, naming=()):
        found = self.verdict
        assert (self.code, found["exit"], found["signed"]) == (2, 2, False), found
        assert (found["failureCause"]["class"], found["pending"]) == (cause, False), found
        if code is not None:
            problem = problem_among(self.errors, code, at=at, naming=naming)
            assert str(problem._replace(hint=None)) in found["problems"]


def verified(*arguments):
    result = aicr("evidence", "verify", "--format=json", *arguments)
    assert result.out, result.err
    return Verified(result.code, json.loads(result.out), result.errors)

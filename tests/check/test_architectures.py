import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aicr.clients.oci.image_platforms import architectures_of_all
from support.checking import Checking, named, node, snapshot_of, workload

RULE = "image-architecture"
DIGEST = "sha256:" + "a" * 64
MIXED = snapshot_of([node("intel"), node("grace", architecture="arm64", gpus=4)])


def index(*architectures):
    return {"manifests": [{"platform": {"architecture": each}} for each in architectures]}


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        here = f"http://127.0.0.1:{self.server.server_port}"
        self.server.asked.append(self.path)
        token = self.headers["Authorization"]
        documents = {
            "/v2/both/manifests/1": index("amd64", "arm64"),
            "/v2/attested/manifests/1": index("amd64", "unknown"),
            "/v2/single/manifests/1": {"config": {"digest": DIGEST}},
            "/v2/huge/manifests/1": " " * 2**22,
            "/v2/odd/manifests/1": [],
        }
        if self.path == "/token?service=stand-in":
            self.answer(200, {"token": "granted"})
        elif self.path == "/storage":
            self.answer(400 if token else 200, {"architecture": "amd64"})
        elif token != "Bearer granted":
            realm = "file:///token" if "misled" in self.path else f"{here}/token"
            self.answer(401, {}, ("WWW-Authenticate", f'Bearer realm="{realm}",service="stand-in"'))
        elif self.path == f"/v2/single/blobs/{DIGEST}":
            self.answer(307, {}, ("Location", f"{here}/storage"))
        else:
            self.answer(200 if self.path in documents else 404, documents.get(self.path))

    def answer(self, status, document, *headers):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def running(kind, name, image, **pod):
    return workload(kind, name, pod={"containers": [{"name": "main", "image": image}], **pod})


def severities(found):
    return {each["object"].rpartition("/")[2]: each["severity"] for each in found}


def test_the_catalog_says_what_an_image_is_built_for(data):
    checking, image = Checking(data), "example.com/tool"
    stated = {image: ["amd64"], f"{image}@{DIGEST}": ["amd64", "arm64"]}
    checking.component(
        "app",
        running("DaemonSet", "everywhere", f"{image}:1"),
        running("DaemonSet", "kept-off", image, nodeSelector={"kubernetes.io/arch": "amd64"}),
        running("DaemonSet", "rebuilt", f"{image}:2@{DIGEST}"),
        running("DaemonSet", "another", f"{image}-arm64:1"),
        running("Deployment", "anywhere", image),
        running("Deployment", "pinned", image, nodeName="grace"),
        entry={"imageArchitectures": stated},
    )
    checking.bundle()

    found = checking.findings(RULE, snapshot=MIXED)

    assert severities(found) == {"everywhere": "error", "anywhere": "error", "pinned": "error"}
    for each in found:
        names = named(each["message"], "amd64", "arm64", "intel", "grace")
        assert names == ["amd64", "arm64", "grace"]


def test_registries_are_asked_only_with_the_switch(data, registry):
    checking, names = Checking(data), ("both", "attested", "single", "absent")
    checking.component("app", *(running("DaemonSet", n, f"{registry.host}/{n}:1") for n in names))
    checking.bundle()

    assert (checking.findings(RULE, snapshot=MIXED), registry.asked) == ([], [])
    offline = checking.run("--inspect-images", snapshot=MIXED)
    offline.fails_with("conflicting-options", at="--inspect-images", naming="--offline")
    found = checking.findings(RULE, "--inspect-images", "--offline=false", snapshot=MIXED)
    assert severities(found) == {"attested": "error", "single": "error", "absent": "warning"}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent", "answered 404"),
        ("huge", "over 4 MiB"),
        ("odd", "names no architecture"),
        ("misled", "HTTPS"),
        ("Not Valid", "not an image's name"),
    ],
)
def test_a_lookup_that_fails_gives_its_reason(registry, name, reason):
    image = f"{registry.host}/{name}:1"

    answers, failures = architectures_of_all([image])

    assert (answers, reason in failures[image]) == ({}, True)

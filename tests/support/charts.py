"""Small charts, a chart repository on loopback, and stacks built by hand."""

import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aicr.bundles.deployers.helm import HELM
from aicr.bundles.stack.model import Component, Release, Stack
from aicr.bundles.stack.values import Values
from aicr.clients.charts.store import _cache_file
from aicr.core.charts import RemoteChart

# A ConfigMap, named after the release, that holds the values which the chart was given.
ECHO = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
"""

# With `held: true`, it is not ready until Cluster.let_go takes its scheduling gate away.
WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      {{- if .Values.held }}
      schedulingGates: [{name: example.com/held}]
      {{- end }}
      containers: [{name: main, image: example.com/app:1}]
"""


def crd(group, *, description="A widget."):
    schema = {"type": "object", "description": description}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return json.dumps(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"widgets.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"plural": "widgets", "kind": "Widget"},
                "versions": [version],
            },
        }
    )


def widget(group, **metadata):
    metadata = {"name": "one", **metadata}
    return json.dumps({"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": metadata})


def chart_yaml(name, version="1.0.0", **more):
    return json.dumps({"apiVersion": "v2", "name": name, "version": version, **more})


class ChartRepository:
    """Serves what `add` is given. A test can hold a download back, or make it fail."""

    def __init__(self):
        self._archives = {}
        self._index = {}
        # By chart name: an Event that a download waits for, and a number of 503s to answer first.
        self.gates = {}
        self.outages = {}
        self.downloads = []
        repository = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = repository._answer(self.path.lstrip("/"))
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for gate in self.gates.values():
            gate.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, files=None, version="1.0.0"):
        files = {"Chart.yaml": chart_yaml(name, version), **(files or {"templates/a.yaml": ECHO})}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for path, text in files.items():
                member = tarfile.TarInfo(f"{name}/{path}")
                member.size, member.mode = len(text.encode()), 0o644
                archive.addfile(member, io.BytesIO(text.encode()))
        file = f"{name}-{version}.tgz"
        if file not in self._archives:
            # The cache outlives a test, and an earlier repository may have had this port.
            _cache_file(RemoteChart(self.url, name, version)).unlink(missing_ok=True)
        self._archives[file] = name, buffer.getvalue()
        entry = {"apiVersion": "v2", "name": name, "version": version, "urls": [file]}
        self._index.setdefault(name, []).append(entry)
        return RemoteChart(self.url, name, version)

    def _answer(self, path):
        if path == "index.yaml":
            return 200, json.dumps({"apiVersion": "v1", "entries": self._index}).encode()
        if path not in self._archives:
            return 404, b""
        name, archive = self._archives[path]
        self.downloads.append(name)
        if name in self.gates:
            self.gates[name].wait(120)
        if self.downloads.count(name) <= self.outages.get(name, 0):
            return 503, b""
        return 200, archive


def release(name, chart, namespace="default", **fields):
    fields = {"component": name, "role": "main", "retries": 0, "timeout_seconds": 60, **fields}
    return Release(name=name, namespace=namespace, chart=chart, **fields)


def component(name, static_values=None, **fields):
    return Component(name, name, Values(), static_values or {}, **fields)


def stack(*releases, components=(), name="test", description="A test.", warnings=()):
    by_name = {each.component: component(each.component) for each in releases}
    by_name |= {each.name: each for each in components}
    return Stack(name, description, by_name, releases, warnings)


def write_bundle(stack, folder):
    for path, text in HELM.render(stack, HELM.options()).files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        file.chmod(0o755 if path.endswith(".sh") else 0o644)
    return folder

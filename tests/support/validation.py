"""Running one check of `aicr validate` against objects that a test has put in the sandbox."""

import contextlib
import json
import uuid
from typing import NamedTuple

from aicr.clients.kube.connection import Connection
from aicr.cluster.validate.selection import PHASE_OF
from support.commands import aicr, chart, snapshot_file
from support.waiting import eventually

# Long enough for any check that is going to pass, and for one that fails at once.
PATIENT = "60s"
# For a check that fails only by waiting in vain.
BRIEF = "1s"


class Outcome(NamedTuple):
    status: str
    message: str
    evidence: str

    def passed(self, *phrases):
        self.ended("passed", *phrases)

    def failed(self, *phrases):
        self.ended("failed", *phrases)

    def ended(self, status, *phrases):
        assert self.status == status, self.message
        for phrase in phrases:
            assert phrase in self.message


class Validation:
    """Every component of the recipe is in `namespace`. What a test makes is undone after it."""

    def __init__(self, sandbox, wire, data):
        self.sandbox, self.wire, self.data = sandbox, wire, data
        self.api = Connection(str(sandbox.kubeconfig)).open()
        self.namespace = f"t{uuid.uuid4().hex[:10]}"
        self.criteria = {"service": "acme"}
        self.readings = {"K8s.server": {"version": "v1.34.3"}}
        self._entries, self._refs = {}, {}
        self._undo = contextlib.ExitStack()
        self.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        eventually(
            lambda: self.api.find(f"/api/v1/namespaces/{self.namespace}/serviceaccounts/default")
        )

    def close(self):
        self._undo.close()

    def component(self, name, values=None, *, entry=None, **ref):
        """Put a component in the recipe. `entry` adds to its registry entry."""
        self._entries[name] = chart(name) | (entry or {})
        self._refs[name] = {"name": name, "namespace": self.namespace, "overrides": values or {}}
        self._refs[name] |= ref

    def create(
        self, api_version, kind, name, *, labels=None, namespace=None, status=None, **fields
    ):
        metadata = {"name": name, "labels": labels or {}} | fields.pop("metadata", {})
        if eventually(lambda: self.api.resource(api_version, kind)).namespaced:
            metadata["namespace"] = namespace or self.namespace
        wanted = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
        made = self.api.create(wanted)
        path = self.api.path_of(made)
        self._undo.callback(self._remove, path, wait="namespace" not in metadata)
        return self.api.send("PATCH", f"{path}/status", {"status": status}) if status else made

    def _remove(self, path, wait):
        self.api.delete(path)
        if wait and not path.startswith("/api/v1/namespaces/"):
            eventually(lambda: self.api.find(path) is None)

    def crd(self, api_version, kind, plural, *, namespaced=True):
        """A stand-in that takes any fields. It goes with its objects when the test ends."""
        group, version = api_version.split("/")
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
        spec = {
            "group": group,
            "scope": "Namespaced" if namespaced else "Cluster",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        }
        metadata = {"annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"}}
        name, definition = f"{plural}.{group}", "CustomResourceDefinition"
        self.create("apiextensions.k8s.io/v1", definition, name, spec=spec, metadata=metadata)
        eventually(lambda: self._serves(api_version, kind))

    def _serves(self, api_version, kind):
        return Connection(str(self.sandbox.kubeconfig)).open().resource(api_version, kind)

    def workload(self, kind, name, *, labels=None, image="example.com/app:1", pod=None, **options):
        """`pod` adds to its pods' spec. With broken=True they never become ready."""
        labels = labels or {"app": name}
        notes = {"sandbox.aicr.run/fail": "true"} if options.pop("broken", False) else {}
        template = {
            "metadata": {"labels": labels, "annotations": notes},
            "spec": {"containers": [{"name": name, "image": image}]} | (pod or {}),
        }
        spec = {"selector": {"matchLabels": labels}, "template": template}
        spec |= options.pop("spec", {})
        return self.create("apps/v1", kind, name, labels=labels, spec=spec, **options)

    def label_node(self, name, labels):
        path = f"/api/v1/nodes/{name}"
        old = self.api.get(path)["metadata"]["labels"]
        undo = {"metadata": {"labels": {key: old.get(key) for key in labels}}}
        self._undo.callback(self.api.send, "PATCH", path, undo)
        self.api.send("PATCH", path, {"metadata": {"labels": labels}})

    def script(self, script):
        """`script(pod)` gives the StandIn of each simulated pod, or None to leave it alone."""
        self._undo.enter_context(self.sandbox.stand_ins.scripted(script))

    def callback(self, function, *arguments):
        self._undo.callback(function, *arguments)

    def command(self, phases, *flags, timeout=PATIENT):
        """The arguments of `aicr validate`, for a recipe with this `validation` section."""
        if not self._refs:
            self.component("app")
        data = self.data
        data.registry(*self._entries.values())
        data.overlay("base", componentRefs=list(self._refs.values()))
        leaf = data.overlay("acme", criteria=self.criteria, validation=phases)
        snapshot = snapshot_file(data.root.parent, self.readings)
        inputs = ("--recipe", leaf, "--snapshot", snapshot, *data.flags)
        cluster = ("--kubeconfig", self.wire.kubeconfig, "--check-timeout", timeout)
        return ["validate", *inputs, *cluster, *flags]

    def run(self, check, *flags, constraints=None, timeout=PATIENT, phase=None):
        listed = [{"name": name, "value": value} for name, value in (constraints or {}).items()]
        phases = {phase or PHASE_OF[check]: {"checks": [check], "constraints": listed}}
        others = [name for name in ("dra-node-coverage",) if name != check]
        has_dra = "nvidia-dra-driver-gpu" in self._refs and "deployment" in phases
        skipped = [f"--skip-check={name}" for name in others if has_dra]
        result = aicr(*self.command(phases, "--yes", *skipped, *flags, timeout=timeout))
        assert result.out, result.err
        tests = json.loads(result.out)["results"]["tests"]
        (test,) = (each for each in tests if each["name"] == check)
        assert result.code == (0 if test["status"] in ("passed", "skipped") else 8), result.err
        assert self.leftovers() == []
        return Outcome(test["status"], test["message"], "\n".join(test.get("stdout", ())))

    def leftovers(self):
        namespaces = self.api.items("/api/v1/namespaces", "aicr.run/run-id")
        return [n["metadata"]["name"] for n in namespaces if n["status"]["phase"] == "Active"]

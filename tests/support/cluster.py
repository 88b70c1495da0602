"""One test's view of the shared sandbox: a namespace of its own, and a bundle's scripts."""

import contextlib
import json
import os
import signal
import subprocess
import uuid
from pathlib import Path

from aicr.sandbox.api import ApiError
from support.waiting import eventually

# Set it to another bash, such as 3.2, to run the scripts under that one.
BASH = os.environ.get("AICR_TEST_BASH", "bash")


def find(api, path):
    try:
        return api.get(path)
    except ApiError as error:
        if error.status != 404:
            raise
        return None


class Script:
    """A running script, in a process group of its own."""

    def __init__(self, command, log, **options):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, start_new_session=True, **options
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def await_output(self, text):
        eventually(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output

    def finish(self, status=0):
        assert self.process.wait(100) == status, self.output
        return self.output

    def has_processes(self):
        try:
            os.killpg(self.process.pid, 0)
        except ProcessLookupError:
            return False
        return True

    def kill_its_helm(self):
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                ours = os.getpgid(int(process.name)) == self.process.pid
                if ours and (process / "comm").read_text() == "helm\n":
                    os.kill(int(process.name), signal.SIGKILL)

    def kill(self):
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Cluster:
    def __init__(self, sandbox, helm, folder):
        self.sandbox = sandbox
        self.api = sandbox.api
        # Also fit to name a stack or an API group, which are not namespaced.
        self.namespace = f"t{uuid.uuid4().hex[:10]}"
        self.folder = folder
        self._scripts = []
        self.use(helm)

    def use(self, helm):
        self.environment = self.sandbox.environment(helm=helm) | {"AICR_RETRY_PAUSE_PERCENT": "0"}

    def close(self):
        for script in self._scripts:
            script.kill()

    def forget_releases(self):
        """Each later deploy.sh and snapshot would read them, and a Job may still be running."""
        self.api.delete(self.path("secrets", "").rstrip("/") + "?labelSelector=owner=helm")
        jobs = self.path("jobs", "", "/apis/batch/v1").rstrip("/")
        self.api.delete(jobs, {"propagationPolicy": "Background"})

    def start(self, path, *arguments, stdin=subprocess.DEVNULL, **variables):
        script = Script(
            [BASH, path, *arguments],
            self.folder / f"script-{len(self._scripts)}.log",
            env=self.environment | {"TMPDIR": str(self.folder)} | variables,
            cwd=self.folder,
            stdin=stdin,
        )
        self._scripts.append(script)
        return script

    def run(self, path, *arguments, status=0, **variables):
        return self.start(path, *arguments, **variables).finish(status)

    def find(self, path):
        return find(self.api, path)

    def path(self, resource, name, api="/api/v1"):
        return f"{api}/namespaces/{self.namespace}/{resource}/{name}"

    def crd(self, group):
        return self.find(f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.{group}")

    def releases(self):
        """The status of the last revision of each release in the namespace."""
        records = self.api.items(self.path("secrets", "").rstrip("/"), labelSelector="owner=helm")
        labels = sorted(
            (record["metadata"]["labels"] for record in records), key=lambda x: int(x["version"])
        )
        return {each["name"]: each["status"] for each in labels}

    def values(self, release):
        """What a release of the ECHO chart was given."""
        return json.loads(self.api.get(self.path("configmaps", release))["data"]["values"])

    def await_held(self, release):
        path = self.path("deployments", release, "/apis/apps/v1")
        eventually(lambda: "schedulingGates" in json.dumps((self.find(path) or {}).get("spec")))

    def let_go(self, release):
        patch = {"spec": {"template": {"spec": {"schedulingGates": None}}}}
        self.api.patch(self.path("deployments", release, "/apis/apps/v1"), patch)

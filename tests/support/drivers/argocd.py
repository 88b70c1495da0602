import contextlib
import subprocess
import time

from aicr.core.documents.tree import lookup
from aicr.sandbox.api import ApiError
from support import argo_cd
from support.argo_cd import APPLICATIONS
from support.drivers import BaseDriver


def with_usual_retries(flags):
    """For a chart with a CRD, which the driver's one quick retry is too little for.

    Before 3.5, Argo CD takes a CRD that is still being established for Degraded, and fails the
    sync. It sees CRDs through a cache that stands still while it reloads the API's schemas.
    """
    return tuple(flag for flag in flags if not flag.startswith("--argocd-sync-retry-"))


class Driver(BaseDriver):
    """Runs the commands of the bundle's README, and stands in for the repository's webhook."""

    limits = {
        "test_an_install_time_edit_reaches_the_component_and_its_gate": "it has no --dynamic",
    }

    def __init__(self, cluster, root, helm):
        super().__init__(cluster, root, helm)
        argo_cd.start(cluster.sandbox)
        self.parent, self.prefix = cluster.namespace, f"{cluster.namespace}-"
        self.repository = root.with_name("repository.git")
        self._git("init", "--initial-branch=main")

    def flags(self):
        return (
            f"--repo=file://{self.repository}",
            f"--repo-path={self.root.name}",
            f"--app-name={self.parent}",
            f"--argocd-name-prefix={self.prefix}",
            "--argocd-sync-retry-limit=1",
            "--argocd-sync-retry-backoff-duration=1s",
        )

    def start(self):
        failed = [name for name, each in self.applications().items() if _has_failed(each)]
        self._git("add", "--all", self.root.name)
        is_retry = not self._git("diff", "--cached", "--name-only")
        self._git("commit", "--allow-empty", "--message=Bundle")
        self.revision = self._git("rev-parse", "HEAD")
        self.follow_readme("Install and upgrade")
        for name in self.applications():
            self._refresh(name)
        for name in failed if is_retry else ():
            self.follow_readme("Retry", APPLICATION=name)

    def finish(self):
        deadline, reminder = time.monotonic() + 240, time.monotonic() + 30
        while time.monotonic() < deadline:
            self.cluster.sandbox.check()
            found = self.applications()
            if time.monotonic() > reminder:
                reminder += 30
                self._remind_of_crds(found)
            parent = found[self.parent]
            # Until the parent has synced, a child's failure may be that of an older bundle.
            counted = found.values() if self._has_settled(parent) else [parent]
            if any(map(_has_failed, counted)):
                return False
            if all(map(self._has_settled, found.values())):
                return True
            time.sleep(0.3)
        raise AssertionError("Argo CD has not settled")

    def remove(self):
        self.follow_readme("Remove")

    def close(self):
        for name, each in sorted(self.applications().items()):
            status = each.get("status", {})
            state = [lookup(status, ("operationState", key)) for key in ("phase", "message")]
            print(name, lookup(status, ("sync", "status")), *state, status.get("conditions"))
            print(*(r for r in status.get("resources", ()) if r.get("status") == "OutOfSync"))
            with contextlib.suppress(ApiError):
                self.cluster.api.delete(f"{APPLICATIONS}/{name}")

    def applications(self):
        found = {each["metadata"]["name"]: each for each in self.cluster.api.items(APPLICATIONS)}
        return {name: each for name, each in found.items() if name.startswith(self.parent)}

    def _refresh(self, name):
        refresh = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}
        self.cluster.api.patch(f"{APPLICATIONS}/{name}", refresh)

    def _remind_of_crds(self, applications):
        """Argo CD reads discovery when a CRD changes, and a busy API server lists it only later."""
        for name, each in applications.items():
            is_synced = lookup(each, ("status", "sync", "status")) == "Synced"
            if is_synced or _phase(each) != "Succeeded":
                continue
            change = {"metadata": {"annotations": {"example.com/touched": str(time.time())}}}
            for found in lookup(each, ("status", "resources"), ()):
                if found["kind"] == "CustomResourceDefinition":
                    self.cluster.api.patch(f"{argo_cd.CRDS}/{found['name']}", change)
                    self._refresh(name)

    def _has_settled(self, application):
        sync = lookup(application, ("status", "sync"), {})
        key = "sources" if "sources" in application["spec"] else "source"
        return (
            "operation" not in application
            and sync.get("status") == "Synced"
            and sync["comparedTo"].get(key) == application["spec"][key]
            and self.revision in (sync.get("revision"), *sync.get("revisions", ()))
            and _phase(application) in ("Succeeded", "Failed")
        )

    def _git(self, *arguments):
        places = [f"--git-dir={self.repository}", f"--work-tree={self.root.parent}"]
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", *places, *author, *arguments]
        return subprocess.check_output(command, cwd=self.root.parent, text=True).strip()


def _phase(application):
    return lookup(application, ("status", "operationState", "phase"))


def _has_failed(application):
    """For good, and not in making way for a newer bundle."""
    tried = lookup(application, ("status", "operationState", "syncResult", "sources"))
    return (
        _phase(application) in ("Failed", "Error")
        and "operation" not in application
        and tried == application["spec"].get("sources")
    )

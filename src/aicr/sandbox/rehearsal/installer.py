"""Running a staged bundle: by its own tool, or by Helm as its GitOps controller would."""

import math
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from aicr.bundles.deployers.deployer import Deployer
from aicr.bundles.installs import Install
from aicr.bundles.rendering.objects import CRD
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.checks.model import RenderedBundle
from aicr.clients import helm, programs
from aicr.clients.helm import Wait
from aicr.cluster import scripts
from aicr.cluster.pods import true_conditions
from aicr.core.charts import RemoteChart
from aicr.sandbox.api import CRDS, Api, ApiError
from aicr.sandbox.rehearsal.staging import Repositories, in_copy
from aicr.sandbox.runner import write_files
from aicr.sandbox.session import Sandbox

_APPLY = "application/apply-patch+yaml"
_ARGO_CD_HOOK = "argocd.argoproj.io/hook"
_LONGEST_WAIT = 3600
_ESTABLISHING_SECONDS = 60


class Installer:
    """Its processes are in the sandbox's group, and end with the sandbox."""

    def __init__(
        self, sandbox: Sandbox, bundle: RenderedBundle, copy: Path, charts: Repositories
    ) -> None:
        self.output: list[str] = []
        # These three are filled only where the tool tells its releases apart.
        self.lines: dict[str, list[str]] = defaultdict(list)
        self.started: dict[str, float] = {}
        self.failed: dict[str, float] = {}
        self.succeeded = False
        self._sandbox, self._bundle, self._copy, self._charts = sandbox, bundle, copy, charts
        self._environment = sandbox.environment() | {"TMPDIR": str(sandbox.folder), "NO_COLOR": "1"}
        self._runner = bundle.contents.deployer.runner if bundle.contents.stack_name else None
        # Empty where the bundle's own tool cannot be run.
        self.tool = self._runner.title if self._runner else ""
        self._steps: Sequence[Sequence[str | Path]] = ()
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        if self._runner:
            commands = self._runner.commands(self._sandbox.folder, self._sandbox.kubeconfig)
            self._steps = commands.steps
            self._environment |= {**commands.environment, **scripts.STATE_LINES}
        # Flux and Fleet have Helm 4 inside, and only that can wait in Argo CD's way as well.
        is_for_a_controller = not self._steps and self._bundle.contents.stack_name
        self._helm = str(programs.pinned("helm4")) if is_for_a_controller else "helm"
        self._thread.start()

    def _work(self) -> None:
        if self._steps:
            self.succeeded = all(self._run(each, self._on_line) for each in self._steps)
        else:
            self.succeeded = self._follow_graph()

    def _on_line(self, line: str) -> None:
        release, text, state = scripts.parse_line(line)
        if release:
            self.started.setdefault(release, time.monotonic())
        if state == "failed":
            self.failed[release] = time.monotonic()
        elif not state:
            self.output.append(line)
            self.lines[release].append(text)

    def _run(self, command: Sequence[str | Path], on_line: Callable[[str], None]) -> bool:
        try:
            process = subprocess.Popen(
                command,
                cwd=self._copy,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=self._sandbox.processes.id,
            )
        except OSError as error:
            on_line(f"cannot run {command[0]}: {error.strerror}")
            return False
        with process:
            for line in process.stdout or ():
                on_line(line.decode(errors="replace").rstrip())
        return process.returncode == 0

    def _follow_graph(self) -> bool:
        installs = self._bundle.contents.installs
        done: set[str] = set()

        def install(each: Install) -> None:
            for name in each.needs:
                threads[name].join()
            if done.issuperset(each.needs):
                self.started[each.name] = time.monotonic()
                if self._install(each):
                    done.add(each.name)
                else:
                    self.failed[each.name] = time.monotonic()

        threads = {
            e.name: threading.Thread(target=install, args=(e,), daemon=True) for e in installs
        }
        for thread in threads.values():
            thread.start()
        for thread in threads.values():
            thread.join()
        return len(done) == len(installs)

    def _install(self, install: Install) -> bool:
        def on_line(line: str) -> None:
            self._on_line(f"[{install.name}] {line}")

        try:
            apply_crds(self._sandbox.api, self._bundle.by_name[install.name])
        except ApiError as error:
            on_line(f"Error: cannot apply its CRDs: {error}")
            return False
        return self._run(self._upgrade(install), on_line)

    def _upgrade(self, install: Install) -> list[str]:
        contents, release = self._bundle.contents, self._bundle.by_name[install.name]
        api, objects = self._sandbox.api, release.objects
        files = {f".{install.name}-{n}.yaml": v.text for n, v in enumerate(install.values_files)}
        write_files(self._copy, files)
        # Helm's own way of making a namespace strips the labels of one that exists.
        with suppress(ApiError):
            api.create("/api/v1/namespaces", {"metadata": {"name": install.namespace}})
        has_namespace = any((e.kind, e.name) == ("Namespace", install.namespace) for e in objects)
        for job in (e for e in objects if e.kind == "Job" and e.annotation(_ARGO_CD_HOOK)):
            # Argo CD makes such a Job anew at each sync.
            with suppress(ApiError):
                path = f"/apis/batch/v1/namespaces/{job.namespace}/jobs/{job.name}"
                api.delete(path, {"propagationPolicy": "Background"})
        source = install.source
        arguments = helm.upgrade_arguments(
            install.name,
            RemoteChart(self._charts(source), source.name, source.version)
            if isinstance(source, RemoteChart)
            else in_copy(contents, self._copy, source),
            install.namespace,
            files,
            wait_of(release, contents.deployer),
            # Under "install", the controller leaves them to Helm.
            skip_crds=install.crd_policy not in ("", "install"),
            take_ownership=has_namespace or not contents.deployer.keeps_helm_records,
        )
        return [self._helm, *arguments]


def wait_of(release: RenderedRelease, deployer: Deployer) -> Wait:
    install = release.install
    for_hooks = deployer.controller.hook_seconds if deployer.controller else None
    usual = for_hooks if for_hooks and not install.waits else _LONGEST_WAIT
    seconds = math.ceil(install.timeout_seconds or usual)
    # Argo CD runs a chart's own PostSync hook only once all else is Healthy.
    has_last_hook = any(each.hooks & {"post-install", "post-upgrade"} for each in release.objects)
    if not (install.waits or (deployer.has_waves and has_last_hook)):
        return Wait(seconds)
    return Wait(
        seconds, "watcher" if deployer.waits_by_kstatus else "legacy", install.waits_for_jobs
    )


def apply_crds(api: Api, release: RenderedRelease) -> None:
    policy = release.install.crd_policy
    crds = [each for each in release.objects if each.kind == CRD and each.is_in_crds_folder]
    if policy not in ("create", "replace"):
        return
    for crd in crds:
        path = f"{CRDS}/{crd.name}"
        if policy == "replace" or not api.find(path):
            api.patch(f"{path}?fieldManager=helm&force=true", crd.value, _APPLY)
    deadline = time.monotonic() + _ESTABLISHING_SECONDS
    for crd in crds:
        while not true_conditions(api.get(f"{CRDS}/{crd.name}"), "Established"):
            if time.monotonic() > deadline:
                raise ApiError(f"the CRD {crd.name} was not established")
            time.sleep(0.1)

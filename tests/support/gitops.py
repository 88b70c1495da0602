"""Flux and Fleet in a sandbox, from their own manifests and the images of AICR_TEST_IMAGES."""

import contextlib
import os
import subprocess

import pytest

from aicr.clients import programs
from aicr.core.documents.tree import lookup
from aicr.sandbox.containers.runtime import ContainerKey, RealWorkloads
from aicr.sandbox.session import Sandbox
from support.images import local_store, real_images
from support.progress import PrintedWarnings
from support.waiting import eventually

FLUX_NAMESPACE = "flux-system"
_FLUX_CONTROLLERS = {"source": "v1.8.5", "kustomize": "v1.8.5", "helm": "v1.5.5"}

FLEET_WORKSPACE = "fleet-local"
_FLEET_NAMESPACE = "cattle-fleet-system"
_FLEET_TAG = "v0.16.1"
_FLEET, _FLEET_AGENT = f"rancher/fleet:{_FLEET_TAG}", f"rancher/fleet-agent:{_FLEET_TAG}"


@contextlib.contextmanager
def _sandbox_running(keys, services=()):
    store = local_store(real_images(*sorted({key.image for key in keys})))
    with Sandbox(progress=PrintedWarnings(), runs_images=True) as sandbox:
        images = {key: store.get(key.image) for key in keys}
        sandbox.run_for_real(RealWorkloads(images, frozenset(services)))
        yield sandbox


@contextlib.contextmanager
def with_flux():
    names = {f"{name}-controller": tag for name, tag in _FLUX_CONTROLLERS.items()}
    keys = [
        ContainerKey(FLUX_NAMESPACE, "manager", f"ghcr.io/fluxcd/{n}:{names[n]}") for n in names
    ]
    with _sandbox_running(keys, [f"{FLUX_NAMESPACE}/source-controller"]) as sandbox:
        flux, environment = programs.pinned("flux"), sandbox.environment()
        export = [flux, "install", "--export", f"--components={','.join(names)}"]
        manifests = subprocess.check_output(export, env=environment, text=True)
        # By default, a release looks at what it waits for only every 30 s.
        hurried = manifests.replace(
            "- --enable-leader-election\n        env:",
            "- --enable-leader-election\n        - --requeue-dependency=1s\n        env:",
        )
        for arguments in (("apply", "--server-side", "-f-"), ("rollout", "status", "deployment")):
            command = ["kubectl", "-n", FLUX_NAMESPACE, *arguments]
            subprocess.run(
                command, input=hurried, env=environment, text=True, check=True, timeout=120
            )
        yield sandbox


@contextlib.contextmanager
def with_fleet():
    """One cluster that manages itself."""
    if not (charts := os.environ.get("AICR_TEST_CHARTS")):
        pytest.skip("AICR_TEST_CHARTS does not name a folder of charts")
    managers = ("fleet-controller", "fleet-cleanup", "fleet-agentmanagement", "gitjob")
    keys = [
        *(ContainerKey(_FLEET_NAMESPACE, name, _FLEET) for name in managers),
        *(
            ContainerKey(FLEET_WORKSPACE, name, _FLEET)
            for name in ("gitcloner-initializer", "fleet")
        ),
        ContainerKey(_FLEET_NAMESPACE, "fleet-agent", _FLEET_AGENT),
    ]
    with _sandbox_running(keys) as sandbox:
        values = [f"--set={name}.tag={_FLEET_TAG}" for name in ("image", "agentImage")]
        values += ["--set=helmops.enabled=false", f"--set=apiServerURL={sandbox.api.url}"]
        values += [f"--set-file=apiServerCA={sandbox.folder / 'tls.crt'}"]
        for chart, flags in (("fleet-crd", ()), ("fleet", values)):
            install = ["helm", "install", chart, f"{charts}/{chart}", "-n", _FLEET_NAMESPACE]
            command = [*install, "--create-namespace", "--wait", "--timeout=2m", *flags]
            subprocess.run(command, env=sandbox.environment(), check=True)
        local = f"/apis/fleet.cattle.io/v1alpha1/namespaces/{FLEET_WORKSPACE}/clusters/local"
        seen = ("status", "agent", "lastSeen")
        eventually(lambda: lookup(sandbox.api.find(local), seen), 180)
        yield sandbox

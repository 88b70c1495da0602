"""The environment of a command that is to see the sandbox and no other cluster."""

import os
from collections.abc import Mapping
from pathlib import Path

from aicr.sandbox.api import LOOPBACK

# Each can point a tool at another cluster or namespace, or at another store of state.
_CLEARED = ("KUBE", "HELM_KUBE", "TF_", "HELM_DRIVER", "HELM_NAMESPACE", "HELMFILE_KUBE")


def without_cluster_settings(inherited: Mapping[str, str]) -> dict[str, str]:
    """
    >>> without_cluster_settings({"HELM_KUBETOKEN": "x", "TF_WORKSPACE": "prod", "LANG": "C"})
    {'LANG': 'C'}
    """
    return {name: value for name, value in inherited.items() if not name.startswith(_CLEARED)}


def for_sandbox(
    inherited: Mapping[str, str], *, folder: Path, kubeconfig: Path, programs: Path
) -> dict[str, str]:
    exempt = [
        host
        for hosts in (inherited.get("NO_PROXY", ""), inherited.get("no_proxy", ""))
        for host in hosts.split(",")
        if host
    ]
    # Some clients honour a star only where it stands alone.
    no_proxy = "*" if "*" in exempt else ",".join(dict.fromkeys([*exempt, LOOPBACK, "localhost"]))
    helm = folder / "helm"
    return without_cluster_settings(inherited) | {
        "PATH": f"{programs}{os.pathsep}{inherited.get('PATH') or os.defpath}",
        "KUBECONFIG": str(kubeconfig),
        "KUBECACHEDIR": str(folder / "kubectl"),
        # A kuberc file can give kubectl a default --context or --server.
        "KUBERC": "off",
        "HELM_CACHE_HOME": str(helm),
        "HELM_CONTENT_CACHE": str(helm / "content"),
        "HELM_REPOSITORY_CACHE": str(helm / "repository"),
        # Helm fails on a listed repository whose index is not in the cache, so the list moves too.
        "HELM_REPOSITORY_CONFIG": str(helm / "repositories.yaml"),
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
    }

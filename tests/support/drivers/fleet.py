"""Fleet's controllers are not run. This reads a GitRepo as Fleet's source does."""

from aicr.core.documents.tree import merge
from support.commands import load
from support.drivers import Install


def bundles_of(root, repository_root):
    """Each folder that the GitRepo selects, with its fleet.yaml."""
    patterns = load(root / "gitrepo.yaml")["spec"]["paths"]
    folders = sorted(folder for pattern in patterns for folder in repository_root.glob(pattern))
    return {folder: load(folder / "fleet.yaml") for folder in folders}


def install_of(options, folder):
    helm = options["helm"]
    values = helm.get("values", {})
    for file in helm.get("valuesFiles", ()):
        values = merge(values, load(folder / file) or {})
    if "version" in helm:
        address = "/".join(helm[key] for key in ("repo", "chart") if key in helm)
        chart = (*address.rsplit("/", 1), helm["version"])
    else:
        chart = folder / helm["chart"]
    return Install(options["defaultNamespace"], chart, values)

import json
import subprocess

import pytest

from aicr.clients import programs
from support.charts import ECHO
from support.checking import manifest
from support.commands import aicr

pytestmark = pytest.mark.cluster


def test_what_helmfile_installed_is_current(checking, cluster, repository):
    repository.add("app", {"templates/a.yaml": ECHO})
    checking.data.write("components/app/manifests/a.yaml", manifest("v1", "ConfigMap", "more"))
    checking.component(
        "app",
        source=repository.url,
        namespace=cluster.namespace,
        values={"size": 1, "gone": None},
        manifestFiles=["components/app/manifests/a.yaml"],
    )
    root = checking.bundle("--deployer=helmfile", f"--stack-name={cluster.namespace}")
    sync = [programs.pinned("helmfile"), "sync"]
    done = subprocess.run(sync, cwd=root, env=cluster.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    connection = ("--kubeconfig", cluster.sandbox.kubeconfig)
    result = aicr("status", root, "--format=json", *connection, *checking.data.flags)

    found = json.loads(result.out)
    assert [(e["state"], e["reasons"]) for e in found["releases"]] == [("current", [])] * 2
    assert found["notCompared"][0].startswith("extra releases")

import json
import os
import pty

import pytest

from aicr.bundles.stack.model import LiteralChart
from support.charts import ECHO, crd, release, widget

pytestmark = pytest.mark.cluster
both_helms = pytest.mark.usefixtures("each_helm")

CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, annotations: {%s}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""


def test_it_asks_first_and_refuses_without_a_terminal(cluster, bundle, repository):
    folder = bundle(release("app", repository.add("echo")))
    cluster.run(folder / "deploy.sh")

    def answer(text, status):
        keyboard, terminal = pty.openpty()
        run = cluster.start(folder / "undeploy.sh", stdin=terminal)
        run.await_output("[y/N]")
        os.write(keyboard, text)
        output = run.finish(status)
        os.close(keyboard)
        os.close(terminal)
        return output

    assert "pass --yes" in cluster.run(folder / "undeploy.sh", status=1)
    assert cluster.api.url in answer(b"\n", 1)
    assert cluster.releases() == {"app": "deployed"}
    answer(b"y\n", 0)
    assert cluster.releases() == {}


def test_releases_that_hold_data_stay_with_what_they_need(cluster, bundle, repository):
    echo, group = repository.add("echo"), f"{cluster.namespace}.example"
    folder = bundle(
        release("base", echo),
        release("crds", LiteralChart(crd(group)), needs=("base",)),
        release("claim", LiteralChart(CLAIM % ("data", ""))),
        release("kept-claim", LiteralChart(CLAIM % ("precious", "helm.sh/resource-policy: keep"))),
        release("user", LiteralChart(widget(group)), needs=("crds",)),
    )
    cluster.run(folder / "deploy.sh", "--no-wait")

    output = cluster.run(folder / "undeploy.sh", "--yes")

    assert set(cluster.releases()) == {"base", "crds", "claim"}
    assert f"crds: removing it would delete CustomResourceDefinition widgets.{group}" in output
    assert "base: crds stays and needs it" in output

    output = cluster.run(folder / "undeploy.sh", "--yes", "--delete-data")

    assert cluster.releases() == {}
    assert cluster.crd(group) is None
    left = output.partition("Left in the cluster:")[2].splitlines()
    assert [line for line in left if cluster.namespace in line] == [
        f"  Namespace {cluster.namespace}",
        f"  PersistentVolumeClaim {cluster.namespace}/precious",
    ]


@both_helms
def test_an_operator_outlives_an_object_that_waits_for_its_finalizer(cluster, bundle, repository):
    group = f"{cluster.namespace}.example"
    operator = repository.add("operator", {"crds/a.yaml": crd(group), "templates/a.yaml": ECHO})
    stuck = LiteralChart(widget(group, finalizers=["example.com/drain"]))
    folder = bundle(release("operator", operator), release("user", stuck, needs=("operator",)))
    cluster.run(folder / "deploy.sh")
    path = cluster.path("widgets", "one", f"/apis/{group}/v1")

    for _ in range(2):
        output = cluster.run(folder / "undeploy.sh", "--yes", "--timeout", "1", status=1)
        assert f"Widget {cluster.namespace}/one, with finalizers [example.com/drain]" in output
        assert cluster.releases()["operator"] == "deployed"

    assert cluster.api.get(path)["metadata"]["finalizers"] == ["example.com/drain"]
    cluster.api.patch(path, {"metadata": {"finalizers": None}})
    output = cluster.run(folder / "undeploy.sh", "--yes")
    assert cluster.releases() == {}
    assert f"CustomResourceDefinition widgets.{group}" in output


@both_helms
def test_a_chart_that_holds_its_own_namespace_installs_and_goes(cluster, bundle):
    metadata = {"name": cluster.namespace, "labels": {"tier": "gpu"}}
    namespace = json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    folder = bundle(release("app", LiteralChart(namespace)))
    path = f"/api/v1/namespaces/{cluster.namespace}"

    cluster.run(folder / "deploy.sh")
    cluster.run(folder / "001-app/install.sh")
    cluster.run(folder / "undeploy.sh", "--yes")
    assert cluster.api.get(path)["metadata"]["labels"]["tier"] == "gpu"

    cluster.run(folder / "undeploy.sh", "--yes", "--delete-data")
    assert cluster.find(path) is None

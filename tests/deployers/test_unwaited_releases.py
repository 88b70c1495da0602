"""Helm 4 waits for a custom resource to be Ready, unless the release leaves that to its gate."""

import contextlib
import json

import pytest

from support import drivers, gated
from support.charts import WORKLOAD, crd, widget
from support.waiting import eventually


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("deployer", "program"),
    [
        ("helm", "helm3"),
        ("helm", "helm4"),
        ("helmfile", "helm3"),
        ("helmfile", "helm4"),
        ("terraform", "helm4"),
    ],
)
def test_the_gate_waits_and_the_deployer_does_not(
    deployer, program, cluster, data, repository, request
):
    helm, group = request.getfixturevalue(program), f"{cluster.namespace}.example"
    cluster.use(helm)
    definition = json.loads(crd(group))
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] |= {
        "x-kubernetes-preserve-unknown-fields": True
    }
    unready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    files = {
        "crds/a.yaml": json.dumps(definition),
        "templates/a.yaml": json.dumps(json.loads(widget(group)) | unready),
        "templates/b.yaml": WORKLOAD,
    }
    repository.add("app", files)
    repository.add("db")
    app, db = (gated.served_chart(name, repository, cluster.namespace) for name in ("app", "db"))
    data.registry(app | {"install": app["install"] | {"wait": False}}, db)
    refs = [{"name": "app", "overrides": {"held": True}}, {"name": "db", "dependencyRefs": ["app"]}]
    data.overlay("base", componentRefs=refs)
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    data.bundle(f"--deployer={deployer}", f"--stack-name={cluster.namespace}", "--gate-window=0.1s")

    with contextlib.closing(drivers.module_of(deployer).Driver(cluster, data.output, helm)) as run:
        run.start()
        eventually(lambda: gated.jobs(cluster))
        assert cluster.releases() == {"app": "deployed", "app-readiness": "pending-install"}

        gated.set_signal(cluster, "green")

        assert run.finish()
    assert cluster.releases()["db"] == "deployed"

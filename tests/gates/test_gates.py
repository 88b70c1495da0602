"""Gates under deploy.sh, with their pods really running."""

import contextlib
import subprocess

import pytest

from aicr.core.documents import reader
from aicr.core.documents.writer import to_json
from aicr.core.kube.scheduling import Taint
from aicr.incluster import gate
from aicr.incluster.job import JobError
from aicr.sandbox.session import NodeSpec, Sandbox
from support import gated
from support.accounts import api_with
from support.cluster import Cluster
from support.commands import load
from support.waiting import eventually

pytestmark = pytest.mark.cluster

GATED = ("--readiness-hooks", "--gate-window=0.2s")


@pytest.fixture
def data(data, repository, cluster):
    for name, version in (("app", "1.0.0"), ("app", "1.1.0"), ("db", "1.0.0")):
        repository.add(name, version=version)
    data.registry(
        *(gated.served_chart(name, repository, cluster.namespace) for name in ("app", "db"))
    )
    data.acme({"name": "db", "dependencyRefs": ["app"]})
    data.flags += (f"--stack-name={cluster.namespace}",)
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    return data


@pytest.mark.usefixtures("each_helm")
def test_a_dependent_waits_for_the_gate_even_under_no_wait(data, cluster):
    gated.set_signal(cluster, "red")
    run = cluster.start(data.bundle(*GATED).root / "deploy.sh", "--no-wait")

    run.await_output('data.colour: expected "green", found "red"')
    assert cluster.releases() == {"app": "deployed", "app-readiness": "pending-install"}
    gated.set_signal(cluster, "green")

    assert "passed: 1 assertions held" in run.finish()
    assert set(cluster.releases().values()) == {"deployed"}


@pytest.mark.usefixtures("each_helm")
def test_a_failed_gate_stops_its_dependent_runs_again_and_leaves_nothing(data, cluster):
    def deploy(size, status):
        root = data.bundle(*GATED, "--gate-timeout=1s", f"--set=app:size={size}").root
        return cluster.run(root / "deploy.sh", status=status)

    gated.set_signal(cluster, "red")
    summary = deploy(1, status=1).partition("Failed: app-readiness")[2]
    assert 'expected "green", found "red"' in summary
    assert cluster.releases() == {"app": "deployed", "app-readiness": "failed"}

    gated.set_signal(cluster, "green")
    deploy(1, status=0)
    assert cluster.releases()["db"] == "deployed"

    gated.set_signal(cluster, "red")
    deploy(2, status=1)
    deploy(3, status=1)
    assert len(gated.jobs(cluster)) > 1
    cluster.run(data.output / "undeploy.sh", "--yes")
    eventually(lambda: not gated.gate_objects(cluster))
    assert cluster.releases() == {}


@pytest.mark.usefixtures("each_helm")
def test_a_gate_runs_again_on_each_change_and_never_on_a_no_op(data, cluster):
    data.acme({"name": "db", "overrides": {"enabled": False}})
    gated.set_signal(cluster, "green")
    seen = set()

    def runs_a_job():
        cluster.run(data.output / "deploy.sh")
        new = gated.jobs(cluster).keys() - seen
        seen.update(new)
        return len(new) == 1

    def edit(name, old, new):
        file = data.output / "001-app" / name
        file.write_text(file.read_text().replace(old, new))

    data.bundle(*GATED, "--set=app:driver.version=570.1.1", "--dynamic=app:driver.version")
    assert runs_a_job()
    assert not runs_a_job()
    edit("cluster-values.yaml", "570.1.1", "580.1.1")
    assert runs_a_job()
    edit("cluster-values.yaml", "580.1.1", "570.1.1")
    assert runs_a_job()
    edit("upstream.env", "1.0.0", "1.1.0")
    assert runs_a_job()
    edit("values.yaml", "{}", "size: null")
    assert runs_a_job()
    assert not runs_a_job()


@pytest.mark.usefixtures("each_helm")
def test_a_component_that_renders_nothing_has_no_gate(data, cluster):
    manifest = (
        "{{ if .Values.app.on }}\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n{{ end }}"
    )
    data.write("m.yaml", manifest)
    data.registry({"name": "app", "helm": {"defaultNamespace": cluster.namespace}})
    data.overlay("base", componentRefs=[{"name": "app", "manifestFiles": ["m.yaml"]}])
    data.acme()
    root = data.bundle(*GATED, "--gate-timeout=1s").root

    assert "renders nothing" in cluster.run(root / "deploy.sh")
    (root / "001-app/cluster-values.yaml").write_text('"on": true')
    assert "there is no ConfigMap named signal" in cluster.run(root / "deploy.sh", status=1)


def test_every_verb_of_a_gate_is_needed_and_together_they_are_enough(data, cluster, tmp_path):
    gated.set_signal(cluster, "green")
    listed = {"error": {"resource": {"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "b"}}}}
    nodes = {"assert": {"resource": {"apiVersion": "v1", "kind": "Node"}}}
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green(), listed, nodes))
    folder = data.bundle("--readiness-hooks", "--gate-window=1ms").folder("app-readiness")
    spec, rules = load(folder / "code/spec.json"), load(folder / "job.json")["access"][1]["rules"]

    gate.run(api_with(cluster.sandbox, rules, tmp_path), spec)

    assert [rule["verbs"] for rule in rules] == [["list"], ["get"], ["list"]]
    for removed in rules:
        fewer = api_with(cluster.sandbox, [rule for rule in rules if rule is not removed], tmp_path)
        with pytest.raises(JobError, match="403"):
            gate.run(fewer, spec | {"timeout": 0.3})


def test_awkward_versions_give_valid_and_distinct_names(data, cluster, helm):
    long = "c" * 60
    data.write(f"components/{long}/readiness.yaml", gated.check(gated.signal_is_green()))
    data.write("m.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    objects = []
    for version in (
        "26.3.1+build.1",
        "",
        "1.0.0-" + "a" * 60 + ".--b",
        "1.0.0-" + "a" * 61 + ".-b",
    ):
        source = {"source": "https://example.com"} if version else {"manifestFiles": ["m.yaml"]}
        data.acme({"name": long, "namespace": "default", "version": version, **source})
        (folder,) = data.bundle(*GATED).root.glob("*-ccc*-readiness")
        rendered = subprocess.run(
            [helm, "template", folder], capture_output=True, check=True
        ).stdout
        objects += (each.value for each in reader.read_all(rendered, "rendered"))

    subprocess.run(
        ["kubectl", "create", "--dry-run=server", "--validate=strict", "-f", "-"],
        input=to_json({"apiVersion": "v1", "kind": "List", "items": objects}).encode(),
        env=cluster.environment,
        check=True,
    )
    assert len({each["metadata"]["name"] for each in objects if each["kind"] == "Job"}) == 4


def test_a_gate_runs_on_tainted_nodes_under_the_restricted_standard(data, helm4, tmp_path):
    nodes = [
        NodeSpec(
            "only",
            taints=[Taint("dedicated", "x", effect) for effect in ("NoSchedule", "NoExecute")],
        )
    ]
    with (
        Sandbox(nodes=nodes) as tainted,
        contextlib.closing(Cluster(tainted, helm4, tmp_path)) as cluster,
    ):
        data.acme(
            {"name": "app", "namespace": cluster.namespace},
            {"name": "db", "overrides": {"enabled": False}},
        )
        gated.set_signal(cluster, "green")
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        cluster.api.patch(
            f"/api/v1/namespaces/{cluster.namespace}", {"metadata": {"labels": labels}}
        )

        tolerations = (f"--system-node-toleration={taint}" for taint in nodes[0].taints)
        bundle = data.bundle(*GATED, *tolerations)

        assert "passed: 1 assertions" in cluster.run(bundle.root / "deploy.sh")

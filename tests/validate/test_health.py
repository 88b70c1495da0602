import pytest

from aicr.clients.kube.connection import Connection
from aicr.cluster.validate import health
from support.checking import workload
from support.waiting import eventually

pytestmark = pytest.mark.cluster


def test_a_selector_of_expressions_finds_only_the_workloads_own_pods(cluster):
    client = Connection(str(cluster.sandbox.kubeconfig)).open()
    cluster.api.create("/api/v1/namespaces", {"metadata": {"name": cluster.namespace}})

    def deployment(name):
        selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": [name]}]}
        home = {"namespace": cluster.namespace}
        return client.create(
            workload("Deployment", name, spec={"selector": selector}, metadata=home)
        )

    ours, _ = deployment("ours"), deployment("theirs")
    eventually(lambda: len(client.items(f"/api/v1/namespaces/{cluster.namespace}/pods")) == 2)

    assert [pod["metadata"]["labels"]["app"] for pod in health.pods_of(client, ours)] == ["ours"]

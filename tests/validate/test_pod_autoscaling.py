from pathlib import Path

import pytest

import aicr.recipe.catalog
from support.acting import serve_tls
from support.commands import load
from support.validation import BRIEF
from support.wire import status

pytestmark = pytest.mark.cluster

GROUP = "external.metrics.k8s.io"
API = f"{GROUP}/v1beta1"
METRIC = "dcgm_gpu_power_usage"
VALUES = (
    Path(aicr.recipe.catalog.__file__).parent / "builtin/components/prometheus-adapter/values.yaml"
)


def watts(value):
    item = {"metricName": METRIC, "timestamp": "2026-01-01T00:00:00Z", "value": value}
    return {"apiVersion": API, "kind": "ExternalMetricValueList", "metadata": {}, "items": [item]}


@pytest.fixture
def adapter(validation):
    validation.component("prometheus-adapter", {"rules": load(VALUES)["rules"]})
    return validation


def test_the_real_controller_scales_on_the_catalogs_metric(adapter):
    """The controller first looks at a new autoscaler after 15 s."""
    listed = {"name": METRIC, "namespaced": True, "kind": "ExternalMetricValueList"}
    resources = [listed | {"verbs": ["get"]}]
    discovery = {"kind": "APIResourceList", "groupVersion": API, "resources": resources}
    answers = {"v1beta1": discovery | {"apiVersion": "v1"}, METRIC: watts("71500m")}
    port = serve_tls(adapter, lambda path, _body: answers.get(path.rpartition("/")[2]))
    adapter.create(
        "v1", "Service", "adapter", spec={"type": "ExternalName", "externalName": "127.0.0.1"}
    )
    spec = {
        "group": GROUP,
        "version": "v1beta1",
        "service": {"namespace": adapter.namespace, "name": "adapter", "port": port},
        "insecureSkipTLSVerify": True,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
    }
    adapter.create("apiregistration.k8s.io/v1", "APIService", f"v1beta1.{GROUP}", spec=spec)

    outcome = adapter.run("pod-autoscaling", timeout="120s")

    outcome.passed(f"on {METRIC} scaled a Deployment of GPU pods from 1 to 2")
    assert f"{METRIC} is 71500m" in outcome.evidence


def test_a_deployment_that_is_not_scaled_fails(adapter):
    # Only the check sees the metric; the controller does not.
    adapter.wire.answer(f"GET /apis/{API}/", (200, watts("70")))
    ready = dict.fromkeys(("observedGeneration", "replicas", "readyReplicas", "updatedReplicas"), 1)
    metadata = {"namespace": "any", "name": "scaled", "generation": 1}
    deployment = {"metadata": metadata, "spec": {"replicas": 1}, "status": ready}
    adapter.wire.answer("GET .*/deployments/scaled", (200, deployment))
    adapter.wire.answer("GET .*/serviceaccounts/default", (200, {"kind": "ServiceAccount"}))

    adapter.run("pod-autoscaling", timeout=BRIEF).failed("ScalingActive", "and there are 1")


def test_a_metric_that_is_not_served_fails(adapter):
    adapter.wire.answer("GET .*/serviceaccounts/default", (200, {"kind": "ServiceAccount"}))

    adapter.run("pod-autoscaling", timeout=BRIEF).failed(f"does not serve {METRIC}")


def test_a_metric_that_may_not_be_read_is_undecided(adapter):
    adapter.wire.answer(f"GET /apis/{API}/", status(403))

    adapter.run("pod-autoscaling").ended("other", "403")

"""Where a credential is bundled, Helm stores it in one release, and gates still run again."""

import base64
import gzip
import json

import pytest

from aicr.bundles.reading import read_bundle
from support import gated

pytestmark = pytest.mark.cluster


@pytest.fixture(params=["helm", "helmfile", "terraform"])
def deployer(request):
    return request.param


def test_a_gate_follows_a_credential_that_it_is_not_given(
    data, repository, cluster, driver, common_flags
):
    repository.add("app")
    data.registry(gated.served_chart("app", repository, cluster.namespace))
    data.overlay("base", componentRefs=[{"name": "app"}])
    data.write("components/app/readiness.yaml", gated.check(gated.signal_is_green()))
    gated.set_signal(cluster, "green")
    flags = (*common_flags, "--gate-window=0.2s", f"--stack-name={cluster.namespace}")
    seen = set()

    def runs_the_gate():
        assert driver.apply()
        jobs = cluster.api.items(f"/apis/batch/v1/namespaces/{cluster.namespace}/jobs")
        new = {each["metadata"]["uid"] for each in jobs} - seen
        seen.update(new)
        return bool(new)

    data.bundle(*flags, "--set=app:password=hunter-one")
    assert runs_the_gate()
    assert not runs_the_gate()
    data.bundle(*flags, "--set=app:password=hunter-two")
    assert runs_the_gate()
    driver.edit("app", {"token": "hunter-three"})
    assert runs_the_gate()

    assert (
        cluster.values("app").items() >= {"password": "hunter-two", "token": "hunter-three"}.items()
    )
    records = cluster.api.items(
        cluster.path("secrets", "").rstrip("/"), labelSelector="name=app-readiness"
    )
    stored = [decoded(each) for each in records]
    assert len(stored) >= 3
    assert "hunter" not in str(stored)
    (gate,) = (each for each in read_bundle(data.output).installs if each.role == "readiness")
    last = max(stored, key=lambda each: each["version"])
    assert gate.values["aicrValuesDigests"] == last["config"]["aicrValuesDigests"]
    assert len(gate.values) == 1


def decoded(secret):
    packed = base64.b64decode(base64.b64decode(secret["data"]["release"]))
    return json.loads(gzip.decompress(packed))

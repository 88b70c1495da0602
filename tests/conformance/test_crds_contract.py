"""What Flux and Fleet do with a chart's crds/. The other deployers' own tests cover theirs."""

import json

import pytest

from aicr.core.documents.tree import merge
from aicr.core.documents.writer import to_yaml
from aicr.sandbox.api import CRDS
from support import charts, gated
from support.commands import load
from support.waiting import eventually

pytestmark = pytest.mark.cluster


@pytest.fixture(params=["flux", "fleet"])
def deployer(request):
    return request.param


@pytest.mark.parametrize("is_owned", [True, False])
def test_a_crd_is_upgraded_if_it_is_owned_and_the_readme_says_when_not(
    is_owned, deployer, common_flags, driver, cluster, data, repository
):
    group = f"{cluster.namespace}.example.com"
    for version in ("1.0.0", "1.1.0"):
        crd = charts.crd(group, description=f"Of {version}.")
        repository.add("app", {"crds/a.yaml": crd, "templates/a.yaml": charts.ECHO}, version)
    data.registry(gated.served_chart("app", repository, cluster.namespace, ownsCRDs=is_owned))
    for version in ("1.0.0", "1.1.0"):
        data.overlay("base", componentRefs=[{"name": "app", "version": version}])
        data.bundle(*common_flags, f"--stack-name={cluster.namespace}")
        assert driver.apply()

    is_upgraded = "Of 1.1.0." in json.dumps(cluster.crd(group)["spec"])
    is_announced = "does not upgrade the CRDs" in (data.output / "README.md").read_text()
    assert (is_upgraded, is_announced) == (
        is_owned and deployer == "flux",
        is_owned and deployer == "fleet",
    )


def test_a_first_install_leaves_another_installers_crd_alone(
    deployer, common_flags, driver, cluster, data, repository
):
    group = f"{cluster.namespace}.example.com"
    cluster.api.create(CRDS, json.loads(charts.crd(group, description="Theirs.")))
    repository.add("app", {"crds/a.yaml": charts.crd(group), "templates/a.yaml": charts.ECHO})
    data.registry(gated.served_chart("app", repository, cluster.namespace))
    data.overlay("base", componentRefs=[{"name": "app"}])
    data.bundle(*common_flags, f"--stack-name={cluster.namespace}")
    if deployer == "fleet":
        # It is stuck on a conflict, until it is given what the rule crd-conflict advises.
        driver.start()
        eventually(lambda: "failed to install CRD" in driver.agents_errors())
        (file,) = data.output.glob("*-app/fleet.yaml")
        file.write_text(to_yaml(merge(load(file), {"helm": {"takeOwnership": True}})))

    assert driver.apply()

    assert "Theirs." in json.dumps(cluster.crd(group)["spec"])

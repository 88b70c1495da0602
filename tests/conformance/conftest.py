import contextlib
from urllib.parse import urlsplit

import pytest

from support import drivers, gitops

RUNNABLE = [
    "helm",
    "helmfile",
    "terraform",
    pytest.param("argocd", marks=pytest.mark.argocd),
    pytest.param("argocd-helm", marks=pytest.mark.argocd),
    "flux",
    "fleet",
]


@pytest.fixture(params=RUNNABLE)
def deployer(request):
    return request.param


@pytest.fixture(scope="module")
def with_flux():
    with gitops.with_flux() as running:
        yield running


@pytest.fixture(scope="module")
def with_fleet():
    with gitops.with_fleet() as running:
        yield running


@pytest.fixture
def controllers_sandbox(deployer, repository, request):
    """For a deployer whose controllers run in pods. None for the others."""
    if deployer not in ("flux", "fleet"):
        return None
    running = request.getfixturevalue(f"with_{deployer}")
    running.containers.expose(urlsplit(repository.url).port)
    return running


@pytest.fixture
def sandbox(controllers_sandbox, sandbox):
    return controllers_sandbox or sandbox


@pytest.fixture
def driver(deployer, cluster, data, helm4, request):
    kind = drivers.module_of(deployer).Driver
    if reason := kind.limits.get(request.node.originalname):
        pytest.skip(f"a limit of the deployer {deployer}: {reason}")
    with contextlib.closing(kind(cluster, data.output, helm4)) as opened:
        yield opened


@pytest.fixture
def common_flags(deployer, driver, request):
    vendors = request.config.getoption("--vendor-charts")
    return (f"--deployer={deployer}", *driver.flags(), *(["--vendor-charts"] if vendors else []))

import contextlib

import pytest

from support import drivers

RUNNABLE = [
    "helm",
    "helmfile",
    "terraform",
    pytest.param("argocd", marks=pytest.mark.argocd),
    pytest.param("argocd-helm", marks=pytest.mark.argocd),
]


@pytest.fixture(params=RUNNABLE)
def deployer(request):
    return request.param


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

"""Fixtures for tests that install bundles."""

import contextlib

import msgspec
import pytest

from aicr.sandbox.session import Sandbox
from support import charts
from support.checking import Checking
from support.cluster import Cluster
from support.gpu_stack import GpuCluster
from support.progress import PrintedWarnings
from support.wire import Wire


@pytest.fixture
def repository():
    with charts.ChartRepository() as serving:
        yield serving


@pytest.fixture
def cluster(sandbox, helm4, tmp_path):
    with contextlib.closing(Cluster(sandbox, helm4, tmp_path)) as opened:
        yield opened
    opened.forget_releases()


@pytest.fixture(scope="module")
def own_sandbox():
    """For a file whose tests change the nodes, or what else belongs to the whole cluster."""
    with Sandbox(progress=PrintedWarnings()) as running:
        yield running


@pytest.fixture
def gpus(own_sandbox):
    cluster = GpuCluster(own_sandbox)
    yield cluster
    cluster.reset()


@pytest.fixture
def wire(sandbox, tmp_path):
    with contextlib.closing(Wire(sandbox, tmp_path)) as proxy:
        yield proxy


@pytest.fixture
def checking(data):
    return Checking(data)


@pytest.fixture
def each_helm(cluster, helm):
    cluster.use(helm)


@pytest.fixture
def bundle(cluster, tmp_path):
    """Writes releases as a bundle for the test's namespace, into an awkwardly named folder."""

    def write(*releases, folder="my bundle, '$x\"", **options):
        placed = [msgspec.structs.replace(each, namespace=cluster.namespace) for each in releases]
        stack = charts.stack(*placed, **{"name": cluster.namespace, **options})
        return charts.write_bundle(stack, tmp_path / folder)

    return write

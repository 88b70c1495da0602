import pytest

from aicr.sandbox.session import Sandbox
from support.gpu_stack import GpuCluster


@pytest.fixture(scope="module")
def own_sandbox():
    with Sandbox() as running:
        yield running


@pytest.fixture
def gpus(own_sandbox):
    cluster = GpuCluster(own_sandbox)
    yield cluster
    cluster.reset()

import contextlib

import pytest

from aicr.sandbox.session import Sandbox
from support.validation import Validation


@pytest.fixture(scope="package")
def sandbox():
    """Checks read the whole cluster, so they do not share one with what other tests leave."""
    with Sandbox() as running:
        yield running


@pytest.fixture
def validation(sandbox, wire, data):
    with contextlib.closing(Validation(sandbox, wire, data)) as opened:
        yield opened

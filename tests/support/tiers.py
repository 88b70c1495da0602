"""Keeps the `cluster` mark true, so that `make test-quick` starts no control plane."""

import os
from pathlib import Path

import pytest

_REFUSING_ETCD_FOLDER = Path(__file__).with_name("unmarked")


def pytest_itemcollected(item):
    if "sandbox" in item.fixturenames:
        item.add_marker(pytest.mark.cluster)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Unlike a patch, PATH also reaches the commands that a test starts."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("cluster"):
            patch.setenv("PATH", str(_REFUSING_ETCD_FOLDER), prepend=os.pathsep)
        return (yield)

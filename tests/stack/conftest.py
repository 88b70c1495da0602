import pytest

from support.commands import aicr, bundled


@pytest.fixture
def bundle(tmp_path):
    return lambda *flags: bundled(tmp_path / "bundle", *flags)


@pytest.fixture
def attempt(tmp_path):
    return lambda *flags: aicr("bundle", "-o", tmp_path / "bundle", *flags)

import pytest

from aicr.clients import programs
from support.sigstore import Sigstore


@pytest.fixture(autouse=True)
def sigstore(tmp_path_factory, monkeypatch):
    """Every test also shows that cosign asked for no host beyond loopback."""
    programs.find("cosign")
    served = Sigstore(tmp_path_factory.mktemp("sigstore"))
    for name in ("COSIGN_PASSWORD", "COSIGN_IDENTITY_TOKEN", "AICR_ASSUME_YES", "TUF_MIRROR"):
        monkeypatch.delenv(name, raising=False)
    for name, value in served.variables.items():
        monkeypatch.setenv(name, value)
    yield served
    served.close()
    assert served.refused_hosts == []

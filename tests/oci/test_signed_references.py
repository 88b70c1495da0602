import pytest

from aicr.bundles.verify import SIGNATURE
from support.commands import aicr
from support.signing import key_pair


@pytest.mark.slow
def test_deploy_verifies_what_it_pulled_from_a_registry(data, registry):
    name = str(registry.reference("signed-for-deploy:v1"))
    flags = (*data.flags, "--service=acme", "--attest", *key_pair().signing_flags)
    assert aicr("bundle", "-o", name, "--plain-http", *flags).code == 0

    def deploy(*trust):
        return aicr("deploy", name, "--plain-http", *trust)

    deploy().fails_with("no-key-given", at=f"{name}/{SIGNATURE}", naming="--key")
    deploy(*key_pair("theirs").verifying_flags).fails_with("wrong-key", at=f"{name}/{SIGNATURE}")
    assert "tests-have-no-cluster" in deploy(*key_pair().verifying_flags).err

"""A key that stays in a service: the stand-in for Vault in support/sigstore.py."""

from support.commands import aicr
from support.sigstore import Key

URI = "hashivault://release"


def test_a_kms_key_signs_and_its_uri_or_public_half_verifies(data, sigstore, tmp_path):
    command = ("verify", data.bundle("--attest", "--signing-key", URI).root)
    command += ("--insecure-ignore-tlog", "--key")
    (tmp_path / "release.pub").write_bytes(sigstore.vault_key.pem)

    assert f"Signed by {URI}; no log was checked" in aicr(*command, URI).out
    assert "Trust level: attested" in aicr(*command, tmp_path / "release.pub").out
    aicr(*command, "hashivault://absent").fails_with(
        "key-unavailable", naming="hashivault://absent", exit_code=6
    )
    sigstore.vault_key = Key()
    aicr(*command, URI).fails_with("wrong-key", naming=URI)


def test_a_key_that_the_service_lacks_stops_the_run(data):
    data.try_bundle("--attest", "--signing-key=hashivault://absent").fails_with("signing-failed")

    assert not data.output.exists()

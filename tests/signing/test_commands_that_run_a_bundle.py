"""deploy, undeploy, validate and rehearse verify a bundle as `verify` does."""

import json
import shutil

import pytest

from aicr.bundles import checksums
from aicr.bundles.verify import SIGNATURE
from support.commands import Data, aicr, files_of
from support.signing import key_pair

COMMANDS = {
    "deploy": ("deploy", "--yes"),
    "undeploy": ("undeploy", "--yes"),
    "validate": ("validate", "--bundle"),
    "rehearse": ("rehearse",),
}
# The context of the tests' kubeconfig, which does not exist: the command has got to the cluster.
PAST_VERIFICATION = "tests-have-no-cluster"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    data = Data(tmp_path_factory.mktemp("signed"))
    return data.bundle("--attest", *key_pair().signing_flags).root


@pytest.fixture
def signed(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


@pytest.fixture(params=COMMANDS)
def run(request):
    return lambda bundle, *flags: aicr(*COMMANDS[request.param], bundle, *flags)


def forge(root, path="deploy.sh"):
    (root / path).write_text((root / path).read_text() + "# forged\n")
    listed = {p: d for p, d in files_of(root).items() if p not in (checksums.FILE, SIGNATURE)}
    digests = {path: checksums.digest(data) for path, data in listed.items()}
    (root / checksums.FILE).write_text(checksums.render(digests))


def test_changed_files_with_matching_checksums_are_refused_at_any_level(signed, run):
    forge(signed)

    run(signed).fails_with("no-key-given", at=SIGNATURE, naming="--key")
    run(signed, *key_pair().verifying_flags).fails_with("signature-mismatch", at=SIGNATURE)
    run(signed, "--min-trust-level=unverified").fails_with("signature-mismatch", at=SIGNATURE)


def test_a_removed_signature_is_refused(signed, run):
    shutil.rmtree(signed / "attestation")

    run(signed).fails_with("signature-missing", at=SIGNATURE)


def test_an_unsigned_bundle_is_refused_if_a_flag_or_the_config_names_a_signer(data, run, tmp_path):
    root, config = data.bundle().root, tmp_path / "config.json"
    spec = {"verify": {"trust": {"key": str(key_pair().public)}}}
    config.write_text(json.dumps({"kind": "AICRConfig", "spec": spec}))

    run(root, *key_pair().verifying_flags).fails_with("not-signed", at="--key")
    run(root, "--config", config).fails_with("not-signed", at="--key")
    run(root, "--min-trust-level=attested").fails_with("not-signed")


@pytest.mark.parametrize("command", ["deploy", "undeploy", "validate"])
def test_the_named_signers_bundle_goes_on_to_the_cluster(signed, command):
    result = aicr(*COMMANDS[command], signed, *key_pair().verifying_flags)

    assert "Signed by sha256:" in result.err
    assert PAST_VERIFICATION in result.err


def test_the_earlier_bundle_of_a_rehearsal_is_verified_too(signed, original):
    forge(signed)

    aicr("rehearse", original, "--from", signed, *key_pair().verifying_flags).fails_with(
        "signature-mismatch", at=f"{signed}/{SIGNATURE}"
    )


def test_deploy_takes_edited_values_in_a_signed_bundle_only_when_told_to(signed):
    command = ("deploy", signed, *key_pair().verifying_flags)
    (signed / "001-app/cluster-values.yaml").write_text("image: theirs\n")

    aicr(*command).fails_with(
        "file-changed", at="001-app/cluster-values.yaml", naming="--allow-edited-values"
    )
    assert PAST_VERIFICATION in aicr(*command, "--allow-edited-values").err
    assert PAST_VERIFICATION in aicr("undeploy", *command[1:]).err

    forge(signed, "001-app/cluster-values.yaml")
    aicr(*command, "--allow-edited-values").fails_with("signature-mismatch", at=SIGNATURE)


def test_an_added_file_of_values_is_no_edit(signed):
    (signed / "cluster-values.yaml").touch()

    aicr("undeploy", signed, *key_pair().verifying_flags).fails_with(
        "file-unlisted", at="cluster-values.yaml"
    )


def test_converted_values_do_not_excuse_other_converted_files(signed, run):
    for path in (signed / "001-app/cluster-values.yaml", signed / "001-app/install.sh"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    run(signed, *key_pair().verifying_flags).fails_with("line-ends-converted")


@pytest.mark.slow
def test_an_image_is_verified_and_named_by_its_reference(data, run, tmp_path):
    layout = f"oci-layout:{tmp_path / 'layout'}:1.0.0"
    flags = (*data.flags, "--service=acme", "--attest", *key_pair().signing_flags)
    assert aicr("bundle", "-o", layout, *flags).code == 0

    run(layout, *key_pair("theirs").verifying_flags).fails_with(
        "wrong-key", at=f"{layout}/{SIGNATURE}"
    )


def test_validate_refuses_a_signer_with_no_bundle_to_verify():
    aicr("validate", "--recipe=recipe.yaml", "--key=cosign.pub").fails_with(
        "unused-option", at="--key", naming="--bundle"
    )

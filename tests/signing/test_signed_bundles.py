import json
import shutil

import pytest

from aicr import __version__
from aicr.bundles import checksums
from aicr.bundles import trust as provenance
from aicr.bundles.verify import SIGNATURE, UPSTREAM_PROVENANCE
from aicr.clients.signing import envelope
from aicr.clients.signing.sign import sign
from support.commands import Data, aicr, files_of, load, problem_among
from support.signing import cosign, key_pair
from support.sigstore import b64

pytestmark = pytest.mark.slow


def attest(data, *flags):
    return data.bundle("--attest", *key_pair().signing_flags, *flags).root


def verify(root, *flags):
    return aicr("verify", root, *key_pair().verifying_flags, *flags)


def relist(root):
    listed = {p: d for p, d in files_of(root).items() if p not in (checksums.FILE, SIGNATURE)}
    digests = {path: checksums.digest(data) for path, data in listed.items()}
    (root / checksums.FILE).write_text(checksums.render(digests))


@pytest.fixture(scope="module")
def signed_once():
    return {}


@pytest.fixture
def signed(signed_once, data, tmp_path_factory):
    if not signed_once:
        signed_once["root"] = attest(Data(tmp_path_factory.mktemp("signed")))
    return shutil.copytree(signed_once["root"], data.output)


def test_a_signed_bundle_is_attested_and_names_its_key(signed):
    report = verify(signed, "--format=json").data()

    identity = envelope.fingerprint(key_pair().public.read_bytes())
    assert (report["ok"], report["trustLevel"]) == (True, "attested")
    assert report["signer"] == {"identity": identity, "issuer": None, "rekorLogIndex": None}
    assert f"Signed by {identity}; no log" in verify(signed, "--require-creator", identity).out
    assert load(signed / "bundle-info.yaml")["build"]["settings"]["attested"] is True


def test_stock_cosign_verifies_the_signature_of_the_checksums(signed):
    command = ("verify-blob-attestation", "--bundle", signed / SIGNATURE, "--type=slsaprovenance1")

    good = cosign(*command, *key_pair().verifying_flags, signed / "checksums.txt")
    other = cosign(*command, *key_pair().verifying_flags, signed / "recipe.yaml")

    assert (good.returncode, other.returncode) == (0, 1), good.stderr


@pytest.mark.parametrize("is_relisted", [False, True])
@pytest.mark.parametrize("change", ["edit", "remove"])
def test_a_change_to_any_one_file_fails(signed, change, is_relisted):
    original = files_of(signed)
    paths = sorted(original.keys() - ({checksums.FILE} if is_relisted else set()))
    codes = {}
    for path in paths:
        (signed / path).write_bytes(original[path] + b"\n")
        if change == "remove":
            (signed / path).unlink()
        if is_relisted:
            relist(signed)
        codes[path] = verify(signed).code
        for each in (path, checksums.FILE):
            (signed / each).write_bytes(original[each])

    assert SIGNATURE in paths
    assert codes == dict.fromkeys(paths, 2)
    assert verify(signed).code == 0


@pytest.mark.parametrize("path", ["001-app/extra.yaml", "attestation/more", UPSTREAM_PROVENANCE])
def test_an_added_file_fails(signed, path):
    shutil.copy(signed / SIGNATURE, signed / path)
    verify(signed).fails_with("file-unlisted", at=path)

    relist(signed)
    verify(signed).fails_with("signature-mismatch", at=SIGNATURE)


def test_the_wrong_key_fails_whatever_level_is_asked_for(signed):
    flags = key_pair("theirs").verifying_flags
    result = aicr("verify", signed, *flags, "--min-trust-level=unknown", "--format=json")

    report = json.loads(result.out)
    assert (result.code, report["trustLevel"], report["signer"]) == (2, "unknown", None)
    problem_among(result.errors, "wrong-key", at=SIGNATURE)


def test_the_signature_of_another_bundle_fails(signed, tmp_path):
    other = attest(Data(tmp_path / "other"), "--set=app:replicas=3")
    shutil.copy(other / SIGNATURE, signed / SIGNATURE)

    verify(signed).fails_with("signature-mismatch", at=SIGNATURE)


def test_a_removed_signature_fails_even_with_its_traces_gone(signed):
    shutil.rmtree(signed / "attestation")
    aicr("verify", signed, "--min-trust-level=unverified").fails_with(
        "signature-missing", at=SIGNATURE
    )

    info = signed / "bundle-info.yaml"
    info.write_text(info.read_text().replace("attested: true", "attested: false"))
    relist(signed)
    verify(signed, "--min-trust-level=unverified").fails_with("not-signed", at="--key")


def test_an_edited_signature_fails(signed):
    original = (signed / SIGNATURE).read_bytes()
    (signed / "deploy.sh").write_text("exit 0\n")
    relist(signed)
    forged = json.loads(original)
    forged["dsseEnvelope"]["payload"] = b64(
        json.dumps(provenance.statement(files_of(signed))).encode()
    )
    (signed / SIGNATURE).write_bytes(envelope.normalised(json.dumps(forged).encode()))
    verify(signed).fails_with("wrong-key", at=SIGNATURE)

    forged["base64Signature"] = b64(json.dumps(json.loads(original)["dsseEnvelope"]).encode())
    (signed / SIGNATURE).write_text(json.dumps(forged))
    verify(signed).fails_with("not-a-signature", naming="base64Signature")


def test_an_edited_hint_at_the_key_fails(signed):
    edited = json.loads((signed / SIGNATURE).read_bytes())
    edited["verificationMaterial"]["publicKey"]["hint"] = b64(bytes(32))
    (signed / SIGNATURE).write_bytes(envelope.normalised(json.dumps(edited).encode()))

    verify(signed).fails_with("signature-changed", at=SIGNATURE)


def test_another_kind_of_statement_is_no_provenance(signed):
    statement = provenance.statement(files_of(signed)) | {"predicateType": "https://example.com/x"}
    (signed / SIGNATURE).write_bytes(sign(statement, key_pair().signer))

    verify(signed).fails_with("wrong-statement", at=SIGNATURE, naming="https://example.com/x")


def test_a_bundle_in_upstreams_layout_verifies_but_for_the_proof_of_its_program(signed, tmp_path):
    (signed / "stack.yaml").unlink()
    relist(signed)
    statement = provenance.statement(files_of(signed))
    statement["predicate"]["buildDefinition"]["buildType"] = "https://aicr.nvidia.com/bundle/v1"
    (signed / SIGNATURE).write_bytes(sign(statement, key_pair().signer) + b"\n")
    (signed / UPSTREAM_PROVENANCE).write_text("{}")

    result = verify(signed)

    assert "Trust level: attested" in result.out
    assert (UPSTREAM_PROVENANCE in result.out, result.err) == (True, "")


def test_a_signature_that_was_not_checked_is_no_pass(signed, monkeypatch):
    monkeypatch.setenv("COSIGN_INSECURE_IGNORE_TLOG", "true")

    aicr("verify", signed).fails_with("no-key-given", naming="--key")
    aicr("verify", signed, "--key", key_pair().public).fails_with("no-log-entry")
    report = aicr("verify", signed, "--min-trust-level=unverified", "--format=json").data()
    assert (report["trustLevel"], report["signer"]) == ("unverified", None)
    assert [each["path"] for each in report["warnings"]] == [str(signed / SIGNATURE)]


@pytest.mark.parametrize(
    ("flag", "code", "name"),
    [
        ("--min-trust-level=verified", "trust-level-unmet", "'attested'"),
        ("--require-creator=ci@example.com", "wrong-signer", "ci@example.com"),
        ("--cli-version-constraint=99", "version-unmet", __version__),
        (f"--cli-version-constraint=< {__version__}", "version-unmet", __version__),
    ],
)
def test_a_good_signature_can_still_miss_the_policy(signed, flag, code, name):
    verify(signed, flag).fails_with(code, naming=name)


def test_the_policy_can_come_from_a_config(signed, tmp_path):
    policy = {"minTrustLevel": "attested", "cliVersionConstraint": "0.0.1"}
    spec = {"verify": {"policy": policy, "trust": {"key": str(key_pair().public)}}}
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"kind": "AICRConfig", "spec": spec}))

    result = aicr("verify", signed, "--config", config, "--insecure-ignore-tlog")

    assert "Trust level: attested" in result.out


def test_bundling_again_replaces_or_removes_the_signature(signed, data, tmp_path):
    attest(data, "--set=app:replicas=3")
    assert verify(signed).code == 0

    data.bundle()
    assert files_of(signed) == files_of(Data(tmp_path / "fresh").bundle().root)
    assert not (signed / "attestation").exists()


def test_signing_around_edited_values_warns_that_they_are_not_covered(signed, data):
    (signed / "001-app/cluster-values.yaml").write_text("replicas: 9\n")

    assert "does not cover them" in data.bundle("--attest", *key_pair().signing_flags).notes
    verify(signed).fails_with("file-changed", at="cluster-values.yaml")


def test_a_config_can_ask_for_the_signature(data, tmp_path):
    attestation = {"enabled": True, "signingKey": str(key_pair().private)}
    config = tmp_path / "config.json"
    spec = {"bundle": {"attestation": attestation}}
    config.write_text(json.dumps({"kind": "AICRConfig", "spec": spec}))

    assert "Trust level: attested" in verify(data.bundle("--config", config).root).out


def test_an_image_layout_verifies_and_a_fault_names_it(data, tmp_path):
    layout = f"oci-layout:{tmp_path / 'layout'}:1.0.0"
    flags = (*data.flags, "--service=acme", "--attest", *key_pair().signing_flags)
    assert aicr("bundle", "-o", layout, *flags).code == 0

    assert "Trust level: attested" in verify(layout).out
    aicr("verify", layout, *key_pair("theirs").verifying_flags).fails_with(
        "wrong-key", at=f"{layout}/{SIGNATURE}"
    )

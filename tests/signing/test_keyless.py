"""Certificates and log entries, from the stand-ins of support/sigstore.py."""

import json

import pytest

from aicr.bundles.verify import SIGNATURE
from aicr.clients.signing.envelope import normalised
from support.commands import aicr
from support.signing import key_pair
from support.sigstore import ISSUER, Sigstore, token

pytestmark = pytest.mark.slow

SIGNER = "ci@example.com"


@pytest.fixture(autouse=True)
def trusted(sigstore, monkeypatch):
    monkeypatch.setenv("COSIGN_IDENTITY_TOKEN", token(SIGNER))
    result = aicr("trust", "update", "--mirror", sigstore.url, "--root", sigstore.first_root)
    assert result.code == 0, result.err


@pytest.mark.parametrize("named_by", ["urls", "config", "mirror"])
def test_a_keyless_signature_names_its_signer_and_its_log_entry(data, sigstore, named_by):
    flags = {
        "urls": ("--fulcio-url", sigstore.url, "--rekor-url", sigstore.url),
        "config": ("--signing-config", sigstore.signing_config),
        "mirror": (),
    }
    root = data.bundle("--attest", "--yes", *flags[named_by]).root

    policy = ("--require-creator", SIGNER, "--certificate-oidc-issuer", ISSUER)
    report = aicr("verify", root, *policy, "--format=json").data()

    assert (report["trustLevel"], report["warnings"]) == ("attested", [])
    assert report["signer"] == {"identity": SIGNER, "issuer": ISSUER, "rekorLogIndex": 0}
    assert [entry["subject"][0]["name"] for entry in sigstore.entries] == ["checksums.txt"]


def test_only_the_named_signer_passes(data):
    root = data.bundle("--attest", "--yes").root

    def verify(*flags):
        return aicr("verify", root, *flags)

    verify().fails_with("no-signer-named", naming=[SIGNER, "--require-creator"])
    verify("--require-creator=me@example.com").fails_with(
        "wrong-signer", naming=[SIGNER, "me@example.com"]
    )
    verify("--certificate-identity-regexp=ci@example").fails_with("wrong-signer", naming=SIGNER)
    verify(
        f"--require-creator={SIGNER}", "--certificate-oidc-issuer=https://other.test"
    ).fails_with("wrong-signer", naming=SIGNER)
    verify(*key_pair().verifying_flags).fails_with("wrong-key")
    pattern = r"--certificate-identity-regexp=.+@example\.com"
    for name_alone in (pattern, f"--require-creator={SIGNER}"):
        verify(name_alone).fails_with(
            "issuer-not-checked", at=SIGNATURE, naming=[ISSUER, "--certificate-oidc-issuer"]
        )
    matched = verify(pattern, f"--certificate-oidc-issuer={ISSUER}")
    assert f"Signed by {SIGNER}, through {ISSUER}; log entry 0." in matched.out


def test_the_root_decides_which_authority_counts(data, sigstore, tmp_path, monkeypatch):
    signer = ("--require-creator", SIGNER, "--certificate-oidc-issuer", ISSUER)
    command = ("verify", data.bundle("--attest", "--yes").root, *signer)
    (tmp_path / "other").mkdir()
    other = Sigstore(tmp_path / "other")
    other.close()
    ours = json.loads(sigstore.trust_root.read_bytes())
    theirs = json.loads(other.trust_root.read_bytes())

    for part in ("certificateAuthorities", "tlogs", "ctlogs"):
        other.trust_root.write_text(json.dumps(ours | {part: theirs[part]}))
        aicr(*command, "--trust-root", other.trust_root).fails_with("invalid-signature")
    monkeypatch.setenv("TUF_ROOT", str(tmp_path / "empty"))
    aicr(*command).fails_with("no-trusted-root", naming="aicr trust update", exit_code=3)
    assert aicr(*command, "--trust-root", sigstore.trust_root).code == 0


def test_a_logged_key_needs_no_insecure_flag_and_its_entry_is_checked(data, monkeypatch):
    root = data.bundle("--attest", "--yes", "--tlog-upload", *key_pair().signing_flags).root
    assert "log entry 0" in aicr("verify", root, "--key", key_pair().public).out

    edited = json.loads((root / SIGNATURE).read_bytes())
    edited["verificationMaterial"]["tlogEntries"][0]["logIndex"] = "7"
    (root / SIGNATURE).write_bytes(normalised(json.dumps(edited).encode()))
    monkeypatch.setenv("COSIGN_INSECURE_IGNORE_TLOG", "true")

    aicr("verify", root, "--key", key_pair().public).fails_with("invalid-signature")


def test_an_authority_that_is_down_leaves_no_bundle(data, sigstore):
    flags = ("--fulcio-url=https://127.0.0.1:1", "--rekor-url", sigstore.url)

    data.try_bundle("--attest", "--yes", *flags).fails_with("unreachable", exit_code=6)
    assert (sigstore.entries, data.output.exists()) == ([], False)


def test_a_config_can_name_the_signer_and_its_issuer(data, tmp_path):
    root, config = data.bundle("--attest", "--yes").root, tmp_path / "config.json"

    def verify(issuer):
        policy = {"policy": {"requireCreator": SIGNER}, "trust": {"certificateOidcIssuer": issuer}}
        config.write_text(json.dumps({"kind": "AICRConfig", "spec": {"verify": policy}}))
        return aicr("verify", root, "--config", config).code

    assert [verify(each) for each in (ISSUER, "https://other.test", "")] == [0, 2, 2]

import io
import json
import os

import pytest

from aicr.bundles.verify import SIGNATURE
from aicr.clients import programs
from support.commands import aicr, files_of
from support.signing import key_pair
from support.sigstore import token

pytestmark = pytest.mark.slow

CONFLICT = "conflicting-options"
PASSWORD = "correct horse"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("flags", "code", "at"),
    [
        (["--signing-key=k", "--identity-token=t"], CONFLICT, "--identity-token"),
        (["--signing-key=k", "--oidc-device-flow"], CONFLICT, "--oidc-device-flow"),
        (["--signing-config=c", "--rekor-url=https://r"], CONFLICT, "--rekor-url"),
        (["--tlog-upload=false"], CONFLICT, "--tlog-upload"),
        (
            ["--signing-key=k", "--tlog-upload=false", "--rekor-url=https://r"],
            CONFLICT,
            "--rekor-url",
        ),
        (["--signing-key="], "empty-value", "--signing-key"),
        (["--signing-key=k8s://keys/ours"], "unsupported-scheme", "--signing-key"),
        ([f"--signing-key={__file__}"], "invalid-key", __file__),
        ([f"--signing-config={__file__}"], "invalid-signing-config", __file__),
        (["--fulcio-url=http://127.0.0.1:1"], "invalid-url", "--fulcio-url"),
        (["--rekor-url=https://me:hunter2@127.0.0.1:1"], "invalid-url", "--rekor-url"),
        (["--identity-token=hunter2"], "invalid-token", "--identity-token"),
    ],
)
def test_faulty_flags_are_refused_before_anything_is_written(data, flags, code, at):
    result = data.try_bundle("--attest", *flags)

    result.fails_with(code, at=at)
    assert "hunter2" not in result.err
    assert not data.output.exists()


def test_a_key_without_attest_is_refused(data):
    data.try_bundle("--signing-key=k").fails_with(
        "unused-option", at="--signing-key", naming="--attest"
    )


def test_keyless_signing_needs_an_authority(data, sigstore):
    config = json.loads(sigstore.signing_config.read_bytes()) | {"caUrls": []}
    sigstore.signing_config.write_text(json.dumps(config))

    result = data.try_bundle("--attest", "--yes", "--signing-config", sigstore.signing_config)

    result.fails_with("no-authority", at=sigstore.signing_config)


@pytest.mark.parametrize("flags", [[], ["--signing-key=k", "--tlog-upload"]])
def test_the_public_log_needs_consent(data, monkeypatch, flags):
    monkeypatch.setenv("COSIGN_IDENTITY_TOKEN", token("ci@example.com"))
    monkeypatch.setenv("COSIGN_PASSWORD", "")

    data.try_bundle("--attest", *flags).fails_with("needs-consent", naming=["Sigstore", "--yes"])
    assert not data.output.exists()


def test_asking_for_consent_does_not_show_a_mirrors_password(data, monkeypatch):
    monkeypatch.setenv("TUF_MIRROR", "https://me:hunter2@127.0.0.1:1")

    data.try_bundle("--attest").fails_with("needs-consent", naming="https://127.0.0.1:1")


def test_the_answer_at_a_terminal_decides(data, sigstore, monkeypatch):
    flags = ("--attest", *key_pair().signing_flags)
    monkeypatch.setenv("COSIGN_PASSWORD", "")
    monkeypatch.setenv("AICR_REKOR_URL", sigstore.url)
    monkeypatch.setattr("sys.stdin", Terminal("n\ny\n"))

    declined = data.try_bundle(*flags)
    declined.fails_with("declined", exit_code=9)
    assert sigstore.url in declined.err
    assert (sigstore.entries, data.output.exists()) == ([], False)
    data.bundle(*flags)
    assert len(sigstore.entries) == 1


def test_a_key_is_not_logged_unless_that_is_asked_for(data, sigstore, monkeypatch):
    monkeypatch.setenv("COSIGN_IDENTITY_TOKEN", token("ci@example.com"))
    monkeypatch.setenv("COSIGN_REKOR_URL", sigstore.url)

    root = data.bundle("--attest", "--yes", *key_pair().signing_flags).root

    assert list(json.loads((root / SIGNATURE).read_bytes())["verificationMaterial"]) == [
        "publicKey"
    ]
    assert sigstore.entries == []


def test_the_wrong_password_is_named_and_writes_nothing(data):
    result = data.try_bundle("--attest", *key_pair("locked", PASSWORD).signing_flags)

    result.fails_with("wrong-password", naming="COSIGN_PASSWORD", exit_code=4)
    assert not data.output.exists()


def test_no_secret_reaches_a_command_line_a_message_or_a_file(
    data, sigstore, tmp_path, monkeypatch
):
    keys, secret, log = key_pair("locked", PASSWORD), token("ci@example.com"), tmp_path / "calls"
    recorder = tmp_path / "bin" / "cosign"
    recorder.parent.mkdir()
    recorder.write_text(f'#!/bin/sh\necho "$@" >>"{log}"\nexec "{programs.find("cosign")}" "$@"\n')
    recorder.chmod(0o755)
    monkeypatch.setenv("PATH", f"{recorder.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("COSIGN_PASSWORD", PASSWORD)
    monkeypatch.setenv("COSIGN_IDENTITY_TOKEN", secret)
    aicr("trust", "update", "--mirror", sigstore.url, "--root", sigstore.first_root)

    seen = ""
    for flags in (keys.signing_flags, ()):
        bundle = data.bundle("--attest", "--yes", "--debug", *flags)
        seen += bundle.notes + b"".join(files_of(bundle.root).values()).decode()

    assert (log.read_text().count("attest-blob"), sigstore.tokens) == (2, [secret])
    assert [each for each in (PASSWORD, secret) if each in seen + log.read_text()] == []

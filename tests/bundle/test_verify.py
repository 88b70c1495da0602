import os
import shutil
import subprocess

import pytest

from support.commands import aicr


def test_a_fresh_bundle_passes(data):
    report = aicr("verify", data.bundle().root, "--format", "json").data()

    assert (report["ok"], report["trustLevel"], report["errors"]) == (True, "unverified", [])


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_sha256sum_reads_the_checksums(data):
    command = ["sha256sum", "--check", "--strict", "checksums.txt"]

    assert subprocess.run(command, cwd=data.bundle().root, capture_output=True).returncode == 0


def link_in_place(path):
    path.symlink_to(path.rename(path.parents[1] / "moved"))


@pytest.mark.parametrize(
    ("path", "change", "code"),
    [
        ("recipe.yaml", lambda p: p.write_text("x"), "file-changed"),
        ("001-app/cluster-values.yaml", lambda p: p.write_text("x"), "file-changed"),
        ("deploy.sh", lambda p: p.unlink(), "file-missing"),
        ("001-app/.extra", lambda p: p.touch(), "file-unlisted"),
        ("empty", lambda p: p.mkdir(), "special-file"),
        ("pipe", os.mkfifo, "special-file"),
        ("link", lambda p: p.symlink_to("nowhere"), "symlink"),
        ("recipe.yaml", link_in_place, "symlink"),
        ("001-app", link_in_place, "symlink"),
        ("checksums.txt", lambda p: p.write_text(""), "empty-checksums"),
        ("checksums.txt", lambda p: p.unlink(), "file-missing"),
    ],
)
def test_each_change_fails_and_is_named(data, path, change, code):
    change(data.bundle().root / path)

    aicr("verify", data.output).fails_with(code, at=data.output / path)


def test_a_signature_that_cannot_be_checked_is_no_pass(data):
    root = data.bundle().root
    aicr("verify", root, "--min-trust-level=attested").fails_with("not-signed")
    (root / "attestation").mkdir()
    (root / "attestation/bundle-attestation.sigstore.json").write_text("{}")

    aicr("verify", root).fails_with("not-a-signature")
    aicr("verify", root, "--min-trust-level=unverified").fails_with("not-a-signature")


@pytest.mark.parametrize(
    "demand",
    [
        "--require-creator=ci@example.com",
        "--certificate-identity-regexp=.+",
        "--cli-version-constraint=0.0.1",
    ],
)
def test_no_demand_on_a_signature_is_met_by_an_unsigned_bundle(data, demand):
    result = aicr("verify", data.bundle().root, demand, "--min-trust-level=unverified")

    result.fails_with("not-signed", at=demand.partition("=")[0])


@pytest.mark.parametrize(
    ("flags", "code", "at"),
    [
        (["--key="], "empty-value", "--key"),
        (["--require-creator="], "empty-value", "--require-creator"),
        (["--insecure-ignore-tlog"], "needs-key", "--insecure-ignore-tlog"),
        (["--key=https://example.com/cosign.pub"], "unsupported-scheme", "--key"),
        ([f"--key={__file__}"], "not-a-public-key", __file__),
        ([f"--trust-root={__file__}"], "not-a-trusted-root", __file__),
        (["--key=k", "--certificate-identity-regexp=.+"], "conflicting-options", "--key"),
    ],
)
def test_a_faulty_policy_is_refused(data, flags, code, at):
    aicr("verify", data.bundle().root, *flags).fails_with(code, at=at)


def test_a_version_constraint_must_be_a_range(data):
    result = aicr("verify", data.bundle().root, "--cli-version-constraint=newest")

    result.fails_with("invalid-constraint", at="--cli-version-constraint", naming="newest")

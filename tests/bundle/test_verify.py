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
    ("path", "change", "fault"),
    [
        ("recipe.yaml", lambda p: p.write_text("x"), "has changed"),
        ("001-app/cluster-values.yaml", lambda p: p.write_text("x"), "has changed"),
        ("deploy.sh", lambda p: p.unlink(), "is missing"),
        ("001-app/.extra", lambda p: p.touch(), "is not listed"),
        ("empty", lambda p: p.mkdir(), "is a folder or special file"),
        ("pipe", os.mkfifo, "is a folder or special file"),
        ("link", lambda p: p.symlink_to("nowhere"), "is a symbolic link"),
        ("recipe.yaml", link_in_place, "is a symbolic link"),
        ("001-app", link_in_place, "is a symbolic link"),
        ("checksums.txt", lambda p: p.write_text(""), "lists no files"),
        ("checksums.txt", lambda p: p.unlink(), "is missing"),
    ],
)
def test_each_change_fails_and_is_named(data, path, change, fault):
    change(data.bundle().root / path)

    aicr("verify", data.output).refused(f"{data.output / path}: {fault}")


def test_a_signature_that_cannot_be_checked_is_no_pass(data):
    root = data.bundle().root
    aicr("verify", root, "--min-trust-level=attested").refused("the bundle is not signed")
    (root / "attestation").mkdir()
    (root / "attestation/bundle-attestation.sigstore.json").write_text("{}")

    aicr("verify", root).refused("cannot check signatures")
    assert aicr("verify", root, "--min-trust-level=unverified").code == 0

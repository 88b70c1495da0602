import shutil
import uuid

import pytest

from aicr.clients.oci import client
from aicr.clients.oci.references import Reference
from aicr.cluster.evidence.model import ARTIFACT_TYPE
from support.commands import aicr, files_of, load
from support.evidence import verified
from support.registry import push_files
from support.signing import cosign, key_pair


@pytest.fixture
def publish(registry):
    """Gives the pointer's `bundle`. Each test has a repository of its own."""
    repository = f"{registry.host}/{uuid.uuid4().hex}"

    def run(root, *flags):
        result = aicr("evidence", "publish", root, "--push", repository, *registry.flags, *flags)
        assert result.code == 0, result.err
        return load(root / "pointer.yaml")["attestations"][0]["bundle"]

    return run


def pinned(bundle):
    return f"{bundle['oci']}@{bundle['digest']}"


@pytest.mark.slow
def test_published_evidence_verifies_by_folder_pointer_and_reference(unsigned, publish, registry):
    bundle = publish(unsigned, *key_pair().signing_flags)

    for source in (unsigned, unsigned / "pointer.yaml", pinned(bundle), f"oci://{pinned(bundle)}"):
        reaching = () if source == unsigned else registry.flags
        verdict = verified(source, *reaching, *key_pair().verifying_flags).valid(signed=True)
        assert verdict["bundleDigest"] == bundle["digest"]
    theirs = key_pair("theirs").verifying_flags
    verified(pinned(bundle), *registry.flags, *theirs).invalid("signature", "wrong-key")
    verified(pinned(bundle), *registry.flags).invalid("signature", "no-key-given")


@pytest.mark.slow
def test_stock_cosign_finds_and_verifies_the_signature(unsigned, publish):
    bundle = publish(unsigned, *key_pair().signing_flags)

    def stock(keys):
        flags = ("--type", bundle["predicateType"], "--allow-http-registry", *keys.verifying_flags)
        return cosign("verify-attestation", *flags, pinned(bundle))

    ours = stock(key_pair())
    assert ours.returncode == 0, ours.stderr
    assert stock(key_pair("theirs")).returncode != 0


@pytest.mark.slow
def test_a_tag_needs_consent_and_each_run_has_its_own(unsigned, signed, publish, registry):
    first, second = publish(unsigned, "--no-sign"), publish(signed, *key_pair().signing_flags)

    assert first["oci"] != second["oci"]
    verified(first["oci"], *registry.flags).invalid("schema", "no-digest")
    verified(first["oci"], *registry.flags, "--allow-unpinned-tag").valid(signed=False)
    elsewhere = ("--bundle", pinned(second), *registry.flags)
    verified(unsigned / "pointer.yaml", *elsewhere).invalid(
        "integrity", "pointer-differs", naming="digest"
    )
    absent = f"{first['oci']}@sha256:{'0' * 64}"
    verified(absent, *registry.flags).invalid("not-found")


def test_bundle_finds_the_evidence_of_a_pointer_that_lacks_it(unsigned, publish, registry):
    alone = shutil.copy(unsigned / "pointer.yaml", unsigned.parent / "acme.yaml")
    bundle = publish(unsigned, "--no-sign")

    verified(alone).invalid("not-found", "not-pushed")
    verified(alone, "--bundle", pinned(bundle), *registry.flags).valid(signed=False)


@pytest.mark.slow
def test_pushed_unsigned_it_is_pending_until_it_is_signed(unsigned, publish, registry):
    publish(unsigned, "--no-sign")
    pointer, trust = unsigned / "pointer.yaml", (*registry.flags, *key_pair().verifying_flags)
    sign = ("evidence", "sign", pointer, *registry.flags, *key_pair().signing_flags)
    verified(pointer, *registry.flags).valid(signed=False)
    verified(pointer, *trust).invalid("signature", "not-signed")

    assert aicr(*sign).code == 0

    verified(pointer, *trust).valid(signed=True)
    verified(unsigned, *key_pair().verifying_flags).valid(signed=True)
    aicr(*sign).fails_with("already-signed")


@pytest.mark.slow
def test_relocate_gives_each_signer_a_place_and_overwrites_nothing(unsigned, publish, registry):
    digest, places = publish(unsigned, "--no-sign")["digest"], {}
    flat = unsigned.parent / "repository/acme.yaml"
    flat.parent.mkdir()

    def sign(name):
        shutil.copy(unsigned / "pointer.yaml", flat)
        flags = (*registry.flags, *key_pair(name).signing_flags)
        return aicr("evidence", "sign", flat, "--relocate", *flags)

    for name in ("first", "theirs"):
        assert sign(name).code == 0
        (places[name],) = set(flat.parent.rglob("*.yaml")) - set(places.values())

    for name, place in places.items():
        assert place.match(f"repository/acme/*/{digest.replace(':', '-')}.yaml")
        verified(place, *registry.flags, *key_pair(name).verifying_flags).valid(signed=True)
    crossed = verified(places["first"], *registry.flags, *key_pair("theirs").verifying_flags)
    crossed.invalid("signature", "other-signer")
    assert aicr("evidence", "sign", places["first"], "--relocate").code == 0
    assert set(flat.parent.rglob("*.yaml")) == set(places.values())
    places["first"].write_text("mine")
    sign("first").fails_with("foreign-file", naming=places["first"].name)
    assert (places["first"].read_text(), flat.exists()) == ("mine", True)


@pytest.mark.slow
def test_a_signature_moved_to_another_artifact_fails(unsigned, signed, publish, registry):
    publish(signed, *key_pair().signing_flags)
    files = files_of(signed / "summary-bundle")
    signature = files.pop("attestation.intoto.jsonl")
    target = registry.reference("repacked:v1")
    repacked = push_files(files, target, registry.transport, artifact_type="application/x-other")
    subjects = {
        "other-evidence": Reference.parse(pinned(publish(unsigned, "--no-sign"))),
        "other-artifact": target._replace(digest=repacked),
    }

    for code, subject in subjects.items():
        kind = "application/vnd.dev.sigstore.bundle.v0.3+json"
        client.attach(subject, registry.transport, signature, artifact_type=kind)
        found = verified(subject, *registry.flags, *key_pair().verifying_flags)
        found.invalid("signature", code)


def test_a_changed_file_in_the_registry_is_neither_valid_nor_signed(unsigned, publish, registry):
    bundle, pointer = publish(unsigned, "--no-sign"), unsigned / "pointer.yaml"
    files = files_of(unsigned / "summary-bundle") | {"recipe.yaml": b"{}"}
    target = Reference.parse(bundle["oci"])
    digest = push_files(files, target, registry.transport, artifact_type=ARTIFACT_TYPE)
    verified(pointer, *registry.flags).valid(signed=False)

    pointer.write_text(pointer.read_text().replace(bundle["digest"], digest))

    verified(pointer, *registry.flags).invalid("integrity", "file-changed", at="recipe.yaml")
    sign = ("evidence", "sign", pointer, *registry.flags, *key_pair().signing_flags)
    aicr(*sign).fails_with("file-changed", at="recipe.yaml")


def test_what_would_go_wrong_is_refused_with_no_registry(unsigned, signed):
    push = ("--push=127.0.0.1:1/evidence", "--plain-http")

    aicr("evidence", "publish", unsigned, *push).fails_with("needs-consent")
    aicr("evidence", "publish", signed, *push, "--no-sign").fails_with("already-signed")
    aicr("evidence", "sign", unsigned / "pointer.yaml").fails_with("not-pushed")
    (unsigned / "summary-bundle/snapshot.yaml").write_text("x")
    aicr("evidence", "publish", unsigned, *push, "--no-sign").fails_with(
        "file-changed", at="snapshot.yaml"
    )

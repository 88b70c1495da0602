"""The client against a real registry."""

import pytest

from aicr import __version__
from aicr.clients.oci import artifacts, client
from aicr.clients.oci.artifacts import digest_of
from aicr.clients.oci.references import Transport
from aicr.core import errors
from support.errors import raises
from support.registry import PASSWORD, Registry, docker_config, push_files

pytestmark = pytest.mark.slow

FILES = {"deploy.sh": b"#!/bin/sh\n", "001-app/values.yaml": b"a: 1\n", "big": bytes(200_000)}
KIND = "application/vnd.example.test"
SIGNATURE = "application/vnd.dev.sigstore.bundle.v0.3+json"


@pytest.mark.parametrize("password", [False, True])
@pytest.mark.parametrize("tls", [False, True])
def test_what_is_pushed_comes_back_by_tag_and_by_digest(password, tls, monkeypatch):
    with Registry(password=password, tls=tls) as registry:
        monkeypatch.setenv("DOCKER_CONFIG", str(registry.docker_config))
        tagged, transport = registry.reference("team/stack:v1"), registry.transport

        digest = push_files(FILES, tagged, transport, artifact_type=KIND)

        assert client.pull(tagged, transport) == (digest, KIND, FILES)
        push_files({"other": b""}, tagged, transport, artifact_type=KIND)
        assert client.pull(tagged._replace(digest=digest), transport).files == FILES


def test_referrers_are_found_by_type_with_no_referrers_api(registry):
    subject, transport = registry.reference("signed:v1"), registry.transport
    push_files(FILES, subject, transport, artifact_type=KIND)
    assert client.referrers(subject, transport, artifact_type=SIGNATURE) == []

    for data, kind in ((b"1", SIGNATURE), (b"2", KIND), (b"3", SIGNATURE), (b"1", SIGNATURE)):
        client.attach(subject, transport, data, artifact_type=kind, annotations={"a": "b"})

    assert client.referrers(subject, transport, artifact_type=SIGNATURE) == [b"1", b"3"]
    push_files({"other": b""}, subject, transport, artifact_type=KIND)
    assert client.referrers(subject, transport, artifact_type=SIGNATURE) == []


def test_a_missing_or_wrong_password_says_which(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with Registry(password=True) as registry:
        target = registry.reference("stack:v1")
        with raises(errors.UnauthorizedError, "no-credentials", naming="401"):
            push_files(FILES, target, registry.transport, artifact_type=KIND)
        docker_config(tmp_path, registry.host, password=f"not {PASSWORD}")
        with raises(errors.UnauthorizedError, "http-401", naming="docker login") as refusal:
            client.pull(target, registry.transport)

    assert PASSWORD not in str(refusal.value)


def test_the_wrong_transport_names_the_flag(registry, monkeypatch):
    with raises(errors.UnavailableError, "tls-failed", naming="--plain-http"):
        client.pull(registry.reference("stack:v1"), Transport())
    with Registry(tls=True) as secure:
        source = secure.reference("stack:v1")
        with raises(errors.UnavailableError, "untrusted-certificate", naming="--insecure-tls"):
            client.pull(source, Transport())
        with raises(errors.InvalidInputError, "http-400", naming="--plain-http"):
            client.pull(source, Transport(plain_http=True))
        monkeypatch.setenv("SSL_CERT_FILE", str(secure.certificate))
        with raises(errors.NotFoundError, "unknown-tag", naming="v1"):
            client.pull(source, Transport())
    with raises(errors.UnavailableError, "unreachable"):
        client.pull(source, Transport())


def test_no_tag_means_this_version(registry):
    digest = push_files(FILES, registry.reference("bare"), registry.transport, artifact_type=KIND)

    for path in ("bare", f"bare:{__version__}"):
        assert client.pull(registry.reference(path), registry.transport).digest == digest


def test_another_type_of_artifact_is_refused(registry):
    source = registry.reference("other:v1")
    push_files(FILES, source, registry.transport, artifact_type=KIND)

    with raises(errors.InvalidInputError, "wrong-kind", at="other:v1", naming=KIND):
        client.pull(source, registry.transport, artifact_types=[artifacts.BUNDLE])


def test_a_blob_that_changed_in_storage_is_refused(registry):
    artifact, source = artifacts.of_files({"a": b"original"}, KIND), registry.reference("rot:v1")
    client.put(artifact, source, registry.transport)
    stored = registry.blob_file(digest_of(artifact.blobs[1]))
    stored.write_bytes(stored.read_bytes().replace(b"original", b"replaced"))

    with raises(errors.ConflictError, "digest-mismatch"):
        client.pull(source, registry.transport)

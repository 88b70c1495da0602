"""What a network or a registry can do to a transfer. The faults are injected at the wire."""

import json

import pytest

from aicr.app.server import egress
from aicr.clients import http
from aicr.clients.oci import artifacts, client
from aicr.clients.oci.artifacts import MANIFEST, describe, digest_of, encode
from aicr.clients.oci.references import Transport
from aicr.core import errors
from support.commands import aicr
from support.errors import raises
from support.registry import push_files

pytestmark = pytest.mark.slow

HTTP = Transport(plain_http=True)
FILES = {"a": bytes(100_000)}


@pytest.fixture
def source(front):
    push_files(FILES, front.reference("stack:v1"), HTTP, artifact_type=artifacts.BUNDLE)
    return front.reference("stack:v1")


def at_first(times, problem, fault):
    left = iter(range(times))
    return lambda r: fault(r) if problem in r.line and next(left, None) is not None else None


def cut_short(request):
    status, headers, body = request.passed_on()
    return status, headers, body[:1000]


def cut_short_with_no_length(request):
    status, headers, body = cut_short(request)
    return status, headers | {"Content-Length": None}, body


def cut_short_in_a_chunk(_request):
    return 200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, b"ff\r\nabc"


def busy(status, seconds=None):
    return lambda _request: (status, {"Retry-After": seconds}, b"")


@pytest.mark.parametrize(
    ("fault", "code", "problem"),
    [
        (cut_short, 6, "cut-short"),
        (cut_short_with_no_length, 6, "cut-short"),
        (cut_short_in_a_chunk, 6, "cut-short"),
        (busy(429), 7, "http-429"),
        (busy(503), 6, "http-503"),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_named(
    front, source, pauses, fault, code, problem
):
    front.rule = at_first(3, "/blobs/", fault)
    assert client.pull(source, HTTP).files == FILES
    assert pauses == [0.5, 2, 5]

    front.rule = at_first(4, "/blobs/", fault)
    aicr("check", source, "--plain-http").fails_with(problem, at=source, exit_code=code)


def test_retry_after_is_heeded_unless_it_is_long(front, source, pauses):
    front.rule = at_first(1, "/manifests/", busy(429, 7))
    assert (client.pull(source, HTTP).files, pauses) == (FILES, [7])

    front.rule = at_first(1, "/manifests/", busy(429, 3600))
    with raises(errors.RateLimitedError, "http-429", naming="3600 s"):
        client.pull(source, HTTP)
    assert pauses == [7]


def test_a_failed_upload_starts_again_and_never_moves_the_tag(front, source, pauses):
    front.rule = at_first(4, "PUT /v2/stack/blobs", busy(502))
    with raises(errors.UnavailableError, "http-502"):
        push_files({"new": b"1"}, source, HTTP, artifact_type="a/b")
    assert client.pull(source, HTTP).files == FILES

    front.rule = at_first(1, "PUT /v2/stack/blobs", busy(502))
    push_files({"new": b"1"}, source, HTTP, artifact_type="a/b")
    assert client.pull(source, HTTP).files == {"new": b"1"}


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_manifest_that_is_not_the_one_named_is_refused(front, source, is_pinned):
    digest = client.pull(source, HTTP).digest

    def padded(request):
        status, headers, body = request.passed_on()
        claim = {"Docker-Content-Digest": digest_of(body + b" ")} if is_pinned else {}
        return status, headers | claim | {"Content-Length": len(body) + 1}, body + b" "

    front.rule = at_first(1, "/manifests/", padded)
    with raises(errors.ConflictError, "digest-mismatch", naming=digest):
        client.pull(source._replace(digest=digest if is_pinned else ""), HTTP)


def test_a_registry_that_stores_another_manifest_fails_the_push(front):
    stored = (201, {"Docker-Content-Digest": digest_of(b"")}, b"")
    front.rule = at_first(1, "/manifests/", lambda _: stored)

    with raises(errors.ConflictError, "digest-mismatch", naming=artifacts.digest_of(b"")):
        push_files(FILES, front.reference("stack:v2"), HTTP, artifact_type="a/b")


def test_a_blob_is_not_read_past_its_stated_size(front, source):
    front.rule = at_first(1, "/blobs/", lambda _: (200, {"Content-Length": None}, bytes(10**6)))

    with raises(errors.UnavailableError, "too-large"):
        client.pull(source, HTTP)


@pytest.mark.parametrize(
    ("change", "problem"),
    [({"size": 2**40}, "too-large"), ({"digest": "sha256:../../x"}, "invalid-manifest")],
)
def test_a_layer_that_is_too_large_or_misnamed_is_not_asked_for(front, change, problem):
    manifest = json.loads(artifacts.of_files(FILES, "a/b").manifest)
    manifest["layers"][0] |= change
    front.rule = lambda _: (200, {}, manifest)

    with raises(errors.InvalidInputError, problem):
        client.pull(front.reference("stack:v1"), HTTP)
    assert len(front.seen) == 1


def test_endless_redirects_end(front):
    front.rule = lambda request: (307, {"Location": request.path}, b"")

    with raises(errors.UnavailableError, "too-many-redirects"):
        client.pull(front.reference("stack:v1"), HTTP)


@pytest.mark.parametrize("way", ["realm", "redirect"])
def test_a_list_of_hosts_holds_for_token_services_and_storage(front, elsewhere, monkeypatch, way):
    url = f"http://{elsewhere.host}/a"
    front.rule = lambda _: {
        "realm": (401, {"WWW-Authenticate": f'Bearer realm="{url}"'}, b""),
        "redirect": (307, {"Location": url}, b""),
    }[way]
    monkeypatch.setattr(http, "url_guards", [])
    egress.confine((front.host,))

    with raises(errors.InvalidInputError, "host-not-allowed", naming=elsewhere.host):
        client.pull(front.reference("stack:v1"), HTTP)
    assert (len(front.seen), elsewhere.seen) == (1, [])


def test_a_silent_registry_times_out(front, monkeypatch):
    monkeypatch.setattr(http, "MOST_SILENT_SECONDS", 0.05)
    front.rule = lambda request: (200, {}, request.rfile.read())

    with raises(errors.TimedOutError, "timed-out"):
        client.pull(front.reference("stack:v1"), HTTP)


def test_a_registry_with_a_referrers_api_is_asked_page_by_page(front, registry):
    subject, pages = front.reference("paged:v1"), []
    push_files(FILES, subject, HTTP, artifact_type="a/b")

    def indexing(request):
        if request.line.startswith("PUT /v2/paged/manifests/"):
            pages.append(encode(describe(MANIFEST, request.body)))
            status, headers, body = request.passed_on()
            return status, headers | {"OCI-Subject": "noted"}, body
        if "/referrers/" not in request.path:
            return None
        is_last = request.path.endswith("?last")
        link = None if is_last else f'<{request.path}?last>; rel="next"'
        return 200, {"Link": link}, {"manifests": [json.loads(pages[is_last])]}

    front.rule = indexing
    for data in (b"1", b"2"):
        client.attach(subject, HTTP, data, artifact_type="c/d")

    assert client.referrers(subject, HTTP, artifact_type="c/d") == [b"1", b"2"]
    assert [line for line, _ in front.seen if "sha256-" in line] == []

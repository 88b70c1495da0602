"""The HTTP client, at the wire."""

import gzip
import os

import pytest

from aicr.clients import http
from aicr.core import errors
from aicr.core.urls import origin_of
from support.authorities import NAME, lax_chain
from support.chart_sites import Answer, Site, self_signed
from support.proxies import Proxy


@pytest.fixture
def site(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Site() as serving:
        serving.files["/a"] = Answer(body=b"text")
        yield serving


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_a_proxy_from_the_environment_is_used_with_its_login(site, tmp_path, monkeypatch, scheme):
    chain = lax_chain(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(chain.root))
    with Proxy(scheme, ("me", "p@ss"), chain.server if scheme == "https" else None) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"{scheme}://me:p%40ss@127.0.0.1:{proxy.port}")
        site.files["/a?"] = site.files["/a"]

        assert http.fetch(f"{site.url.replace('127.0.0.1', NAME)}/a", 9) == b"text"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert http.fetch(f"{site.url}/a", 9) == b"text"

    assert proxy.hosts == [NAME]


def test_tls_is_tunnelled_through_a_proxy(site, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Site((certificate, key)) as secure, Proxy("http") as proxy:
        secure.files = site.files
        monkeypatch.setenv("https_proxy", f"127.0.0.1:{proxy.port}")

        assert (http.fetch(f"{secure.url}/a", 9), proxy.hosts) == (b"text", ["127.0.0.1"])


def test_a_packed_file_arrives_as_it_was_sent(site):
    site.files["/a"] = Answer(body=gzip.compress(b"text"), headers={"Content-Encoding": "gzip"})

    assert http.fetch(f"{site.url}/a", 99) == site.files["/a"].body


@pytest.mark.parametrize("target", ["http://{other}\\@{own}/a", "http://me@{other}/a", "http://["])
def test_a_redirect_to_an_ambiguous_host_is_not_followed(site, target):
    access = http.Access(origin_of(site.url), "Basic YTpi")
    with Site() as other:
        location = target.format(other=other.host, own=site.host)
        site.files["/a"] = Answer(302, headers={"Location": location})

        with pytest.raises(errors.InvalidInputError) as raised:
            http.fetch(f"{site.url}/a", 9, access)

    assert (raised.value.problems[0].code, other.requests) == ("invalid-url", [])


def test_a_redirect_may_hold_spaces_and_utf_8(site):
    site.files["/old"] = Answer(301, headers={"Location": "/ä b".encode().decode("latin-1")})
    site.files["/%C3%A4%20b"] = site.files["/a"]

    assert http.fetch(f"{site.url}/old", 9) == b"text"


def test_a_refusal_whose_text_is_cut_short_keeps_its_status(site):
    site.files["/a"] = Answer(404, b"no such file", is_cut=True)

    with pytest.raises(errors.NotFoundError):
        http.fetch(f"{site.url}/a", 9)


def test_a_closed_port_is_named_without_the_urls_secrets():
    with Site() as closed:
        pass

    with pytest.raises(errors.UnavailableError) as raised:
        http.fetch(f"http://me:secret@{closed.host}/a?token=secret", 9)

    assert (raised.value.problems[0].code, "secret" in str(raised.value)) == ("unreachable", False)

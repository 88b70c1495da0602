"""Private http(s):// repositories: who gets the password, and who does not."""

import os
import traceback

import pytest

from aicr.bundles.vendoring import vendor
from aicr.clients import helm as helm_tool
from aicr.clients.charts.repositories import login_for
from aicr.clients.charts.store import ChartStore
from aicr.core import errors
from aicr.core.charts import RemoteChart
from support import chart_sites, charts
from support.chart_sites import Answer, Site, self_signed
from support.errors import raises

own_cache, site = chart_sites.own_cache, chart_sites.site
pytestmark = pytest.mark.usefixtures("own_cache")

PASSWORD = "pä:ss/w0rd"
LOGIN = f"me:{PASSWORD}"
APP = "/app-1.0.0.tgz"


@pytest.fixture
def password(monkeypatch):
    monkeypatch.setenv("HELM_REPOSITORY_USERNAME", "me")
    monkeypatch.setenv("HELM_REPOSITORY_PASSWORD", PASSWORD)


@pytest.fixture
def other():
    with Site() as serving:
        yield serving


def test_the_password_goes_only_to_the_repository_that_asks(site, other, password, own_cache):
    site.login = LOGIN
    stack = charts.stack(charts.release("a", site.add("a")), charts.release("b", other.add("b")))

    vendored = vendor(stack, ChartStore())

    assert (list(vendored.stack.archives), other.logins()) == (["a", "b"], {None})
    kept = b"".join(file.read_bytes() for file in own_cache.rglob("*.*"))
    assert b"w0rd" not in kept + repr(vendored).encode()


def test_a_missing_password_and_a_wrong_one_say_what_to_do(site, monkeypatch):
    site.login, chart = "me:right", site.add()
    with raises(
        errors.UnauthorizedError, "http-401", naming=["HELM_REPOSITORY_PASSWORD", "helm repo add"]
    ):
        ChartStore().archive(chart)
    monkeypatch.setenv("HELM_REPOSITORY_PASSWORD", PASSWORD)

    with raises(errors.UnauthorizedError, "http-401", naming="HELM_REPOSITORY_USERNAME") as raised:
        ChartStore().locate(chart)
    assert "w0rd" not in "".join(traceback.format_exception(raised.value))


def test_naming_a_host_keeps_the_password_from_every_other(site, other, password, monkeypatch):
    monkeypatch.setenv("AICR_HELM_REPOSITORY_HOST", site.host)
    site.login = other.login = LOGIN

    ChartStore().archive(site.add())
    with raises(errors.UnauthorizedError, "http-401", naming="AICR_HELM_REPOSITORY_HOST"):
        ChartStore().archive(other.add())
    assert (site.logins(), other.logins()) == ({LOGIN}, {None})


@pytest.mark.parametrize("by", ["redirect", "index"])
def test_the_password_does_not_follow_a_chart_to_another_host(site, other, password, by):
    other.add()
    data, elsewhere = other.files[APP].body, f"{other.url}{APP}?signature=s3cret"
    other.files[f"{APP}?signature=s3cret"] = other.files[APP]
    site.login = other.login = LOGIN
    chart = site.add(data=data, urls=[elsewhere if by == "index" else APP])
    site.files[APP] = Answer(302, headers={"Location": elsewhere})

    with pytest.raises(errors.UnauthorizedError) as raised:
        ChartStore().archive(chart)
    other.login = None

    assert "s3cret" not in str(raised.value)
    assert (ChartStore().archive(chart).data, other.logins()) == (data, {None})


def test_the_password_follows_a_redirect_within_the_repository(site, password):
    site.login, chart = LOGIN, site.add()
    site.files["/moved.tgz"] = site.files[APP]
    site.files[APP] = Answer(302, headers={"Location": "/moved.tgz"})

    assert ChartStore().archive(chart).data == site.files["/moved.tgz"].body


@pytest.mark.parametrize(
    ("url", "plain_http", "is_offered"),
    [
        ("http://charts.example.com", False, False),
        ("http://charts.example.com", True, True),
        ("https://charts.example.com", False, True),
    ],
)
def test_the_password_crosses_a_network_unencrypted_only_if_allowed(
    password, url, plain_http, is_offered
):
    login = login_for(url, plain_http=plain_http, insecure_tls=False)

    assert (login.access.authorization, bool(login.when_refused)) == ("", is_offered)


def test_what_helm_repo_add_stored_is_used(tmp_path, monkeypatch, helm):
    monkeypatch.setenv("PATH", str(helm.parent))
    certificate, key = self_signed(tmp_path)
    with Site((certificate, key), wants_client_certificate=True) as site:
        site.login, chart = "me:007", site.add()
        tls = ["--ca-file", certificate, "--cert-file", certificate, "--key-file", key]
        helm_tool.run(
            ["repo", "add", "ours", f"{site.url}/", "--username=me", "--password=007", *tls]
        )

        assert ChartStore().archive(chart).data == site.files[APP].body


def test_a_broken_helm_configuration_is_named_and_not_quoted(site, tmp_path):
    (tmp_path / "helm").mkdir()
    (tmp_path / "helm/repositories.yaml").write_text("repositories:\n- password: w0rd: [\n")

    with raises(errors.InvalidInputError, "unreadable", at="repositories.yaml") as raised:
        ChartStore().archive(site.add())
    assert "w0rd" not in str(raised.value)


def test_a_self_signed_repository_needs_its_ca_or_consent(tmp_path, monkeypatch):
    with Site(tls := self_signed(tmp_path)) as site:
        first, second = site.add("first"), site.add("second")
        with raises(
            errors.UnavailableError,
            "untrusted-certificate",
            naming=["SSL_CERT_FILE", "--insecure-tls"],
        ):
            ChartStore().archive(first)

        assert ChartStore(insecure_tls=True).archive(first).files
        monkeypatch.setenv("SSL_CERT_FILE", os.fspath(tls[0]))
        assert ChartStore().archive(second).files


def test_https_is_left_for_http_only_with_a_digest(tmp_path, other):
    other.add()
    data, urls = other.files[APP].body, [f"{other.url}{APP}"]
    with Site(self_signed(tmp_path)) as site:
        site.add(version="2.0.0", urls=urls, digest="")
        chart, store = site.add(data=data, urls=urls), ChartStore(insecure_tls=True)

        assert store.archive(chart).data == data
        with raises(errors.InvalidInputError, "insecure"):
            store.archive(RemoteChart(site.url, "app", "2.0.0"))

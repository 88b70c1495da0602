"""oci:// charts: from a real registry, and from a stand-in for what a real one will not do."""

import json

import pytest

from aicr.clients import helm as helm_tool
from aicr.clients.charts.store import ChartStore
from aicr.core import errors
from aicr.core.charts import RemoteChart
from support import chart_sites, charts
from support.chart_sites import Answer, archive, sha256
from support.errors import raises
from support.registry import PASSWORD, USERNAME, Registry, docker_config

pytestmark = pytest.mark.slow

own_cache, site = chart_sites.own_cache, chart_sites.site

DATA = archive()
LAYER = f"/v2/charts/app/blobs/sha256:{sha256(DATA)}"


@pytest.fixture(autouse=True)
def each_helm(own_cache, helm, monkeypatch):
    monkeypatch.setenv("PATH", f"{helm.parent}:/usr/bin:/bin")


def pushed(registry, tmp_path):
    (file := tmp_path / "app-1.0.0.tgz").write_bytes(DATA)
    flags = ["--insecure-skip-tls-verify" if registry.tls else "--plain-http"]
    flags.append(f"--registry-config={registry.docker_config / 'config.json'}")
    helm_tool.run(["push", *flags, file, f"oci://{registry.host}/charts"])
    return RemoteChart(f"oci://{registry.host}/charts", "app", "1.0.0")


def stand_in(site):
    def described(data, kind):
        site.files[f"/v2/charts/app/blobs/sha256:{sha256(data)}"] = Answer(body=data)
        media_type = f"application/vnd.cncf.helm.{kind}"
        return {"mediaType": media_type, "digest": f"sha256:{sha256(data)}", "size": len(data)}

    config = described(charts.chart_yaml("app").encode(), "config.v1+json")
    layer = described(DATA, "chart.content.v1.tar+gzip")
    manifest = json.dumps({"schemaVersion": 2, "config": config, "layers": [layer]}).encode()
    digest = f"sha256:{sha256(manifest)}"
    headers = {
        "Content-Type": "application/vnd.oci.image.manifest.v1+json",
        "Docker-Content-Digest": digest,
    }
    for reference in ("1.0.0", digest):
        site.files[f"/v2/charts/app/manifests/{reference}"] = Answer(200, manifest, headers)
    return RemoteChart(f"oci://{site.host}/charts", "app", "1.0.0")


def test_a_chart_is_pulled_and_the_cache_outlives_the_registry(tmp_path):
    with Registry() as registry:
        chart = pushed(registry, tmp_path)
        with raises(errors.NotFoundError, "pull-failed", naming="9.9.9"):
            ChartStore(plain_http=True).archive(RemoteChart(chart.repository, "app", "9.9.9"))

        assert ChartStore(plain_http=True).archive(chart).data == DATA
    assert ChartStore().archive(chart).data == DATA


@pytest.mark.parametrize("helm", ["helm4"], indirect=True)
def test_a_plain_registry_needs_consent(site):
    """Helm 3 falls back to plain HTTP by itself."""
    with raises(errors.UnavailableError, "pull-failed", naming="--plain-http"):
        ChartStore().archive(stand_in(site))


def test_a_self_signed_registry_needs_consent(tmp_path):
    with Registry(tls=True) as registry:
        chart = pushed(registry, tmp_path)
        with raises(errors.UnavailableError, "pull-failed", naming="--insecure-tls"):
            ChartStore().archive(chart)

        assert ChartStore(insecure_tls=True).archive(chart).data == DATA


@pytest.mark.parametrize("variable", ["DOCKER_CONFIG", "HELM_REGISTRY_CONFIG"])
def test_a_private_registry_takes_dockers_login_or_helms(tmp_path, monkeypatch, variable):
    def log_in(password):
        folder = docker_config(tmp_path / "login", registry.host, USERNAME, password)
        monkeypatch.setenv(variable, str(folder / ("config.json" * variable.startswith("HELM"))))

    with Registry(password=True) as registry:
        chart, store = pushed(registry, tmp_path), ChartStore(plain_http=True)
        with raises(errors.UnauthorizedError, "pull-failed", naming="docker login"):
            store.archive(chart)
        log_in("wr0ng")
        with pytest.raises(errors.UnauthorizedError) as raised:
            store.archive(chart)
        log_in(PASSWORD)

        assert "wr0ng" not in str(raised.value)
        assert store.archive(chart).data == DATA


def test_a_layer_that_does_not_match_its_digest_is_a_conflict(tmp_path, own_cache):
    with Registry() as registry:
        chart = pushed(registry, tmp_path)
        # Byte 4 is gzip's timestamp, so this is still a sound archive of the same size.
        registry.blob_file(sha256(DATA)).write_bytes(DATA[:4] + bytes([DATA[4] ^ 1]) + DATA[5:])

        with pytest.raises(errors.ConflictError):
            ChartStore(plain_http=True).archive(chart)
    assert not (own_cache / "charts").exists()


@pytest.mark.parametrize(
    "answer", [Answer(body=DATA, is_cut=True), Answer(429)], ids=["cut", "429"]
)
def test_a_passing_failure_is_retried(site, answer):
    chart = stand_in(site)
    site.first[LAYER] = [answer]

    assert ChartStore(plain_http=True).archive(chart).data == DATA
    assert site.count(LAYER) == 2


def test_a_lasting_429_is_reported_as_such(site):
    chart = stand_in(site)
    site.files[LAYER] = Answer(429)

    with raises(errors.RateLimitedError, "pull-failed", naming="429"):
        ChartStore(plain_http=True).archive(chart)


def test_a_signed_storage_url_is_not_repeated(site):
    chart = stand_in(site)
    site.files[LAYER] = Answer(307, headers={"Location": "/storage?signature=s3cret"})
    site.files["/storage?signature=s3cret"] = Answer(403)

    with pytest.raises(errors.UnauthorizedError) as raised:
        ChartStore(plain_http=True).archive(chart)
    assert "s3cret" not in str(raised.value)


def test_a_password_in_the_url_is_refused_before_helm_sees_it(site):
    chart = RemoteChart(f"oci://me:w0rd@{site.host}/charts", "app", "1.0.0")

    with raises(
        errors.InvalidInputError, "credentials-in-url", naming="helm registry login"
    ) as raised:
        ChartStore(plain_http=True).archive(chart)
    assert ("w0rd" in str(raised.value), site.requests) == (False, [])

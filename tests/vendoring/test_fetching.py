"""What vendoring makes of a stack: archives, provenance, pins, the cache and failures."""

import json
import threading

import pytest

from aicr import __version__
from aicr.app.cli import console, progress
from aicr.bundles.stack.model import LiteralChart
from aicr.bundles.vendoring import vendor
from aicr.clients import helm as helm_tool
from aicr.clients.charts.store import ChartStore
from aicr.core import errors
from aicr.core.charts import RemoteChart
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.source import FolderSource
from support import chart_sites, charts
from support.chart_sites import Answer, archive, sha256
from support.commands import problem_among
from support.errors import raises

pytestmark = pytest.mark.slow

own_cache, site = chart_sites.own_cache, chart_sites.site
APP = "/app-1.0.0.tgz"


def stack_of(*remote):
    return charts.stack(*(charts.release(each.name, each) for each in remote))


def pinning(data, chart, digest):
    helm = {"defaultRepository": chart.repository, "defaultVersion": "1.0.0"}
    data.registry({"name": "app", "helm": helm | {"defaultDigest": digest}})
    return Catalog(None, FolderSource(data.root, "catalog"))


def test_each_release_gets_its_archive_and_a_chart_is_downloaded_once(site):
    chart = site.add()
    served = site.files[APP].body
    releases = (charts.release("one", chart), charts.release("two", chart))
    stack = charts.stack(*releases, charts.release("local", LiteralChart("")))

    vendored = vendor(stack, ChartStore())

    assert vendored.stack.releases == stack.releases
    assert {name: each.data for name, each in vendored.stack.archives.items()} == {
        "one": served,
        "two": served,
    }
    assert vendored.stack.archives["one"].files["templates/a.yaml"] == charts.ECHO.encode()
    record = {
        "chart": "app",
        "version": "1.0.0",
        "repository": site.url,
        "sha256": sha256(served),
        "tarballName": "app-1.0.0.tgz",
        "pullerVersion": f"aicr {__version__}",
    }
    assert vendored.provenance == {
        "vendoredCharts": [{"name": "one", **record}, {"name": "two", **record}]
    }
    assert vendor(stack, ChartStore(pulls=False)) == vendored == vendor(stack, ChartStore())
    assert site.count(APP) == 1


def test_charts_are_pulled_side_by_side_from_one_index(site):
    stack = stack_of(*map(site.add, "abcd"))
    together = threading.Barrier(4, timeout=30)
    site.on_request = lambda path: path.endswith(".tgz") and together.wait()

    assert list(vendor(stack, ChartStore()).stack.archives) == list("abcd")
    assert site.count("/index.yaml") == 1


def test_every_failure_is_listed_and_what_was_fetched_is_kept(site):
    good, changed = site.add("good"), site.add("changed", digest="0" * 64)
    absent, newer = RemoteChart(site.url, "goood", "1.0.0"), RemoteChart(site.url, "good", "2.0.0")
    stack = charts.stack(*map(charts.release, "abcd", (absent, good, changed, newer)))

    with pytest.raises(errors.ConflictError) as raised:
        vendor(stack, ChartStore())

    first, second, third = raised.value.problems
    problem_among([first], "cannot-vendor", naming=["goood 1.0.0", "'good'"])
    problem_among([second], "cannot-vendor", naming=["changed", "0" * 64])
    problem_among([third], "cannot-vendor", naming=["good 2.0.0", "1.0.0"])
    assert ChartStore(pulls=False).archive(good).data == site.files["/good-1.0.0.tgz"].body
    with raises(errors.NotFoundError, "not-cached"):
        ChartStore(pulls=False).archive(changed)


@pytest.mark.parametrize(("name", "version"), [("other", "1.0.0"), ("app", "1.0.1")])
def test_an_archive_of_another_chart_is_refused(site, name, version):
    chart = site.add(data=archive(name, version))

    with raises(errors.ConflictError, "wrong-chart", naming=[f"{name} {version}", "app 1.0.0"]):
        ChartStore().archive(chart)


@pytest.mark.parametrize(("listed", "asked"), [("v1.0.0", "1.0.0"), ("1.0.0+a1", "v1.0.0")])
def test_a_version_is_found_as_helm_finds_it(site, tmp_path, listed, asked):
    site.add(version="1.0.0-rc.1")
    site.add(version=listed)
    (pulled := tmp_path / "pulled").mkdir()
    helm_tool.run(["pull", "--repo", site.url, "--version", asked, "-d", pulled, "app"])

    found = ChartStore().archive(RemoteChart(site.url, "app", asked))

    assert [found.data] == [file.read_bytes() for file in pulled.iterdir()]


def test_an_index_that_helm_wrote_is_read(site, tmp_path):
    (folder := tmp_path / "repository").mkdir()
    (folder / "app-1.10.0.tgz").write_bytes(data := archive(version="1.10.0"))
    helm_tool.run(["repo", "index", folder])
    site.files["/deep/index.yaml"] = Answer(body=(folder / "index.yaml").read_bytes())
    site.files["/deep/app-1.10.0.tgz"] = Answer(body=data)
    site.first["/deep/app-1.10.0.tgz"] = [Answer(body=archive(version="1.10.0", template=""))]
    chart = RemoteChart(f"{site.url}/deep/", "app", "1.10.0")

    with raises(errors.ConflictError, "digest-mismatch", naming=sha256(data)):
        ChartStore().archive(chart)
    assert ChartStore().archive(chart).data == data


def test_a_range_of_versions_can_be_checked_but_not_vendored(site):
    site.add(version="1.2.0")
    chart = RemoteChart(site.url, "app", "^1.0.0")

    assert ChartStore().locate(chart).read_bytes() == site.files["/app-1.2.0.tgz"].body
    with raises(errors.NotFoundError, "unknown-version", naming="1.2.0"):
        ChartStore().archive(chart)


@pytest.mark.parametrize("page", [b"<html>Sign in</html>", b"", b"entries: [", b'{"entries": 1}'])
def test_a_page_that_is_no_index_is_refused(site, page):
    chart = site.add()
    site.files["/index.yaml"] = Answer(body=page)

    with raises(errors.InvalidInputError, "invalid-index", at="/index.yaml"):
        ChartStore().archive(chart)


def test_the_catalogs_digest_is_checked_for_its_own_version_alone(site, data):
    chart, newer = site.add(), site.add(version="2.0.0")
    right = pinning(data, chart, f"sha256:{sha256(site.files[APP].body)}")
    assert vendor(stack_of(chart), ChartStore(), catalog=right).stack.archives
    wrong = pinning(data, chart, f"sha256:{'0' * 64}")

    for store in (ChartStore(), ChartStore(pulls=False)):
        with raises(errors.ConflictError, "cannot-vendor", naming="0" * 64):
            vendor(stack_of(chart), store, catalog=wrong)
    assert vendor(stack_of(newer), ChartStore(), catalog=wrong).stack.archives


def test_a_malformed_digest_in_the_catalog_is_refused_with_its_line(site, data):
    chart = site.add()

    with raises(
        errors.InvalidInputError, "invalid-digest", naming=["registry.yaml:", "defaultDigest"]
    ):
        vendor(stack_of(chart), ChartStore(), catalog=pinning(data, chart, "abc"))


@pytest.mark.parametrize("damage", [b"", archive(template="other")], ids=["emptied", "swapped"])
def test_a_damaged_copy_in_the_cache_is_fetched_again(site, damage):
    chart = site.add()
    ChartStore().locate(chart).write_bytes(damage)

    with raises(errors.NotFoundError, "not-cached", naming=".tgz"):
        ChartStore(pulls=False).archive(chart)
    assert ChartStore().archive(chart).data == site.files[APP].body
    assert ChartStore(pulls=False).locate(chart).read_bytes() == site.files[APP].body


def test_a_copy_with_no_recorded_digest_serves_only_offline(site, own_cache):
    chart = site.add()
    cached = ChartStore().locate(chart)
    (digest,) = own_cache.glob("charts/*.sha256")
    digest.unlink()

    assert ChartStore(pulls=False).locate(chart) == cached
    ChartStore().archive(chart)
    assert site.count(APP) == 2


def test_a_cache_that_cannot_be_written_says_what_to_set(site, own_cache):
    own_cache.write_text("")

    with raises(errors.InvalidInputError, "unwritable", naming="AICR_CACHE_DIR"):
        ChartStore().archive(site.add())


@pytest.mark.parametrize("path", ["/index.yaml", APP])
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Answer(body=b"0123456789", is_cut=True), "the download was cut short"),
        (Answer(429), "the server answered 429 Too Many Requests"),
    ],
)
def test_a_passing_failure_is_retried_and_shown(site, capsys, path, answer, said):
    chart = site.add()
    site.first[path] = [answer]
    # The last command of an earlier test may have had --debug.
    console.configure(debug=False, json=False)

    with progress.shown() as shown:
        vendored = vendor(stack_of(chart), ChartStore(), shown)

    assert vendored.stack.archives["app"].data == site.files[APP].body
    assert capsys.readouterr() == (
        "",
        f"app 1.0.0: {said}; trying again in 0.25 s\napp 1.0.0: fetched\n",
    )


def test_the_pause_that_a_server_asks_for_is_kept(site):
    chart, said = site.add(), []
    site.first[APP] = [Answer(503, headers={"Retry-After": 1})]

    ChartStore().archive(chart, waiting=said.append)

    assert said == ["the server answered 503 Service Unavailable; trying again in 1 s"]


@pytest.mark.parametrize("pause", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_pause_is_reported_and_not_waited_out(site, pause):
    chart = site.add()
    site.first[APP] = [Answer(429, headers={"Retry-After": pause})]

    with raises(errors.RateLimitedError, "http-429") as raised:
        ChartStore().archive(chart)
    assert str(raised.value.details["retryAfterSeconds"]) in raised.value.problems[0].hint
    assert site.count(APP) == 1


def test_retries_end_and_leave_nothing_in_the_cache(site, own_cache):
    chart = site.add()
    site.files[APP] = site.files[APP]._replace(is_cut=True)

    with raises(errors.UnavailableError, "cannot-vendor", naming=APP):
        vendor(stack_of(chart), ChartStore())
    assert (site.count(APP), own_cache.exists()) == (4, False)


def test_an_archive_that_is_too_large_is_not_read(site):
    chart = site.add()
    site.files[APP] = Answer(headers={"Content-Length": 2**30})

    with raises(errors.InvalidInputError, "too-large", naming="64 MiB"):
        ChartStore().archive(chart)


def test_an_index_cannot_point_at_a_local_file(site, tmp_path):
    (file := tmp_path / "app.tgz").write_bytes(data := archive())
    chart = site.add(data=data, urls=[file.as_uri()])

    with raises(errors.InvalidInputError, "insecure"):
        ChartStore().archive(chart)


def test_a_json_index_without_digests_still_catches_half_an_archive(site):
    chart = site.add()
    entry = {"version": "1.0.0", "urls": [f"{site.url}{APP}"]}
    site.files["/index.yaml"] = Answer(body=json.dumps({"entries": {"app": [entry]}}).encode())
    site.first[APP] = [Answer(body=site.files[APP].body[:-4])]

    with raises(errors.InvalidInputError, "invalid-archive"):
        ChartStore().archive(chart)
    assert ChartStore().archive(chart).data == site.files[APP].body


@pytest.mark.parametrize(
    ("answer", "code"),
    [(Answer(body=b"other"), 2), (Answer(401), 4), (Answer(429, headers={"Retry-After": 99}), 7)],
)
def test_a_failed_download_leaves_no_bundle(site, data, answer, code):
    site.add()
    helm = {"defaultRepository": site.url, "defaultVersion": "1.0.0", "defaultNamespace": "app"}
    data.registry({"name": "app", "helm": helm})
    data.overlay("base", componentRefs=[{"name": "app"}])
    site.first[APP] = [answer]

    data.try_bundle("--vendor-charts").fails_with(
        "cannot-vendor", naming="app 1.0.0", exit_code=code
    )

    assert not data.output.exists()
    (carried,) = data.bundle("--vendor-charts").root.rglob("*.tgz")
    assert carried.read_bytes() == site.files[APP].body

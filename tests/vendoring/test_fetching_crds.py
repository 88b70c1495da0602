"""RemoteCRDs, carried in the bundle."""

import base64
import random

import pytest
from msgspec.structs import replace

from aicr.bundles.stack import jobs
from aicr.bundles.stack.settings import Settings
from aicr.bundles.vendoring import vendor
from aicr.clients.charts.store import ChartStore
from aicr.core import errors, machine
from aicr.recipe.catalog.component_files import RemoteCrd
from support import chart_sites, charts
from support.chart_sites import Answer, sha256
from support.errors import raises

own_cache, site = chart_sites.own_cache, chart_sites.site
CACHE_WITH_PROGRAMS = str(machine.cache_folder())


def stack_pinning(site, text, group="example.com", namespace="default"):
    site.files["/widgets.yaml"] = Answer(body=text)
    crd = RemoteCrd(f"widgets.{group}", f"{site.url}/widgets.yaml", sha256(text))
    job = jobs.crd_job(Settings(), [crd], "1.0.0")
    return charts.stack(charts.release(namespace, job, namespace))


@pytest.mark.cluster
def test_the_same_job_installs_them_with_no_download(cluster, site, tmp_path, monkeypatch):
    group = f"{cluster.namespace}.example.com"
    over_a_config_map = "# A comment.\n" * 2**17 + charts.crd(group)
    stack = stack_pinning(site, over_a_config_map.encode(), group, cluster.namespace)

    vendored = vendor(stack, ChartStore()).stack
    site.files.clear()
    monkeypatch.setenv("AICR_CACHE_DIR", CACHE_WITH_PROGRAMS)
    output = cluster.run(charts.write_bundle(vendored, tmp_path / "bundle") / "deploy.sh")

    assert f"applied widgets.{group}" in output
    assert cluster.crd(group)
    assert site.count("/widgets.yaml") == 1
    (before,), (after,) = stack.releases, vendored.releases
    assert replace(after, chart=replace(after.chart, spec=before.chart.spec)) == before


def test_a_file_that_changed_is_a_conflict(site):
    stack = stack_pinning(site, b"pinned")
    site.files["/widgets.yaml"] = Answer(body=b"changed")

    with raises(
        errors.ConflictError, "cannot-vendor", naming=["widgets.example.com", sha256(b"pinned")]
    ):
        vendor(stack, ChartStore())


def test_offline_they_come_from_the_charts_folder_or_the_cache(site, tmp_path):
    stack = stack_pinning(site, b"pinned")
    with raises(errors.NotFoundError, "cannot-vendor", naming=["widgets.yaml", "--charts"]):
        vendor(stack, ChartStore(pulls=False))
    (tmp_path / "widgets.yaml").write_bytes(b"pinned")

    given = vendor(stack, ChartStore(tmp_path, pulls=False))

    assert site.requests == []
    assert given == vendor(stack, ChartStore()) == vendor(stack, ChartStore(pulls=False))
    assert given.stack != stack


def test_more_than_a_release_can_carry_is_refused(site):
    stack = stack_pinning(site, base64.b64encode(random.Random(1).randbytes(2**19)))

    with raises(errors.InvalidInputError, "too-large", naming="384 KiB"):
        vendor(stack, ChartStore())

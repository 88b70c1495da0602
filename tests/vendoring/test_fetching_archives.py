"""Charts from --charts, and archives that are not what they should be."""

import gzip
import os
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.clients import helm as helm_tool
from aicr.clients.charts import archives
from aicr.clients.charts.store import ChartStore
from aicr.core import errors
from aicr.core.charts import RemoteChart
from support import chart_sites, charts
from support.chart_sites import archive, sha256, tarball
from support.errors import raises

own_cache = chart_sites.own_cache
pytestmark = pytest.mark.usefixtures("own_cache")

APP = RemoteChart("https://charts.example.com", "app", "1.0.0")
CHART = ("app/Chart.yaml", charts.chart_yaml("app"))
BAD = "invalid-archive"
SOUND = archive()


def folder_with_app(root, version="1.0.0"):
    files = {
        "Chart.yaml": charts.chart_yaml("app", version),
        "templates/a.yaml": charts.ECHO,
        "charts/inner/Chart.yaml": charts.chart_yaml("inner"),
        "charts/inner/values.yaml": "colour: red\n",
        ".helmignore": ".env\n",
        ".env": "TOKEN=1\n",
    }
    for path, text in files.items():
        (root / "app" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "app" / path).write_text(text)
    return ChartStore(root, pulls=False)


def link():
    member = tarfile.TarInfo("app/values.yaml")
    member.type, member.linkname = tarfile.SYMTYPE, "../other.yaml"
    return member


def endless_headers():
    header = tarfile.TarInfo("app/header")
    header.type = tarfile.XHDTYPE
    return gzip.compress(header.tobuf() * 5_000)


def test_a_folder_packs_to_the_same_bytes_and_renders_as_before(tmp_path, monkeypatch, helm3):
    first = folder_with_app(tmp_path / "first").archive(APP)
    store = folder_with_app(tmp_path / "second")
    for file in (tmp_path / "second").rglob("*.yaml"):
        os.utime(file, (1, 1))
        file.chmod(0o600)
    monkeypatch.setenv("PATH", str(helm3.parent))
    (packed := tmp_path / "app.tgz").write_bytes(first.data)

    assert store.archive(APP) == first
    assert ".env" not in first.files
    rendered = helm_tool.template("app", packed, "default", [])
    assert rendered == helm_tool.template("app", tmp_path / "first/app", "default", [])
    assert "red" in rendered


def test_a_folder_of_another_version_is_refused(tmp_path):
    with raises(errors.ConflictError, "wrong-chart", naming=["app 0.9.0", "app 1.0.0"]):
        folder_with_app(tmp_path, "0.9.0").archive(APP)


def test_a_folder_cannot_meet_a_pinned_digest(tmp_path):
    with raises(errors.ConflictError, "pinned-folder"):
        folder_with_app(tmp_path).archive(APP, sha256="0" * 64)


def test_a_given_archive_is_taken_as_it_is_and_held_to_the_pin(tmp_path):
    (tmp_path / "app-1.0.0.tgz").write_bytes(SOUND)
    store = ChartStore(tmp_path, pulls=False)

    assert store.archive(APP, sha256=sha256(SOUND)).data == SOUND
    with raises(errors.ConflictError, "pin-mismatch", at="app-1.0.0.tgz"):
        store.archive(APP, sha256="0" * 64)


@pytest.mark.parametrize(
    ("make", "code", "name"),
    [
        (lambda: b"<html>", BAD, "gzip"),
        (lambda: tarball(("app/values.yaml", "")), BAD, "Chart.yaml"),
        (lambda: tarball(("app/Chart.yaml", "name: [")), "invalid-chart-yaml", "Chart.yaml"),
        (lambda: tarball(CHART, ("app/../../x", "")), BAD, "../x"),
        (lambda: tarball(CHART, ("app\\..\\x", "")), BAD, ".."),
        (lambda: tarball(CHART, ("/app/x", "")), BAD, "/app/x"),
        (lambda: tarball(CHART, ("app/a\nb", "")), BAD, r"a\nb"),
        (lambda: tarball(CHART, link()), BAD, link().name),
        (lambda: tarball(CHART, ("other/Chart.yaml", "")), BAD, "'Chart.yaml'"),
        (lambda: tarball(CHART, ("app/a", ""), ("app/a/b", "")), BAD, "'a'"),
        (lambda: tarball(CHART, *[("app/a", "")] * 20_000), BAD, "20000"),
        (endless_headers, BAD, "recursion"),
        (lambda: gzip.compress(bytes(2**20)) * 101, BAD, "100 MiB"),
    ],
)
def test_a_bad_archive_is_refused_by_name(tmp_path, make, code, name):
    (tmp_path / "app.tgz").write_bytes(make())

    with raises(errors.InvalidInputError, code, at="app.tgz", naming=name):
        ChartStore(tmp_path, pulls=False).archive(APP)


@given(st.integers(0, len(SOUND) - 1), st.binary(max_size=3))
def test_damage_is_refused_or_changes_no_file(position, bytes_instead):
    damaged = SOUND[:position] + bytes_instead + SOUND[position + 1 :]
    try:
        files = archives.opened(damaged, "app.tgz").files
    except errors.InvalidInputError:
        return
    assert files == archives.opened(SOUND, "app.tgz").files

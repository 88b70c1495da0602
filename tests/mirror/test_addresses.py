import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aicr.bundles.mirror.addresses import Mirror
from aicr.core.charts import RemoteChart
from aicr.core.errors import InvalidInputError
from aicr.core.images import parse_image

MIRROR = Mirror("hub.example.com/gpu")

hosts = st.sampled_from(
    [
        "a.example",
        "a.example:5000",
        "a.example.5000",
        "a-5000.example",
        "localhost",
        "a:1",
        "[::1]:1",
    ]
)
parts = st.sampled_from(["a", "b", "a.b", "a_b", "helm", "x__61", "library"])
url_parts = parts | st.text("aA~%. _-", max_size=4)


@settings(derandomize=True)
@given(hosts, st.lists(parts, min_size=1, max_size=3))
def test_an_images_target_is_a_valid_name_that_leads_back_to_it(host, path):
    name = parse_image(f"{host}/{'/'.join(path)}:1")

    target = MIRROR.image(name)

    assert parse_image(str(target)) == target
    assert MIRROR.holds(str(target))
    assert MIRROR.image(target) == target
    assert MIRROR.source_of_image(target) == name


@settings(derandomize=True)
@given(st.sampled_from(["http", "https", "oci"]), hosts, st.lists(url_parts, max_size=3), parts)
def test_a_charts_target_is_a_valid_name_that_leads_back_to_it(scheme, host, folders, last):
    path = [*([] if scheme == "oci" else folders), last]
    chart = RemoteChart(f"{scheme}://{host}/{'/'.join(path)}", "app", "1.0.0")

    target = MIRROR.chart(chart)

    assert parse_image(f"{target.repository.removeprefix('oci://')}/app")
    assert MIRROR.chart(target) == target
    assert MIRROR.source_of_chart(target) == chart


def test_a_login_stays_out_of_the_target():
    chart = RemoteChart("https://me:secret@a.example/b?token=secret", "app", "1")

    assert MIRROR.chart(chart).repository == "oci://hub.example.com/gpu/helm/a.example/b"


def test_an_image_of_the_mirrors_own_has_no_other_source():
    name = parse_image("hub.example.com/gpu/team/app:1")

    assert MIRROR.source_of_image(name) == name


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("https://hub.example.com", "unexpected-scheme"),
        ("me:secret@hub.example.com", "credentials-in-url"),
        ("hub/gpu", "invalid-host"),
        ("hub.example.com/GPU", "invalid-path"),
        ("hub.example.com/gpu:1", "invalid-path"),
        ("hub.example.com/$(id)", "invalid-path"),
    ],
)
def test_a_bad_mirror_is_refused(text, code):
    with pytest.raises(InvalidInputError) as caught:
        Mirror.parse(text)

    assert [each.code for each in caught.value.problems] == [code]
    assert "secret" not in str(caught.value)


def test_a_mirror_may_be_written_as_helm_writes_it():
    assert Mirror.parse("oci://Hub.Example.com/gpu/") == MIRROR

from hypothesis import given
from hypothesis import strategies as st

from aicr.core.kube import names

texts = st.text() | st.text("ab1.-+_", min_size=40, max_size=90)


@given(texts, st.sampled_from([53, 63]), st.sampled_from(["", "-post", "-readiness"]))
def test_a_shortened_name_is_valid_and_keeps_its_suffix(text, limit, suffix):
    name = names.shorten(text, limit, suffix=suffix)

    assert len(name) <= limit
    assert name.endswith(suffix)
    assert names.is_dns_label(name)
    assert names.is_label_value(name)


@given(texts, st.sets(st.text("aA.-+_", max_size=3), min_size=2))
def test_names_that_differ_only_at_the_end_stay_distinct(stem, endings):
    assert len({names.shorten(stem + ending, 53) for ending in endings}) == len(endings)


@given(st.from_regex(r"[a-z]([-a-z0-9]{0,40}[a-z])?", fullmatch=True))
def test_a_name_that_fits_is_left_alone(name):
    assert names.shorten(name, 53, suffix="-readiness") == f"{name}-readiness"

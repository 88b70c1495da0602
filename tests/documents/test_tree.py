import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.core.documents import tree
from aicr.core.documents.tree import parse_path
from aicr.core.errors import InvalidInputError
from support.commands import problem_among
from support.strategies import trees


@given(trees, trees)
def test_the_overlay_wins_and_all_else_of_the_base_stays(base, overlay):
    merged = tree.merge(base, overlay)

    stated = list(tree.leaves(overlay))
    for path, value in stated:
        assert value == {} or tree.same(tree.lookup(merged, path, tree.MISSING), value)
    for path, value in tree.leaves(base):
        if not any(tree.overlaps(path, other) for other, _ in stated):
            assert tree.same(tree.lookup(merged, path, tree.MISSING), value)


@given(trees, trees)
def test_merging_is_idempotent_and_changes_neither_argument(base, overlay):
    before = tree.clone([base, overlay])

    merged = tree.merge(base, overlay)

    assert tree.merge(merged, overlay) == merged
    assert [base, overlay] == before


@given(trees)
def test_a_leaf_that_is_taken_out_can_be_put_back(values):
    for path, value in tree.leaves(values):
        rest = tree.without(values, path)

        assert tree.lookup(rest, path, tree.MISSING) is tree.MISSING
        assert tree.assign(rest, path, value) == values


keys = st.text(r"ab.[]\=/:0", min_size=1)


@given(keys, st.lists(keys | st.integers(0, 99), max_size=6))
def test_a_formatted_path_parses_back(first, rest):
    assert parse_path(tree.format_path((first, *rest))) == (first, *rest)


@pytest.mark.parametrize(
    "text", ["", ".", "a.", ".a", "a..b", "a[", "a[x]", "[0]", "a[0]b", "a .b", r"\ a"]
)
def test_a_malformed_path_is_refused(text):
    with pytest.raises(InvalidInputError) as caught:
        parse_path(text)

    problem_among(caught.value.problems, "invalid-path", naming=repr(text))

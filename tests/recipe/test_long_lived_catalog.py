"""A server keeps one catalog, and its clients choose the paths that a recipe names."""

import pickle

import pytest

from aicr.core.errors import InvalidInputError
from aicr.recipe.catalog.opening import open_catalog
from support.commands import problem_among

VALUES = "components/app/values.yaml"


@pytest.fixture
def catalog(data):
    data.write(VALUES, "size: 1")
    return open_catalog(str(data.root), external_only=True)


def size_of(catalog):
    return len(pickle.dumps(catalog))


def test_other_spellings_of_a_path_add_nothing(catalog):
    document = catalog.document(VALUES)
    before = size_of(catalog)

    for count in range(1, 50):
        assert catalog.document("./" * count + VALUES.replace("/", "/" * count)) is document

    assert size_of(catalog) == before


def test_paths_that_do_not_exist_are_not_kept_without_end(catalog):
    for number in range(10_000):
        assert not catalog.has(f"components/{number:0100}/values.yaml")

    assert size_of(catalog) < 200_000


def test_overlays_that_fail_to_load_warn_once(data, catalog):
    data.write("overlays/notes.yaml", "a: 1")
    data.overlay("orphan", base="nowhere")

    for _ in range(3):
        with pytest.raises(InvalidInputError) as caught:
            catalog.criteria_values()
        problem_among(caught.value.problems, "unknown-overlay", naming="nowhere")

    assert [each.code for each in catalog.warnings] == ["file-skipped"]

import pytest

from aicr.core.errors import InvalidInputError
from aicr.recipe.snapshot.expressions import intersect, satisfies


@pytest.mark.parametrize(
    ("actual", "expression", "expected"),
    [
        ("ubuntu", "ubuntu", True),
        ("Ubuntu", "ubuntu", False),
        ("24.10", "24.1", False),
        ("Ubuntu 24.04 LTS", " Ubuntu 24.04 LTS ", True),
        ("rhel", "ubuntu || rhel", True),
        ("rhel", "!= ubuntu", True),
        ("v1.33.0-eks-1", "== 1.33", True),
        ("1.33.1", "= 1.33", False),
        ("1.9", ">= 1.10", False),
        ("1.35.9", "> 1.35", False),
        ("1.35.9", "<= 1.35", True),
        ("570.86.09", ">= 570.86.10", False),
        ("570.86.09", "== 570.86.9", True),
        ("1.2.3.10", "> 1.2.3.9", True),
        ("6.8.0-1028-aws", ">= 6.8", True),
        ("6.8.0-1028-aws", ">= 6.8.0-1030", False),
        ("6.8.0-1028-aws", ">= 6.8.0-999-aws", True),
        ("v1.33.2-gke.80", ">= 1.33.2-gke.900", False),
        ("v1.33.2-gke.1000", ">= 1.33.2-gke.900", True),
        ("v1.33.3-gke.80", ">= 1.33.2-gke.900", True),
        ("v1.33.2", ">= 1.33.2-gke.900", False),
        ("v1.33.2-gke.80", "== 1.33.2-gke.900", False),
        ("v1.33.2-eks-aaa", ">= 1.33.2-eks-3025e55", True),
        ("v1.33.2+k3s1", ">= 1.33.2+k3s2", False),
        ("1.0.0", "> 1.0.0-rc.2", True),
        ("1.0.0-beta.9", ">= 1.0.0-rc.1", False),
        ("1.31.2", ">= 1.30 < 1.32 || >= 1.34", True),
        ("1.33.0", ">=1.30 <1.32||>=1.34", False),
    ],
)
def test_readings_against_expressions(actual, expression, expected):
    assert satisfies(actual, expression) is expected


@pytest.mark.parametrize(
    ("actual", "expression"),
    [
        ("1.33", ""),
        ("1.33", ">= 1.30 ||"),
        ("1.33", "!x"),
        ("1.33", "=> 1.30"),
        ("1.33", ">= latest"),
        ("1.33", ">= 1.30, < 1.34"),
        ("1.33", ">= 1.30 || >="),
        ("rolling", "rolling || >= 1.30"),
        ("v1.33.2-eks-4f2c", ">= 1.33.2-gke.900"),
    ],
)
def test_what_cannot_be_compared_is_an_error(actual, expression):
    with pytest.raises(InvalidInputError):
        satisfies(actual, expression)


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        (">= 1.30", "> 1.30", "> 1.30"),
        ("< 1.36", ">= 1.30 < 1.34", ">= 1.30 < 1.34"),
        (">= 1.33.2", ">= 1.33.2+k3s2", ">= 1.33.2+k3s2"),
        (">= 1.33.2-gke.900", ">= 1.33.2", ">= 1.33.2-gke.900"),
        (">= 1.33.2-gke.900", "> 1.33.2", "> 1.33.2"),
        ("<= 6.8.0", "< 6.8.0-1028", "< 6.8.0-1028"),
        (">= 1.34", "< 1.34", None),
        (">= 1.35", "<= 1.34", None),
        (">= 1.34", ">= 1.34.1", None),
        (">= 1.30 || < 1", ">= 1.31", None),
        ("ubuntu", "ubuntu", None),
    ],
)
def test_only_plain_ranges_that_overlap_intersect(first, second, shared):
    assert intersect(first, second) == shared

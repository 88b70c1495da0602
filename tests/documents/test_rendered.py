import pytest

from aicr.core.documents import rendered


@pytest.mark.parametrize("text", ["{<<}", "<<: 1", "<<: [ab]"])
def test_a_merge_key_takes_only_maps(text):
    with pytest.raises(ValueError, match=r"'<<'.* line 1"):
        rendered.load(text)


def test_aliases_cannot_expand_without_bound():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]

    with pytest.raises(ValueError, match="1,000,000"):
        rendered.load("\n".join(["a0: &a0 x", *levels]))


def test_a_placeholder_leaves_the_rest_readable():
    assert rendered.load("name: {{ name }}\nimage: a") == {"name": {"?": None}, "image": "a"}

import json

import pytest
from hypothesis import given

from aicr.core.documents import reader
from aicr.core.documents.document import Place
from aicr.core.documents.tree import same
from aicr.core.errors import InvalidInputError, Location
from support import strategies
from support.commands import problem_among

CLEAN = "# A note.\n---\nname: é\nitems:\n  - |\n    a\n    b\n"


def refusal(data):
    with pytest.raises(InvalidInputError) as caught:
        reader.read(data, "f")
    return caught.value.problems


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        (CLEAN + "---\n# Nothing more.\n").encode(),
        json.dumps({"name": "é", "items": ["a\nb\n"]}, indent="\t").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert reader.read(data, "f").value == {"name": "é", "items": ["a\nb\n"]}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("yes", "yes"),
        ("n", "n"),
        ("0777", 511),
        ("1_000", 1000),
        ("1e3", 1000.0),
        ("089", 89),
        ("0o17", 15),
        ("12:30", "12:30"),
        ("1.30", 1.3),
        ("~", None),
        ("2024-01-02", "2024-01-02"),
        ("1.2.3", "1.2.3"),
        ("!!str 1", "1"),
        ("1e999", "1e999"),
    ],
)
def test_unquoted_scalars(text, value):
    found = reader.read(f"key: {text}", "f").value["key"]

    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("data", "code", "line", "names"),
    [
        (b"a: 1\nb: 2\na: 3\n", "duplicate-key", 3, ("'a'", "line 1")),
        (b'{"a": 1,\n"a": 2}', "duplicate-key", 2, ("'a'", "line 1")),
        (b"a:\n\tb: 1\n", "syntax-error", 2, ()),
        (b"a: 1\n---\nb: 2\n", "second-document", 2, ()),
        (b"a: 1\nb: \xe9\n", "not-text", 2, "0xe9"),
        ("a: 1".encode("utf-16-le"), "not-text", 1, "UTF-8"),
        ('{\n"on": false // for now\n}'.encode("utf-16"), "json-comment", 2, ()),
        (b"a: 1\nb: \x01\n", "syntax-error", 2, ()),
        (b"a: [1\nb: 2", "syntax-error", 2, ()),
        (b"a: {{ x }}", "invalid-key", 1, ()),
        (b"a: &x [*x]", "unknown-alias", 1, "*x"),
        (b"a: !!python/object:os.system x", "unsupported-tag", 1, "!!python/object:os.system"),
        (b"a:\n  <<: 1", "invalid-merge", 2, "<<"),
        (b"a: 1\nb: !%C0%80 x", "unsupported-tag", 2, "%c0"),
        (b'{\n"on": false // for now\n}', "json-comment", 2, ()),
        (b'{"a": "//",\n/* b */ "c": 1,\n}', "json-comment", 2, ()),
        (b'// A note.\n{"a": 1}', "json-comment", 1, ()),
        (b'\t{"a"\n: 1,\n"a": 2}', "duplicate-key", 3, ("'a'", "line 1")),
        (b"[" * 200, "nested-too-deep", 1, "128"),
    ],
    ids=lambda each: each if isinstance(each, str) else "-",
)
def test_a_fault_is_named_with_its_line(data, code, line, names):
    problem_among(refusal(data), code, at=f"f:{line}", naming=names)


def test_nesting_past_the_yaml_librarys_own_limit_is_refused_too():
    assert [each.at for each in refusal(b"[" * 100_000)] == [Location("f", 1)]


def test_a_tab_in_the_indentation_gets_a_hint_of_its_own():
    (tab,), (other,) = refusal(b"a:\n\tb: 1\n"), refusal(b"a: [1\nb: 2")

    assert "spaces" in tab.hint
    assert "spaces" not in other.hint


@pytest.mark.parametrize(
    "text",
    ['{"a"\n: ["b", {"c\\"" :\n1}]}', '\t{"a": "\\t\x85"}\n\t', json.dumps({"k" * 2000: "//"})],
    ids=["a colon on the next line", "tabs around it", "a long key"],
)
def test_json_is_read_in_a_layout_that_yaml_does_not_allow(text):
    assert reader.read(text, "f").value == json.loads(text)


def test_slashes_in_yaml_with_braces_are_text():
    value = reader.read('{"url": https://a/b, "all": /*\n}', "f").value

    assert value == {"url": "https://a/b", "all": "/*"}


def test_aliases_cannot_expand_without_bound():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]

    problem_among(refusal("\n".join(["a0: &a0 x", *levels])), "too-many-values")


def test_aliases_cannot_nest_without_bound():
    levels = [f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 200)]

    problem_among(refusal("\n".join(["a0: &a0 x", *levels])), "nested-too-deep")


def test_a_file_past_the_size_limit_is_refused_unparsed():
    problem_among(refusal(bytes(reader.MAX_BYTES + 1)), "file-too-large", at="f", naming="64 MiB")


def test_a_merge_key_keeps_own_keys_and_the_lines_of_inherited_ones():
    document = reader.read("base: &b\n  x: 1\n  z: 1\nmine:\n  z: 2\n  <<: *b\n", "f")

    assert document.value["mine"] == {"x": 1, "z": 2}
    assert [document.locate("mine", key).line for key in "xz"] == [2, 5]


def test_a_missing_path_is_located_at_its_nearest_parent():
    assert reader.read("a: 1\nb:\n  - c: 1\n", "f").locate("b", 0, "d") == Location("f", 3)


def test_doubtful_scalars_are_reported_and_quoted_ones_are_not():
    document = reader.read('a: 24.10\nb: "24.10"\nc: [off]\nd: 1.5\n', "f")

    assert [problem.at.line for problem in Place(document).doubts()] == [1, 3]


@given(strategies.values)
def test_json_reads_as_json(value):
    for ensure_ascii in (True, False):
        assert same(reader.read(json.dumps([value], ensure_ascii=ensure_ascii), "f").value, [value])

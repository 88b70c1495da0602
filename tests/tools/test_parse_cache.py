import pytest

from aicr.tools.parse_cache import ParseCache

TEXT = b"base: &b\n  tag: 24.10\nmine: [*b]\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AICR_CACHE_DIR", str(tmp_path))
    cache = ParseCache()
    cache.parse(TEXT, "f")
    cache.save()
    return tmp_path


def test_a_kept_document_has_its_lines_and_spellings(folder):
    document = ParseCache().parse(TEXT, "f")

    assert document.value == {"base": {"tag": 24.1}, "mine": [{"tag": 24.1}]}
    assert document.locate("mine", 0, "tag").line == 2
    assert [document.text_at(path) for path in document.doubtful_paths()] == ["24.10", "24.10"]


def test_a_changed_file_is_parsed_again(folder):
    assert ParseCache().parse(b"a: 1", "f").value == {"a": 1}


def test_a_damaged_cache_is_ignored(folder):
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:40])

    assert ParseCache().parse(TEXT, "f").value["base"] == {"tag": 24.1}

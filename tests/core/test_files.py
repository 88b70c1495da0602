import pytest

from aicr.core.files import write_atomically


@pytest.mark.parametrize("sync", [False, True])
def test_a_replaced_file_keeps_its_mode_and_leaves_nothing_beside_it(tmp_path, sync):
    file = tmp_path / "new" / "file"
    write_atomically(file, b"old")
    file.chmod(0o600)

    write_atomically(file, b"new", sync=sync)

    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o600)
    assert list(file.parent.iterdir()) == [file]


def test_a_failed_write_leaves_the_old_content(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")

    with pytest.raises(TypeError):
        write_atomically(file, "not bytes")

    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {file: b"old"}

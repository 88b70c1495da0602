import gzip
import io
import subprocess
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.clients.oci import archives, artifacts
from aicr.clients.oci.artifacts import describe
from aicr.core.errors import InvalidInputError
from support.commands import files_of
from support.errors import raises

FILES = {"deploy.sh": b"x", "long/" + "é" * 120: bytes(70_000), "empty": b""}


def archive(*members, **fields):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name in members:
            member = tarfile.TarInfo(name)
            member.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            for field, value in fields.items():
                setattr(member, field, value)
            tar.addfile(member, io.BytesIO())
    return gzip.compress(buffer.getvalue())


def test_the_digest_depends_on_the_files_alone():
    backwards = dict(reversed(FILES.items()))

    digests = {artifacts.of_files(each, artifacts.BUNDLE).digest for each in (FILES, backwards)}

    # A change here changes the digest of every bundle that users push again.
    assert digests == {"sha256:0f826b5ef3d33661662f15748eef281c94be956cfd2e0a83626d96ed2006ac8f"}


def test_tar_unpacks_it_with_scripts_executable(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["tar", "xzmf", "-", "-C", tmp_path], input=archives.pack(FILES), check=True)

    assert files_of(tmp_path) == FILES
    assert [p for p in FILES if (tmp_path / p).stat().st_mode & 0o100] == ["deploy.sh"]


@given(st.dictionaries(st.text("ab é-", min_size=1, max_size=150), st.integers(0, 2**17)))
def test_what_is_packed_unpacks(sizes):
    files = {name: b"z" * size for name, size in sizes.items()}

    assert archives.unpack(archives.pack(files)) == files


@pytest.mark.parametrize(
    ("packed", "code"),
    [
        *((archive(n), "invalid-path") for n in ("/a", "../a", "a/../../b", "..\\a", "a\nb")),
        (archive("../a/"), "invalid-path"),
        (archive("a/" * 300 + "b"), "invalid-path"),
        *(
            (archive("a", type=kind, linkname="b"), "not-a-file")
            for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE)
        ),
        (archive("a", type=tarfile.GNUTYPE_SPARSE), "not-a-file"),
        (archive("a", "./a"), "duplicate-name"),
        (archive("a/b", "a"), "file-and-folder"),
        (b"not gzip", "invalid-archive"),
        (archive("a")[:-4], "invalid-archive"),
        (gzip.compress(gzip.decompress(archive("a", "b"))[:512]), "invalid-archive"),
        (gzip.compress(gzip.decompress(archive("a", "b"))[:512] + b"x" * 2048), "invalid-archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_with_anything_but_plain_files_inside_it_is_refused(packed, code):
    with raises(InvalidInputError, code):
        archives.unpack(packed)


def test_unpacking_is_bounded_and_so_is_packing(monkeypatch):
    monkeypatch.setattr(archives, "MOST_BYTES", 2**20)
    monkeypatch.setattr(archives, "MOST_FILES", 3)

    assert len(archives.unpack(archive(*"abc"))) == 3
    for packed in (archive(*"abcd"), archive("a", pax_headers={"comment": "x" * 2**21})):
        with raises(InvalidInputError, "too-large", naming=["1 MiB", "3 entries"]):
            archives.unpack(packed)
    for files in (dict.fromkeys("abcd", b""), {"a": bytes(2**20)}):
        with raises(InvalidInputError, "too-large", naming=["1 MiB", "3 entries"]):
            archives.pack(files)


@pytest.mark.parametrize("title", [".", "bundle"])
def test_a_folder_as_oras_packs_it_loses_its_own_name(title):
    packed = archive(f"{title}/", f"{title}/001-app/", f"{title}/001-app/values.yaml")
    notes = {"org.opencontainers.image.title": title, "io.deis.oras.content.unpack": "true"}
    layer = describe("application/vnd.oci.image.layer.v1.tar+gzip", packed, annotations=notes)

    assert artifacts.files_of(layer, packed) == {"001-app/values.yaml": b""}

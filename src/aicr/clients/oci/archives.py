"""Files to a reproducible tar.gz, and a stranger's tar.gz back to files."""

import gzip
import io
import struct
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from aicr.core.errors import InvalidInputError

MOST_BYTES = 512 * 2**20
MOST_FILES = 20_000

_LONGEST_PATH = 512
_STORED_BLOCK = 2**16 - 1


def pack(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for path in sorted(files):
            # Its time, owner and group start as zero.
            member = tarfile.TarInfo(_checked(path))
            member.size, member.mode = len(files[path]), 0o755 if path.endswith(".sh") else 0o644
            archive.addfile(member, io.BytesIO(files[path]))
    packed = b"".join(_stored_gzip(buffer.getvalue()))
    if len(files) > MOST_FILES or len(packed) > MOST_BYTES:
        raise _too_large()
    return packed


def _stored_gzip(data: bytes) -> Iterator[bytes]:
    """Not compressed: zlib and zlib-ng give different bytes, and so would the digest."""
    yield b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
    for start in range(0, len(data), _STORED_BLOCK):
        block, is_last = data[start : start + _STORED_BLOCK], start + _STORED_BLOCK >= len(data)
        yield struct.pack("<BHH", is_last, len(block), len(block) ^ 0xFFFF) + block
    yield struct.pack("<II", zlib.crc32(data), len(data) % 2**32)


def unpack(packed: bytes) -> dict[str, bytes]:
    """Regular files by relative path. Anything else in it refuses the whole archive."""
    try:
        files = _files_of(_inflated(packed))
    except (tarfile.TarError, OSError, EOFError, zlib.error, ValueError, RecursionError):
        message = "the layer is not a complete tar.gz archive"
        raise InvalidInputError(message, code="invalid-archive") from None
    folders = {str(parent) for path in files for parent in PurePosixPath(path).parents}
    if both := sorted(folders & files.keys()):
        message = f"the archive has {both[0]!r} as a file and as a folder"
        raise InvalidInputError(message, code="file-and-folder")
    return files


def _inflated(packed: bytes) -> io.BytesIO:
    """The limit comes before tarfile, which reads an extended header of any size."""
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
        while chunk := stream.read(2**20):
            if buffer.tell() + len(chunk) > MOST_BYTES:
                raise _too_large()
            buffer.write(chunk)
    buffer.seek(0)
    return buffer


def _files_of(buffer: io.BytesIO) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    with tarfile.open(fileobj=buffer, mode="r:") as archive:
        for count, member in enumerate(archive):
            if count >= MOST_FILES:
                raise _too_large()
            if member.isdir() and member.name == ".":
                continue
            path = _checked(member.name.removeprefix("./"))
            if member.isdir():
                continue
            if not member.isreg() or member.issparse() or member.size < 0:
                message = f"the archive's {path!r} is a link or a special file"
                raise InvalidInputError(message, code="not-a-file")
            if path in files:
                raise InvalidInputError(f"the archive has {path!r} twice", code="duplicate-name")
            content = archive.extractfile(member)
            files[path] = content.read() if content else b""
        # tarfile takes a damaged header for the end.
        buffer.seek(archive.offset)
        if not (rest := buffer.read()) or rest.strip(b"\0"):
            raise tarfile.ReadError
    return files


def _checked(path: str) -> str:
    is_odd = "\\" in path or not path.isprintable() or len(path) > _LONGEST_PATH
    if is_odd or {"", ".", ".."} & set(path.split("/")):
        message = f"{path[:_LONGEST_PATH]!r} is not a path inside the archive"
        raise InvalidInputError(message, code="invalid-path")
    return path


def _too_large() -> InvalidInputError:
    message = f"an artifact can have at most {MOST_BYTES >> 20} MiB and {MOST_FILES} entries"
    return InvalidInputError(message, code="too-large")

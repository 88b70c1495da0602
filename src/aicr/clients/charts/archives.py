"""Reading a chart's archive within bounds, and packing a folder into one."""

import gzip
import io
import re
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

import yaml

from aicr.core.charts import ChartArchive, RemoteChart
from aicr.core.documents import reader
from aicr.core.errors import ConflictError, InvalidInputError, Location

MOST_BYTES = 64 * 2**20
# tarfile follows a chain of extended headers by recursion.
UNREADABLE = (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError)
# Helm's own limit for an unpacked chart.
_MOST_UNPACKED_BYTES = 100 * 2**20
_MOST_FILES = 20_000
_LONGEST_PATH = 1024


def opened(data: bytes, source: str) -> ChartArchive:
    try:
        files: dict[str, bytes] = {}
        for name, content in members(data):
            if content is None:
                raise tarfile.TarError(f"{name!r} is not a plain file")
            if files.setdefault(path := _inner_path(name), content) != content:
                raise tarfile.TarError(f"it holds two different {path!r}")
        folders = {str(each) for path in files for each in PurePosixPath(path).parents}
        if clashes := folders & files.keys():
            raise tarfile.TarError(f"{min(clashes)!r} is both a file and a folder")
        if "Chart.yaml" not in files:
            raise tarfile.TarError("it has no Chart.yaml in its top folder")
    except UNREADABLE as error:
        message = f"not a chart archive: {error}"
        raise InvalidInputError(message, at=Location(source), code="invalid-archive") from None
    return ChartArchive(data, files)


def identity(archive: ChartArchive, source: str) -> tuple[str, str]:
    """The name and version in Chart.yaml, as they are written."""
    where = f"Chart.yaml of {source}"
    text = reader.decode_text(archive.files["Chart.yaml"], where)
    try:
        fields = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = None
    match fields:
        case {"name": str(name), "version": str(version)}:
            return name, version
    message = "must be YAML with a name and a version"
    raise InvalidInputError(message, at=Location(where), code="invalid-chart-yaml")


def require(archive: ChartArchive, chart: RemoteChart, source: str) -> None:
    name, version = identity(archive, source)
    wanted = chart.name.rpartition("/")[2]
    if name != wanted or not is_version(version, chart.version):
        message = f"the archive has the chart {name} {version}, not {wanted} {chart.version}"
        raise ConflictError(message, at=Location(source), code="wrong-chart")


def is_version(found: str, wanted: str) -> bool:
    """Helm disregards a leading v, and build metadata that was not asked for.

    >>> is_version("v1.2.0+abc", "1.2.0"), is_version("1.2.0+abc", "1.2.0+def")
    (True, False)
    """
    found, wanted = found.removeprefix("v"), wanted.removeprefix("v")
    return wanted in (found, found.partition("+")[0])


def archived(name: str, files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as tar,
    ):
        for path in sorted(files):
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(files[path])
            tar.addfile(member, io.BytesIO(files[path]))
    return buffer.getvalue()


def members(data: bytes) -> Iterator[tuple[str, bytes | None]]:
    """By the names in the archive. A link or a special file has None. Raises one of UNREADABLE."""
    # Inflating it all first bounds the tar's own headers too, and checks gzip's checksum.
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as compressed:
        plain = compressed.read(_MOST_UNPACKED_BYTES + 1)
    if len(plain) > _MOST_UNPACKED_BYTES:
        raise tarfile.TarError(f"it unpacks to over {_MOST_UNPACKED_BYTES >> 20} MiB")
    with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as tar:
        for number, member in enumerate(tar):
            if number == _MOST_FILES:
                raise tarfile.TarError(f"it has over {_MOST_FILES} files")
            if member.isdir():
                continue
            file = tar.extractfile(member) if member.isfile() and not member.issparse() else None
            yield member.name, file.read() if file else None


def _inner_path(name: str) -> str:
    """Helm drops the top folder, whatever its name, and reads a backslash as a slash."""
    top, *rest = re.split(r"[/\\]", name)
    parts = [part for part in rest if part not in ("", ".")]
    is_plain = name.isprintable() and len(name) <= _LONGEST_PATH
    if not top or not parts or ".." in (top, *parts) or not is_plain:
        raise tarfile.TarError(f"{name[:200]!r} is not a path inside the chart's folder")
    return "/".join(parts)

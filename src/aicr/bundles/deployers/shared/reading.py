"""What the readers of all deployers do with a bundle's files."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from aicr.bundles import checksums
from aicr.bundles.deployers.shared.release_folders import DIGESTS_KEY
from aicr.bundles.installs import ValuesFile
from aicr.core.documents import reader
from aicr.core.documents.document import Document
from aicr.core.documents.tree import Tree, describe
from aicr.core.documents.writer import to_yaml
from aicr.core.errors import InvalidInputError, Location
from aicr.core.files import read_file


def text_of(path: Path) -> str:
    return reader.decode_text(read_file(str(path)), str(path))


def documents_of(path: Path) -> list[Document]:
    return [each for each in reader.read_all(text_of(path), str(path)) if each.value]


def load(path: Path) -> Tree:
    return _as_map(reader.read(text_of(path), str(path)))


def values_file(path: Path) -> ValuesFile:
    return _values(text_of(path), str(path), None)


def embedded_values(values: str | Tree, at: Location) -> ValuesFile:
    """Text or a map, which begins on the line after `at`."""
    return _values(values if isinstance(values, str) else to_yaml(values), str(at), at)


def watched_version(version: str, source: Path) -> ValuesFile:
    """How a Job learns of its component's chart version."""
    return embedded_values({"aicrChartVersion": version}, Location(str(source)))


def watched_digests(files: Iterable[Path], source: Path) -> ValuesFile:
    """How a Job learns of a change to values that hold a credential."""
    digests = [checksums.digest(read_file(str(each))) for each in files]
    return embedded_values({DIGESTS_KEY: digests}, Location(str(source)))


def _values(text: str, source: str, within: Location | None) -> ValuesFile:
    document = reader.read(text, source)
    _as_map(document)
    return ValuesFile(text, document, within)


def _as_map(document: Document) -> Tree:
    if not isinstance(document.value, dict | None):
        message = f"this file must hold a map, not {describe(document.value)}"
        raise InvalidInputError(message, at=document.locate(), code="wrong-type")
    return document.value or {}


def chart_in_repository(root: Path, path: str) -> Path:
    """`path` starts at the root of a Git repository, somewhere in which the bundle lies."""
    parts = [part for part in PurePosixPath(path).parts if part not in ("/", "..")]
    tails = (root.joinpath(*parts[start:]) for start in range(len(parts)))
    return next((tail for tail in tails if tail.exists()), root.joinpath(*parts))


def unread(settings: Tree, *fields: str) -> tuple[str, ...]:
    return tuple(field for field in fields if settings.get(field))

"""A chart's own files, from a folder or an archive."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from aicr.clients.charts import archives
from aicr.core.documents import rendered
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError


class ChartFiles:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        # By path within the chart.
        self.files = files

    @classmethod
    def at(cls, path: Path) -> "ChartFiles":
        try:
            return cls(dict(_in_folder(path) if path.is_dir() else _in_archive(path.read_bytes())))
        except archives.UNREADABLE as error:
            raise InvalidInputError(f"cannot read the chart {path}: {error}") from None

    @cached_property
    def metadata(self) -> Tree:
        return self._map("Chart.yaml")

    @cached_property
    def defaults(self) -> Tree:
        return self._map("values.yaml")

    @cached_property
    def templates(self) -> dict[str, str]:
        return {name: self.text(name) for name in self.files if name.startswith("templates/")}

    @cached_property
    def subcharts(self) -> "list[ChartFiles]":
        folders: dict[str, dict[str, bytes]] = {}
        for path, data in self.files.items():
            top, _, inner = path.removeprefix("charts/").partition("/")
            if path.startswith("charts/") and inner:
                folders.setdefault(top, {})[inner] = data
            elif path.startswith("charts/") and top.endswith(".tgz"):
                try:
                    folders[top] = dict(_in_archive(data))
                except archives.UNREADABLE as error:
                    raise InvalidInputError(f"cannot read the subchart {top}: {error}") from None
        return [ChartFiles(files) for files in folders.values() if "Chart.yaml" in files]

    def all_files(self) -> Iterator[tuple[str, bytes]]:
        """With those of its subcharts, each by its path within its own chart."""
        yield from self.files.items()
        for each in self.subcharts:
            yield from each.all_files()

    def text(self, name: str) -> str:
        return self.files.get(name, b"").decode(errors="replace")

    def _map(self, name: str) -> Tree:
        try:
            value = rendered.load(self.text(name))
        except ValueError as error:
            raise InvalidInputError(f"the chart's {name} is not YAML: {error}") from None
        return value if isinstance(value, dict) else {}


def _in_folder(root: Path) -> Iterator[tuple[str, bytes]]:
    for folder, subfolders, files in os.walk(root, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for file in (Path(folder, name) for name in files):
            yield file.relative_to(root).as_posix(), file.read_bytes()


def _in_archive(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Unlike vendoring, this writes nothing, so it leaves odd names and links to Helm."""
    for name, content in archives.members(data):
        if content is not None:
            yield name.removeprefix("./").partition("/")[2], content

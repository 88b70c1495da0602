"""An OCI image layout: a registry's repository as a folder."""

import os
import shutil
from pathlib import Path
from typing import Any

import msgspec

from aicr.clients.oci import artifacts
from aicr.clients.oci.artifacts import Artifact, Descriptor
from aicr.clients.oci.references import DEFAULT_TAG
from aicr.core.errors import ConflictError, InvalidInputError, NotFoundError, suggest
from aicr.core.files import locked, read_file, staging_path, write_atomically

_MARKER = "oci-layout"
_INDEX = "index.json"
_TAG = "org.opencontainers.image.ref.name"
_IMAGE_NAME = "io.containerd.image.name"
_MOST_DOCUMENT_BYTES = 16 * 2**20


class LayoutFolder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def manifest(self, tag: str = "", digest: str = "") -> bytes:
        """With neither: the only artifact, or the one that has the default tag."""
        self._require_layout()
        digest = digest or self._resolve(tag)
        return artifacts.verified(self._read(_path_of(digest), _MOST_DOCUMENT_BYTES), digest)

    def digests_by_name(self) -> dict[str, str]:
        """skopeo has an image's whole name as its tag; Docker and containerd note it apart."""
        self._require_layout()
        entries = map(artifacts.read_entry, self._index()["manifests"])
        noted = ((each.annotations or {}, each.digest) for each in entries)
        return {
            notes.get(_IMAGE_NAME) or notes.get(_TAG, digest): digest for notes, digest in noted
        }

    def _require_layout(self) -> None:
        if not self._root.is_dir():
            raise NotFoundError("no such folder")
        if not (self._root / _MARKER).is_file():
            hint = "for a bundle's own folder, leave out oci-layout:"
            message = "this is not an OCI image layout"
            raise InvalidInputError(message, hint=hint, code="not-a-layout")

    def blob(self, descriptor: Descriptor) -> bytes:
        data = self._read(_path_of(descriptor.digest), descriptor.size)
        return artifacts.verified(data, descriptor.digest)

    def check_writable(self) -> None:
        root = self._root.resolve()
        if not root.parent.is_dir():
            message = f"the parent folder {self._root.parent} does not exist"
            raise InvalidInputError(message, code="no-parent-folder")
        if not os.access(root if root.exists() else root.parent, os.W_OK):
            raise InvalidInputError("cannot be written")
        if (root / _MARKER).is_file():
            self._index()
        elif root.exists() and (not root.is_dir() or any(root.iterdir())):
            hint = "name a new or empty folder, or an earlier layout"
            message = "the path exists, and is not an OCI image layout"
            raise ConflictError(message, hint=hint, code="not-a-layout")

    def put(self, artifact: Artifact, tag: str) -> None:
        """Readers see the layout as it was, or with the whole artifact."""
        try:
            self.check_writable()
            if not self._root.exists() and self._create(artifact, tag):
                return
            # Two runs that add a tag each must not lose one.
            with locked(self._root):
                self._add(artifact, tag)
        except OSError as error:
            message = f"cannot be written: {error.strerror}"
            raise InvalidInputError(message, code="unwritable") from None

    def _create(self, artifact: Artifact, tag: str) -> bool:
        """False if another run made the folder first."""
        root = self._root.resolve()
        staged = staging_path(root)
        try:
            staged.mkdir()
            LayoutFolder(staged)._add(artifact, tag)
            staged.rename(root)
        except OSError:
            if not (root / _MARKER).is_file():
                raise
            return False
        finally:
            shutil.rmtree(staged, ignore_errors=True)
        return True

    def _add(self, artifact: Artifact, tag: str) -> None:
        index = self._index()
        if not (self._root / _MARKER).exists():
            marker = artifacts.encode({"imageLayoutVersion": "1.0.0"})
            write_atomically(self._root / _MARKER, marker, sync=True)
        for blob in (*artifact.blobs, artifact.manifest):
            write_atomically(self._root / _path_of(artifacts.digest_of(blob)), blob, sync=True)
        entry = artifacts.describe(artifacts.MANIFEST, artifact.manifest, annotations={_TAG: tag})
        others = [each for each in index["manifests"] if _tag_of(each) != tag]
        index["manifests"] = [*others, msgspec.to_builtins(entry)]
        write_atomically(self._root / _INDEX, artifacts.encode(index), sync=True)

    def _resolve(self, tag: str) -> str:
        entries = self._index()["manifests"]
        if tag or len(entries) != 1:
            tags, tag = [_tag_of(each) for each in entries], tag or DEFAULT_TAG
            entries = [each for each in entries if _tag_of(each) == tag]
            if not entries:
                hint = suggest(tag, filter(None, tags), "tags")
                raise NotFoundError(f"the layout has no tag {tag}", hint=hint, code="unknown-tag")
            if len(entries) > 1:
                raise ConflictError(f"the layout has the tag {tag} twice", hint="name a digest")
        return artifacts.read_entry(entries[0]).digest

    def _index(self) -> dict[str, Any]:
        if not (self._root / _INDEX).exists():
            return artifacts.empty_index()
        return artifacts.read_index(self._read(_INDEX, _MOST_DOCUMENT_BYTES))

    def _read(self, name: str, limit: int) -> bytes:
        """One byte past the limit is enough to fail a digest."""
        if not (self._root / name).is_file():
            raise NotFoundError(f"the layout lacks {name}", code="missing")
        return read_file(self._root / name, limit)


def _path_of(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


def _tag_of(entry: dict[str, Any]) -> str:
    notes = entry.get("annotations")
    return str(notes.get(_TAG, "")) if isinstance(notes, dict) else ""

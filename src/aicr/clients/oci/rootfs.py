"""An image's layers as a folder. Whatever a layer holds, nothing is written outside of that."""

import io
import os
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from aicr.core.errors import InvalidInputError

MOST_BYTES = 8 * 2**30

# Linux gives up after as many.
_MOST_LINKS = 40
_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"


def resolved(root: Path, path: str) -> Path:
    """Where a path leads for a process whose root is that folder. It need not exist."""
    found: list[str] = []
    rest, links = path.split("/"), 0
    while rest:
        name = rest.pop(0)
        if name == "..":
            del found[-1:]
        elif name in ("", "."):
            continue
        elif (link := root.joinpath(*found, name)).is_symlink():
            if (links := links + 1) > _MOST_LINKS:
                raise InvalidInputError(f"{path!r} leads into a loop of links", code="link-loop")
            target = str(link.readlink())
            found, rest = [] if target.startswith("/") else found, target.split("/") + rest
        else:
            found.append(name)
    return root.joinpath(*found)


def apply_layer(root: Path, layer: bytes) -> None:
    """Owners, special modes and devices are left out."""
    try:
        with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
            members = archive.getmembers()
            if sum(each.size for each in members) > MOST_BYTES:
                message = f"a layer unpacks to over {MOST_BYTES >> 30} GiB"
                raise InvalidInputError(message, code="too-large")
            # A whiteout hides what lower layers have, wherever it stands in its own.
            for member in sorted(members, key=lambda each: not _is_a_whiteout(each)):
                _apply(root, archive, member)
    except (tarfile.TarError, EOFError, zlib.error, ValueError, OSError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole tar or tar.gz archive"
        raise InvalidInputError(
            f"a layer cannot be unpacked: {cause}", code="invalid-layer"
        ) from None


def _is_a_whiteout(member: tarfile.TarInfo) -> bool:
    return PurePosixPath(member.name).name.startswith(_WHITEOUT)


def _entry(root: Path, name: str) -> Path | None:
    """The entry itself, even if it is a link. None for a name that ends in no entry."""
    path = PurePosixPath(name)
    return None if path.name in ("", "..") else resolved(root, str(path.parent)) / path.name


def _apply(root: Path, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
    if (path := _entry(root, member.name)) is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if _is_a_whiteout(member):
        for each in list(path.parent.iterdir()):
            if path.name in (_OPAQUE, _WHITEOUT + each.name):
                _remove(each)
        return
    if member.isdir() and path.is_dir() and not path.is_symlink():
        return
    _remove(path)
    if member.isdir():
        path.mkdir()
    elif member.issym():
        path.symlink_to(member.linkname)
    elif member.islnk() and (original := _entry(root, member.linkname)):
        os.link(original, path, follow_symlinks=False)
    elif member.isreg() and (content := archive.extractfile(member)):
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(0o755 if member.mode & 0o111 else 0o644)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

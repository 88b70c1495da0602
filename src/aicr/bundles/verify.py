"""Checking a bundle's folder against its checksums. Only files of Git and the OS may be extra."""

import fnmatch
import os
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aicr.bundles import checksums, records
from aicr.bundles.deployers.shared.release_folders import CLUSTER_VALUES
from aicr.core.documents import kinds, reader
from aicr.core.documents.tree import Tree, lookup
from aicr.core.errors import AicrError, InvalidInputError, Location, NotFoundError, Problem
from aicr.core.files import locked, read_file

# No deployer reads it, and the user may have one of their own in its place.
ATTRIBUTES_FILE = ".gitattributes"
_ATTRIBUTES = "# Converted line ends would break the scripts and the checksums.\n* -text\n"
_HELM_IGNORE = ".helmignore"
# What Finder, Explorer, Dolphin and WSL leave in any folder.
_OS_FILES = (".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".directory", "*:Zone.Identifier")
_AT_THE_ROOT = (
    ".git",
    ".gitignore",
    ".gitkeep",
    ".gitmodules",
    ATTRIBUTES_FILE,
    "__MACOSX",
    ".fseventsd",
    ".Spotlight-V100",
    ".Trashes",
    "lost+found",
)
SIGNATURE = "attestation/bundle-attestation.sigstore.json"
# The provenance of upstream's executable, which its signed bundles carry.
UPSTREAM_PROVENANCE = "attestation/aicr-attestation.sigstore.json"
ATTESTATIONS = (SIGNATURE, UPSTREAM_PROVENANCE)
CHANGED = "file-changed"
_MESSAGES = {
    CHANGED: "has changed since it was bundled",
    "file-missing": "is missing",
    "file-unlisted": f"is not listed in {checksums.FILE}",
    "symlink": "is a symbolic link",
    "special-file": "is a folder or special file that the bundle does not list",
    "signature-missing": f"is missing, though {records.INFO_FILE} says that it was signed",
}


class Verification(NamedTuple):
    files: int
    problems: list[Problem]
    is_signed: bool = False
    # Of the checksums.txt that the files were checked against: what a signature has to cover.
    listing_digest: str = ""


def verify(root: Path) -> Verification:
    require_folder(root)
    with locked(root, shared=True):
        if unfinished := interruption(root):
            return Verification(0, [unfinished])
        return _verify(root)


def _verify(root: Path) -> Verification:
    listing = root / checksums.FILE
    if listing.is_symlink() or not listing.is_file():
        message = "is missing, or is not a regular file"
        return Verification(0, [Problem(message, Location(str(listing)), code="file-missing")])
    listed = listing.read_bytes()
    try:
        digests = checksums.parse(listed, str(listing))
    except InvalidInputError as error:
        return Verification(0, list(error.problems))
    is_signed = (root / SIGNATURE).is_file()
    exempt = [checksums.FILE]
    if is_signed:
        exempt += [SIGNATURE] if records.STACK_FILE in digests else ATTESTATIONS
    faults = dict(_faults(root, digests, exempt))
    if not is_signed:
        faults.pop(ATTRIBUTES_FILE, None)
    has_sound_info = records.INFO_FILE in digests and records.INFO_FILE not in faults
    if has_sound_info and not is_signed and says_attested(root):
        faults[SIGNATURE] = "signature-missing"
    converted = _converted(root, digests, faults)
    problems = [conversion(root, converted)] if converted else []
    problems += (
        Problem(_MESSAGES[faults[p]], Location(str(root / p)), code=faults[p])
        for p in sorted(faults.keys() - converted)
    )
    return Verification(len(digests), problems, is_signed, checksums.digest(listed))


def _faults(
    root: Path, digests: Mapping[str, str], exempt: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each path with its code."""
    folders = checksums.folders_of((*digests, *exempt))
    unseen, pending = set(digests), [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(root / prefix)):
            path = prefix + entry.name
            unseen.discard(path)
            is_listed = path in digests or path in folders
            if not is_listed and is_harmless(root, path, digests):
                continue
            if entry.is_symlink():
                yield path, "symlink"
            elif entry.is_dir() and path in folders:
                pending.append(path + "/")
            elif not entry.is_file():
                yield path, "special-file"
            elif path in digests:
                if checksums.digest_of_file(root / path) != digests[path]:
                    yield path, CHANGED
            elif path not in exempt:
                yield path, "file-unlisted"
    yield from ((path, "file-missing") for path in unseen)


def _converted(root: Path, digests: Mapping[str, str], faults: Mapping[str, str]) -> set[str]:
    found = {
        path
        for path, fault in faults.items()
        if fault == CHANGED and is_converted((root / path).read_bytes(), [digests[path]])
    }
    # A file that is there to be edited may be saved with any line ends.
    return set() if all(path.endswith(CLUSTER_VALUES) for path in found) else found


def protected(files: Mapping[str, str]) -> dict[str, str]:
    """A bundle's files, with what keeps Git from converting them and Helm from reading OS files."""
    patterns = "".join(f"{pattern}\n" for pattern in _OS_FILES)
    return {
        path: text + patterns if path.rpartition("/")[2] == _HELM_IGNORE else text
        for path, text in files.items()
    } | {ATTRIBUTES_FILE: _ATTRIBUTES}


def is_os_file(file: Path) -> bool:
    return _os_file_pattern(file.name) is not None and file.is_file() and not file.is_symlink()


def _os_file_pattern(name: str) -> str | None:
    return next((each for each in _OS_FILES if fnmatch.fnmatchcase(name, each)), None)


def is_harmless(root: Path, path: str, listed: Collection[str]) -> bool:
    """Whether Git or the operating system made an unlisted entry, and no deployer will read it."""
    entry = root / path
    if path in _AT_THE_ROOT:
        return True
    if entry.is_dir() and not entry.is_symlink():
        # Git cannot remove a renumbered release's folder while it holds OS files.
        inside = [each for each in entry.rglob("*") if each.is_symlink() or not each.is_dir()]
        paths = (str(each.relative_to(root)) for each in inside)
        return bool(inside) and all(is_harmless(root, each, listed) for each in paths)
    if not is_os_file(entry):
        return False
    # Below a chart's own folder, Helm takes any file for a template or a manifest.
    parents = PurePosixPath(path).parents
    chart = next((each for each in parents if str(each / "Chart.yaml") in listed), None)
    if chart is None or chart == parents[0]:
        return True
    ignored = root / chart / _HELM_IGNORE
    lines = ignored.read_text(encoding="utf-8", errors="replace") if ignored.is_file() else ""
    return _os_file_pattern(entry.name) in lines.splitlines()


def is_converted(data: bytes, digests: Collection[str]) -> bool:
    """Whether a file that has none of these digests would have one with other line ends."""
    bare = data.replace(b"\r\n", b"\n")
    return any(checksums.digest(each) in digests for each in (bare, bare.replace(b"\n", b"\r\n")))


def conversion(root: Path, paths: Iterable[str]) -> Problem:
    first, *others = sorted(paths)
    subject = f"it and {len(others)} more files" if others else "it"
    return Problem(
        f"the line ends (LF or CRLF) of {subject} were converted, as Git's core.autocrlf does",
        Location(str(root / first)),
        f"bundle it again, and commit the bundle's {ATTRIBUTES_FILE} with it",
        "line-ends-converted",
    )


def interruption(root: Path) -> Problem | None:
    if not (root / checksums.WORK_FOLDER).exists():
        return None
    message = "holds parts of two bundles, since a run of aicr was killed while it wrote here"
    return Problem(message, Location(str(root)), "bundle it again", "update-interrupted")


def refuse_unusable(root: Path) -> None:
    """What would stop an install, though every file can still be read."""
    if unfinished := interruption(root):
        raise InvalidInputError.of([unfinished])
    # Bash cannot run such a script. A controller is not affected, since it reads Git itself.
    if converted := [each.name for each in root.glob("*.sh") if _starts_with_crlf(each)]:
        raise InvalidInputError.of([conversion(root, converted)])


def _starts_with_crlf(script: Path) -> bool:
    with script.open("rb") as file:
        return file.readline() == b"#!/usr/bin/env bash\r\n"


def require_folder(root: Path) -> None:
    if root.is_dir():
        return
    if not root.exists():
        raise NotFoundError("no such folder", at=Location(str(root)))
    message, hint = f"{root} is a file, not a bundle", "give the folder that aicr bundle wrote"
    if root.is_file() and kinds.kind_of(_map_in(root)) == kinds.RECIPE:
        message = f"{root} is a recipe, not a bundle"
        hint = f"make one with: aicr bundle --recipe {shlex.quote(str(root))}"
    raise InvalidInputError(message, hint=hint, code="not-a-bundle")


def _map_in(file: Path) -> Tree:
    try:
        value = reader.read(read_file(str(file)), file.name).value
    except AicrError:
        return {}
    return value if isinstance(value, dict) else {}


def says_attested(root: Path) -> bool:
    return lookup(bundle_info(root), ("build", "settings", "attested")) is True


def bundle_info(root: Path) -> Tree:
    """Empty if there is none to read: upstream's early bundles have no such file."""
    return _map_in(root / records.INFO_FILE)

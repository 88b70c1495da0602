"""Holding a folder against its checksums. Whatever is not listed is a fault."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from aicr.bundle import checksums
from aicr.errors import InvalidInputError, Location, NotFoundError, Problem

ATTESTATIONS = (
    "attestation/bundle-attestation.sigstore.json",
    "attestation/aicr-attestation.sigstore.json",
)


class Verification(NamedTuple):
    files: int
    problems: list[Problem]
    is_signed: bool


def verify(root: Path) -> Verification:
    if not root.is_dir():
        raise NotFoundError("no such folder", at=Location(str(root)))
    listing = root / checksums.FILE
    if listing.is_symlink() or not listing.is_file():
        message = "is missing, or is not a regular file"
        return Verification(0, [Problem(message, Location(str(listing)))], is_signed=False)
    try:
        digests = checksums.parse(listing.read_bytes(), str(listing))
    except InvalidInputError as error:
        return Verification(0, list(error.problems), is_signed=False)
    exempt = dict.fromkeys(path for path in ATTESTATIONS if (root / path).is_file())
    problems = [
        Problem(fault, Location(str(root / path)))
        for path, fault in sorted(_faults(root, digests, {checksums.FILE: None, **exempt}))
    ]
    return Verification(len(digests), problems, is_signed=bool(exempt))


def _faults(
    root: Path, digests: Mapping[str, str], exempt: Mapping[str, None]
) -> Iterator[tuple[str, str]]:
    folders = checksums.folders_of({**digests, **exempt})
    unseen, pending = set(digests), [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(root / prefix)):
            path = prefix + entry.name
            unseen.discard(path)
            if entry.is_symlink():
                yield path, "is a symbolic link"
            elif entry.is_dir() and path in folders:
                pending.append(path + "/")
            elif not entry.is_file():
                yield path, "is a folder or special file that the bundle does not list"
            elif path in digests:
                if checksums.digest_of_file(root / path) != digests[path]:
                    yield path, "has changed since it was bundled"
            elif path not in exempt:
                yield path, f"is not listed in {checksums.FILE}"
    yield from ((path, "is missing") for path in unseen)

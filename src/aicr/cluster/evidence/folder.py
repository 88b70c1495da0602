"""Evidence on disk: summary-bundle/, and the pointer that says where it is and who signed it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from aicr.clients.outputs import check_destination, write_text
from aicr.cluster.evidence import model
from aicr.cluster.evidence.integrity import Contents
from aicr.cluster.evidence.model import slug
from aicr.cluster.validate.report import foreign_file
from aicr.core import signals
from aicr.core.documents import reader
from aicr.core.documents.document import Place
from aicr.core.documents.models import Model, decode, encode
from aicr.core.documents.writer import to_yaml
from aicr.core.errors import ConflictError, InvalidInputError, Location, NotFoundError, Problem
from aicr.core.files import read_file, staging_path

_OWN_FILES = (model.RECIPE, model.SNAPSHOT, model.BOM, model.MANIFEST, model.STATEMENT)
_MAX_FILES = 1000


class Pushed(Model, frozen=True):
    # Both are empty until the evidence is pushed.
    oci: str
    digest: str
    predicate_type: str


class Signer(Model, frozen=True):
    identity: str
    issuer: str = ""
    rekor_log_index: int | None = None


class Attestation(Model, frozen=True):
    bundle: Pushed
    attested_at: str
    signer: Signer | None = None


class Pointer(Model, frozen=True):
    schema_version: str
    recipe: str
    attestations: tuple[Attestation, ...]
    profile: str = ""

    @property
    def attestation(self) -> Attestation:
        return self.attestations[0]

    def to_text(self) -> str:
        return to_yaml(encode(self))

    def describe(self) -> str:
        bundle, signer = self.attestation.bundle, self.attestation.signer
        state = f"signed by {signer.identity}" if signer else "not signed"
        return f"{bundle.oci}@{bundle.digest}, {state}" if bundle.oci else f"not pushed, {state}"


def pointer_to(
    contents: Contents, *, oci: str = "", digest: str = "", signer: Signer | None = None
) -> Pointer:
    predicate, pushed = contents.predicate, Pushed(oci, digest, contents.statement.predicate_type)
    attestation = Attestation(pushed, predicate.attested_at, signer)
    return Pointer(model.SCHEMA_VERSION, predicate.recipe.name, (attestation,), contents.profile)


def read_pointer(path: Path) -> Pointer:
    document = reader.read(read_file(str(path)), str(path))
    if not isinstance(document.value, dict) or "attestations" not in document.value:
        hint = f"validate --emit-attestation writes one, as {model.POINTER}"
        message = "is not a pointer to evidence"
        raise InvalidInputError(message, at=document.locate(), hint=hint, code="not-a-pointer")
    pointer = decode(Place(document), Pointer)
    if pointer.schema_version != model.SCHEMA_VERSION:
        message = f"schemaVersion is {pointer.schema_version}, not {model.SCHEMA_VERSION}"
        raise InvalidInputError(message, at=document.locate("schemaVersion"))
    if len(pointer.attestations) != 1:
        message = f"a pointer has one attestation, and this has {len(pointer.attestations)}"
        raise InvalidInputError(message, at=document.locate("attestations"))
    return pointer


def pointer_at(path: Path) -> Pointer | None:
    """None if the file is something else."""
    try:
        return read_pointer(path)
    except InvalidInputError:
        return None


def require_agreement(pointer: Pointer, contents: Contents, digest: str, at: Location) -> None:
    """`digest` is that of the artifact, where it is known."""
    stated, actual = pointer.attestation, contents.predicate
    pairs = {
        "recipe": (pointer.recipe, actual.recipe.name),
        "profile": (pointer.profile or contents.profile, contents.profile),
        "attestedAt": (stated.attested_at, actual.attested_at),
        "predicateType": (stated.bundle.predicate_type, contents.statement.predicate_type),
        "digest": (stated.bundle.digest or digest, digest or stated.bundle.digest),
    }
    InvalidInputError.raise_any(
        Problem(f"{field} is {said!r}, but the evidence has {found!r}", at, None, "pointer-differs")
        for field, (said, found) in pairs.items()
        if said != found
    )


def signed_path(unsigned: Path, pointer: Pointer, signer: Signer) -> Path:
    """From evidence/RECIPE.yaml to evidence/RECIPE/SIGNER/sha256-HEX.yaml."""
    # Two signers' names can give one slug.
    distinct = model.sha256(f"{signer.issuer}\n{signer.identity}".encode())[:8]
    place = (
        slug(pointer.recipe),
        f"{slug(signer.identity)[:60]}-{distinct}",
        f"{slug(pointer.attestation.bundle.digest)}.yaml",
    )
    return unsigned if unsigned.absolute().parts[-3:] == place else unsigned.parent.joinpath(*place)


def summary_in(folder: Path) -> Path:
    """`folder` is that of --emit-attestation, or the summary-bundle/ itself under any name."""
    if (folder / model.SUMMARY).is_dir():
        return folder / model.SUMMARY
    if not folder.is_dir():
        raise NotFoundError("no such folder", at=Location(str(folder)))
    if not any((folder / name).exists() for name in (model.MANIFEST, model.STATEMENT)):
        at, hint = Location(str(folder)), "give the folder of validate --emit-attestation"
        raise InvalidInputError("contains no evidence", at=at, hint=hint, code="no-evidence")
    return folder


def pointer_beside(summary: Path) -> Path:
    is_named = summary.name not in ("", "..")
    return (summary.parent if is_named else summary / "..") / model.POINTER


def read_summary(summary: Path) -> dict[str, bytes]:
    files, problems = {}, []
    for count, (path, entry) in enumerate(_entries(summary, "")):
        at = Location(str(summary / path))
        if count == _MAX_FILES:
            raise InvalidInputError(f"has over {_MAX_FILES} files", at=Location(str(summary)))
        if not entry.is_file(follow_symlinks=False):
            problems.append(Problem("is not a regular file", at, code="not-a-file"))
        elif entry.stat().st_size > reader.MAX_BYTES:
            problems.append(Problem(f"is over {reader.MAX_BYTES >> 20} MiB", at))
        else:
            files[path] = read_file(at.source)
    InvalidInputError.raise_any(problems)
    return files


def _entries(root: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in sorted(os.scandir(root / prefix), key=lambda each: each.name):
        if entry.is_dir(follow_symlinks=False) and any(Path(entry).iterdir()):
            yield from _entries(root, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry


def check_writable(folder: Path) -> None:
    """Earlier evidence may be replaced, and nothing else."""
    summary, pointer = folder / model.SUMMARY, folder / model.POINTER
    check_destination(str(summary / model.MANIFEST))
    check_pointer_writable(pointer)
    if summary.is_dir():
        found = [path for path, _ in _entries(summary, "")]
        is_evidence = model.MANIFEST in found or model.STATEMENT in found
        ConflictError.raise_any(
            foreign_file(summary / path) for path in found if not (is_evidence and _is_own(path))
        )


def check_pointer_writable(path: Path) -> None:
    check_destination(str(path))
    if path.exists() and pointer_at(path) is None:
        raise ConflictError.of([foreign_file(path)])


def _is_own(path: str) -> bool:
    return path in (*_OWN_FILES, model.SIGNATURE) or bool(re.fullmatch(r"ctrf/\w+\.json", path))


def write(folder: Path, files: model.Files, pointer: Pointer) -> None:
    """Earlier evidence stays as it is until all of the new is on disk."""
    check_writable(folder)
    summary = folder / model.SUMMARY
    work = staging_path(summary)
    try:
        for path, data in files.items():
            (work / "new" / path).parent.mkdir(parents=True, exist_ok=True)
            (work / "new" / path).write_bytes(data)
        with signals.postponed():
            if summary.exists():
                summary.rename(work / "old")
            (work / "new").rename(summary)
            write_text(str(folder / model.POINTER), pointer.to_text())
    except OSError as error:
        message = f"cannot write the evidence: {error.strerror}"
        raise InvalidInputError(message, at=Location(str(folder))) from None
    finally:
        shutil.rmtree(work, ignore_errors=True)

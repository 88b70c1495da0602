"""Deciding what bundling into a folder may write, keep and remove."""

import contextlib
import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from aicr.bundles import checksums, records, verify
from aicr.bundles.records import is_private
from aicr.bundles.verify import ATTESTATIONS, SIGNATURE
from aicr.core.documents import reader
from aicr.core.documents.tree import (
    MISSING,
    KeyPath,
    Tree,
    format_path,
    leaves,
    lookup,
    parse_path,
    same,
)
from aicr.core.errors import ConflictError, InvalidInputError, Location, Problem
from aicr.core.files import locked, write_atomically

_USERS_FILES = ("/cluster-values.yaml", "/configmap-values.yaml")
# Every version of every file that an unfinished update may have left in the folder.
_PENDING_FILE = f"{checksums.WORK_FOLDER}/pending.json"

_FORCE = "move your change into the recipe or a flag; --force discards it"

State = Literal["absent", "current", "outdated", "converted", "edited", "foreign"]


class Changes(NamedTuple):
    write: dict[str, bytes]
    # Edited install-time values, by their new path: a release's number can change.
    carry: dict[str, str]
    remove: list[str]
    warnings: list[Problem]
    # All edited install-time values, by their present path.
    kept: list[str]
    converted: list[str]
    # The digests of what earlier runs wrote, by path.
    known: dict[str, set[str]]


def plan(root: Path, files: Mapping[str, bytes], *, force: bool) -> Changes:
    ConflictError.raise_any(_obstacles(root, [_PENDING_FILE]))
    earlier = _earlier_digests(root)
    ConflictError.raise_any(_obstacles(root, [*earlier, *files]))
    states = {path: _state(root, path, earlier, files) for path in {**earlier, **files}}
    if _changes_file_modes(root, files, states):
        states = {p: "outdated" if state == "current" else state for p, state in states.items()}
    warnings: list[Problem] = []
    if states.get(verify.ATTRIBUTES_FILE) in ("edited", "foreign"):
        warnings += _unsigned_edits(root / verify.ATTRIBUTES_FILE, files)
        states[verify.ATTRIBUTES_FILE] = "current"
    new_paths = {_unnumbered(path): path for path in files if path.endswith(_USERS_FILES)}
    carry = {
        new_paths[_unnumbered(path)]: path
        for path, state in states.items()
        if state == "edited" and _unnumbered(path) in new_paths
    }
    problems = [p for new, old in carry.items() for p in _lost_values(root, old, files[new])]
    for path, state in states.items():
        if state not in ("foreign", "edited"):
            continue
        at = Location(str(root / path))
        if state == "foreign":
            hint = "move it away, or choose another --output"
            problems.append(
                Problem("exists, and was not written by aicr", at, hint, "foreign-file")
            )
        elif path not in carry.values() and not force:
            fate = "overwritten" if path in files else "removed"
            problems.append(Problem(f"was edited, and would be {fate}", at, _FORCE, "file-edited"))
    ConflictError.raise_any(problems)
    for new, old in carry.items():
        warnings += (*_clashes(root, old, new, files, earlier), *_unsigned_edits(root / new, files))
    return Changes(
        write={p: data for p, data in files.items() if p not in carry and states[p] != "current"},
        carry={new: old for new, old in carry.items() if new != old},
        remove=[
            path
            for path in earlier
            if path not in files and path not in carry.values() and states[path] != "absent"
        ],
        warnings=warnings,
        kept=list(carry.values()),
        converted=[path for path, state in states.items() if state == "converted"],
        known=earlier,
    )


def record_pending(root: Path, planned: Changes, files: Mapping[str, bytes]) -> None:
    """From here on, a later run can tell this update's files from the user's."""
    known = {path: sorted(digests) for path, digests in planned.known.items()}
    for path in (*planned.write, *planned.carry):
        known.setdefault(path, []).append(checksums.digest(files[path]))
    write_atomically(root / _PENDING_FILE, msgspec.json.encode(known))


def differences(root: Path, files: Mapping[str, bytes]) -> list[Problem]:
    """What bundling into the folder would change, or refuse to."""
    if not root.is_dir():
        if root.exists():
            return [Problem("is not a folder", Location(str(root)), code="output-not-a-folder")]
        return [Problem("is missing", Location(str(root)), code="file-missing")]
    try:
        with locked(root, shared=True):
            if unfinished := verify.interruption(root):
                return [unfinished]
            planned = plan(root, files, force=False)
    except ConflictError as error:
        return list(error.problems)
    stale, missing = ("is stale", "file-stale"), ("is missing", "file-missing")
    faults = {path: stale if (root / path).exists() else missing for path in planned.write}
    faults |= dict.fromkeys(planned.remove, ("is no longer part of the bundle", "file-obsolete"))
    faults |= {old: (f"belongs at {new}", "file-moved") for new, old in planned.carry.items()}
    problems = [
        Problem(message, Location(str(root / path)), code=code)
        for path, (message, code) in sorted(faults.items())
        if path not in planned.converted
    ]
    if planned.converted:
        problems.insert(0, verify.conversion(root, planned.converted))
    return problems


def _earlier_digests(root: Path) -> dict[str, set[str]]:
    """What earlier runs wrote here, their list of checksums and their signature included."""
    known = _pending_digests(root)
    listing = root / checksums.FILE
    if listing.is_symlink() or not listing.is_file():
        return known
    data = listing.read_bytes()
    if not re.search(rb"(?m)^[0-9a-f]{64}  (bundle-info\.yaml|deploy\.sh)\r?$", data):
        return known
    # No list can hold its own signature. Whoever made it, it is void once the list changes.
    unlisted = [path for path in (checksums.FILE, *ATTESTATIONS) if (root / path).is_file()]
    digests = checksums.parse(data, str(listing)) | {
        path: checksums.digest_of_file(root / path) for path in unlisted
    }
    for path, digest in digests.items():
        known.setdefault(path, set()).add(digest)
    return known


def _pending_digests(root: Path) -> dict[str, set[str]]:
    file = root / _PENDING_FILE
    if not file.is_file():
        return {}
    with contextlib.suppress(msgspec.DecodeError):
        known = msgspec.json.decode(file.read_bytes(), type=dict[str, set[str]])
        if all(map(checksums.is_inside, known)):
            return known
    raise ConflictError("is damaged", at=Location(str(file)), hint="delete it, and bundle again")


def _changes_file_modes(root: Path, files: Mapping[str, bytes], states: dict[str, State]) -> bool:
    """Whether a credential comes or goes, and with it the mode of every file."""
    record = root / records.STACK_FILE
    if is_private(files):
        current = (path for path, state in states.items() if state == "current")
        ours = (path for path in current if path != verify.ATTRIBUTES_FILE)
        return any((root / path).stat().st_mode & 0o077 for path in ours)
    is_replaced = states.get(records.STACK_FILE) == "outdated"
    return is_replaced and is_private({records.STACK_FILE: record.read_bytes()})


def _obstacles(root: Path, paths: Collection[str]) -> Iterator[Problem]:
    """Nothing is ever written or removed through a link."""
    folders = checksums.folders_of(paths)
    for path in sorted({*paths, *folders}) if root.exists() else ():
        try:
            mode = os.lstat(f"{root}/{path}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            continue
        if not (stat.S_ISDIR(mode) if path in folders else stat.S_ISREG(mode)):
            noun = "folder" if path in folders else "file"
            at = Location(str(root / path))
            message = f"is in the way of a {noun} of the bundle"
            yield Problem(message, at, "move it away", "path-blocked")


def _state(
    root: Path, path: str, earlier: Mapping[str, set[str]], files: Mapping[str, bytes]
) -> State:
    try:
        with open(f"{root}/{path}", "rb", buffering=0) as file:  # noqa: PTH123
            data = file.readall()
    except FileNotFoundError:
        return "absent"
    if data == files.get(path):
        has_lost_its_mode = path.endswith(".sh") and not (root / path).stat().st_mode & stat.S_IXUSR
        return "outdated" if has_lost_its_mode else "current"
    if path not in earlier:
        return "foreign"
    if checksums.digest(data) in earlier[path]:
        is_converted = path == checksums.FILE and b"\r\n" in data
        return "converted" if is_converted else "outdated"
    return "converted" if verify.is_converted(data, earlier[path]) else "edited"


def _unnumbered(path: str) -> str:
    return re.sub(r"^[0-9]{3,}-", "", path)


def _lost_values(root: Path, kept: str, generated: bytes) -> Iterator[Problem]:
    """A path that has just become dynamic leaves values.yaml, so the kept file must have it."""
    present = _values_in((root / kept).read_bytes(), str(root / kept))
    known = [parse_path(text) for text in _earlier_dynamic_paths(root, kept)]
    for path, value in leaves(_values_in(generated, kept)):
        is_new = not any(path[: len(old)] == old for old in known)
        if is_new and value != "" and lookup(present, path, MISSING) is MISSING:
            yield Problem(
                f"has your edits, but lacks the newly dynamic {format_path(path)}",
                Location(str(root / kept)),
                "add that value to it, or delete the file to have it written again",
                "dynamic-value-lost",
            )


def _clashes(
    root: Path, kept: str, moved: str, files: Mapping[str, bytes], earlier: Mapping[str, set[str]]
) -> Iterator[Problem]:
    """Edits are meant to win. The user may not expect that of a value that this run changes."""
    at = Location(str(root / moved))
    edits = _values_in((root / kept).read_bytes(), str(root / kept))
    changed: list[tuple[KeyPath, object]] = []
    if checksums.digest(files[moved]) not in earlier[kept]:
        changed += leaves(_values_in(files[moved], moved))
    for old, new in zip(_static_files(kept), _static_files(moved), strict=True):
        if new in files and (root / old).is_file():
            # With --force, the file that is replaced may be in any state.
            with contextlib.suppress(InvalidInputError):
                before = _values_in((root / old).read_bytes(), old)
                after = leaves(_values_in(files[new], new))
                changed += (each for each in after if not same(lookup(before, each[0]), each[1]))
    hidden = [
        format_path(path)
        for path, value in changed
        if value != "" and not same(lookup(edits, path, value), value)
    ]
    if hidden:
        hint = "take them out of this file to use the new values"
        message = f"your edits win over the new values of {', '.join(hidden)}"
        yield Problem(message, at, hint, "edits-hide-values")


def _unsigned_edits(kept: Path, files: Mapping[str, bytes]) -> Iterator[Problem]:
    if SIGNATURE in files:
        hint = "the signature does not cover them, so verify will fail"
        yield Problem("kept your edits", Location(str(kept)), hint)


def _static_files(users_file: str) -> tuple[str, ...]:
    """Where the deployers keep the values that the user's file is laid over."""
    folder = users_file.rpartition("/")[0]
    beside = (f"{folder}/{name}" for name in ("values.yaml", "configmap-static.yaml"))
    return (*beside, f"static/{_unnumbered(folder)}.yaml")


def _values_in(data: bytes, source: str) -> Tree:
    """A Flux bundle wraps them in a ConfigMap."""
    value = reader.read(data, source).value
    if lookup(value, ("kind",)) == "ConfigMap":
        value = reader.read(lookup(value, ("data", "values.yaml")) or "", source).value
    return value if isinstance(value, dict) else {}


def _earlier_dynamic_paths(root: Path, kept: str) -> list[str]:
    record = root / records.STACK_FILE
    if not record.is_file():
        return []
    releases = lookup(reader.read(record.read_bytes(), str(record)).value, ("releases",), [])
    folder = _unnumbered(kept.rpartition("/")[0])
    own = (each for each in releases if _unnumbered(each.get("path", "")) == folder)
    return [path for each in own for path in each.get("dynamicPaths", ())]

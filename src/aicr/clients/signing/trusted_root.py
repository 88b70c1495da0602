"""The certificate authorities and logs that are trusted, and cosign's cache of them."""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec

from aicr.clients.signing import cosign
from aicr.core.errors import InvalidInputError, Location, NotFoundError, UnavailableError
from aicr.core.files import read_file

FILE = "trusted_root.json"
PUBLIC_MIRROR = "https://tuf-repo-cdn.sigstore.dev"


class TrustedRoot(msgspec.Struct, frozen=True, rename="camel"):
    media_type: str
    ctlogs: list[object] = []


class _Remote(msgspec.Struct, frozen=True):
    mirror: str


def load(name: str) -> tuple[bytes, TrustedRoot]:
    """The named file, or else what the last update left. It never uses the network."""
    if not name and not cached().is_file():
        message = "this machine has no trusted root to check the signature's log entry against"
        hint = "run 'aicr trust update', or give --trust-root FILE"
        raise NotFoundError(message, hint=hint, code="no-trusted-root")
    name = name or str(cached())
    data = read_file(name)
    try:
        root = msgspec.json.decode(data, type=TrustedRoot)
    except (msgspec.DecodeError, UnicodeDecodeError):
        root = TrustedRoot("")
    if "trustedroot" not in root.media_type:
        hint = "'cosign trusted-root create' writes one"
        raise InvalidInputError(
            "is not a Sigstore trusted root",
            at=Location(name),
            hint=hint,
            code="not-a-trusted-root",
        )
    return data, root


def cache_folder() -> Path:
    return Path(os.environ.get("TUF_ROOT") or Path.home() / ".sigstore" / "root")


def current_mirror() -> str:
    if mirror := os.environ.get("TUF_MIRROR"):
        return mirror
    try:
        remote = (cache_folder() / "remote.json").read_bytes()
        return msgspec.json.decode(remote, type=_Remote).mirror
    except (OSError, msgspec.DecodeError):
        return PUBLIC_MIRROR


def cached() -> Path:
    return mirror_folder(cache_folder(), current_mirror()) / "targets" / FILE


def mirror_folder(cache: Path, mirror: str) -> Path:
    """Named as cosign names it."""
    return cache / re.sub(r"[/:]", "-", re.sub(r"^https?://", "", mirror)).lower()


class Updated(NamedTuple):
    mirror: str
    trusted_root: Path


def update(mirror: str, first_root: str) -> Updated:
    """A failure leaves the cache as it was, which cosign alone would have emptied."""
    mirror = mirror or current_mirror()
    # cosign also takes file://, but then succeeds without fetching the trusted root.
    if not re.fullmatch(r"https?://[\w\[][^\s/@?#]*(/[^\s?#]*)?", mirror):
        message = "must be an https:// or http:// URL with no user or query"
        raise InvalidInputError(message, at=Location("--mirror"), code="invalid-url")
    cache = cache_folder()
    folder = mirror_folder(cache, mirror)
    if not first_root and (folder / "root.json").is_file():
        first_root = str(folder / "root.json")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".aicr-", dir=cache) as staging:
            _fetch(mirror, first_root, cosign.Workspace(Path(staging)))
            _adopt(Path(staging) / "cache", cache, folder)
    except OSError as error:
        at = Location(str(cache))
        raise InvalidInputError(f"cannot be written: {error.strerror}", at=at) from None
    return Updated(mirror, folder / "targets" / FILE)


def signing_config(updated: Updated) -> str:
    if (file := updated.trusted_root.with_name("signing_config.v0.2.json")).is_file():
        return file.read_text(encoding="utf-8")
    raise NotFoundError(f"{updated.mirror} publishes no signing config", code="no-signing-config")


def _fetch(mirror: str, first_root: str, work: cosign.Workspace) -> None:
    flags = [f"--mirror={mirror}"]
    if first_root:
        flags.append(f"--root={work.file('root.json', read_file(first_root))}")
    fetched = work.folder / "cache"
    if failure := cosign.run("initialize", *flags, variables={"TUF_ROOT": str(fetched)}):
        if cosign.is_unreachable(failure):
            hint = "check the network and HTTPS_PROXY; with none, give verify a --trust-root"
            message = f"cannot reach {mirror}: {failure}"
            raise UnavailableError(message, hint=hint, code="unreachable")
        hint = "a repository other than Sigstore's needs --root, the root.json that it started from"
        message = f"cannot trust {mirror}: {failure}"
        raise InvalidInputError(message, hint=hint, code="untrusted-mirror")
    if not (mirror_folder(fetched, mirror) / "targets" / FILE).is_file():
        raise NotFoundError(f"{mirror} gave no valid {FILE}")


def _adopt(fetched: Path, cache: Path, folder: Path) -> None:
    new = {cache / each.relative_to(fetched): each for each in fetched.rglob("*") if each.is_file()}
    withdrawn = [each for each in folder.rglob("*") if each.is_file() and each not in new]
    # remote.json, which names the mirror in use, goes last.
    for target in sorted(new, key=lambda each: each.name == "remote.json"):
        target.parent.mkdir(parents=True, exist_ok=True)
        new[target].replace(target)
    for path in withdrawn:
        path.unlink()

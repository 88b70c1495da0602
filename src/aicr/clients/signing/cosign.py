"""Running cosign, so that its flags alone decide what it does."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from aicr.clients import programs
from aicr.core.errors import InvalidInputError, Location, TimedOutError, UnavailableError
from aicr.core.files import read_file

KMS_SCHEMES = ("awskms://", "gcpkms://", "azurekms://", "hashivault://")

# Without a root of its own, cosign fetches the public one even where it needs none.
EMPTY_TRUSTED_ROOT = b'{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'

# Long enough for a person to log in.
_SECONDS = 300
_UNREACHABLE = r"dial tcp|proxyconnect|no such host|timeout|deadline exceeded|giving up after"


class Workspace(NamedTuple):
    """A folder that only the user can read, for what cosign takes as files."""

    folder: Path

    def file(self, name: str, data: bytes) -> Path:
        (self.folder / name).write_bytes(data)
        return self.folder / name


@contextlib.contextmanager
def workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="aicr-cosign-") as folder:
        yield Workspace(Path(folder))


def run(*arguments: str, variables: Mapping[str, str] = {}, is_interactive: bool = False) -> str:
    """Why it failed, or "" if it succeeds. A login needs `is_interactive` to be seen."""
    # Any COSIGN_X stands in for the flag --x: COSIGN_INSECURE_IGNORE_TLOG would weaken a check.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("COSIGN_")}
    program = programs.find("cosign")
    try:
        done = subprocess.run(
            [program, *arguments, f"--timeout={_SECONDS}s"],
            env={**inherited, **variables},
            stdin=subprocess.DEVNULL,
            stdout=2 if is_interactive else subprocess.PIPE,
            stderr=None if is_interactive else subprocess.PIPE,
            timeout=_SECONDS + 10,
        )
    except subprocess.TimeoutExpired:
        raise TimedOutError(f"cosign {arguments[0]} took over {_SECONDS} seconds") from None
    except OSError as error:
        raise UnavailableError(f"cannot run {program}: {error.strerror}") from None
    if done.returncode == 0:
        return ""
    said = (done.stderr or b"").decode(errors="replace").strip()
    reason = said.rpartition("error during command execution: ")[2]
    return reason or f"cosign ended with status {done.returncode}"


def is_unreachable(reason: str) -> bool:
    return bool(re.search(_UNREACHABLE, reason))


def is_kms(key: str) -> bool:
    return key.startswith(KMS_SCHEMES)


def read_key(name: str, flag: str) -> bytes:
    if "://" in name:
        hint = f"give a file, or a URI that starts with one of {', '.join(KMS_SCHEMES)}"
        scheme = name.partition("://")[0]
        message = f"{scheme}:// keys are not supported"
        raise InvalidInputError(message, at=Location(flag), hint=hint, code="unsupported-scheme")
    if "-----BEGIN" in name:
        raise InvalidInputError("takes the name of a file, not the key itself", at=Location(flag))
    return read_file(name)

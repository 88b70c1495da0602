"""Building a kustomization."""

import os
import shutil
import subprocess

from aicr.errors import InvalidInputError, TimedOutError
from aicr.tools import programs

TIMEOUT_SECONDS = 300


def remote_target(source: str, path: str, tag: str) -> str:
    target = source.rstrip("/") + (f"//{path.strip('/')}" if path else "")
    return f"{target}?ref={tag}" if tag else target


def build(target: str, component: str) -> str:
    """Run `kustomize build`, with plugins off as they are by default."""
    if not shutil.which("kustomize") and (kubectl := shutil.which("kubectl")):
        command = [kubectl, "kustomize"]
    else:
        command = [str(programs.find("kustomize")), "build"]
    try:
        done = subprocess.run(
            [*command, "--", target],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TimedOutError(f"{component}: kustomize took over {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise InvalidInputError(f"{component}: kustomize cannot build {target}", hint=cause)
    return done.stdout.decode()

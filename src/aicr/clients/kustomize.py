"""Building a kustomization."""

import os
import shutil

from aicr.clients import programs
from aicr.core.errors import InvalidInputError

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
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    task = f"{component}: kustomize"
    done = programs.run([*command, "--", target], environment, TIMEOUT_SECONDS, task)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        message = f"{component}: kustomize cannot build {target}"
        raise InvalidInputError(message, hint=cause, code="kustomize-failed")
    return done.stdout.decode()

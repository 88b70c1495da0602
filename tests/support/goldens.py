"""What stock requests give, in the form in which tests/golden keeps it."""

import difflib
import functools
import hashlib
from pathlib import Path, PurePosixPath

import aicr
from support.leaves import stock_requests

FOLDER = Path(__file__).parents[1] / "golden"
DEPLOYERS = ("helm", "helmfile", "terraform", "flux", "fleet", "argocd", "argocd-helm")
_READ_FROM_GIT = {"flux", "fleet", "argocd", "argocd-helm"}


@functools.cache
def recipes():
    """Of every stock request, by its name."""
    catalog, found = aicr.Catalog(), {}
    for name, flags in stock_requests():
        words = [word for flag in flags for word in flag.split("=", 1)]
        criteria = {key[2:]: value for key, value in zip(words[::2], words[1::2], strict=True)}
        found[name.removesuffix("-")] = aicr.resolve(catalog, **criteria)
    return found


def stock_files(name, deployer):
    options = {"repo": "https://git.example.com/stack.git"} if deployer in _READ_FROM_GIT else {}
    if "slurm" in name:
        options["system_node_selector"] = {"nodeGroup": "system"}
    return aicr.bundle(recipes()[name], deployer=deployer, **options).files


def digest(files):
    whole = hashlib.sha256()
    for path, data in sorted(files.items()):
        whole.update(f"{path}\0{len(data)}\0".encode() + data)
    return whole.hexdigest()[:16]


def as_text(files):
    """A whole bundle as one text, whose diff can be read.

    Most files are much like the first of their name, so they are shown as a diff against it.
    Checksums and the Jobs' copies of Python modules would only add noise; the digests cover them.
    """
    first, parts = {}, []
    for path, data in sorted(files.items()):
        if path == "checksums.txt" or path.endswith((".py", "/jmespath/LICENSE")):
            parts.append(f"==> {path} <== not shown\n")
            continue
        lines = data.decode().splitlines(keepends=True)
        model, model_lines = first.setdefault(PurePosixPath(path).name, (path, lines))
        changes = list(difflib.unified_diff(model_lines, lines, n=0))[2:]
        if model != path and len(changes) < len(lines):
            shown = ("@@\n" if line.startswith("@@") else line for line in changes)
            parts += (f"==> {path} <== as {model}\n", *shown)
        else:
            parts += (f"==> {path} <==\n", *lines)
        if not parts[-1].endswith("\n"):
            parts.append("\n")
    return "".join(parts)

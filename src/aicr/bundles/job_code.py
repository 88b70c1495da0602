"""The files that a Job mounts and runs."""

import functools
from pathlib import Path

import jmespath

from aicr import incluster
from aicr.core.errors import AicrError

MOUNT = "/aicr"
# Isolated and without site-packages, so that nothing of the image's can be imported by accident.
COMMAND = ("python3", "-I", "-S", "-B", MOUNT)
SPEC_FILE = "spec.json"

_MAIN = """\
import sys
from pathlib import Path

from incluster.job import main

sys.exit(main(Path(__file__).with_name("spec.json")))
"""


def files_for(program: str) -> dict[str, str]:
    """By path under the mount. Only a gate evaluates expressions."""
    return code_files() | (jmespath_files() if program == "gate" else {})


@functools.cache
def code_files() -> dict[str, str]:
    package = _sources(Path(incluster.__file__).parent)
    return {"__main__.py": _MAIN, **package}


@functools.cache
def jmespath_files() -> dict[str, str]:
    """The image lacks jmespath, so the installed copy travels along, with its licence."""
    folder = Path(jmespath.__file__).parent
    licences = sorted(folder.parent.glob("jmespath-*-info/**/LICENSE*"))
    if not licences:
        raise AicrError("the installed jmespath has no licence file to ship", hint="reinstall it")
    return _sources(folder) | {"jmespath/LICENSE": licences[0].read_text(encoding="utf-8")}


def _sources(folder: Path) -> dict[str, str]:
    files = sorted(folder.glob("*.py"))
    return {f"{folder.name}/{file.name}": file.read_text(encoding="utf-8") for file in files}

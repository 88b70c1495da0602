"""Where aicr keeps files of its own."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("AICR_CACHE_DIR"):
        return Path(chosen).absolute()
    # The XDG specification has a relative path ignored.
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "aicr"

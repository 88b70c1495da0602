"""The static files in templates/."""

import functools
import os.path

# pathlib and importlib.resources cost more to import than a bundle takes to render.
_FOLDER = os.path.join(os.path.dirname(__file__), "templates")  # noqa: PTH118, PTH120


@functools.cache
def read_template(name: str) -> str:
    with open(f"{_FOLDER}/{name}", encoding="utf-8") as file:  # noqa: PTH123
        return file.read()

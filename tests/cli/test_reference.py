import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GENERATE = runpy.run_path(str(ROOT / "scripts/generate.py"))


@pytest.mark.parametrize("path", GENERATE["FILES"])
def test_a_generated_file_is_current(path):
    assert (ROOT / path).read_text() == GENERATE["text_of"](path), "run `make docs`"

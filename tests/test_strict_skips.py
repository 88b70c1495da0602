import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.skips import DECLARED

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("def test(): pytest.skip('no tool')", 1),
        ("@pytest.mark.skip(reason='no tool')\ndef test(): pass", 1),
        ("pytest.importorskip('no_such_module')", 2),
        (f"def test(): pytest.skip({DECLARED[0]!r})", 0),
    ],
)
def test_only_a_declared_skip_passes(tmp_path, source, code):
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    environment = {"PYTHONPATH": str(Path(__file__).parent), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "support.skips", "--strict-skips"],
        cwd=tmp_path,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )

    assert (done.returncode, "is not declared" in done.stdout) == (code, bool(code))

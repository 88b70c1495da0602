import shutil

import pytest

from aicr.clients import helm
from support.commands import files_of

_OUTPUTS = {}


@pytest.fixture(autouse=True)
def each_release_rendered_once(monkeypatch):
    """Most tests check one bundle several times, and many share a chart."""
    template = helm.template

    def remembered(release, chart, *args, **options):
        files = files_of(chart) if chart.is_dir() else {"": chart.read_bytes()}
        if any(b"randAlpha" in each for each in files.values()):
            return template(release, chart, *args, **options)
        key = (shutil.which("helm"), hash(frozenset(files.items())), repr((release, args, options)))
        if key not in _OUTPUTS:
            _OUTPUTS[key] = template(release, chart, *args, **options)
        return _OUTPUTS[key]

    monkeypatch.setattr(helm, "template", remembered)

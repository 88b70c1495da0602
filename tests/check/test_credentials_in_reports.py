"""A credential that a chart puts where it does not belong is in no finding, plan or log."""

import pytest

from support.commands import aicr

SLACK = "https://hooks.slack.com/services/T0/B0/hunter-two"
APP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  labels: {note: {{ .Values.password | quote }}}
data:
  config.yaml: {{ toYaml .Values.global | quote }}
"""


def bundle(checking, into, suffix=""):
    sets = (f"password=hunter one{suffix}", f"global.slack_api_url={SLACK}{suffix}")
    checking.component("app", APP)
    return checking.bundle(*(f"--set=app:{each}" for each in sets), into=into)


@pytest.mark.parametrize("style", ["text", "json", "sarif"])
def test_findings(checking, tmp_path, style):
    bundle(checking, "a")

    result = checking.run(f"--format={style}", "--report", tmp_path / "report.html")

    for text in (result.out + result.err, (tmp_path / "report.html").read_text()):
        assert "[masked]" in text
        assert "hunter" not in text


@pytest.mark.parametrize("style", ["text", "json", "markdown"])
def test_a_plan(checking, style):
    old, new = bundle(checking, "old"), bundle(checking, "new", "-b")

    result = aicr("plan", old, new, "--charts", checking.charts, "--offline", f"--format={style}")

    assert "slack_api_url" in result.out
    assert "hunter" not in result.out + result.err


@pytest.mark.parametrize("flags", [(), ("--log-json",), ("--debug",)])
def test_an_error(data, flags):
    result = data.try_bundle("--set", SLACK, *flags)

    assert "[masked]" in result.err
    assert "hunter" not in result.err

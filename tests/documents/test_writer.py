import base64
import json
import subprocess

import yaml
from hypothesis import example, given

from aicr.core.documents import reader
from aicr.core.documents.tree import same
from aicr.core.documents.writer import to_json, to_yaml
from support import strategies


@given(strategies.values)
@example({"k" * 2000: {"a": 1}, "j" * 2000: "a\nb"})
def test_written_values_read_back_unchanged(value):
    text = to_yaml(value)

    assert same(reader.read(text, "f").value, value)
    assert same(yaml.safe_load(text), value)
    assert same(json.loads(to_json(value)), value)


def test_keys_are_sorted_and_lists_indented():
    value = {"b": [{"z": 1, "a": [[]]}, ["x"]], "a": "one\ntwo\n"}

    assert to_yaml(value) == "a: |\n  one\n  two\nb:\n  - a:\n      - []\n    z: 1\n  - - x\n"


def test_helm_reads_every_awkward_string_as_it_was_given(helm, tmp_path):
    values = {"texts": strategies.AWKWARD, "keys": dict.fromkeys(strategies.AWKWARD, 1)}
    (tmp_path / "chart/templates").mkdir(parents=True)
    (tmp_path / "chart/Chart.yaml").write_text("apiVersion: v2\nname: echo\nversion: 1.0.0\n")
    (tmp_path / "chart/templates/a.yaml").write_text("seen: {{ toJson .Values | b64enc }}")
    (tmp_path / "values.yaml").write_text(to_yaml(values), encoding="utf-8")

    command = [helm, "template", tmp_path / "chart", "-f", tmp_path / "values.yaml"]
    rendered = subprocess.run(command, capture_output=True, check=True).stdout

    assert json.loads(base64.b64decode(yaml.safe_load(rendered)["seen"])) == values

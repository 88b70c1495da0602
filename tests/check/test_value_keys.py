import json
import os
import re
from pathlib import Path

import pytest

from aicr.checks.rules.values.wrong_types import parse_schema_errors
from aicr.clients import helm as helm_tool
from support.charts import chart_yaml

DEFAULTS = {
    "values.yaml": {"replicaCount": 1, "driver": {"version": "1"}, "extra": {}, "rdma": True}
}
SCHEMA = {
    "additionalProperties": False,
    "properties": {"replicaCount": {"type": "integer"}, "token": {"pattern": "^x"}},
}


def printing(text, name="a"):
    return (
        f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  a: |\n    .{text}\n"
    )


def paths(checking, rule="unknown-value"):
    return sorted((each["object"], each["severity"]) for each in checking.findings(rule))


def suggestions(checking):
    """By each unknown key, the key that its fix names."""
    found = checking.findings("unknown-value")
    assert {(each["severity"], each["code"]) for each in found} == {("error", "unread")}
    return {e["object"]: "".join(re.findall(r"(\S+)\?$", e["fix"])) for e in found}


def test_typos_and_a_key_at_the_wrong_depth_are_named_with_the_nearest_key(checking):
    values = {"replicaCont": 2, "driver": {"verison": "2"}, "version": "2", "zzz": {"a": {"b": 1}}}
    template = printing("{{ if .Values.driver }}{{ .Values.driver.version }}{{ end }}")
    checking.component("app", template, files=DEFAULTS, values=values)
    checking.bundle()

    assert suggestions(checking) == {
        "replicaCont": "replicaCount",
        "driver.verison": "driver.version",
        "version": "driver.version",
        "zzz": "",
    }
    file, line = re.search(r"([^\s(]*values\.yaml):(\d+)", checking.run().out).groups()
    assert "verison" in Path(checking.root, file).read_text().splitlines()[int(line) - 1]


READERS = {
    "field": "{{ .Values.field.good }}",
    "tight": "{{ if.Values.tight }}{{ end }}{{ (.Values.tight).good }}",
    "indexed": '{{ index .Values "indexed" "good" }}',
    "dug": '{{ dig "dug" "good" "" .Values.AsMap }}',
    "got": '{{ (get .Values "got").good }}',
    "asked": '{{ hasKey .Values.asked "good" }}',
    "held": "{{ $v := .Values.held | default dict }}{{ $v.good }}",
    "scoped": "{{ with .Values.scoped }}{{ .good }}{{ else }}{{ .bad }}{{ end }}",
    "looped": "{{ range list .Values.looped }}{{ .good }}{{ end }}",
    "included": '{{ include "part" (dict "it" .Values.included) }}',
    "commented": "{{/* .Values.commented */}}{{ .Values.commented.good }}",
}


def test_a_key_is_unknown_exactly_where_helm_renders_the_same_without_it(checking):
    helpers = {"templates/_part.tpl": '{{ define "part" }}{{ .it.good }}{{ end }}'}
    values = {name: {"good": "1", "bad": "1"} for name in READERS}
    template = printing(" ".join(READERS.values()))
    folder = checking.component("app", template, files=DEFAULTS | helpers, values=values)
    checking.bundle()

    def rendered(inner):
        given = json.dumps(dict.fromkeys(READERS, inner))
        return helm_tool.template("app", folder, "app", [given]).split()[-len(READERS) :]

    assert paths(checking) == sorted((f"{name}.bad", "error") for name in READERS)
    assert rendered({"good": "1", "bad": "1"}) == rendered({"good": "1"})
    assert all(map(str.__ne__, rendered({"good": "1", "bad": "1"}), rendered({"bad": "1"})))


def test_maps_that_are_passed_on_whole_take_any_key(checking):
    template = printing(
        "{{ toJson .Values.driver }}{{ range $k, $v := .Values.env }}{{ $v }}{{ end }}"
        "{{ tpl .Values.text . }}"
    )
    values = {"driver": {"a": 1}, "extra": {"a": 1}, "env": {"A": "b"}, "late": 1}
    checking.component(
        "app", template, files=DEFAULTS, values=values | {"text": "{{.Values.late}}"}
    )
    checking.bundle()

    assert paths(checking) == []


def test_subcharts_are_known_by_alias_with_their_conditions_tags_and_globals(checking):
    dependency = {"name": "sub", "version": "1.0.0", "alias": "db", "condition": "db.up"}
    files = {
        "Chart.yaml": chart_yaml("app", dependencies=[dependency | {"tags": ["store"]}]),
        "charts/sub/Chart.yaml": chart_yaml("sub"),
        "charts/sub/values.yaml": {"size": 1},
        "charts/sub/templates/a.yaml": printing("{{ .Values.global.zone }}"),
    }
    values = {
        "db": {"up": True, "size": 2, "sise": 2},
        "sub": {"size": 2},
        "tags": {"store": True, "stor": True},
        "global": {"zone": "a", "zoen": "a"},
    }
    checking.component("app", files=files, values=values)
    checking.bundle()

    assert [path for path, _ in paths(checking)] == ["db.sise", "global.zoen", "sub", "tags.stor"]


@pytest.mark.parametrize("deployer", ["helm", "argocd", "flux"])
def test_a_key_that_only_the_manifests_read_is_known_and_a_typo_is_told_once(checking, deployer):
    manifest = printing('{{ $values := index .Values "app" }}{{ $values.mine }}', "b")
    checking.data.write("components/app/manifests/a.yaml", manifest)
    checking.component(
        "app",
        printing(""),
        files=DEFAULTS,
        values={"mine": 1, "mien": 1},
        manifestFiles=["components/app/manifests/a.yaml"],
    )
    repository = [] if deployer == "helm" else ["--repo=https://git.example.com/a.git"]
    checking.bundle(f"--deployer={deployer}", *repository)

    assert paths(checking) == [("mien", "error")]


def test_what_the_schema_refuses_fails_the_run_even_with_allow_unchecked(
    checking, helm, monkeypatch
):
    monkeypatch.setenv("PATH", f"{helm.parent}:{os.environ['PATH']}")
    files = {"values.schema.json": SCHEMA}
    checking.component("bad", files=files, values={"replicaCount": "x", "tokn": 1, "token": "hush"})
    checking.component("good", files=files, values={"replicaCount": 2, "token": "x"})
    checking.bundle()

    found = checking.all_findings("--allow-unchecked")

    errors = [each for each in found if each["severity"] == "error"]
    assert sorted((each["rule"], each["release"], each["object"]) for each in errors) == [
        ("unknown-value", "bad", "tokn"),
        ("value-type", "bad", "replicaCount"),
        ("value-type", "bad", "token"),
    ]
    assert "hush" not in json.dumps(errors)


def test_the_wording_of_older_helms_is_understood():
    failure = (
        "values don't meet the specifications of the schema(s) in the following chart(s):\n"
        "app:\n- (root): Additional property x is not allowed\nsub:\n- a.n: Invalid type."
    )

    assert list(parse_schema_errors(failure, {"app": (), "sub": ("sub",)})) == [
        (("x",), ""),
        (("sub", "a", "n"), "Invalid type."),
    ]


def test_types_that_change_the_result_are_errors_and_their_harmless_twins_are_not(checking):
    defaults = {
        "rdma": True,
        "tag": "1",
        "version": "1",
        "tolerations": [],
        "size": "1",
        "args": [],
    }
    template = printing(
        "{{ if .Values.rdma }}rdma{{ end }} {{ .Values.tag }} {{ .Values.version }}"
        '{{ if kindIs "string" .Values.args }}{{ end }}'
    )
    bad = {"rdma": "false", "tag": 20240115, "version": 1.5, "tolerations": "a", "size": {"a": 1}}
    good = {"rdma": False, "tag": 7, "version": 1.25, "tolerations": [], "size": 2, "args": "-v"}
    folder = checking.component("bad", template, files={"values.yaml": defaults}, values=bad)
    checking.component("good", template, files={"values.yaml": defaults}, values=good)
    [file] = checking.bundle().glob("*bad/values.yaml")
    file.write_text(file.read_text().replace("1.5", "1.50"))

    assert {e["release"] for e in checking.findings("value-type")} == {"bad"}
    assert paths(checking, "value-type") == [(key, "error") for key in sorted(bad)]
    assert ".rdma 2.0240115e+07 1.5\n" in helm_tool.template("a", folder, "a", [file.read_text()])


def test_the_type_that_made_helm_fail_is_named(checking):
    template = printing("{{ .Values.driver.version }}")
    checking.component("app", template, files=DEFAULTS, values={"driver": "580"})
    checking.bundle()

    found = checking.all_findings("--allow-unchecked")

    (wrong,) = (each for each in found if each["rule"] == "value-type")
    assert (wrong["severity"], wrong["object"], wrong["code"]) == ("error", "driver", "wrong-shape")


def test_a_key_that_only_older_charts_read_is_named_as_such(checking):
    values = {"driver": {"versions": ["1"]}, "psp": {"enabled": True}}
    checking.component("app", files=DEFAULTS, values=values)
    removed = {"driver.versions": "give one", "psp": None}
    checking.data.write("components/app/removed-values.yaml", {"removed": removed})
    checking.bundle()

    found = checking.findings("unknown-value")

    assert {e["object"]: (e["code"], "give one" in e["fix"]) for e in found} == {
        "driver.versions": ("removed", True),
        "psp": ("removed", False),
    }


def test_a_key_is_suggested_only_if_it_is_near(checking):
    defaults = {
        "cdi": {"enabled": True},
        "plugin": {"config": {"default": ""}, "image": "a"},
        "operator": {"defaultGPUMode": "", "replicaCount": 1, "image": "b"},
    }
    values = {"cdi": {"default": 1}, "operator": {"defaultRuntime": 1, "replicas": 2}, "image": 1}
    checking.component("app", files={"values.yaml": defaults}, values=values)
    checking.bundle()

    assert suggestions(checking) == {
        "cdi.default": "",
        "operator.defaultRuntime": "",
        "operator.replicas": "operator.replicaCount",
        "image": "",
    }

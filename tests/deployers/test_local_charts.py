import json
import subprocess

import pytest
import yaml

from aicr.bundles.stack.model import LiteralChart, Manifest, ManifestChart
from aicr.core.errors import InvalidInputError
from support.charts import component, crd, release, stack, write_bundle
from support.commands import problem_among

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: one\n"


@pytest.fixture
def template(helm, tmp_path):
    def run(chart, values=None):
        app = release("my-app-post", chart, component="my-app", role="post")
        main = release("my-app", LiteralChart(""))
        write_bundle(stack(app, main, components=[component("my-app", values)]), tmp_path)
        command = [helm, "template", "--namespace", "here", tmp_path / "001-my-app-post"]
        return subprocess.run(command, capture_output=True, text=True)

    return run


def manifests(*texts):
    files = (Manifest(f"components/{n}/same.yaml", text) for n, text in enumerate(texts))
    return ManifestChart(tuple(files), "parent", "1.2.3+abc")


def objects(result):
    assert result.returncode == 0, result.stderr
    return [each for each in yaml.load_all(result.stdout, yaml.CSafeLoader) if each]


def test_manifests_see_the_component_and_its_parent_chart(template):
    text = HEAD + (
        "data:\n"
        "  chart: {{ .Chart.Name }}-{{ .Chart.Version }} {{ .Release.Namespace }}\n"
        '  note: {{ (index .Values "my-app").note | quote }}\n'
        "  written: <nil>\n"
    )
    note = "{{ fail }} $(id) <nil>"

    [found] = objects(template(manifests(text), {"note": note}))

    assert found["data"] == {"chart": "parent-1.2.3+abc here", "note": note, "written": "<nil>"}


def test_hooks_go_and_all_else_survives(template):
    body = "data:\n  text: |\n    a\n    ---\n    b\nsizes: [1000000, 9007199254740993]\n"
    hooked = HEAD + '  annotations:\n    "helm.sh/hook": post-install\n    mine: "007"\n' + body
    flow = HEAD + "  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '1'}\n"
    look_alike = HEAD + "  annotations:\n    helm.sh/hook: test\ntext: |\n  helm.sh/hook: test\n"
    several = f"# comment\n---\n{flow}--- # more\n# comment\n---\r\n{look_alike}---"

    found = objects(template(manifests(hooked, several, "{{ if false }}a{{ end }}", "")))

    bare = yaml.safe_load(HEAD + "  annotations:\n")
    assert found == [
        yaml.safe_load(HEAD + '  annotations: {mine: "007"}\n' + body),
        bare,
        bare | {"text": "helm.sh/hook: test\n"},
    ]


def test_a_manifest_of_many_large_crds_is_unchanged(template):
    crds = [json.loads(crd(f"g{n}.example", description="words\n" * 1500)) for n in range(8)]

    assert objects(template(manifests(yaml.safe_dump_all(crds)))) == crds


def test_a_chart_may_render_nothing(template):
    assert objects(template(manifests("# nothing\n"))) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "data: [", "does not render to valid YAML"),
        (HEAD + 'x: {{ toString (index .Values "my-app").absent }}', "renders <nil>"),
        ("name: one", "renders a document with no apiVersion"),
    ],
)
def test_a_broken_manifest_fails_and_is_named(template, text, cause):
    result = template(manifests(HEAD, text))

    assert result.returncode == 1
    assert f"manifests/002-same.yaml {cause}" in result.stderr


def test_finished_objects_are_not_templates(template):
    data = {"a": '{{ .Values }} {{{ x }}} {{- "`" -}} {{/* {{{{'}

    [found] = objects(template(LiteralChart(HEAD + f"data: {json.dumps(data)}\n")))

    assert found["data"] == data


def test_text_that_helm_would_delete_is_refused(tmp_path):
    with pytest.raises(InvalidInputError) as raised:
        write_bundle(stack(release("app", LiteralChart("a: <no value>"))), tmp_path)

    problem_among(raised.value.problems, "no-value-in-manifest", naming="app")


def test_scripts_and_cluster_values_are_no_part_of_a_chart(helm, tmp_path):
    write_bundle(stack(release("app", manifests(HEAD))), tmp_path)
    subprocess.run([helm, "package", "001-app"], cwd=tmp_path, check=True, capture_output=True)

    listing = subprocess.check_output(["tar", "tzf", tmp_path / "app-0.1.0.tgz"], text=True)

    assert sorted(name.removeprefix("app/") for name in listing.split()) == [
        ".helmignore",
        "Chart.yaml",
        "manifests/001-same.yaml",
        "templates/manifests.yaml",
        "values.yaml",
    ]

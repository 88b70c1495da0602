import json
import tarfile

import pytest

from aicr.bundles.deployers import DEPLOYERS
from aicr.checks import rules
from support import charts
from support.checking import manifest, named, node, snapshot_of
from support.commands import aicr

NAMED = '{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Values.name }}"}}'
DEFAULTS = {"values.yaml": "name: good"}
TOY_RULE = """
from aicr.checks.model import finding, rule

@rule("a-toy", "A bundle has a ConfigMap")
def toy(bundle):
    return [finding(each, "it has one", "remove it") for each in bundle.objects("ConfigMap")]
"""


def broken(checking):
    checking.component("app", NAMED, files=DEFAULTS, values={"name": "Not_Valid"})
    return checking.bundle()


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_a_hand_edit_is_judged_on_every_deployer(checking, deployer):
    checking.component("app", NAMED, files=DEFAULTS, values={"name": "still-good"})
    root = checking.bundle(f"--deployer={deployer}")
    assert checking.run().code == 0

    for file in filter(lambda each: each.is_file(), root.rglob("*")):
        if file.name != "recipe.yaml":
            file.write_text(file.read_text().replace("still-good", "Not_Valid"))
    result = checking.run("--format=json")

    (finding,) = json.loads(result.out)["findings"]
    assert result.code == 8
    assert list(finding) == sorted(("rule", "severity", "release", "object", "message", "fix"))
    assert (finding["release"], finding["object"]) == ("app", "ConfigMap/app/Not_Valid")


def test_upstreams_helm_bundle_is_judged(checking, tmp_path):
    checking.component("app", NAMED, files=DEFAULTS)
    checking.root = tmp_path / "theirs"
    files = {
        "install.sh": 'helm upgrade --install app "${CHART}" --namespace app -f values.yaml',
        "upstream.env": "CHART='app'\nREPO='https://charts.example.com'\nVERSION='1.0.0'",
        "values.yaml": "name: good",
        "cluster-values.yaml": "name: Not_Valid",
    }
    for name, text in files.items():
        checking.data.write(f"../theirs/001-app/{name}", text)

    result = checking.run(snapshot=snapshot_of([node("a")]))

    assert (result.code, "ConfigMap/app/Not_Valid" in result.out) == (8, True)


@pytest.mark.parametrize("template", [None, '{{ fail "no licence" }}'])
def test_a_release_that_was_not_rendered_does_not_pass(checking, template):
    folder = checking.component("app", template or NAMED)
    checking.bundle()
    if template is None:
        folder.rename(folder.with_name("misplaced"))

    (finding,) = checking.findings("not-checked")

    assert (finding["severity"], finding["release"]) == ("error", "app")
    assert finding["code"] == ("render-failed" if template else "no-chart")
    assert ("no licence" in finding["message"]) == bool(template)
    allowed = checking.run("--allow-unchecked")
    assert (allowed.code, "warning [not-checked] app" in allowed.out) == (0, True)


def test_a_chart_is_pulled_once_into_the_cache(data, repository, helm4, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(helm4.parent))
    monkeypatch.setenv("AICR_CACHE_DIR", str(tmp_path / "cache"))
    repository.add("app", {"templates/a.yaml": NAMED, **DEFAULTS})
    helm = {
        "defaultRepository": repository.url,
        "defaultVersion": "1.0.0",
        "defaultNamespace": "app",
    }
    data.registry({"name": "app", "helm": helm})
    data.overlay("base", componentRefs=[{"name": "app"}])
    root = data.bundle().root
    repository.outages["app"] = 1

    codes = [aicr("check", root).code for _ in range(3)]

    assert (codes, repository.downloads) == ([8, 0, 0], ["app", "app"])


def test_an_archive_of_another_version_is_used_and_said_to_be(checking):
    folder = checking.component(
        "app", NAMED, files=DEFAULTS | {"Chart.yaml": charts.chart_yaml("app", "0.9.0")}
    )
    with tarfile.open(checking.charts / "app.tgz", "w:gz") as archive:
        archive.add(folder, "app")
    folder.rename(folder.with_name("moved"))
    checking.bundle()

    (finding,) = checking.findings("chart-version")

    assert named(finding["message"], "1.0.0", "0.9.0") == ["1.0.0", "0.9.0"]
    assert finding["severity"] == "warning"


def test_an_archive_that_fails_its_checksum_is_not_judged(checking):
    folder = checking.component("app", NAMED, files=DEFAULTS)
    with tarfile.open(file := checking.charts / "app.tgz", "w:gz") as archive:
        archive.add(folder, "app")
    file.write_bytes(file.read_bytes()[:-8] + bytes(8))
    folder.rename(folder.with_name("moved"))
    checking.bundle()

    (finding,) = checking.findings("not-checked")

    assert "CRC check failed" in finding["message"]


def test_a_chart_sees_the_crds_of_the_releases_before_it(checking):
    asking = (
        '{{ if not (.Capabilities.APIVersions.Has "example.com/v1/Widget") }}'
        '{{ fail "no widgets" }}{{ end }}'
    )
    checking.component("crds", charts.crd("example.com"))
    checking.component("after", asking, needs=["crds"])
    checking.component("beside", asking)
    checking.bundle()

    assert [each["release"] for each in checking.findings("not-checked")] == ["beside"]


def test_a_waiver_needs_a_reason_and_keeps_the_finding_in_view(checking):
    broken(checking)
    rule = "invalid-name"

    (finding,) = checking.findings(rule, f"--waive={rule}:app=renamed at install time")
    elsewhere = checking.run(f"--waive={rule}:db=not this one")

    assert (finding["severity"], finding["waived"]) == ("info", "renamed at install time")
    assert elsewhere.code == 8
    elsewhere.warns_of("unused-waiver", at="--waive", naming=rule)
    checking.run(f"--waive={rule}").fails_with("waiver-without-reason", at="--waive")
    checking.run(f"--waive={rule}x=why").fails_with("unknown-rule", naming=f"'{rule}'")
    checking.run("--waive=not-checked=why").fails_with("unwaivable", naming="--allow-unchecked")


def test_sarif_names_a_rule_and_a_file_of_the_repository(checking, monkeypatch, tmp_path):
    broken(checking)
    monkeypatch.chdir(tmp_path)

    (run,) = json.loads(checking.run("--format=sarif").out)["runs"]

    (result,) = run["results"]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert result["level"] == "error"
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "bundle/001-app/values.yaml"
    }


def test_a_charts_text_cannot_drive_the_terminal(checking):
    checking.component("app", manifest("v1", "ConfigMap", "a\x1b[2Jb"))
    checking.bundle()

    assert "a\\x1b[2Jb" in checking.run().out


def test_a_rule_in_a_new_module_runs_with_no_other_change(checking, monkeypatch, tmp_path):
    (tmp_path / "toy.py").write_text(TOY_RULE)
    monkeypatch.setattr(rules, "__path__", [*rules.__path__, str(tmp_path)])
    broken(checking)

    found = checking.all_findings()

    assert [(e["rule"], e["release"]) for e in found] == [("a-toy", "app"), ("invalid-name", "app")]


def test_each_rule_has_a_name_of_its_own():
    names = [each.name for each in rules.all_rules()]

    assert len(names) == len(set(names)) > 30

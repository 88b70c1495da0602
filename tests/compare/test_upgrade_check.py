import json

import pytest

from aicr.bundles.deployers import DEPLOYERS
from aicr.core import semver
from support.commands import aicr, bundled, chart

H100 = ("--service", "eks", "--accelerator", "h100", "--os", "ubuntu")
STEPS = [
    {"deployers": ["flux"], "steps": [{"id": "suspend", "description": "Suspend it"}]},
    {"steps": [{"id": "export", "description": "Export the widgets", "reason": "They go"}]},
]


def hop(origins, targets, verdict="safe", **more):
    return {"from": origins, "to": targets, "verdict": verdict, "verifiedBy": "a test", **more}


def release(data, version, *transitions, **ref):
    records = {"kind": "ComponentUpgrades", "component": "app", "transitions": transitions}
    data.write("upgrades/app.yaml", records)
    data.app(upgrades={"file": "upgrades/app.yaml"})
    data.acme({"name": "app", "version": version, **ref})


@pytest.fixture
def old(data, tmp_path):
    release(data, "1.2.0")
    assert data.recipe("-o", tmp_path / "old.yaml").code == 0
    return tmp_path / "old.yaml"


def check(data, origin, *args):
    result = aicr("upgrade-check", *data.flags, "--from", origin, "-t", "json", *args)
    assert result.out, result.err
    return result.code, json.loads(result.out)


TWO, THREE = hop("1.x", "2.x"), hop("2.x", "3.x")


@pytest.mark.parametrize(
    ("version", "transitions", "verdict", "reason"),
    [
        ("2.1.0", [TWO, THREE], "safe", "recorded"),
        ("3.0.0", [TWO, THREE], "safe", "recorded"),
        ("2.0.0", [hop("1.x", "2.x", "manual")], "manual", "recorded"),
        ("2.0.0", [hop("1.x", "2.x", "blocked")], "blocked", "record-blocks"),
        ("3.0.0", [TWO, hop("2.x", "3.x", "manual")], "blocked", "multiple-boundaries"),
        ("3.0.0", [hop("1.x", "2.x", "manual"), hop("1.x", "3.x")], "safe", "recorded"),
        (
            "3.0.0",
            [hop("1.x", ">=2 <4"), hop("2.x", "3.x", "manual")],
            "blocked",
            "multiple-boundaries",
        ),
        ("2.0.0", [hop("~1.5", "2.x")], "blocked", "undefined-origin"),
        ("4.0.0", [TWO, hop("3.x", "4.x")], "blocked", "undefined-origin"),
        ("3.0.0", [TWO], "blocked", "beyond-record-ceiling"),
        ("1.3.0", [TWO], "unknown", "no-boundary-crossed"),
        ("1.3.0", [], "unknown", "no-record"),
        ("1.1.0", [TWO], "unknown", "downgrade"),
        ("latest", [TWO], "unversioned", "not-comparable"),
    ],
)
def test_the_records_give_the_verdict(data, old, version, transitions, verdict, reason):
    release(data, version, *transitions)

    code, report = check(data, old)

    (row,) = report["components"]
    assert (row["verdict"], row["reason"]) == (verdict, reason)
    assert (code, row["failsRun"]) == ((0, False) if verdict == "safe" else (2, True))
    assert check(data, old, "--fail-on-error=false") == (0, report)


def test_joined_records_are_safe_but_unproven(data, old):
    release(data, "3.0.0", TWO, THREE)

    (row,) = check(data, old)[1]["components"]

    assert [each["versions"] for each in row["route"]] == ["2.x", "3.x"]
    assert (row["unproven"], row["breaking"]) == (True, True)


def test_a_new_namespace_cancels_a_safe_verdict(data, old):
    release(data, "2.0.0", TWO, namespace="moved")

    code, report = check(data, old)

    (row,) = report["components"]
    assert (code, row["verdict"], row["reason"]) == (2, "unknown", "identity-changed")
    assert row["identityChanges"] == [{"field": "namespace", "from": "app", "to": "moved"}]


def test_added_and_removed_components_are_listed_and_fail_nothing(data, old):
    data.registry(chart("app"), chart("db"), chart("cache"))
    data.acme(
        {"name": "app", "version": "1.2.0"},
        {"name": "cache"},
        {"name": "db", "overrides": {"enabled": False}},
    )

    code, report = check(data, old)

    assert [(r["component"], r["change"]) for r in report["components"]] == [
        ("cache", "added"),
        ("db", "removed"),
    ]
    assert (code, report["summary"]) == (0, {"components": 2, "failing": 0})


def test_steps_are_those_of_the_deployer_which_must_be_named(data, old):
    release(data, "2.0.0", hop("1.x", "2.x", "manual", stepsByDeployer=STEPS))
    command = ("upgrade-check", *data.flags, "-f", old)

    aicr(*command).fails_with("deployer-needed", naming=("app", "--deployer"))
    flux, helm = (aicr(*command, "-d", name).out for name in ("flux", "helm"))

    assert flux.split()[:9] == [
        "COMPONENT",
        "FROM",
        "TO",
        "VERDICT",
        "NOTES",
        "app",
        "1.2.0",
        "2.0.0",
        "manual",
    ]
    assert ("Suspend it" in flux, "Export" in flux) == (True, False)
    assert ("Suspend it" in helm, "why: They go" in helm) == (False, True)


def test_a_bundle_is_read_as_it_stands_with_its_object_names(data):
    bundle = data.bundle("--set", "app:sub.fullnameOverride=mine")
    pin = bundle.folder("db") / "upstream.env"
    pin.write_text(pin.read_text().replace("1.0.0", "0.9.0"))

    _, report = check(data, bundle.root)

    app, db = report["components"]
    assert app["identityChanges"] == [{"field": "sub.fullnameOverride", "from": "mine", "to": ""}]
    assert (db["from"], db["to"], report["objectNamesCompared"]) == ("0.9.0", "1.0.0", True)


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_a_builtin_bundle_has_the_identity_of_its_recipe(tmp_path, deployer):
    repo = ("--repo", "https://git.example.com/a.git") * (deployer in ("flux", "argocd", "fleet"))
    criteria = (*H100, "--intent", "training", "--platform", "kubeflow")
    root = bundled(tmp_path / "b", *criteria, "--deployer", deployer, *repo).root

    report = aicr("upgrade-check", "-f", root, "--to", root / "recipe.yaml", "-t", "yaml").data()

    assert (report["components"], report["objectNamesCompared"]) == ([], True)


def test_the_configuration_is_resolved_again_with_the_criteria(tmp_path):
    slurm = ("--platform", "slurm", "--slurm-accounting-mode", "aicr-provided")
    assert aicr("recipe", *H100, "--intent", "training", *slurm, "-o", tmp_path / "r").code == 0

    assert aicr("upgrade-check", "-f", tmp_path / "r", "-t", "yaml").data()["components"] == []


def test_a_recipe_of_a_private_catalog_is_not_resolved_without_it(old):
    aicr("upgrade-check", "-f", old).fails_with("private-catalog", at=old, naming="--data")


def test_the_cluster_needs_a_target_and_a_deployer():
    aicr("upgrade-check", "-f", "cluster").fails_with(
        "missing-option", naming=("--to", "--deployer")
    )


@pytest.mark.parametrize(
    ("transitions", "code"),
    [
        ([hop("one", "2.x")], "invalid-range"),
        ([hop(">2 <1", "3.x")], "empty-range"),
        ([hop("1.x", "<3")], "unreachable-transition"),
        ([TWO, hop("~1.2", "2.x")], "duplicate-transition"),
        ([hop("1.x", "2.x", verifiedBy="")], "unverified-transition"),
        ([hop("1.x", "2.x", summry="x")], "unknown-key"),
        (
            [hop("1.x", "2.x", stepsByDeployer=[{"deployers": ["flx"], "steps": []}])],
            "unknown-deployer",
        ),
        ([hop("1.x", "2.x", stepsByDeployer=[{"deployers": [], "steps": []}])], "empty-deployers"),
        ([hop("1.x", "2.x", stepsByDeployer=STEPS * 2)], "duplicate-steps"),
    ],
)
def test_a_faulty_record_is_refused_and_linted_with_its_line(data, old, transitions, code):
    release(data, "2.0.0", *transitions)

    problem = aicr("upgrade-check", *data.flags, "-f", old).fails_with(code)
    linted = aicr("recipe", "validate", *data.flags)

    assert "upgrades/app.yaml:" in str(problem.at)
    assert (linted.code, str(problem) in linted.out) == (2, True)


def test_sound_records_pass_the_linter(data):
    release(data, "2.0.0", TWO, hop("2.x", "3.x", "manual", stepsByDeployer=STEPS))

    assert aicr("recipe", "validate", *data.flags).code == 0


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        (">= v1.2.0, < 2.0.0", "1.2.0", "2.0.0"),
        ("<=1.2", "1.2.9", "1.3.0-rc.1"),
        (">1.2", "1.3.0", "1.2.9"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^1.2", "1.9.0", "2.0.0"),
        ("1.2.3", "1.2.3+build", "1.2.3-rc.1"),
        (">=1.0.0-rc.2", "1.0.0-rc.10", "1.0.0-beta"),
    ],
)
def test_a_range_holds_what_it_says(text, inside, outside):
    holds = semver.parse_range(text).holds

    assert (holds(semver.parse(inside)), holds(semver.parse(outside))) == (True, False)

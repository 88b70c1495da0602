import pytest

from support.checking import named
from support.commands import aicr, bundled, chart

CHECK = """\
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: app}
spec:
  steps:
    - try:
        - assert:
            resource: {apiVersion: v1, kind: Service, metadata: {name: app, namespace: moved}}
"""
MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n"
MOVED = {
    "name": "app",
    "namespace": "moved",
    "source": "oci://new.example.com",
    "chart": "renamed",
    "version": "2.0.0",
    "manifestFiles": ["extra.yaml"],
}


@pytest.fixture
def old(data, tmp_path):
    assert data.recipe("-o", tmp_path / "old.yaml").code == 0
    data.write("extra.yaml", MANIFEST)
    return tmp_path / "old.yaml"


def stale_references(result):
    """Each as: what has it, the namespace that it names, then a component and where that stays."""
    stale = (each.message for each in result.warnings if each.code == "stale-namespace")
    return [named(each, "db:url", "app", "db", "moved") for each in stale]


def identity_changes(data, origin, target):
    flags = ("-f", origin, "--to", target, "-t", "yaml", "--fail-on-error=false")
    rows = aicr("upgrade-check", *data.flags, *flags).data()["components"]
    return [each["field"] for row in rows for each in row.get("identityChanges", ())]


@pytest.mark.parametrize(
    ("scope", "left"), [("all", []), ("namespace", ["chart", "source", "manifestFiles"])]
)
def test_what_is_inherited_is_no_longer_a_change_of_identity(data, old, tmp_path, scope, left):
    data.acme(MOVED)

    result = data.recipe("--inherit-from", old, "--inherit", scope)
    (tmp_path / "new.yaml").write_text(result.out)

    assert result.data()["componentRefs"][0]["version"] == "2.0.0"
    result.warns_of("inherited", naming=("app", "namespace", "'app'", "'moved'"))
    assert identity_changes(data, old, tmp_path / "new.yaml") == left


def test_a_bundle_hands_on_its_object_names(data, tmp_path):
    earlier = data.bundle("--set", "app:sub.fullnameOverride=mine").root
    data.acme({"name": "app", "overrides": {"nameOverride": "new", "sub": {"size": 1}}})
    flags = (*data.flags, "--service", "acme", "--inherit-from", earlier)

    later = bundled(tmp_path / "later", *flags)
    queried = aicr("query", *flags, "--selector", "components.app.values").data()

    assert later.values("app") == queried
    assert queried == {"nameOverride": "", "sub": {"size": 1, "fullnameOverride": "mine"}}
    assert identity_changes(data, earlier, later.root) == []
    assert identity_changes(data, earlier, later.root / "recipe.yaml") == []


def test_a_component_of_another_type_keeps_only_its_namespace(data, old):
    kustomize = {"defaultSource": "https://git.example.com/a", "defaultTag": "v2"}
    data.registry({"name": "app", "kustomize": kustomize | {"defaultNamespace": "x"}}, chart("db"))

    result = data.recipe("--inherit-from", old)

    app = result.data()["componentRefs"][0]
    assert (app["namespace"], app["source"]) == ("app", "https://git.example.com/a")
    result.warns_of("not-inherited", naming=("app", "'Helm'", "'Kustomize'"))


def test_its_own_check_follows_a_component_and_other_mentions_are_warned_of(data, old):
    data.acme(
        {"name": "app", "namespace": "moved", "healthCheckAsserts": CHECK},
        {"name": "db", "healthCheckAsserts": CHECK, "overrides": {"url": "http://a.moved.svc"}},
    )

    result = data.recipe("--inherit-from", old)

    app, db = result.data()["componentRefs"]
    assert app["healthCheckAsserts"] == CHECK.replace("moved", '"app"')
    assert db["healthCheckAsserts"] == CHECK
    assert stale_references(result) == [
        ["db:url", "moved", "app", "app"],
        ["db", "moved", "app", "app"],
    ]


def test_a_check_on_a_namespace_that_others_share_is_warned_of_and_left(data, old):
    data.acme(
        {"name": "app", "namespace": "db", "healthCheckAsserts": CHECK.replace("moved", "db")}
    )

    result = data.recipe("--inherit-from", old)

    assert "namespace: db" in result.data()["componentRefs"][0]["healthCheckAsserts"]
    assert stale_references(result) == [["app", "db", "app", "app"]]


def test_a_manifest_that_the_catalog_has_lost_is_refused(data, old):
    data.acme({"name": "app", "manifestFiles": ["extra.yaml"]})
    assert data.recipe("-o", old).code == 0
    data.acme()
    (data.root / "extra.yaml").unlink()

    data.recipe("--inherit-from", old).fails_with(
        "missing-manifest", naming=("app", "extra.yaml", "--inherit namespace")
    )


def test_misused_flags_are_refused(data, old):
    data.recipe("--inherit", "all").fails_with("unused-option", at="--inherit")
    data.recipe("--inherit-from", "cm://a/b").fails_with("invalid-value", at="--inherit-from")
    finished = aicr("bundle", "-o", data.output, "-r", old, "--inherit-from", old)
    finished.fails_with("finished-recipe", naming="--inherit-from")

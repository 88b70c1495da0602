import pytest

from aicr.recipe.catalog import rules
from aicr.recipe.catalog.opening import open_catalog
from support.commands import aicr, chart


@pytest.fixture
def layered(data):
    """An empty --data catalog over the built-in one."""
    for overlay in (data.root / "overlays").iterdir():
        overlay.unlink()
    data.registry()
    data.flags = ("--data", data.root)
    return data


def constrained(name, value):
    return {"constraints": [{"name": name, "value": value}]}


def eks(data, selector, *args):
    return aicr("query", *data.flags, "--service", "eks", "--selector", selector, *args)


def test_the_built_in_files_meet_the_rules_that_external_ones_are_held_to():
    catalog = open_catalog()

    problems = [
        *(p for r in catalog.registered.values() for p in rules.entry_problems(r.entry, r.place)),
        *(p for overlay in catalog.overlays.values() for p in rules.overlay_problems(overlay)),
        *(
            p
            for mixin in catalog.mixins.values()
            for p in rules.spec_problems(mixin.spec, mixin.place)
        ),
    ]

    assert [*problems, *catalog.warnings] == []


def test_an_external_entry_replaces_a_built_in_one_whole(layered):
    layered.registry(chart("aws-efa"))

    component = eks(layered, "components.aws-efa").data()

    assert (component["namespace"], component["chart"]) == ("aws-efa", "aws-efa")


def test_an_external_file_replaces_the_one_at_its_path(layered):
    layered.write("components/aws-efa/values.yaml", "mine: 1")

    assert eks(layered, "components.aws-efa.values").data() == {"mine": 1}


def test_of_two_equally_specific_overlays_the_external_one_applies_last(layered):
    layered.overlay("aaa", criteria={"service": "eks"})

    assert eks(layered, "metadata.appliedOverlays").data()[-2:] == ["eks", "aaa"]


def test_strict_criteria_refuse_a_value_that_only_data_defines(layered, monkeypatch):
    layered.acme()
    assert layered.recipe().code == 0

    layered.recipe("--criteria-strict").fails_with(
        "external-criterion", at="--service", naming="acme"
    )
    monkeypatch.setenv("AICR_CRITERIA_STRICT", "on")
    layered.recipe().fails_with("external-criterion")


def test_a_recipe_made_with_data_does_not_bundle_without_it(layered, tmp_path):
    layered.write("components/aws-efa/values.yaml", "mine: 1")
    aicr("recipe", *layered.flags, "--service", "eks", "-o", tmp_path / "recipe.yaml")

    result = aicr("bundle", "-r", tmp_path / "recipe.yaml", "-o", layered.output)

    result.fails_with("data-required", naming=("--data", "components/aws-efa/values.yaml"))
    assert not layered.output.exists()


@pytest.mark.parametrize("name", ["acme.yml", "deep/er/acme.YAML", "acme.json"])
def test_an_overlay_is_read_under_any_usual_name(data, name):
    text = data.acme().read_text()
    (data.root / "overlays/acme.yaml").unlink()
    data.write(f"overlays/{name}", text)

    assert data.recipe().data()["metadata"]["appliedOverlays"] == ["base", "acme"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("overlays/x.yaml.txt", "kind: RecipeMetadata"),
        ("overlays/x", "spec: {criteria: {service: acme}}"),
        ("overlays/x.ymal", "kind: RecipeMetadata\nspec: ["),
        ("overlays/x.yaml", "criteria: {service: acme}\ncomponentRefs: []"),
        ("overlays/x.yaml", "Kind: RecipeMetadata\nSpec: {}"),
        ("overlays/x.yaml", "- kind: RecipeMetadata"),
        ("overlays/x.yaml", "apiVersion: acme/v1\nkind: Overlay\nspec: {componentRefs: []}"),
        ("overlay/x.yaml", "kind: RecipeMetadata"),
        ("Mixin/x.YML", "\ufeffkind: 'RecipeMixin'\r\n"),
        ("x.json", '{"kind": "RecipeMetadata"}'),
        ("x.yaml", "metadata: {name: x}\nspec: {criteria: {service: acme}}"),
    ],
)
def test_a_file_that_is_meant_as_an_overlay_is_never_skipped(data, path, text):
    data.write(path, text)

    result = data.recipe()

    assert (result.code, result.out) == (2, "")
    assert {each.at.source for each in result.errors} == {str(data.root / path)}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("overlays/x.yaml.disabled", "kind: RecipeMetadata"),
        ("overlays/acme.yaml~", "kind: RecipeMetadata"),
        ("overlays/acme.yaml.orig", "kind: RecipeMetadata"),
        ("overlays/README.md", "kind: RecipeMetadata"),
        ("overlays/OWNERS", "approvers: [a]"),
        ("overlays/Thumbs.db", "\0\1"),
        ("recipe.yaml", "kind: RecipeResult\ncriteria: {}\ncomponentRefs: []"),
        ("cluster.yaml", "kind: AICRConfig\nspec: {recipe: {criteria: {}}}"),
        (".drafts/x.yaml", "kind: RecipeMetadata"),
    ],
)
def test_a_copy_or_a_file_of_another_sort_gets_no_word(data, path, text):
    data.write(path, text)

    result = data.recipe()

    assert (result.code, result.err) == (0, "")


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("overlays/x.yaml", "apiVersion: v1\nkind: ConfigMap", "file-skipped"),
        ("overlays/x.yaml", "metadata: {name: x}\nspec: {base: acme}", "unused-overlay"),
    ],
)
def test_a_file_that_has_no_effect_is_named(data, path, text, code):
    data.write(path, text)

    result = data.recipe()

    assert result.code == 0
    assert path in result.warns_of(code).at.source


def test_every_misspelt_key_is_reported_with_its_line(data):
    data.write(
        "overlays/acme.yaml",
        """\
        metadata: {name: acme}
        spec:
          criteria:
            servce: acme
          componentRefs:
            - name: app
              overides: {}
            - dependencyRefs: db
        """,
    )

    result = data.recipe()

    result.fails_with(
        "unknown-key", at="acme.yaml:4", naming=("servce", "spec.criteria", "service")
    )
    result.fails_with("unknown-key", at="acme.yaml:7", naming="overides")
    result.fails_with("wrong-type", at="acme.yaml:8", naming="spec.componentRefs[1].dependencyRefs")
    result.fails_with("missing-key", at="acme.yaml:8", naming="'name'")


@pytest.mark.parametrize(
    ("spec", "code", "names"),
    [
        ({"base": "acmee"}, "unknown-overlay", "acmee"),
        ({"base": "other"}, "overlay-cycle", "other -> other"),
        ({"criteria": {"nodes": 4}}, "nodes-in-criteria", ()),
        (constrained("K8s.server.verison", "1"), "invalid-constraint-name", "'version'"),
        (constrained("K8S.server.version", "1"), "invalid-constraint-name", "'K8s'"),
        (constrained("K8s.server.version", ">= x"), "invalid-version", "'x'"),
        ({"componentRefs": [{"name": "app"}, {"name": "app"}]}, "duplicate-name", "'app'"),
    ],
)
def test_a_faulty_overlay_fails_the_load_even_if_it_would_not_apply(data, spec, code, names):
    data.overlay("other", **spec)

    assert "other.yaml:" in str(data.recipe().fails_with(code, naming=names).at)


@pytest.mark.parametrize(
    ("entry", "code", "names"),
    [
        (chart("deployer"), "reserved-name", "'deployer'"),
        (chart("x", valueOverrideKeys=["db"]), "alias-clash", "'db'"),
        (chart("x", kustomize={}), "helm-and-kustomize", ()),
        (chart("x", requiredValues=["a..b"]), "invalid-path", "a..b"),
        (chart("x", install={"timeout": "soon"}), "invalid-duration", "soon"),
        (chart("x", mixinSafeOverridePaths=["a", "a.b"]), "overlapping-paths", "a.b"),
        (chart("db"), "duplicate-name", "'db'"),
    ],
)
def test_a_faulty_registry_entry_is_refused(data, entry, code, names):
    data.registry(chart("app"), chart("db"), entry)

    assert "registry.yaml:" in str(data.recipe().fails_with(code, naming=names).at)


def test_a_catalog_needs_its_registry(data):
    (data.root / "registry.yaml").unlink()

    data.recipe().fails_with("registry-missing", at="registry.yaml")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../outside.yaml", "path-outside-catalog"),
        ("link.yaml", "symbolic-link"),
        ("linked/outside.yaml", "symbolic-link"),
        ("large.yaml", "file-too-large"),
    ],
)
def test_a_ref_reaches_only_ordinary_files_of_the_catalog(data, tmp_path, path, code):
    (tmp_path / "outside.yaml").write_text("a: 1")
    (data.root / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    (data.root / "linked").symlink_to(tmp_path)
    (data.root / "large.yaml").write_bytes(bytes(11 * 2**20))
    data.acme({"name": "app", "valuesFile": path})

    data.try_bundle().fails_with(code)

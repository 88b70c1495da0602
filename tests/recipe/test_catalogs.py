import pytest

from aicr.catalog import rules
from aicr.workflows.catalogs import open_catalog
from support.commands import aicr, chart


@pytest.fixture
def layered(data):
    """An empty --data catalog over the built-in one."""
    for overlay in (data.root / "overlays").iterdir():
        overlay.unlink()
    data.registry()
    data.flags = ("--data", data.root)
    return data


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

    layered.recipe("--criteria-strict").refused("only --data defines the service 'acme'")
    monkeypatch.setenv("AICR_CRITERIA_STRICT", "on")
    layered.recipe().refused("only --data defines")


def test_a_recipe_made_with_data_does_not_bundle_without_it(layered, tmp_path):
    layered.write("components/aws-efa/values.yaml", "mine: 1")
    aicr("recipe", *layered.flags, "--service", "eks", "-o", tmp_path / "recipe.yaml")

    result = aicr("bundle", "-r", tmp_path / "recipe.yaml", "-o", layered.output)

    result.refused("made with --data", "components/aws-efa/values.yaml")
    assert not layered.output.exists()


@pytest.mark.parametrize("name", ["acme.yml", "deep/er/acme.YAML", "acme.json"])
def test_an_overlay_is_read_under_any_usual_name(data, name):
    text = data.acme().read_text()
    (data.root / "overlays/acme.yaml").unlink()
    data.write(f"overlays/{name}", text)

    assert data.recipe().data()["metadata"]["appliedOverlays"] == ["base", "acme"]


@pytest.mark.parametrize(
    ("path", "text", "warning"),
    [
        ("overlays/x.yaml.txt", "spec: {}", "skipped: not a .yaml"),
        ("overlays/x.yaml", "apiVersion: v1\nkind: ConfigMap", "skipped: not a RecipeMetadata"),
        ("overlay/x.yaml", "kind: RecipeMetadata", "belongs in overlays/"),
        ("overlays/x.yaml", "metadata: {name: x}\nspec: {base: acme}", "x never applies"),
    ],
)
def test_a_file_that_has_no_effect_is_named(data, path, text, warning):
    data.write(path, text)

    result = data.recipe()

    assert result.code == 0
    assert warning in result.err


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

    data.recipe().refused(
        "acme.yaml:4: unknown key 'servce' in spec.criteria\n  did you mean 'service'?",
        "acme.yaml:7: unknown key 'overides'",
        "acme.yaml:8: spec.componentRefs[1].dependencyRefs must be a list",
        "acme.yaml:8: 'name' is missing",
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"base": "acmee"}, "unknown overlay 'acmee'"),
        ({"base": "other"}, "inherit in a cycle: other -> other"),
        ({"criteria": {"nodes": 4}}, "cannot match on nodes"),
        ({"constraints": [{"name": "K8s.server.verison", "value": "1"}]}, "mean 'version'?"),
        ({"constraints": [{"name": "K8S.server.version", "value": "1"}]}, "mean 'K8s'?"),
        ({"constraints": [{"name": "K8s.server.version", "value": ">= x"}]}, "is not a version"),
        ({"componentRefs": [{"name": "app"}, {"name": "app"}]}, "listed twice"),
    ],
)
def test_a_faulty_overlay_fails_the_load_even_if_it_would_not_apply(data, spec, message):
    data.overlay("other", **spec)

    data.recipe().refused(message, "other.yaml:")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (chart("deployer"), "is reserved"),
        (chart("x", valueOverrideKeys=["db"]), "already means db"),
        (chart("x", kustomize={}), "cannot have helm"),
        (chart("x", requiredValues=["a..b"]), "not a valid path"),
        (chart("x", install={"timeout": "soon"}), "not a positive duration"),
        (chart("x", mixinSafeOverridePaths=["a", "a.b"]), "overlaps"),
        (chart("db"), "listed twice"),
    ],
)
def test_a_faulty_registry_entry_is_refused(data, entry, message):
    data.registry(chart("app"), chart("db"), entry)

    data.recipe().refused(message, "registry.yaml:")


def test_a_catalog_needs_its_registry(data):
    (data.root / "registry.yaml").unlink()

    data.recipe().refused("registry.yaml: a catalog needs this file")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("../outside.yaml", "not a path inside the catalog"),
        ("link.yaml", "symbolic link"),
        ("linked/outside.yaml", "symbolic link"),
        ("large.yaml", "over 10 MiB"),
    ],
)
def test_a_ref_reaches_only_ordinary_files_of_the_catalog(data, tmp_path, path, message):
    (tmp_path / "outside.yaml").write_text("a: 1")
    (data.root / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    (data.root / "linked").symlink_to(tmp_path)
    (data.root / "large.yaml").write_bytes(bytes(11 * 2**20))
    data.acme({"name": "app", "valuesFile": path})

    data.try_bundle().refused(message)

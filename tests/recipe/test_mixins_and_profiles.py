import pytest

from aicr.core.errors import InvalidInputError
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.source import FolderSource
from support.commands import Data, chart, problem_among, snapshot_file

UBUNTU = {"name": "OS.release.ID", "value": "ubuntu"}


def value(enabled, **more):
    return {"componentRefs": [{"name": "app", "overrides": {"driver": {"on": enabled}}}], **more}


def profile(**values):
    values = values or {"cloud": value(False), "bundle": value(True, constraints=[UBUNTU])}
    return {"name": "owner", "default": "cloud", "values": values}


def test_a_mixin_adds_constraints_components_and_permitted_overrides(data):
    data.registry(chart("app", mixinSafeOverridePaths=["a.b"]), chart("db"), chart("extra"))
    refs = [
        {"name": "app", "namespace": "moved", "overrides": {"a": {"b": 1}}},
        {"name": "extra", "version": "9.0.0"},
    ]
    data.mixin("more", constraints=[UBUNTU], componentRefs=refs)
    data.acme(mixins=["more"])

    recipe = data.recipe().data()

    app, _, extra = recipe["componentRefs"]
    assert (app["namespace"], app["overrides"]) == ("moved", {"a": {"b": 1}})
    assert (extra["version"], recipe["constraints"]) == ("9.0.0", [UBUNTU])


@pytest.mark.parametrize(
    ("spec", "code", "names"),
    [
        (
            {"constraints": [UBUNTU | {"value": "cos"}]},
            "mixin-constraint-conflict",
            "OS.release.ID",
        ),
        ({"componentRefs": [{"name": "app", "version": "2"}]}, "mixin-field-refused", "version"),
        (
            {"componentRefs": [{"name": "app", "overrides": {"c": 1}}]},
            "mixin-path-refused",
            "app:c",
        ),
        (
            {"componentRefs": [{"name": "app", "overrides": {"a": {"b": 1}}}]},
            "mixin-collision",
            "app:a.b",
        ),
        ({"criteria": {"os": "cos"}}, "unknown-key", "criteria"),
    ],
)
def test_a_mixin_may_not_contradict_the_recipe(data, spec, code, names):
    data.app(mixinSafeOverridePaths=["a.b"])
    data.mixin("more", **spec)
    data.acme({"name": "app", "overrides": {"a": None}}, mixins=["more"], constraints=[UBUNTU])

    assert "mixins/more.yaml:" in str(data.recipe().fails_with(code, naming=names).at)


def test_an_unknown_mixin_is_refused(data):
    data.acme(mixins=["more"])

    data.recipe().fails_with("unknown-mixin", naming="'more'")


@pytest.mark.parametrize(
    ("flags", "name"), [((), "cloud"), (("--profile", "owner=bundle"), "bundle")]
)
def test_the_flag_or_the_default_selects_a_value(data, flags, name):
    data.acme({"name": "app", "overrides": {"driver": {"on": "x"}}}, profile=profile())

    recipe = data.recipe(*flags).data()

    assert recipe["apiVersion"] == "aicr.run/v1beta2"
    assert recipe["componentRefs"][0]["overrides"] == {"driver": {"on": name == "bundle"}}
    assert recipe["metadata"]["selectedProfile"] == {
        "name": "owner",
        "value": name,
        "ownedPaths": {"app": ["driver.on", "enabled"]},
    }


@pytest.mark.parametrize("request_text", ["owner=nobody", "other=cloud", "cloud"])
def test_an_unknown_value_lists_the_valid_ones(data, request_text):
    data.acme(profile=profile())

    result = data.recipe("--profile", request_text)

    result.fails_with("unknown-profile", at="--profile", naming="owner=cloud, owner=bundle")


def test_a_profile_flag_without_a_declaration_is_refused(data):
    data.recipe("--profile", "owner=cloud").fails_with("no-profile", at="--profile")


@pytest.mark.parametrize(
    ("values", "code", "names"),
    [
        (
            {"cloud": value(False), "bundle": {}},
            "profile-paths-differ",
            ("'bundle'", "app:driver.on"),
        ),
        ({"other": {}}, "unknown-profile-default", "cloud"),
        (
            {"cloud": {"componentRefs": [{"name": "app", "overrides": {"enabled": False}}]}},
            "profile-sets-enabled",
            "app",
        ),
        (
            {"cloud": {"componentRefs": [{"name": "app", "overrides": {"a.b": 1}}]}},
            "profile-path-unsupported",
            (),
        ),
        (
            {"cloud": {"componentRefs": [{"name": "app", "optional": True}]}},
            "profile-ref-empty",
            "app",
        ),
        ({"cloud": {"componentRefs": [{"name": "gone"}]}}, "profile-component-missing", "gone"),
    ],
)
def test_a_faulty_declaration_is_refused(data, values, code, names):
    data.acme(profile=profile(**values))

    data.recipe().fails_with(code, naming=names)


def test_two_declarations_are_refused(data):
    data.acme(profile=profile())
    data.overlay("all", criteria={}, profile=profile())

    data.recipe().fails_with("two-profiles", naming="all and acme")


def test_a_value_narrows_a_version_range_and_defers_its_readiness_constraints(data):
    def floor(text):
        return [{"name": "K8s.server.version", "value": text}]

    only = {"constraints": floor(">= 1.33"), "readinessConstraints": [UBUNTU]}
    data.acme(constraints=floor(">= 1.30 < 1.36"), profile=profile(cloud=only))

    recipe = data.recipe().data()

    assert recipe["constraints"] == floor(">= 1.33 < 1.36")
    assert recipe["validation"] == {"readiness": {"constraints": [UBUNTU]}}


@pytest.mark.parametrize("release", [{"ID": "rhel"}, {"NAME": "unknown"}])
def test_a_snapshot_refuses_a_value_that_fails_or_was_not_measured(data, tmp_path, release):
    data.acme(profile=profile())
    snapshot = snapshot_file(tmp_path, {"OS.release": release})

    result = data.recipe("-s", snapshot, "--profile", "owner=bundle")

    result.fails_with("profile-unmet", naming="owner=bundle")


@pytest.mark.parametrize(
    ("flags", "code", "names"),
    [
        (("--set", "application:driver.on=true"), "locked-value", "app:driver.on"),
        (("--set-json", "app:driver=null"), "locked-value", "app:driver.on"),
        (("--set-json", 'app:driver={"on": 0}'), "locked-value", "app:driver.on"),
        (("--dynamic", "app:driver"), "locked-value-dynamic", "app:driver"),
        (("--dynamic", "app:driver.on"), "locked-value-dynamic", "app:driver"),
        (("--set", "app:enabled=false"), "locked-component", ("owner=cloud", "app")),
    ],
)
def test_an_owned_path_cannot_be_changed(data, flags, code, names):
    data.acme(profile=profile())

    data.try_bundle(*flags).fails_with(code, naming=names)


def test_an_owned_path_accepts_its_own_value(data):
    data.acme(profile=profile())

    bundle = data.bundle("--set", "app:driver.on=false", "--set", "app:driver.other=1")

    assert bundle.values("app") == {"driver": {"on": False, "other": 1}}


def test_an_external_advertiser_locks_every_allocation_path(data):
    data.registry(chart("app"), chart("db"), chart("nvidia-dra-driver-gpu"))
    data.acme({"name": "nvidia-dra-driver-gpu"}, profile=profile(cloud={"advertiser": "external"}))

    result = data.try_bundle("--set", "nvidia-dra-driver-gpu:resources.gpus.enabled=true")

    result.fails_with("locked-value", naming="resources.gpus.enabled")


def test_data_can_add_a_value_to_a_profile_but_not_redefine_one(data, tmp_path):
    data.acme(profile=profile())
    added = Data(tmp_path / "added")

    def values_with(addition):
        added.overlay("acme", profile={"values": addition})
        catalog = Catalog(FolderSource(data.root, "a"), FolderSource(added.root, "b"))
        return list(catalog.overlays["acme"].spec.profile.values)

    assert values_with({"mine": value(True)}) == ["cloud", "bundle", "mine"]
    with pytest.raises(InvalidInputError) as caught:
        values_with({"cloud": value(True)})
    problem_among(caught.value.problems, "invalid-profile-addition", naming="owner")

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.bundles.make import bundle_inputs, make_bundle
from aicr.bundles.request import BundleRequest
from aicr.bundles.stack.overrides import parse_set
from aicr.core.documents.scalars import spell
from aicr.core.documents.tree import format_path, lookup, parse_path
from aicr.core.errors import InvalidInputError, Location
from aicr.core.request import bind
from support import strategies
from support.commands import bundled, problem_among

VALUES = "list: [{name: a}]\nmap: {key: 1}\nflag: true\ntext: old\n"


@given(
    st.lists(st.text(r"ab.=[\:", min_size=1), min_size=1, max_size=4), strategies.texts.filter(bool)
)
def test_set_keeps_the_path_and_the_text_of_the_value(path, text):
    override = parse_set(f"app:{format_path(tuple(path))}={text}", Location("--set"))

    assert override.target.path == tuple(path)
    assert spell(override.value) == text


@pytest.mark.parametrize(
    ("argument", "at"), [(b"app:caf\xe9=1", "--set"), (b"app:name=caf\xe9", "--set app:name")]
)
def test_an_argument_that_is_not_utf8_is_refused(argument, at):
    with pytest.raises(InvalidInputError) as caught:
        parse_set(argument.decode(errors="surrogateescape"), Location("--set"))

    problem_among(caught.value.problems, "not-text", at=at)


@pytest.mark.parametrize(
    ("flag", "assignment", "changed"),
    [
        ("--set", "new=1.30", {"new": "1.30"}),
        ("--set", "new=0981", {"new": "0981"}),
        ("--set", "new=4e21", {"new": "4e21"}),
        ("--set", "new=y", {"new": "y"}),
        ("--set", "new=12", {"new": 12}),
        ("--set", "new=a,b=c:d", {"new": "a,b=c:d"}),
        ("--set", "map=null", {"map": None}),
        ("--set", r"map.a\.b/c=x", {"map": {"key": 1, "a.b/c": "x"}}),
        ("--set", "list[0].value=x", {"list": [{"name": "a", "value": "x"}]}),
        ("--set", "list[1]=x", {"list": [{"name": "a"}, "x"]}),
        ("--set", "nodeSelector.gpu=true", {"nodeSelector": {"gpu": "true"}}),
        ("--set-string", "flag=false", {"flag": "false"}),
        ("--set-string", "text=", {"text": ""}),
        ("--set-json", 'map={"more": null}', {"map": {"key": 1, "more": None}}),
        ("--set-json", "list=[]", {"list": []}),
    ],
)
def test_an_override_changes_just_its_path(data, flag, assignment, changed):
    data.values(VALUES)
    before = {"list": [{"name": "a"}], "map": {"key": 1}, "flag": True, "text": "old"}

    assert data.bundle(flag, f"app:{assignment}").values("app") == before | changed


@pytest.mark.parametrize(
    ("flag", "text", "code"),
    [
        ("--set", "ap:a=1", "unknown-component"),
        ("--set", "a=1", "invalid-target"),
        ("--set", "app:a", "missing-value"),
        ("--set", "app:a=", "empty-value"),
        ("--set", "app:a..b=1", "invalid-path"),
        ("--set", "app:enabled=flase", "invalid-boolean"),
        ("--set", "app:flag=flase", "invalid-boolean"),
        ("--set", "app:list=x", "not-a-scalar"),
        ("--set", "app:map=x", "not-a-scalar"),
        ("--set", "app:text.deeper=x", "path-blocked"),
        ("--set", "app:new={a,b}", "brackets-in-text"),
        ("--set-json", 'app:list=[{"value": 1}]', "unnamed-item"),
        ("--set-json", 'app:list=[{"name": "b", "$patch": "delete"}]', "unknown-item"),
        ("--set-json", 'app:list=[{"$patch": "merge"}]', "unknown-patch"),
        ("--set", "app:list[5]=x", "list-gap"),
        ("--set-json", "app:enabled=false", "not-a-chart-value"),
        ("--set-json", "app:a={b: 1}", "invalid-json"),
        ("--set-json", 'app:a={"b": 1, "b": 2}', "duplicate-key"),
        ("--dynamic", "gone:a", "unknown-component"),
        ("--dynamic", "app:a=1", "unexpected-value"),
        ("--dynamic", "app:list[0]", "dynamic-list-item"),
        ("--dynamic", "app:text.deeper", "path-blocked"),
    ],
)
def test_an_override_that_cannot_take_effect_is_refused(data, flag, text, code):
    data.values(VALUES)

    data.try_bundle(flag, text).fails_with(code, naming=flag)
    assert not data.output.exists()


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        ("env[0].value", "true", "true"),
        ("driver.version", "580", "580"),
        ("quoted", "7", "7"),
        ("unavailable", "1", 1),
    ],
)
def test_set_gives_text_where_only_text_can_be_meant(data, path, text, value):
    data.values("{env: [{name: A}], driver: {version: 570.1.2}, quoted: '5', unavailable: 25%}")

    values = data.bundle(f"--set=app:{path}={text}").values("app")

    assert lookup(values, parse_path(path)) == value


def test_a_mistyped_component_gets_a_suggestion(data):
    data.try_bundle("--set=ap:a=1").fails_with("unknown-component", naming="'app'")


def test_a_component_that_is_absent_or_disabled_takes_nothing(data):
    data.overlay("base", componentRefs=[{"name": "db"}])
    data.try_bundle("--set", "application:a=1").fails_with(
        "not-in-recipe", at="--set application:a"
    )

    data.acme({"name": "app", "overrides": {"enabled": False}})
    data.try_bundle("--set", "app:a=1").fails_with("component-disabled", at="--set app:a")
    data.try_bundle("--set", "app:enabled=true").fails_with("disabled-by-recipe")
    assert data.bundle("--set", "app:enabled=false").needs() == {"db": []}


def test_a_name_and_an_alias_combine_and_the_name_wins_aloud(data):
    sets = ("app:x=1", "application:y=2", "application:x=3")

    bundle = data.bundle(*(f"--set={text}" for text in sets))

    assert bundle.values("app") == {"x": 1, "y": 2}
    bundle.warns_of("overridden", at="--set application:x", naming="--set app:x")


def test_the_deeper_path_wins_in_any_order(data):
    file = data.write("more.yaml", "b: file\nc: file")

    bundle = data.bundle("--set-json", 'app:a.b="json"', "--set-file", f"app:a={file}")

    assert bundle.values("app") == {"a": {"b": "json", "c": "file"}}


@pytest.mark.parametrize(
    ("text", "code"),
    [("a: [", "syntax-error"), ("- a", "wrong-type"), ("a: 1\n---\nb: 1", "second-document")],
)
def test_a_malformed_values_file_gives_no_bundle(data, text, code):
    data.values(text)

    data.try_bundle().fails_with(code, naming="values.yaml")


def test_an_absent_values_file_gives_no_bundle(data):
    data.acme({"name": "app", "valuesFile": "gone.yaml"})

    data.try_bundle().fails_with("catalog-file-missing", naming=("acme.yaml:", "gone.yaml"))


def test_a_doubtful_scalar_in_values_is_named(data):
    data.values("ratio: 24.10\nwait: no\nday: 2024-01-02")

    bundle = data.bundle()

    assert bundle.values("app") == {"ratio": 24.1, "wait": "no", "day": "2024-01-02"}
    bundle.warns_of("unquoted-number", at="values.yaml:1", naming="24.10")
    bundle.warns_of("unquoted-boolean", at="values.yaml:2")


def test_a_key_that_names_a_version_or_a_switch_leaves_no_doubt(data):
    data.values("tag: 24.10\nappVersion: 1.0\nversion: 3\na: {enabled: no, rbacEnabled: On}")

    bundle = data.bundle()

    switches = {"enabled": False, "rbacEnabled": True}
    assert bundle.values("app") == {
        "tag": "24.10",
        "appVersion": "1.0",
        "version": 3,
        "a": switches,
    }
    assert bundle.warnings == ()


def test_each_value_knows_who_set_it(data):
    data.write("components/app/values.yaml", "kept: 1\nsize: 1\n")
    data.write(
        "overlays/acme.yaml",
        """\
        metadata: {name: acme}
        spec:
          criteria: {service: acme}
          componentRefs:
            - name: app
              valuesFile: components/app/values.yaml
              overrides:
                size: 2
        """,
    )
    flags = {"--data": str(data.root), "--external-only": True, "--service": "acme"}

    request = bind(BundleRequest, flags | {"--set": ["app:size=3"]})
    catalog = request.source.options.catalog.open()
    bundle = make_bundle(bundle_inputs(catalog, request.source.load(catalog), request.options))

    values = bundle.stack.components["app"].values
    assert [(each.value, str(each.origin)) for each in values.history(("size",))] == [
        (1, f"{data.root}/components/app/values.yaml:2"),
        (2, f"{data.root}/overlays/acme.yaml:8"),
        (3, "--set app:size"),
    ]
    assert values.origin(("kept",)).line == 1


def test_a_dynamic_path_moves_and_one_with_no_value_hides_no_default(data):
    data.values(VALUES)

    bundle = data.bundle("--dynamic", "app:map.key", "--dynamic", "app:other")

    assert bundle.values("app") == {"list": [{"name": "a"}], "flag": True, "text": "old"}
    assert bundle.values("app", "cluster-values.yaml") == {"map": {"key": 1}}


def test_a_required_value_must_be_set_or_dynamic(data):
    data.app(requiredValues=["a.b"])

    data.try_bundle().fails_with("required-value", naming="app:a.b")
    assert data.bundle("--set", "app:a.b=false").values("app") == {"a": {"b": False}}
    assert data.bundle("--dynamic", "app:a").values("app", "cluster-values.yaml") == {
        "a": {"b": ""}
    }


def test_a_secret_is_neither_bundled_nor_printed(data):
    data.app(installTimeSecretPaths=["token"])

    result = data.try_bundle("--set", "app:token=hunter2", "--dynamic", "app:token")

    result.fails_with("secret-in-bundle", at="--set app:token")
    assert "hunter2" not in result.err


def test_criteria_and_a_saved_recipe_agree_where_a_map_replaces_a_null(data, tmp_path):
    data.values("a: {x: 1}", overrides={"a": {"y": 2}})
    data.overlay("base", componentRefs=[{"name": "app", "overrides": {"a": None}}])
    data.recipe("-o", tmp_path / "recipe.yaml")

    saved = bundled(tmp_path / "saved", *data.flags, "-r", tmp_path / "recipe.yaml")

    assert data.bundle().values("app") == saved.values("app") == {"a": {"x": 1, "y": 2}}

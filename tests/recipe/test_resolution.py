import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.recipe.catalog.layers import ComponentRef
from aicr.recipe.catalog.opening import open_catalog
from aicr.recipe.model import Provenance
from aicr.recipe.refs import deployment_order
from aicr.recipe.resolve import RecipeQuery, resolve
from support.commands import aicr, chart

TRAINING = {"service": "acme", "intent": "training"}


def app_of(result):
    return result.data()["componentRefs"][0]


def test_a_later_layer_merges_field_by_field(data):
    data.acme(
        {"name": "app", "version": "2.0.0", "overrides": {"a": {"x": 1, "list": [1]}}},
        {"name": "db", "manifestFiles": ["a.yaml"], "cleanup": True},
        constraints=[{"name": "K8s.server.version", "value": ">= 1.30"}],
    )
    data.overlay(
        "child",
        base="acme",
        criteria=TRAINING,
        constraints=[{"name": "K8s.server.version", "value": ">= 1.34"}],
        componentRefs=[
            {"name": "app", "overrides": {"a": {"list": [2], "z": None}}, "dependencyRefs": ["db"]},
            {"name": "db", "manifestFiles": ["b.yaml", "a.yaml"], "cleanup": False},
        ],
    )

    recipe = data.recipe("--intent", " TRAINING").data()

    app, db = recipe["componentRefs"]
    assert app == {
        "name": "app",
        "type": "Helm",
        "namespace": "app",
        "source": "https://charts.example.com",
        "chart": "app",
        "version": "2.0.0",
        "overrides": {"a": {"x": 1, "list": [2], "z": None}},
        "dependencyRefs": ["db"],
    }
    assert (db["manifestFiles"], db["cleanup"]) == (["a.yaml", "b.yaml"], True)
    assert recipe["constraints"] == [{"name": "K8s.server.version", "value": ">= 1.34"}]
    assert recipe["deploymentOrder"] == ["db", "app"]
    assert recipe["metadata"]["appliedOverlays"] == ["base", "acme", "child"]


@pytest.mark.parametrize(
    ("phase", "checks"),
    [
        ({"checks": ["c", "a"]}, ["a", "b", "c"]),
        ({"timeout": "1m"}, ["a", "b"]),
        ({"checks": []}, []),
    ],
)
def test_checks_accumulate_unless_cleared(data, phase, checks):
    data.acme(validation={"deployment": {"checks": ["a", "b"]}})
    data.overlay("child", base="acme", criteria=TRAINING, validation={"deployment": phase})

    assert data.recipe("--intent=training").data()["validation"]["deployment"]["checks"] == checks


def test_equally_specific_overlays_apply_by_name_and_warn_where_they_disagree(data):
    data.acme({"name": "app", "overrides": {"size": 1}})
    refs = [{"name": "app", "overrides": {"size": 2}}]
    data.overlay("zeta", criteria={"intent": "training"}, componentRefs=refs)

    result = data.recipe("--intent", "training")

    assert app_of(result)["overrides"] == {"size": 2}
    result.warns_of("overlays-disagree", naming=("zeta and acme", "app overrides.size"))


def test_an_unquoted_version_keeps_its_text(data):
    data.write(
        "overlays/acme.yaml",
        """\
        metadata: {name: acme}
        spec:
          criteria: {service: ACME}
          constraints: [{name: OS.release.VERSION_ID, value: 24.10}]
          componentRefs: [{name: app, version: 1.30}]
        """,
    )

    recipe = data.recipe().data()

    assert recipe["constraints"][0]["value"] == "24.10"
    assert recipe["componentRefs"][0]["version"] == "1.30"


def test_an_unmet_criterion_is_named_with_what_to_add(data):
    data.overlay("cos", criteria={"service": "gke", "os": "cos"})

    result = aicr("recipe", *data.flags, "--service", "gke")

    result.fails_with("criteria-not-covered", naming=("service=gke", "--os cos"))


def test_a_platform_that_no_overlay_covers_names_the_nearest_criteria(data):
    data.overlay("other", criteria={"service": "eks", "platform": "slurm"})

    nearest = "--service eks --platform slurm"

    result = data.recipe("--platform", "slurm")

    result.fails_with("criteria-not-covered", naming=("platform=slurm", nearest))


def test_criteria_that_only_separate_overlays_cover_need_the_os(data):
    data.overlay("gpu", criteria={"accelerator": "h100"})
    assert data.recipe("--gpu", "h100").code == 0
    data.overlay("both", criteria={"service": "acme", "accelerator": "h100", "os": "cos"})

    data.recipe("--gpu", "h100").fails_with("os-required", naming="--os cos")


def test_no_criteria_are_refused_but_nodes_alone_are_enough(data):
    aicr("recipe", *data.flags, "--service", "any").fails_with("no-criteria")

    assert aicr("recipe", *data.flags, "--nodes", "4").data()["criteria"]["nodes"] == 4


def test_an_unknown_value_gets_the_nearest_one(data):
    result = data.recipe("--intent", "trainig")

    result.fails_with("unknown-criterion", at="--intent", naming="'training'")


@pytest.mark.parametrize(
    ("ref", "code", "names"),
    [
        ({"dependencyRefs": ["bd"]}, "unknown-dependency", ("app", "'bd'")),
        ({"dependencyRefs": ["app"]}, "dependency-cycle", "app -> app"),
        ({"name": "ap"}, "no-source", "'app'"),
        ({"version": "v"}, "invalid-version", "'v'"),
        ({"version": " 1.0"}, "invalid-version", "' 1.0'"),
        ({"source": "charts.example.com"}, "invalid-source", "https://"),
        ({"source": "https://me:secret@example.com"}, "credentials-in-url", "app"),
        ({"source": "oci://me:secret@example.com"}, "credentials-in-url", "app"),
        ({"chart": "--post-renderer=x"}, "unsafe-text", "chart"),
        ({"namespace": "a b; $(x)"}, "invalid-name", "a b; $(x)"),
        ({"name": "../x"}, "invalid-name", "../x"),
        ({"overrides": {"enabled": "flase"}}, "wrong-type", "flase"),
        (
            {"type": "Kustomize", "path": "x", "manifestFiles": ["a"]},
            "field-not-allowed",
            "manifestFiles",
        ),
    ],
)
def test_a_ref_that_cannot_be_installed_is_refused_with_its_file(data, ref, code, names):
    data.acme({"name": "app", **ref})

    assert "overlays/acme.yaml:" in str(data.recipe().fails_with(code, naming=names).at)


def test_a_disabled_component_stays_but_is_not_ordered(data):
    data.acme(
        {"name": "app", "dependencyRefs": ["db"]},
        {"name": "db", "overrides": {"enabled": False}, "dependencyRefs": ["app"]},
    )

    recipe = data.recipe().data()

    assert (len(recipe["componentRefs"]), recipe["deploymentOrder"]) == (2, ["app"])


def test_the_health_check_is_inlined_unless_skipped(data):
    data.registry(*(chart(name, healthCheck={"assertFile": "c.yaml"}) for name in ("app", "db")))
    data.write("c.yaml", "kind: Test\n")
    data.acme({"name": "db", "healthCheckSkip": True})

    refs = data.recipe().data()["componentRefs"]

    assert [ref.get("healthCheckAsserts") for ref in refs] == ["kind: Test\n", None]


def test_a_result_shares_nothing_with_the_catalog(data):
    data.acme({"name": "app", "overrides": {"a": {"list": [1]}}})
    catalog = open_catalog(str(data.root), external_only=True)

    first = resolve(catalog, RecipeQuery({"service": "acme"})).recipe
    first.component_refs[0].overrides["a"]["list"].append(2)

    assert (
        resolve(catalog, RecipeQuery({"service": "acme"})).recipe.to_document()
        == data.recipe().data()
    )


@st.composite
def graphs(draw):
    names = draw(st.lists(st.text("abc", min_size=1, max_size=3), unique=True))
    return {
        name: draw(st.sets(st.sampled_from(names[:index]))) if index else set()
        for index, name in enumerate(names)
    }


@given(graphs(), st.randoms())
def test_each_step_takes_the_first_ready_component_whatever_the_input_order(graph, random):
    refs = [ComponentRef(name, dependency_refs=tuple(needs)) for name, needs in graph.items()]
    random.shuffle(refs)

    order = deployment_order(refs, Provenance({}))

    assert len(order) == len(graph)
    for index, name in enumerate(order):
        done = set(order[:index])
        assert name == min(each for each in graph.keys() - done if graph[each] <= done)


def test_hardware_that_no_overlay_is_written_for_is_said():
    criteria = ("recipe", "--service=eks", "--os=ubuntu", "--intent=training")

    aicr(*criteria, "--gpu=b200").warns_of("no-hardware-overlay", naming="b200")
    assert aicr(*criteria, "--gpu=h200").err == ""


def test_an_os_that_the_recipe_does_not_name_can_be_left_out(data):
    data.recipe("--os=cos").fails_with("os-not-needed", naming="--os")

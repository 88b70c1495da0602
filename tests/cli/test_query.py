import pytest

from support.commands import aicr


@pytest.fixture
def query(data):
    data.values("env: [{name: A}]\nlabels: {a.io/b: '07'}\nsize: 1", overrides={"size": None})
    return lambda *args: aicr("query", *data.flags, "--service", "acme", *args)


@pytest.mark.parametrize(
    ("selector", "printed"),
    [
        ("components.app.version", "1.0.0\n"),
        (".components.app.values.env[0].name", "A\n"),
        ("components.app.values.env.0", "name: A\n"),
        (r"components.app.values.labels.a\.io/b", "07\n"),
        ("components.app.values.size", "null\n"),
        ("deploymentOrder", "- app\n- db\n"),
    ],
)
def test_a_scalar_prints_bare_and_all_else_as_yaml(query, selector, printed):
    assert query("--selector", selector) == (0, printed, "")


def test_json_quotes_text(query):
    assert query("--selector=components.db.namespace", "-t", "json").out == '"db"\n'


@pytest.mark.parametrize(
    ("selector", "hint"),
    [
        ("components.ap", "app, db"),
        ("deploymentOrder[2]", "2 items"),
        ("kind.x", "'RecipeResult'"),
    ],
)
def test_a_miss_says_what_is_there(query, selector, hint):
    query("--selector", selector).fails_with("no-such-path", naming=hint, exit_code=3)


def test_the_summary_lists_components_in_order(query):
    assert (
        "COMPONENTS (2)\n"
        "  NAME  TYPE  VERSION  NAMESPACE  DEPENDS ON\n"
        "  app   Helm  1.0.0    app        -\n"
        "  db    Helm  1.0.0    db         -\n"
    ) in query("--summary").out
    assert query("--summary", "-t", "json").data()["overlays"] == ["base", "acme"]

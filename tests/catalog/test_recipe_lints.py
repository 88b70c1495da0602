"""What `recipe validate` finds only in a resolved recipe."""

import pytest

from support.charts import chart_yaml
from support.commands import aicr, chart

KEY = "example.com/ready"
RULES = [{"nodes": "gpu", "labels": {KEY: "true"}, "mayAlsoSet": ["example.com/pci-"]}]
POD = "kind: DaemonSet\nspec:\n  template:\n    spec:\n"


def lint(data, *flags):
    result = aicr("recipe", "validate", *data.flags, *flags)
    assert result.code == (2 if "error:" in result.out else 0)
    return result


def add_app(data, app, needs=()):
    data.registry(chart("app"), chart("between"), chart("labeler", providesNodeLabels=RULES))
    if isinstance(app, str):
        data.write("app.yaml", POD + app)
    ref = {"manifestFiles": ["app.yaml"]} if isinstance(app, str) else {"overrides": app}
    refs = [
        {"name": "labeler"},
        {"name": "between", "dependencyRefs": ["labeler"]},
        {"name": "app", "dependencyRefs": list(needs), **ref},
    ]
    data.overlay("base", componentRefs=refs)


@pytest.mark.parametrize(
    "app",
    [
        {"agent": {"nodeSelector": {KEY: "true"}}},
        {"instanceLabels": {"keys": [KEY]}},
        {"affinity": {"matchExpressions": [{"key": "example.com/pci-15b3", "operator": "Exists"}]}},
        f"      nodeSelector:\n{{{{- if true }}}}\n        {KEY}: 'true'\n{{{{- end }}}}\n",
        f"      affinity:\n        terms:\n        - key: {KEY}\n          operator: Exists\n",
    ],
)
def test_a_selected_label_needs_an_edge_to_its_provider(data, app):
    add_app(data, app)
    assert "add labeler to its dependencyRefs" in lint(data).out

    add_app(data, app, needs=["between"])
    assert lint(data).out == "errors: 0, warnings: 0\n"


@pytest.mark.parametrize(
    "app",
    [
        {"podLabels": {KEY: "true"}, "tolerations": [{"key": KEY}], "env": [{"value": KEY}]},
        {"affinity": {"matchExpressions": [{"key": KEY, "operator": "DoesNotExist"}]}},
        {"nodeSelector": {"example.com/other": "true"}},
        f"      nodeSelector:\n        a: b\n        # {KEY}\n      labels:\n        {KEY}: x\n",
        f"      affinity:\n        terms:\n        - key: {KEY}\n          operator: NotIn\n",
    ],
)
def test_a_label_that_is_not_waited_for_needs_no_edge(data, app):
    add_app(data, app)

    assert lint(data).out == "errors: 0, warnings: 0\n"


def add_floor(data, floor, kube_version, version="1.0.0"):
    data.registry(chart("app"))
    constraints = [{"name": "K8s.server.version", "value": floor}] if floor else []
    data.overlay("base", componentRefs=[{"name": "app"}], constraints=constraints)
    data.write("../charts/app/Chart.yaml", chart_yaml("app", version, kubeVersion=kube_version))
    return f"--charts={data.root.parent / 'charts'}"


@pytest.mark.parametrize(
    ("floor", "kube_version", "errors", "warnings"),
    [
        (">= 1.30", ">=1.32.0-0", 1, 0),
        (">= 1.32", ">=1.32.0-0", 0, 0),
        (">= 1.32", ">= 1.32.4", 1, 0),
        ("> 1.31", ">= 1.32", 0, 0),
        ("< 1.35", "^1.20", 1, 0),
        (">= 1.34.3-gke.1 < 1.35 || >= 1.35.0-gke.2", ">=1.34.0-0", 0, 0),
        (">= 1.34 || == 1.29.1", "~1.30 || >= 1.33", 1, 0),
        ("", ">= 1.20", 0, 1),
        (">= 1.32", "1.20 - 1.40", 0, 1),
    ],
)
def test_a_floor_is_held_against_the_chart(data, floor, kube_version, errors, warnings):
    out = lint(data, add_floor(data, floor, kube_version)).out

    assert out.endswith(f"errors: {errors}, warnings: {warnings}\n")
    assert ("base.yaml:" in out) == bool(floor and errors + warnings)


def test_another_version_of_the_chart_is_not_judged_and_that_is_said(data):
    result = lint(data, add_floor(data, ">= 1.30", ">= 1.32", version="2.0.0"))

    assert (result.code, "not checked" in result.err) == (0, True)

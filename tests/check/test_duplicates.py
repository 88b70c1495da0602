import pytest

from support.checking import manifest
from support.made_objects import crd, helm_refusal, hook, severities

RULE = "duplicate-object"
ARGO = ("--deployer=argocd", "--repo=https://example.com/stack.git")


def config_map(name, metadata=None, **data):
    return manifest("v1", "ConfigMap", name, metadata=metadata, data=data)


def add_pairs(checking, namespace, group):
    """Gives the charts in their order. All but `first` repeat something of `first`."""
    first = (config_map("plain"), config_map("kept", hook()))
    first += (config_map("gone", hook(passing=True)),)
    crds = {"crds/a.yaml": crd(group)}
    after = {"needs": ["first"], "namespace": namespace}
    return {
        "first": checking.component("first", *first, files=crds, namespace=namespace),
        "plain": checking.component("plain", config_map("plain"), **after),
        "kept": checking.component("kept", config_map("kept"), **after),
        "gone": checking.component("gone", config_map("gone"), **after),
        "folder": checking.component("folder", files=crds, **after),
        "template": checking.component("template", crd(group), **after),
    }


@pytest.mark.cluster
def test_errors_are_the_releases_that_helm_refuses(checking, cluster, helm):
    charts = add_pairs(checking, cluster.namespace, f"{cluster.namespace}.example.com")
    checking.bundle()

    refused = {
        name
        for name, chart in charts.items()
        if "invalid ownership metadata" in helm_refusal(cluster, helm, chart)
    }

    assert refused == {"plain", "kept", "template"}
    assert severities(checking.findings(RULE)) == dict.fromkeys(refused, "error")


def test_copies_within_a_release_are_graded_by_what_is_lost(checking):
    checking.component("differ", config_map("a", x="1"), config_map("a", x="2"))
    checking.component("same", config_map("a"), config_map("a"))
    checking.component("events", config_map("a", hook()), config_map("a", hook("pre-delete")))
    checking.component("early", config_map("a", hook(passing=True)), config_map("a"))
    checking.bundle()

    assert severities(checking.findings(RULE)) == {"differ": "error", "same": "warning"}


def with_fields(*names, **more):
    return crd(
        spec={"type": "object", "properties": {n: {"type": "string"} for n in names}, **more}
    )


def add_copies(checking, old, new, *objects, **entry):
    checking.component("old", files={"crds/a.yaml": old})
    checking.component("new", *objects, files={"crds/a.yaml": new}, needs=["old"], entry=entry)


def in_version(name):
    found = crd()
    found["spec"]["versions"][0]["name"] = name
    return found


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (with_fields("a"), with_fields("a"), {}),
        (with_fields("a", "b"), with_fields("a"), {"new": "info"}),
        (with_fields("a", required=["a"]), with_fields("a"), {"new": "info"}),
        (with_fields("a"), with_fields("a", "b"), {"new": "warning"}),
        (crd(), crd(spec={"type": "string"}), {"new": "warning"}),
        (in_version("v1"), in_version("v2"), {"new": "error"}),
    ],
)
def test_two_crds_folders_are_graded_by_what_the_later_one_loses(checking, old, new, expected):
    add_copies(checking, old, new)
    checking.bundle()

    assert severities(checking.findings(RULE)) == expected


def test_info_is_counted_in_the_text_and_not_listed(checking):
    add_copies(checking, with_fields("a", "b"), with_fields("a"))
    checking.bundle()

    (line,) = checking.run().out.splitlines()

    assert line.startswith("errors: 0, warnings: 0, info: 1")


@pytest.mark.parametrize(("owns", "expected"), [(False, {"new": "error"}), (True, {})])
def test_a_resource_is_held_against_the_copy_that_the_cluster_gets(checking, owns, expected):
    widget = manifest("example.com/v1", "Widget", "one", spec={})
    add_copies(checking, with_fields("a", required=["a"]), with_fields("a"), widget, ownsCRDs=owns)
    checking.bundle()

    assert severities(checking.findings("crd-schema")) == expected


@pytest.mark.parametrize(("new", "expected"), [("ab", {}), ("a", {"new": "error"})])
def test_argo_cd_applications_fight_over_copies_that_differ(checking, new, expected):
    add_copies(checking, with_fields("a", "b"), with_fields(*new))
    checking.bundle(*ARGO)

    assert severities(checking.findings(RULE)) == expected

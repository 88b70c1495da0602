import pytest

from support.checking import node, snapshot_of, workload

RULE = "label-order"
SELECTOR = {"example.com/ready": "true"}
PROVIDES = {"providesNodeLabels": [{"nodes": "all", "labels": SELECTOR}]}


@pytest.mark.parametrize(
    ("kind", "order", "expected"),
    [
        ("Deployment", "labeler first", []),
        ("Deployment", "none", ["warning"]),
        ("DaemonSet", "none", ["warning"]),
        ("Deployment", "app first", ["error"]),
        ("DaemonSet", "app first", []),
    ],
)
def test_pods_come_after_the_component_that_labels_their_nodes(checking, kind, order, expected):
    labeler = workload("DaemonSet", "labeler")
    app = workload(kind, "app", pod={"nodeSelector": SELECTOR})
    checking.component("labeler", labeler, entry=PROVIDES, needs=["app"] * (order == "app first"))
    checking.component("app", app, needs=["labeler"] * (order == "labeler first"))
    checking.bundle()

    assert [each["severity"] for each in checking.findings(RULE)] == expected
    assert checking.findings(RULE, snapshot=snapshot_of([node("a", SELECTOR)])) == []

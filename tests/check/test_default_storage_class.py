import pytest

from support.checking import manifest, node, snapshot_of

MARK = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}


@pytest.mark.parametrize(
    ("is_marked", "there", "is_refused"),
    [
        (True, {"gp3": True}, True),
        (True, {"gp3": True, "own": True}, True),
        (True, {"gp3": False}, False),
        (True, {"own": True}, False),
        (False, {"own": True, "gp3": False}, True),
        (False, {"own": True, "gp3": True}, False),
        (False, {}, False),
    ],
)
def test_a_cluster_keeps_its_one_default_class(checking, is_marked, there, is_refused):
    mark = MARK if is_marked else None
    own = manifest("storage.k8s.io/v1", "StorageClass", "own", metadata=mark, provisioner="a")
    checking.component("csi", own)
    checking.bundle()
    classes = [({"name": name}, {"default": default}) for name, default in there.items()]

    found = checking.findings(
        "default-storage-class", snapshot=snapshot_of([node("a")], storage_classes=classes)
    )

    expected = ("error", "second-default" if is_marked else "no-default-left")
    assert [(each["severity"], each["code"]) for each in found] == [expected] * is_refused


@pytest.mark.parametrize(
    ("flags", "errors"), [((), 0), (("--deployer=argocd", "--repo=https://example.com/a.git"), 1)]
)
def test_the_only_default_class_can_be_handed_on_but_not_by_argo_cd(checking, flags, errors):
    mark = {"annotations": {"aicr.run/hands-on-default": "true"}}
    own = manifest("storage.k8s.io/v1", "StorageClass", "own", metadata=mark, provisioner="a")
    checking.component("csi", own)
    checking.bundle(*flags)
    snapshot = snapshot_of([node("a")], storage_classes=[({"name": "own"}, {"default": True})])

    assert len(checking.findings("default-storage-class", snapshot=snapshot)) == errors

import pytest

from support.checking import Checking
from support.commands import load
from support.made_objects import crd, severities

NAME = "widgets.example.com"


def application(root, name):
    (path,) = root.glob(f"*-{name}/application.yaml")
    return load(path)["spec"]


@pytest.fixture
def sharing(data):
    checking = Checking(data)
    checking.component("old", files={"crds/a.yaml": crd()})
    files = {"crds/a.yaml": crd(spec={"type": "object", "description": "Newer."})}
    checking.component("new", files=files, needs=["old"], entry={"sharedCRDs": {"old": [NAME]}})
    return checking


def test_only_one_application_keeps_a_shared_crd_in_sync(sharing):
    root = sharing.bundle("--deployer=argocd")

    (ignored,) = application(root, "new")["ignoreDifferences"]
    assert (ignored["name"], "/spec" in ignored["jsonPointers"]) == (NAME, True)
    assert "RespectIgnoreDifferences=true" in application(root, "new")["syncPolicy"]["syncOptions"]
    assert "ignoreDifferences" not in application(root, "old")
    assert severities(sharing.findings("duplicate-object")) == {"new": "info"}


def test_without_the_other_component_the_crd_is_kept_in_sync(sharing):
    root = sharing.bundle("--deployer=argocd", "--set=old:enabled=false")

    assert "ignoreDifferences" not in application(root, "new")

"""What becomes of the default storage class that an installed EKS stack made."""

import subprocess

import pytest

from support.commands import bundled

pytestmark = pytest.mark.cluster

CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
MARK = "storageclass.kubernetes.io/is-default-class"
OWN, HEIR, RELEASE = "ebs-csi-default-sc", "ebs-csi-inherited-default", "aws-ebs-csi-driver-pre"
FIELDS = {
    "provisioner": "ebs.csi.aws.com",
    "volumeBindingMode": "WaitForFirstConsumer",
    "allowVolumeExpansion": True,
}


@pytest.fixture
def classes(sandbox):
    def by_name():
        return {each["metadata"]["name"]: each for each in sandbox.api.items(CLASSES)}

    before = by_name()
    yield by_name
    for name in by_name().keys() - before.keys():
        sandbox.api.delete(f"{CLASSES}/{name}")


@pytest.mark.parametrize(
    ("defaults", "is_inherited"), [((), False), ((OWN,), True), ((OWN, "gp3"), False)]
)
def test_a_copy_takes_over_only_from_the_only_default(
    sandbox, helm, classes, tmp_path, defaults, is_inherited
):
    chart = bundled(tmp_path / "bundle", "--service=eks").folder(RELEASE)
    for name in defaults:
        metadata = {"name": name, "annotations": {MARK: "true"}}
        sandbox.api.create(CLASSES, {"metadata": metadata, **FIELDS})

    def run(*args):
        subprocess.run([helm, *args], env=sandbox.environment(), check=True, capture_output=True)

    run("install", RELEASE, chart)
    run("upgrade", RELEASE, chart)
    run("uninstall", RELEASE)

    heir = classes().get(HEIR)
    assert (heir is not None) == is_inherited
    if heir:
        assert heir.items() >= FIELDS.items()
        assert heir["metadata"]["annotations"][MARK] == "true"

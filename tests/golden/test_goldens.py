"""Stock bundles change only on purpose. `make goldens` records a change; read its diff."""

import pytest

from support import goldens

WHOLE = [
    ("h100-eks-ubuntu-training-kubeflow", "helm"),
    ("h100-gke-cos-inference-dynamo-gpuStack=bundle-installer", "flux"),
    ("h100-kind-training-slurm", "terraform"),
]


@pytest.fixture
def recorded(request):
    def read(name, actual):
        file = goldens.FOLDER / name
        if request.config.getoption("--record-goldens"):
            file.write_text(actual, encoding="utf-8")
        return file.read_text(encoding="utf-8")

    return read


@pytest.mark.parametrize(("name", "deployer"), WHOLE)
def test_a_whole_bundle(recorded, name, deployer):
    text = goldens.as_text(goldens.stock_files(name, deployer))

    assert text.splitlines() == recorded(f"{deployer}.bundle.txt", text).splitlines()


@pytest.mark.parametrize("deployer", goldens.DEPLOYERS)
def test_the_digest_of_every_stock_bundle(recorded, deployer):
    lines = [
        f"{goldens.digest(goldens.stock_files(name, deployer))}  {name}\n"
        for name in sorted(goldens.recipes())
    ]

    assert lines == recorded(f"{deployer}.digests.txt", "".join(lines)).splitlines(keepends=True)

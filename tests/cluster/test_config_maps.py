import json
import random

import pytest

from aicr.clients.kube import config_maps
from aicr.clients.kube.connection import Connection
from aicr.core.errors import InvalidInputError
from support.commands import aicr, files_of, load, snapshot_document, snapshot_file
from support.errors import raises

pytestmark = pytest.mark.cluster

OURS = {"app.kubernetes.io/name": "aicr"}
READINGS = {"K8s.server": {"version": "v1.34.1"}}


@pytest.fixture
def there(sandbox):
    return "-k", sandbox.kubeconfig, "--context", load(sandbox.kubeconfig)["current-context"]


@pytest.fixture
def address(namespace):
    return f"cm://{namespace}/kept"


@pytest.fixture
def stored(sandbox, namespace):
    def find_or_create(data=None, labels=None):
        maps = f"/api/v1/namespaces/{namespace}/configmaps"
        if data is None:
            return sandbox.api.get(f"{maps}/kept")
        metadata = {"name": "kept", "labels": labels}
        return sandbox.api.create(maps, {"metadata": metadata, "data": data})

    return find_or_create


def test_a_recipe_is_kept_under_upstreams_keys_and_can_be_replaced(data, there, address, stored):
    assert data.recipe("-o", address, "-t", "json", *there).code == 0
    assert data.recipe("-o", address, *there).code == 0

    kept = stored()
    assert sorted(kept["data"]) == ["format", "snapshot.yaml", "timestamp"]
    assert (kept["data"]["format"], kept["data"]["snapshot.yaml"]) == ("yaml", data.recipe().out)
    labels = OURS | {"app.kubernetes.io/component": "recipe"}
    assert labels.items() < kept["metadata"]["labels"].items()


def test_a_kept_recipe_is_queried_and_bundled_like_a_file(data, there, address, tmp_path):
    answers, bundles = [], []
    for place, reach in ((address, there), (tmp_path / "recipe.yaml", ())):
        data.recipe("-o", place, *reach)
        flags, folder = ("--recipe", place, *data.flags, *reach), tmp_path / f"b{len(bundles)}"
        answers.append(aicr("query", *flags, "--selector", "deploymentOrder").data())
        assert aicr("bundle", *flags, "-o", folder).code == 0
        bundles.append(files_of(folder))

    assert answers == [["app", "db"]] * 2
    assert bundles[0] == bundles[1]


@pytest.mark.parametrize("more", [{}, {"format": "json", "snapshot.yaml": "stale"}])
def test_a_snapshot_that_upstream_kept_is_read(data, there, address, stored, tmp_path, more):
    stored({"snapshot.json": json.dumps(snapshot_document(READINGS))} | more)
    file = snapshot_file(tmp_path, READINGS)

    assert data.recipe("-s", address, *there).data() == data.recipe("-s", file).data()
    assert aicr("diff", "-b", address, "--target", file, *there).data()["changes"] == []


def test_a_diff_over_a_mebibyte_is_packed_and_read_back(sandbox, there, address, stored, tmp_path):
    small = snapshot_file(tmp_path, READINGS).rename(tmp_path / "small")
    large = snapshot_file(tmp_path, {"OS.grub": {"a": "é" * 600_000}})
    command = ("diff", "-b", small, "--target", large)

    assert aicr(*command, "-o", address, *there).code == 0

    assert list(stored()["binaryData"]) == ["snapshot.yaml.xz"]
    read_back = config_maps.read(Connection(str(sandbox.kubeconfig)), address)
    assert read_back.decode() == aicr(*command).out


def test_what_does_not_fit_even_packed_leaves_the_old_document(sandbox, address):
    connection, noise = Connection(str(sandbox.kubeconfig)), random.Random(1).randbytes(1_050_000)
    largest = "x" * 1_040_000
    config_maps.write(connection, address, largest, component="snapshot", style="yaml")

    with raises(InvalidInputError, "too-large", at=address):
        config_maps.write(connection, address, noise.hex(), component="snapshot", style="yaml")

    assert config_maps.read(connection, address).decode() == largest


@pytest.mark.parametrize(
    ("content", "labels"), [({"snapshot.yaml": "theirs"}, None), ({"settings": "theirs"}, OURS)]
)
def test_anothers_data_is_not_overwritten(data, there, address, stored, content, labels):
    before = stored(content, labels)

    data.recipe("-o", address, *there).fails_with("foreign-config-map", at=address)

    assert stored() == before


@pytest.mark.parametrize(
    ("content", "code", "problem", "name"),
    [
        (None, 3, "no-such-config-map", "context"),
        ({"recipe": "x"}, 2, "missing-key", "recipe"),
        ({"format": "table", "snapshot.txt": "x"}, 2, "wrong-format", "table"),
        ({"snapshot.yaml": "a: 1\na: 2"}, 2, "duplicate-key", "/kept:2"),
    ],
)
def test_what_cannot_be_read_is_named(data, there, address, stored, content, code, problem, name):
    if content:
        stored(content)

    data.recipe("-s", address, *there).fails_with(problem, naming=[address, name], exit_code=code)


@pytest.mark.parametrize(
    "address", ["cm://name", "cm://a/b/c", "cm://a/../b", "cm://A/b", "cm:///b"]
)
def test_a_bad_address_sends_no_request(data, wire, address):
    data.recipe("-o", address, "-k", wire.kubeconfig).fails_with("invalid-name", at=address)

    assert wire.seen == []

import errno
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from aicr.clients.oci import client
from aicr.clients.oci.references import Layout, Transport
from aicr.core import errors
from support.commands import files_of
from support.errors import raises
from support.registry import push_files


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my layout"


def push(root, tag, content=None):
    files = {"a": (content or tag).encode()}
    return push_files(files, Layout(root, tag), Transport(), artifact_type="a/b")


def pull(root, tag="", digest=""):
    return client.pull(Layout(root, tag, digest), Transport()).files["a"].decode()


def test_a_tag_moves_and_the_others_stay(root):
    first = push(root, "v1")
    assert pull(root) == "v1"
    push(root, "v2")
    push(root, "v1", "again")

    assert [pull(root, "v1"), pull(root, "v2"), pull(root, digest=first)] == ["again", "v2", "v1"]
    with raises(errors.NotFoundError, "unknown-tag", naming="v1, v2"):
        pull(root)


def test_what_another_tool_wrote_in_the_index_stays(root):
    push(root, "v1")
    index = json.loads((root / "index.json").read_text()) | {"annotations": {"by": "another"}}
    index["manifests"][0]["platform"] = {"os": "linux", "architecture": "arm64"}
    (root / "index.json").write_text(json.dumps(index))

    push(root, "v2")

    after = json.loads((root / "index.json").read_text())
    assert after | {"manifests": after["manifests"][:1]} == index


def test_writers_at_the_same_time_lose_no_tag(root):
    tags = [f"v{number}" for number in range(8)]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda tag: push(root, tag), tags))

    assert [pull(root, tag) for tag in tags] == tags


@pytest.mark.parametrize("writes", range(4))
def test_a_full_disk_leaves_it_as_it_was(root, monkeypatch, writes):
    push(root, "v1")
    beside = set(root.parent.iterdir())

    def fsync(_descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    for folder in (root, root.with_name("new")):
        room = iter(range(writes))
        with raises(errors.InvalidInputError, "unwritable", naming=os.strerror(errno.ENOSPC)):
            push(folder, "v1", "lost")

    assert (pull(root, "v1"), set(root.parent.iterdir())) == ("v1", beside)
    assert list(root.rglob(".aicr-*")) == []


def test_a_folder_of_the_users_is_left_alone(root):
    root.mkdir()
    (root / "index.json").write_text("mine")

    with raises(errors.ConflictError, "not-a-layout"):
        push(root, "v1")
    with raises(errors.InvalidInputError, "not-a-layout", naming="oci-layout:"):
        pull(root)
    assert files_of(root) == {"index.json": b"mine"}


def test_a_damaged_or_missing_blob_is_refused(root):
    push(root, "v1")
    layer = max((root / "blobs/sha256").iterdir(), key=lambda path: path.stat().st_size)

    layer.write_bytes(layer.read_bytes() + b"\0")
    with raises(errors.ConflictError, "digest-mismatch"):
        pull(root)
    layer.unlink()
    with raises(errors.NotFoundError, "missing", naming=f"blobs/sha256/{layer.name}"):
        pull(root)


@pytest.mark.skipif(not shutil.which("skopeo"), reason="skopeo is not installed")
def test_skopeo_copies_it_to_a_registry_and_back_with_its_digest(root, registry):
    digest, back = push(root, "v1"), root.with_name("back")
    remote, copy = f"docker://{registry.host}/copied:v1", ["skopeo", "--insecure-policy", "copy"]

    subprocess.run([*copy, "--dest-tls-verify=false", f"oci:{root}:v1", remote], check=True)
    subprocess.run([*copy, "--src-tls-verify=false", remote, f"oci:{back}:v1"], check=True)

    for source in (registry.reference("copied:v1"), Layout(back, "v1")):
        assert client.pull(source, registry.transport) == (digest, "a/b", {"a": b"v1"})

import json
import shutil
import subprocess
from tarfile import CHRTYPE, DIRTYPE, LNKTYPE, SYMTYPE

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.clients.oci import artifacts, rootfs
from aicr.clients.oci.images import ARCHITECTURE, ImageStore
from aicr.clients.oci.references import Reference, Transport
from aicr.clients.oci.registry import Repository
from aicr.core.errors import AicrError, InvalidInputError, NotFoundError, UnauthorizedError
from support.errors import raises
from support.images import image, layer, layout_with, local_store
from support.registry import Registry, docker_config

APP = image(layer(("bin/app", b"one")), Entrypoint=["/bin/app"])


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AICR_CACHE_DIR", str(tmp_path / "cache"))


def tree_of(root):
    return {
        str(each.relative_to(root)): each.readlink() if each.is_symlink() else each.read_bytes()
        for each in root.rglob("*")
        if each.is_symlink() or not each.is_dir()
    }


def test_layers_add_replace_and_hide_files(tmp_path):
    lower = layer(("a/old", b"1"), ("b/gone", b"2"), ("b/kept", b"3"), ("c/file", b"4"))
    upper = layer(
        ("a/new", b"5"),
        ("a/.wh..wh..opq", b""),
        ("b/.wh.gone", b""),
        ("c", b"6"),
        ("./b/same", LNKTYPE, "b/kept"),
        ("null", CHRTYPE, ""),
    )

    for each in (lower, upper):
        rootfs.apply_layer(tmp_path, each)

    assert tree_of(tmp_path) == {"a/new": b"5", "b/kept": b"3", "b/same": b"3", "c": b"6"}
    assert (tmp_path / "c").stat().st_mode & 0o7777 == 0o755


def test_a_path_through_a_link_stays_in_the_image(tmp_path):
    rootfs.apply_layer(tmp_path, layer(("var/run", SYMTYPE, "/run"), ("var/run/pid", b"1")))

    assert (tmp_path / "run/pid").read_bytes() == b"1"


STEPS = st.sampled_from(["a", "b", "..", "outside", "kept", ".wh.kept", ".wh..wh..opq", ".wh.."])
PATHS = st.tuples(st.sampled_from(["", "/", "@"]), st.lists(STEPS, min_size=1, max_size=3))
KINDS = st.sampled_from([None, DIRTYPE, SYMTYPE, SYMTYPE, LNKTYPE])


@given(st.lists(st.lists(st.tuples(PATHS, KINDS, PATHS), max_size=5), max_size=3))
def test_no_layer_reads_or_writes_outside_its_folder(tmp_path_factory, layers):
    home = tmp_path_factory.mktemp("layers")
    root, kept = home / "root", home / "outside/kept"
    root.mkdir()
    kept.parent.mkdir()
    kept.write_bytes(b"mine")

    def spelt(path):
        return path[0].replace("@", f"{home}/") + "/".join(path[1])

    for each in layers:
        entries = [
            (spelt(n), kind, spelt(to)) if kind else (spelt(n), b"x") for n, kind, to in each
        ]
        try:
            rootfs.apply_layer(root, layer(*entries))
        except InvalidInputError:
            break

    assert kept.stat().st_nlink == 1
    shutil.rmtree(root)
    assert sorted(home.rglob("*")) == [kept.parent, kept]
    assert kept.read_bytes() == b"mine"


@pytest.mark.parametrize("data", [b"not a tar", layer(("a", b"x" * 9000))[:2000]])
def test_a_damaged_layer_is_refused_and_nothing_is_cached(tmp_path, data):
    store = local_store(layout_with(tmp_path / "images", {"example.com/a:1": image(data)}))

    with raises(InvalidInputError, "invalid-layer"):
        store.get("example.com/a:1")
    assert list((tmp_path / "cache/images").iterdir()) == []


def test_a_layout_that_skopeo_wrote_is_read_by_name_and_by_digest(tmp_path):
    if not shutil.which("skopeo"):
        pytest.skip("skopeo is not on PATH")
    first, name = layout_with(tmp_path / "first", {"app": APP}), "docker.io/library/app:1"
    copy = ["skopeo", "--insecure-policy", "copy", f"oci:{first}:app", f"oci:{tmp_path}/b:{name}"]
    subprocess.run(copy, check=True, capture_output=True)
    (entry,) = json.loads((tmp_path / "b/index.json").read_text())["manifests"]
    store = local_store(tmp_path / "b")

    for reference in ("app:1", f"example.com/other:2@{entry['digest']}"):
        found = store.get(reference)
        assert tree_of(found.root) == {"bin/app": b"one"}
        assert found.defaults.entrypoint == ("/bin/app",)
    with raises(NotFoundError, "image-not-local"):
        store.get("app:2")


def test_a_folder_that_is_no_layout_is_refused(tmp_path):
    with raises(InvalidInputError, "not-a-layout", at=str(tmp_path)):
        local_store(tmp_path)


def test_a_pull_takes_this_platform_with_the_users_login_and_is_cached(tmp_path, monkeypatch):
    other = image(layer(("bin/app", b"other")), architecture="s390x")
    entries = [
        {"mediaType": artifacts.MANIFEST, "digest": each.digest, "size": len(each.manifest)}
        | {"platform": {"os": "linux", "architecture": architecture}}
        for each, architecture in ((other, "s390x"), (APP, ARCHITECTURE))
    ]
    store = ImageStore(None, Transport(), pulls=True)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with Registry(password=True) as registry:
        name = f"{registry.host}/team/app:1"
        with pytest.raises(UnauthorizedError):
            store.get(name)
        docker_config(tmp_path, registry.host)
        repository = Repository(Reference(registry.host, "team/app"), Transport(plain_http=True))
        repository.put(other, "s390x")
        repository.put(APP, "")
        index = artifacts.encode(artifacts.empty_index() | {"manifests": entries})
        repository._put_manifest("1", artifacts.INDEX, index)

        with raises(AicrError, "image-not-local"):
            local_store(None).get(name)
        with raises(NotFoundError, "wrong-platform"):
            store.get(name.replace("app:1", "app:s390x"))
        assert store.would_pull(name)
        assert tree_of(store.get(name).root) == {"bin/app": b"one"}

    assert not store.would_pull(name)
    assert tree_of(local_store(None).get(name).root) == {"bin/app": b"one"}

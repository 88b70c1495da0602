import stat
from pathlib import Path

import pytest

from support.commands import aicr, bundled, files_of

DROP_APP = ("--set", "app:enabled=false")


def test_the_folder_equals_a_fresh_bundle(data, tmp_path):
    data.bundle()

    data.bundle(*DROP_APP)

    fresh = bundled(tmp_path / "fresh", *data.flags, "--service=acme", *DROP_APP)
    assert files_of(data.output) == files_of(fresh.root)
    assert {p.name for p in data.output.iterdir()} == {p.name for p in fresh.root.iterdir()}


def test_the_users_files_and_terraform_state_are_untouched(data):
    data.bundle()
    mine = {"terraform.tfstate": b"state", "001-app/notes.txt": b"notes"}
    for path, content in mine.items():
        (data.output / path).write_bytes(content)

    bundle = data.bundle(*DROP_APP, "--force")

    assert mine.items() <= files_of(data.output).items()
    bundle.warns_of("folder-kept", at="001-app")


@pytest.mark.parametrize("name", ["README.md", "checksums.txt"])
def test_a_file_of_the_users_is_never_overwritten(data, name):
    data.output.mkdir()
    (data.output / name).write_text("mine")

    data.try_bundle("--force").fails_with("foreign-file", at=name)
    assert files_of(data.output) == {name: b"mine"}


def test_an_edited_file_needs_force(data):
    file = data.bundle().folder("app") / "values.yaml"
    file.write_text("edited: true\n")
    before = files_of(data.output)

    data.try_bundle("--set=db:a=1").fails_with("file-edited", at=file, naming="--force")
    assert files_of(data.output) == before
    assert data.bundle("--force").values("app") == {}


def test_edited_cluster_values_follow_their_release_through_every_run(data):
    (data.bundle().folder("db") / "cluster-values.yaml").write_text("# Mine.\nsize: 3\n")

    for flags in (DROP_APP, (*DROP_APP, "--force"), ()):
        bundle = data.bundle(*flags)

        assert (bundle.folder("db") / "cluster-values.yaml").read_text() == "# Mine.\nsize: 3\n"


@pytest.mark.parametrize("dynamic", [(), ("--dynamic=db:size",)])
def test_only_an_edit_that_hides_a_changed_value_is_warned_of(data, dynamic):
    folder = data.bundle("--set=db:size=1", *dynamic).folder("db")
    (folder / "cluster-values.yaml").write_text("size: 3\n")

    assert "warning" not in data.bundle("--set=db:size=1", "--set=db:other=1", *dynamic).notes
    data.bundle("--set=db:size=2", *dynamic).warns_of("edits-hide-values", naming="size")


def test_edited_cluster_values_of_a_dropped_component_need_force(data):
    (data.bundle().folder("app") / "cluster-values.yaml").write_text("size: 3\n")

    data.try_bundle(*DROP_APP).fails_with("file-edited", at="001-app/cluster-values.yaml")


def test_a_newly_dynamic_value_is_not_lost_to_a_kept_file(data):
    data.values("a: 1\nb: 2")
    (data.bundle("--dynamic=app:a").folder("app") / "cluster-values.yaml").write_text("c: 3\n")
    assert data.try_bundle("--dynamic=app:a").code == 0

    data.try_bundle("--dynamic=app:a", "--dynamic=app:b").fails_with("dynamic-value-lost")


def test_nothing_is_written_through_a_link(data, tmp_path):
    outside = data.bundle().folder("app").rename(tmp_path / "outside")
    (data.output / "001-app").symlink_to(outside)
    before = files_of(outside)

    data.try_bundle(*DROP_APP, "--force").fails_with("path-blocked", at="001-app")
    assert files_of(outside) == before


def test_a_listed_path_outside_the_folder_is_never_removed(data, tmp_path):
    (tmp_path / "precious").write_text("x")
    with (data.bundle().root / "checksums.txt").open("a") as listing:
        listing.write(f"{'0' * 64}  ../precious\n")

    data.try_bundle("--force").fails_with("path-outside-bundle", naming="../precious")
    assert (tmp_path / "precious").exists()


@pytest.mark.parametrize("failing_move", [1, 4, 12])
def test_an_interrupted_run_leaves_the_earlier_bundle(data, monkeypatch, failing_move):
    (data.bundle().folder("db") / "cluster-values.yaml").write_text("size: 3\n")
    before, moves, rename = files_of(data.output), iter(range(1000)), Path.rename

    def interrupted(source, target):
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)

    assert data.try_bundle(*DROP_APP).code == 9
    assert files_of(data.output) == before


def test_only_the_data_files_that_are_used_are_copied_and_none_is_private(data):
    data.values("a: 1")
    for path in (".env", ".git/config", "components/db/values.yaml"):
        data.write(path, "secret: 1")
    (data.root / "components/app/values.yaml").chmod(0o600)
    data.write("ordinary", "")

    root = data.bundle().root

    assert set(files_of(root / "data")) == {"registry.yaml", "components/app/values.yaml"}
    file_mode, folder_mode = ((data.root / p).stat().st_mode for p in ("ordinary", "components"))
    for path in (root, *root.rglob("*")):
        wanted = folder_mode if path.is_dir() or path.suffix == ".sh" else file_mode
        assert stat.S_IMODE(path.stat().st_mode) == stat.S_IMODE(wanted), path


def test_a_recipe_in_the_folder_does_not_lose_components_to_its_own_bundle(data):
    recipe = data.bundle().root / "recipe.yaml"
    again = ("bundle", *data.flags, "-r", recipe, "-o", data.output)
    assert aicr(*again).code == 0

    aicr(*again, *DROP_APP).fails_with("overwrites-input", at=recipe)

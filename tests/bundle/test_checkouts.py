"""A bundle that went through Git, Finder or Explorer."""

import shutil
import subprocess

import pytest

from aicr.bundles.verify import verify
from support.commands import aicr, files_of

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"


def through_git(root, clone):
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add"], ["clone", ".", clone]):
        subprocess.run([*git, *words], cwd=root, check=True, capture_output=True)
    return clone


def with_manifest(data):
    data.write("a.yaml", MANIFEST)
    data.acme({"name": "app", "manifestFiles": ["a.yaml"]})
    return data.bundle()


@needs_git
def test_git_converts_nothing(data, tmp_path):
    clone = through_git(with_manifest(data).root, tmp_path / "clone")

    assert verify(clone).problems == verify(data.output).problems == []


@needs_git
def test_a_converted_bundle_gets_one_message_and_bundling_again_repairs_it(data, tmp_path):
    fresh = files_of(with_manifest(data).root)
    (data.output / ".gitattributes").unlink()
    data.output = through_git(data.output, tmp_path / "clone")

    (problem,) = verify(data.output).problems
    assert problem.code == "line-ends-converted"

    data.bundle()
    assert fresh.items() <= files_of(data.output).items()


def test_an_edit_is_not_taken_for_a_conversion(data):
    values = data.bundle().folder("app") / "values.yaml"
    values.write_bytes(b"a: 1\r\n")

    aicr("verify", data.output).fails_with("file-changed", at=values)
    data.try_bundle().fails_with("file-edited", at=values)


def test_the_users_own_gitattributes_stays(data):
    data.output.mkdir()
    (data.output / ".gitattributes").write_text("* eol=lf\n")

    for flags in ((), ("--set=app:a=1", "--force")):
        data.bundle(*flags)

        assert (data.output / ".gitattributes").read_text() == "* eol=lf\n"
        assert verify(data.output).problems == []


def test_litter_fails_no_verification_and_changes_no_release(data, helm):
    bundle = with_manifest(data)
    command = [helm, "template", bundle.folder("app-post")]
    clean = subprocess.run(command, capture_output=True, check=True).stdout
    for folder in (bundle.root, *filter(lambda each: each.is_dir(), list(bundle.root.rglob("*")))):
        for name in (".DS_Store", "._a.yaml", "Thumbs.db", "desktop.ini", "a.yaml:Zone.Identifier"):
            (folder / name).write_bytes(b"\0\1{{")
    for path in (".git/HEAD", ".gitignore", "007-gone/.DS_Store"):
        (bundle.root / path).parent.mkdir(exist_ok=True)
        (bundle.root / path).touch()

    assert verify(bundle.root).problems == []
    assert subprocess.run(command, capture_output=True, check=True).stdout == clean
    assert "warning" not in data.bundle("--set=app:enabled=false").notes.replace("warning: db", "")
    assert not (bundle.root / "001-app").exists()


@pytest.mark.parametrize(
    "path", [".sourceignore", "001-app/.git/HEAD", "007-new/values.yaml", ".DS_Store/a.yaml"]
)
def test_what_a_deployer_could_read_is_still_a_fault(data, path):
    file = data.bundle().root / path
    file.parent.mkdir(exist_ok=True)
    file.touch()

    assert len(verify(data.output).problems) == 1


def test_litter_that_helm_is_not_told_to_ignore_is_a_fault(data):
    chart = with_manifest(data).folder("app-post")
    (chart / ".helmignore").write_text("")
    (chart / "manifests/.DS_Store").touch()

    places = [each.at.source for each in verify(data.output).problems]

    assert str(chart / "manifests/.DS_Store") in places

"""The commands that read a bundle, given a reference in place of a folder."""

import json
import tempfile
from urllib.parse import unquote

import pytest

from aicr.bundles.locations import opened
from aicr.clients.oci import artifacts, references
from aicr.clients.oci.references import Transport
from support.checking import workload
from support.commands import aicr, files_of
from support.deploying import site_for
from support.registry import push_files

pytestmark = pytest.mark.slow

HTTP = Transport(plain_http=True)


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def pushed(root, name):
    target = references.parse(str(name))
    return push_files(files_of(root), target, HTTP, artifact_type=artifacts.BUNDLE)


def common(checking):
    return ("--charts", checking.charts, "--offline", *checking.data.flags)


def test_an_opened_bundle_has_runnable_scripts_and_is_gone_afterwards(data, registry, temporary):
    folder, name = data.bundle().root, str(registry.reference("opened:v1"))
    pushed(folder, name)

    with opened(name, HTTP) as root:
        assert files_of(root) == files_of(folder)
        assert (root / "deploy.sh").stat().st_mode & 0o100
    with opened(str(folder), HTTP) as root:
        assert root == folder

    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("is_under_the_current_folder", [False, True])
def test_check_names_files_by_the_reference_in_every_format(
    checking, tmp_path, temporary, monkeypatch, is_under_the_current_folder
):
    checking.component("app", files={"values.yaml": "replicas: 1"}, values={"replicsa": 2})
    name, page = f'oci-layout:{tmp_path}/a "<b>:v1', tmp_path / "page.html"
    digest = pushed(checking.bundle(), name)
    monkeypatch.chdir(tmp_path if is_under_the_current_folder else checking.charts)

    text = aicr("check", name, "--previous", name, *common(checking), "--report", page)
    sarif = aicr("check", name, *common(checking), "--format=sarif")

    assert f"at {name}/001-app/values.yaml:" in text.out
    assert text.err.count(f"{name} is {digest}\n") == 1
    (place,) = json.loads(sarif.out)["runs"][0]["results"][0]["locations"]
    uri = place["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == f"{name}/001-app/values.yaml"
    assert "&lt;b&gt;:v1" in page.read_text()
    assert '"<b>' not in page.read_text()
    assert str(temporary) not in text.out + text.err + sarif.out + page.read_text()


def test_plan_compares_two_tags_as_it_does_their_folders(checking, registry):
    names, folders = [registry.reference(f"planned:v{n}") for n in (1, 2)], []
    for name in names:
        checking.component("app", workload("Deployment", "app"), values={"size": name.tag})
        folders.append(checking.bundle(into=name.tag))
        pushed(folders[-1], name)

    result = aicr("plan", *names, "--plain-http", *common(checking))

    assert (result.code, result.out) == (0, aicr("plan", *folders, *common(checking)).out)
    assert "size" in result.out


def test_upgrade_check_compares_two_tags_as_it_does_their_folders(checking, registry, temporary):
    names, folders = [registry.reference(f"rated:v{n}") for n in (1, 2)], []
    for name in names:
        checking.component("app", values={"fullnameOverride": name.tag})
        folders.append(checking.bundle(into=name.tag))
        pushed(folders[-1], name)
    flags = ("--format=json", *checking.data.flags)

    pulled = aicr("upgrade-check", "--from", names[0], "--to", names[1], "--plain-http", *flags)
    local = aicr("upgrade-check", "--from", folders[0], "--to", folders[1], *flags)

    assert (pulled.code, local.code) == (2, 2)
    assert f"{names[0]} is sha256:" in pulled.err
    assert "identity-changed" in pulled.out
    renamed = {"from": str(names[0]), "to": str(names[1])}
    assert json.loads(pulled.out) == json.loads(local.out) | renamed
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("command", ["deploy", "undeploy"])
def test_a_changed_script_is_refused_by_its_reference(data, registry, temporary, command):
    root, name = data.bundle().root, registry.reference("changed:v1")
    (root / f"{command}.sh").write_text("exit 0")
    pinned = name._replace(digest=pushed(root, name))

    result = aicr(command, pinned, "--plain-http")

    code = "file-changed" if command == "deploy" else "edited-script"
    result.fails_with(code, at=f"{pinned}/{command}.sh")
    assert " is sha256:" not in result.err
    assert list(temporary.iterdir()) == []


@pytest.mark.cluster
def test_a_stack_is_installed_watched_and_removed_from_a_registry(
    cluster, data, repository, registry, monkeypatch
):
    with site_for(cluster, data, repository, monkeypatch) as site:
        site.bundle()
        name = registry.reference("deployed:v1")
        digest, site.root = pushed(site.root, name), name
        flags = (name, "--plain-http", "--kubeconfig", cluster.sandbox.kubeconfig)

        deployed = site.deploy("--yes", "--plain-http")
        assert deployed.code == 0, deployed.err
        assert len(site.listed("deployments", "/apis/apps/v1")) == 2
        watched = aicr("status", *flags, *data.flags, "--fail-on-drift")
        monkeypatch.setenv("AICR_VALIDATOR_IMAGE_TAG", "v1")
        validated = aicr("validate", "--bundle", *flags, *data.flags, "--no-probe")
        removed = aicr("undeploy", *flags, "--yes")

        assert (watched.code, removed.code) == (0, 0), watched.err + removed.err
        assert site.listed("deployments", "/apis/apps/v1") == []
    assert validated.code == 0, validated.err
    validated.warns_of("unused-option", at="AICR_VALIDATOR_IMAGE_TAG")
    for result in (deployed, watched, validated, removed):
        assert f"{name} is {digest}" in result.err
        assert "/temporary/" not in result.out + result.err


@pytest.mark.cluster
def test_an_upgrade_is_rehearsed_between_two_tags(checking, registry, tmp_path):
    old, new = (registry.reference(f"rehearsed:v{n}") for n in (1, 2))
    for name in (old, new):
        checking.component("app", workload("Deployment", name.tag))
        pushed(checking.bundle(), name)
    flags = ("--from", old, "--format=json", "--report", tmp_path / "page.html")

    result = aicr("rehearse", new, "--plain-http", *common(checking), *flags)

    assert result.data()["bundle"] == str(new)
    assert f"Installing {old} ..." in result.err
    assert f"Rehearsal of {new}" in (tmp_path / "page.html").read_text()

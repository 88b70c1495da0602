"""`aicr bundle` to a registry or a layout."""

import subprocess

import pytest

from aicr import __version__
from aicr.clients.oci import artifacts, client
from aicr.core.errors import InvalidInputError
from support.commands import aicr, files_of
from support.errors import raises
from support.registry import PASSWORD, Registry


def bundle_to(data, output, *flags):
    return aicr("bundle", "-o", output, *data.flags, "--service=acme", *flags)


def test_every_destination_gets_the_folders_files_and_one_digest(data, tmp_path, monkeypatch):
    refs, digests = tmp_path / "digest", set()
    with Registry(password=True) as registry:
        monkeypatch.setenv("DOCKER_CONFIG", str(registry.docker_config))
        remote = registry.reference("stack")
        for output in (remote, f"{remote}:v2", f"oci-layout:{tmp_path}/layout"):
            transport = f"--plain-http={str(output).startswith('oci://')}"
            result = bundle_to(data, output, transport, "--image-refs", refs, "--debug")
            assert result.code == 0, result.err
            assert PASSWORD not in result.err
            digests.add(refs.read_text())
        pulled = client.pull(remote._replace(tag=__version__), registry.transport)

    assert digests == {f"{pulled.digest}\n"}
    assert pulled.files == files_of(data.bundle().root)


def test_helm_pulls_an_argocd_helm_bundle_that_still_verifies(data, registry, helm, tmp_path):
    remote = registry.reference("charts/stack:1.2.3_b4")
    result = bundle_to(data, remote, "--plain-http", "-d", "argocd-helm")
    assert result.code == 0, result.err

    pull = [helm, "pull", remote.url, "--version=1.2.3+b4", "--plain-http", "--untar"]
    subprocess.run(pull, cwd=tmp_path, check=True)

    assert aicr("verify", tmp_path / "stack").code == 0
    assert files_of(tmp_path / "stack") == client.pull(remote, registry.transport).files


def test_the_largest_file_of_a_chart_is_one_that_helm_loads(registry, helm):
    remote = registry.reference("large:1.0.0")
    files = {"Chart.yaml": b"{apiVersion: v2, name: large, version: 1.0.0}", "a": bytes(5 << 20)}
    client.put(artifacts.of_chart(files), remote, registry.transport)

    subprocess.run([helm, "template", remote.url, "--version=1.0.0", "--plain-http"], check=True)

    with raises(InvalidInputError, "file-too-large", at="b", naming="5 MiB"):
        artifacts.of_chart(files | {"b": files["a"] + b"!"})
    with raises(InvalidInputError, "too-large", naming="100 MiB"):
        artifacts.of_chart(files | dict.fromkeys(map(str, range(19)), files["a"]))


@pytest.mark.parametrize(
    ("output", "refs", "code", "naming"),
    [
        ("oci://127.0.0.1", None, "invalid-reference", "oci://HOST/REPOSITORY"),
        ("oci:///stack", None, "invalid-reference", "''"),
        ("oci://127.0.0.1:99999/stack", None, "invalid-reference", "'127.0.0.1:99999'"),
        ("oci://127.0.0.1/Stack", None, "invalid-reference", "'Stack'"),
        ("oci://127.0.0.1/stack:1+2", None, "invalid-tag", "'1+2'"),
        ("oci://127.0.0.1/stack:", None, "invalid-tag", "--output"),
        ("oci://127.0.0.1/stack@sha256:abc", None, "invalid-digest", "--output"),
        (f"oci://127.0.0.1/stack@sha256:{'a' * 64}", None, "push-to-digest", "sha256:"),
        ("oci-layout:", None, "invalid-reference", "oci-layout:DIR"),
        ("oci-layout:absent/layout", None, "no-parent-folder", "absent"),
        ("oci-layout:.", None, "not-a-layout", "oci-layout:."),
        ("bundle", "digest", "unused-option", "--image-refs"),
        ("oci-layout:layout", "layout/digest", "inside-layout", "--image-refs"),
        ("oci-layout:layout", "absent/digest", "no-parent-folder", "--image-refs"),
        ("oci-layout:layout", "docker", "not-a-file", "docker"),
        ("oci-layout:layout", "recipe.yaml", "overwrites-input", "recipe.yaml"),
    ],
)
def test_a_bad_destination_is_refused_before_the_recipe_is_read(
    tmp_path, monkeypatch, output, refs, code, naming
):
    monkeypatch.chdir(tmp_path)
    flags = ("--image-refs", refs) if refs else ()

    aicr("bundle", "--recipe=recipe.yaml", "-o", output, *flags).fails_with(code, naming=naming)

    assert [each.name for each in tmp_path.iterdir()] == ["docker"]


def test_a_failed_push_writes_no_digest(data, front, tmp_path):
    front.rule = lambda _: (403, {}, b"")

    flags = ("--plain-http", "--image-refs", tmp_path / "digest")
    bundle_to(data, front.reference("stack:v1"), *flags).fails_with(
        "no-credentials", naming="403", exit_code=4
    )

    assert not (tmp_path / "digest").exists()

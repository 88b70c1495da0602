import shutil
from pathlib import Path

import pytest

from support.commands import aicr, files_of
from support.registry import Registry
from support.signing import key_pair

pytestmark = pytest.mark.slow

WITH_A_RECIPE = {"recipe": {"output": {"path": "recipe.yaml"}}, "input": {"recipe": "recipe.yaml"}}


def build(*args):
    result = aicr("build", "clusters", *args)
    assert result.code == 0, result.err
    return result.err


def by_single_commands(folder, monkeypatch):
    for config in sorted(folder.absolute().glob("clusters/*/cluster.yaml")):
        with monkeypatch.context() as patch:
            patch.chdir(config.parent)
            for command in ("recipe", "bundle"):
                result = aicr(command, "--config", config.name)
                assert result.code == 0, result.err
    return files_of(folder / "clusters")


def test_the_example_gives_the_bytes_of_recipe_and_bundle(request, tmp_path, monkeypatch):
    for name in ("built", "single"):
        shutil.copytree(request.config.rootpath / "examples/many-clusters", tmp_path / name)
    monkeypatch.chdir(tmp_path / "built")

    assert "3 clusters: 3 written." in build("--jobs=1")
    assert files_of(Path("clusters")) == by_single_commands(tmp_path / "single", monkeypatch)


def test_a_shared_catalog_carries_no_warning_from_one_bundle_to_the_next(repo, monkeypatch):
    repo.write("catalog/overlays/stray.yaml", "a: 1")
    repo.cluster("a")
    repo.cluster("b", **WITH_A_RECIPE)
    repo.cluster("c", {"output": {"path": "recipe.json"}})
    by_single_commands(Path(), monkeypatch)

    notes = [Path(f"clusters/{name}/bundle/README.md").read_text() for name in "abc"]
    assert ["RecipeMetadata" in each for each in notes] == [True, False, True]
    assert "3 up to date" in build("--check", "--jobs=1")


def test_a_second_build_and_a_check_touch_nothing(repo):
    repo.cluster("a", **WITH_A_RECIPE)
    build()
    before = repo.state()

    assert build() == build("--check") == "1 cluster: 1 up to date.\n"
    assert repo.state() == before


def test_a_bundle_does_not_depend_on_how_its_config_was_reached(repo):
    repo.cluster("a", deployment={"set": ["app:size=1"], "setJson": ["app:size=2"]})

    assert "size is overridden by cluster.yaml:" in build()
    assert aicr("build", Path("clusters").absolute(), "--check").code == 0


def test_all_failures_are_listed_and_the_rest_is_built(repo):
    repo.cluster("a", **WITH_A_RECIPE, deployment={"set": ["ap:a=1"]})
    repo.cluster("b")
    repo.cluster("c", deployment={"setFile": ["app:a=absent.yaml"]})

    result = aicr("build", "clusters")

    result.fails_with("unknown-component", naming="'ap'", exit_code=3)
    result.fails_with("no-such-file", at="c/absent.yaml", exit_code=3)
    assert "1 written, 2 failed" in result.err
    assert aicr("verify", "clusters/b/bundle").code == 0
    assert list(files_of(Path("clusters/a"))) == ["cluster.yaml"]


def test_a_config_with_no_bundle_section_gives_a_recipe(repo):
    spec = {"recipe": {"output": {"path": "out/r.yaml"}}}
    repo.write("clusters/a.yaml", {"extends": "../base.yaml", "spec": spec})

    build()

    assert sorted(files_of(Path("clusters"))) == ["a.yaml", "out/r.yaml"]


@pytest.mark.parametrize(
    ("change", "code", "at"),
    [
        (lambda a: (a / "recipe.yaml").unlink(), "file-missing", "a/recipe.yaml"),
        (lambda a: (a / "recipe.yaml").write_text("{}"), "file-stale", "a/recipe.yaml"),
        (lambda a: shutil.rmtree(a / "bundle"), "file-missing", "a/bundle"),
        (lambda a: (a / "bundle/README.md").unlink(), "file-missing", "bundle/README.md"),
        (lambda a: (a / "bundle/deploy.sh").chmod(0o644), "file-stale", "bundle/deploy.sh"),
        (
            lambda a: (a / "bundle/001-app/values.yaml").write_text("a: 1"),
            "file-edited",
            "001-app/values.yaml",
        ),
    ],
)
def test_check_names_what_is_wrong_and_writes_nothing(repo, change, code, at):
    folder = repo.cluster("a", **WITH_A_RECIPE).parent
    build()
    change(folder)
    before = repo.state()

    result = aicr("build", "clusters", "--check")

    result.fails_with(code, at=at)
    assert "1 stale" in result.err
    assert repo.state() == before
    build("--force")
    build("--check")


def test_check_sees_a_change_in_a_parent(repo):
    repo.cluster("a")
    build()
    repo.base("bundle: {deployment: {set: ['app:a=1', 'db:enabled=false']}}")

    result = aicr("build", "clusters", "--check")

    result.fails_with("file-stale", at="001-app/values.yaml")
    result.fails_with("file-obsolete", at="002-db/values.yaml")


def test_edited_install_time_values_are_kept_and_are_not_stale(repo):
    repo.cluster("a", deployment={"dynamic": ["app:size"]})
    build()
    edited = repo.write("clusters/a/bundle/001-app/cluster-values.yaml", "size: 3\n")

    assert "1 up to date" in build("--check")
    build()
    assert edited.read_text() == "size: 3\n"


@pytest.mark.parametrize("deployer", ["helm", "argocd-helm"])
def test_an_artifact_is_read_back_and_compared(repo, deployer):
    def configure(name, value):
        output = {"target": f"oci-layout:../layout:1.0.0-{name}", "imageRefs": "digest"}
        deployment = {"deployer": deployer, "set": [f"app:a={value}"]}
        where = {"repo": "oci://example.com/stack"} if deployer != "helm" else {}
        repo.cluster(name, output=output, deployment=deployment | where)

    configure("a", 1)
    configure("b", 2)
    aicr("build", "clusters", "--check").fails_with("file-missing", at="layout:1.0.0-a")
    assert "2 written" in build()
    assert "2 up to date" in build()
    configure("b", 3)

    result = aicr("build", "clusters", "--check")
    result.fails_with("file-stale", at="layout:1.0.0-b", naming=".yaml")
    assert "1 up to date, 1 stale" in result.err
    Path("clusters/a/digest").unlink()
    assert "2 written" in build()
    build("--check")


def test_a_registry_is_pushed_to_once_and_one_that_cannot_be_read_is_no_pass(repo, monkeypatch):
    with Registry(password=True) as registry:
        output = {"target": f"oci://{registry.host}/stack:v1"}
        repo.cluster("a", output=output, registry={"plainHTTP": True})
        monkeypatch.setenv("DOCKER_CONFIG", str(registry.docker_config))
        aicr("build", "clusters", "--check").fails_with("file-missing", at="stack:v1")
        assert "1 written" in build()
        assert build() == build("--check") == "1 cluster: 1 up to date.\n"
        monkeypatch.delenv("DOCKER_CONFIG")

        aicr("build", "clusters", "--check").fails_with("no-credentials", exit_code=4)


@pytest.mark.parametrize("target", ["bundle", "oci-layout:bundle"])
def test_only_a_changed_bundle_is_signed_and_only_then_is_the_key_needed(repo, target, monkeypatch):
    def verified(pair):
        place = target.replace("bundle", "clusters/a/bundle")
        return aicr("verify", place, *pair.verifying_flags).code == 0

    monkeypatch.delenv("COSIGN_PASSWORD", raising=False)
    repo.base("bundle: {attestation: {enabled: true, signingKey: cosign.key}}")
    repo.cluster("a", output={"target": target})
    shutil.copy(key_pair().private, "cosign.key")
    build()
    assert verified(key_pair())
    Path("cosign.key").unlink()
    assert build() == build("--check") == "1 cluster: 1 up to date.\n"

    shutil.copy(key_pair("theirs").private, "cosign.key")
    build("--sign-again")
    assert verified(key_pair("theirs"))

    repo.cluster("a", output={"target": target}, deployment={"set": ["app:a=1"]})
    aicr("build", "clusters", "--check").fails_with(
        "file-stale", naming="bundle-attestation.sigstore.json"
    )
    build()
    assert verified(key_pair("theirs"))


def test_without_consent_a_keyless_cluster_fails_alone(repo, monkeypatch):
    monkeypatch.delenv("AICR_ASSUME_YES", raising=False)
    repo.cluster("a", attestation={"enabled": True})
    repo.cluster("b")

    result = aicr("build", "clusters")

    result.fails_with("needs-consent", naming="--yes")
    assert "1 written, 1 failed" in result.err

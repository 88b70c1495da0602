from pathlib import Path

import pytest

from support.commands import aicr


def test_other_files_and_those_of_bundles_are_not_configs(repo):
    config = repo.cluster("a", output={"target": "."}).read_text()
    repo.write("other/deployment.yaml", "kind: Deployment\n---\nkind: Service\nspec: {bundle: 1}")
    repo.write("other/template.yaml", "{{ if .Values.a }}\nb: {{ c }}")
    repo.write("other/tsconfig.json", {"extends": "./absent.json"})
    repo.write(".git/cluster.yaml", config)
    Path("other/round").symlink_to("..")
    assert aicr("build", ".").code == 0
    repo.write("clusters/a/001-app/notes.yaml", config)

    result = aicr("build", ".", "clusters", "clusters/a/cluster.yaml")

    assert (result.code, result.err) == (0, "1 cluster: 1 up to date.\n")


@pytest.mark.parametrize(
    ("text", "code", "naming"),
    [
        ("kind: AICRConfig\nspec: [", "syntax-error", ()),
        ("spec:\n  bundle:\n\toutput: 1", "syntax-error", "tab"),
        ("kind: AicrConfig\nspec: {bundle: {}}", "wrong-kind", "AicrConfig"),
        ("apiVersion: aicr.run/v1\nkind: AICRConfg\nspec: {bundle: {}}", "wrong-kind", "AICRConfg"),
        ("Kind: AICRConfig\nSpec: {}", "wrong-kind", ()),
        ("kind: Service\n---\nkind: AICRConfig", "second-document", ()),
        ("extends: ../base.yaml\nspec: {bundel: {}}", "wrong-kind", ()),
        ("kind: AICRConfig\nspec: {recipe: {criteria: {os: cos}}}", "missing-key", "shared: true"),
        ("kind: AICRConfig\nshared: true\nspec: {recipe: {dta: a}}", "unknown-key", "'dta'"),
    ],
)
def test_a_broken_config_fails_the_run_and_the_others_are_built(repo, text, code, naming):
    repo.cluster("a")
    repo.write("clusters/broken.YML", text)

    result = aicr("build", "clusters")

    assert result.fails_with(code, naming=naming).at.source == "clusters/broken.YML"
    assert "1 written, 1 failed" in result.err


@pytest.mark.parametrize("text", ["", "a: [", "kind: AICRConfig\nspec: {verify: {}}"])
def test_a_file_that_may_have_been_meant_is_skipped_aloud(repo, text):
    repo.cluster("a")
    repo.write("clusters/doubt.yaml", text)

    result = aicr("build", "clusters")

    assert result.code == 0
    result.warns_of("file-skipped", naming="clusters/doubt.yaml")


def test_a_link_to_nowhere_fails(repo):
    repo.cluster("a")
    Path("clusters/gone.yaml").symlink_to("absent.yaml")

    aicr("build", "clusters").fails_with("no-such-file", at="clusters/gone.yaml", exit_code=3)


@pytest.mark.parametrize(
    ("path", "code", "naming"),
    [
        ("catalog", "no-configs", "AICRConfig"),
        (".", "no-configs", "shared: true"),
        ("absent", "no-such-file", "absent"),
    ],
)
def test_finding_nothing_is_an_error(repo, path, code, naming):
    aicr("build", path).fails_with(code, naming=naming, exit_code=3)


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("../out", "../out/", "shared-output"),
        ("../out", "../link/out", "shared-output"),
        ("../out", "../out/inner", "nested-output"),
        ("../out", "oci-layout:../out:v1", "nested-output"),
        ("oci://127.0.0.1:1/a:v1", "oci://127.0.0.1:1/a:v1", "shared-output"),
    ],
)
def test_two_configs_cannot_share_an_output(repo, first, second, code):
    repo.cluster("a", output={"target": first})
    repo.cluster("b", output={"target": second})
    repo.cluster("c")
    Path("clusters/link").symlink_to(".")

    result = aicr("build", "clusters")

    result.fails_with(code, naming=["clusters/a/cluster.yaml", "clusters/b/cluster.yaml"])
    assert "1 written, 2 failed" in result.err
    assert not Path("clusters/out").exists()


def test_no_output_replaces_a_config_and_no_cluster_reads_anothers(repo):
    before = repo.cluster("a", {"output": {"path": "cluster.yaml"}}).read_text()
    repo.cluster("b", {"output": {"path": "recipe.yaml"}})
    repo.cluster("c", input={"recipe": "../b/recipe.yaml"})

    result = aicr("build", "clusters")

    result.fails_with("replaces-config", naming="clusters/a/")
    result.fails_with("reads-other-output", naming=["clusters/c/", "clusters/b/"])
    assert Path("clusters/a/cluster.yaml").read_text() == before

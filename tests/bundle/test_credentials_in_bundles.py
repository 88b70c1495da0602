"""A literal credential goes neither to Git nor to a registry, and elsewhere into one file."""

import json
import shutil
import stat
import subprocess

import pytest

from support.commands import aicr, bundled, files_of, load

EKS = ("--service=eks", "--accelerator=h100", "--os=ubuntu", "--intent=training")
PROXY = json.dumps([{"name": "HTTPS_PROXY", "value": "http://me:hunter-two@proxy:3128"}])
SLACK = "https://hooks.slack.com/services/T0/B0/hunter-three"
STOCK_CREDENTIALS = (
    "--set=kube-prometheus-stack:grafana.adminPassword=hunter-one",
    f"--set-json=gpu-operator:driver.env={PROXY}",
    f"--set=kube-prometheus-stack:alertmanager.config.global.slack_api_url={SLACK}",
)
PASSWORD = "--set=app:password=hunter-one"
REPO = "--repo=https://git.example.com/a.git"
SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  password: %s
"""


def holders(root):
    """The files that hold a credential, less their release's number."""
    return {p.lstrip("0123456789-") for p, data in files_of(root).items() if b"hunter" in data}


def shared(root):
    files = (each for each in root.rglob("*") if each.is_file())
    return [each for each in files if each.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]


@pytest.mark.parametrize("deployer", ["flux", "argocd", "argocd-helm", "fleet"])
def test_git_gets_none_and_the_error_names_the_charts_key(tmp_path, deployer):
    flags = ("-d", deployer, REPO, "--repo-path=a", "-o", tmp_path / "a")

    result = aicr("bundle", *EKS, *STOCK_CREDENTIALS, *flags)

    for key in ("grafana.admin.existingSecret", "driver.secretEnv", "Spec.configSecret"):
        result.fails_with("credential-published", naming=key)
    assert "hunter" not in result.err
    assert list(tmp_path.iterdir()) == []


def test_git_gets_no_file_to_fill_with_one(data):
    data.try_bundle("-d=flux", REPO, "--repo-path=a", "--dynamic=app:password").fails_with(
        "credential-published", naming="app:password"
    )


def test_a_registry_gets_none(data):
    output = "oci://127.0.0.1:1/a:1"

    aicr("bundle", *data.flags, "--service=acme", PASSWORD, "-o", output).fails_with(
        "credential-published", at="--set app:password"
    )


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_work_tree_gets_one_only_where_git_will_not_take_it(data, tmp_path):
    def git(*words):
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    data.try_bundle(PASSWORD).fails_with("credential-in-work-tree")
    assert not data.output.exists()

    data.bundle()
    git("add", "bundle")
    (tmp_path / ".gitignore").write_text("/bundle/\n")
    data.try_bundle(PASSWORD).fails_with("credential-in-work-tree")

    git("rm", "-r", "--cached", "bundle")
    assert holders(data.bundle(PASSWORD).root) == {"app/values.yaml"}


@pytest.mark.parametrize("deployer", ["helm", "helmfile", "terraform"])
def test_elsewhere_only_its_own_release_and_its_owner_get_it(tmp_path, deployer):
    bundle = bundled(tmp_path / "a", *EKS, *STOCK_CREDENTIALS, "-d", deployer)

    assert holders(bundle.root) == {"gpu-operator/values.yaml", "kube-prometheus-stack/values.yaml"}
    assert shared(bundle.root) == []
    assert "hunter" not in bundle.notes
    assert aicr("verify", bundle.root).code == 0


def test_the_modes_follow_a_credential_that_comes_and_goes(data):
    before = shared(data.bundle().root)
    (data.output / "002-db/cluster-values.yaml").write_text("a: 1\n")

    assert [each.name for each in shared(data.bundle(PASSWORD).root)] == []
    assert set(before) - set(shared(data.bundle().root)) == {
        data.output / "002-db/cluster-values.yaml"
    }
    assert shared(data.bundle("--dynamic=app:password").root) == []


def test_the_recipe_and_the_data_hold_none_and_cannot_be_bundled_without(data, tmp_path):
    data.values("# token: hunter-zero\npassword: hunter-one\n", overrides={"token": "hunter-two"})

    bundle = data.bundle()

    assert holders(bundle.root) == {"app/values.yaml"}
    again = ("--data", bundle.root / "data", "-r", bundle.root / "recipe.yaml")
    result = aicr("bundle", *again, "-o", tmp_path / "again")
    result.fails_with("masked-value", naming="app:password")
    result.fails_with("masked-value", naming="app:token")
    given = ("--set=app:password=hunter-one", "--set=app:token=hunter-two")
    assert bundled(tmp_path / "again", *again, *given).values("app") == bundle.values("app")


def test_one_that_was_overridden_reaches_git_in_no_file(data):
    data.values("password: hunter-one\n", overrides={"token": "hunter-two"})
    dropped = ("--set=app:password=null", "--set=app:token=null")

    assert holders(data.bundle("-d=flux", REPO, "--repo-path=a", *dropped).root) == set()


def test_one_in_a_manifest_counts_too(data):
    manifest = data.write("secret.yaml", SECRET % "hunter-one")
    data.acme({"name": "app", "manifestFiles": ["secret.yaml"]})

    data.try_bundle("-d=flux", REPO, "--repo-path=a").fails_with(
        "credential-published", at=f"{manifest}:5"
    )
    assert holders(data.bundle().root) == {"app-post/manifests/001-secret.yaml"}
    assert shared(data.output) == []


@pytest.mark.parametrize(
    ("expression", "rendered"),
    [
        ("{{ .Values.app.db.password }}", "hunter-one"),
        ("{{ toJson .Values.app.db | quote }}", "hunter-one"),
        ("{{ .Values.app.db.user }}", "someone"),
        ("{{ toJson .Values | quote }}", None),
    ],
)
def test_manifests_get_one_only_if_they_read_it(data, helm4, expression, rendered):
    data.write("secret.yaml", SECRET % expression)
    data.values("db: {user: someone, password: hunter-one}", manifestFiles=["secret.yaml"])
    chart = data.bundle().folder("app-post")

    result = subprocess.run([helm4, "template", chart], capture_output=True, text=True)

    assert ("hunter" in (chart / "values.yaml").read_text()) == (rendered == "hunter-one")
    assert (rendered in result.stdout) if rendered else result.returncode


def test_the_registry_can_say_that_a_value_is_none(data):
    data.app(notCredentials=["tokenizer"])
    flags = ("-d=flux", REPO, "--repo-path=a", "--set=app:tokenizer.startToken=BEGIN")

    assert "holdsCredentials" not in load(data.bundle(*flags).root / "stack.yaml")


@pytest.mark.parametrize("style", ["text", "json"])
def test_explain_prints_none(style):
    for component in ("gpu-operator", "kube-prometheus-stack"):
        result = aicr("explain", component, *EKS, *STOCK_CREDENTIALS, "-t", style)

        assert "[masked]" in result.out
        assert "hunter" not in result.out + result.err


def test_no_table_error_or_warning_prints_one(data):
    data.values("password: 0123450\n", overrides={"hook": SLACK, "token": "hunter-one"})
    query = ("query", *data.flags, "--service=acme", "--selector=.", "-t", "table")

    results = [
        aicr(*query),
        data.recipe("-t", "table"),
        data.try_bundle("--set=app:token.deeper=1"),
        data.try_bundle("--set", SLACK),
        data.try_bundle(),
    ]

    for result in results:
        assert "hunter" not in result.out + result.err
        assert "12345" not in result.out + result.err

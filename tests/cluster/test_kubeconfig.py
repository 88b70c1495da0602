import json
import subprocess
import sys

import pytest

from aicr.clients import programs
from aicr.clients.kube.connection import Connection
from support.accounts import authority, kubeconfig_with
from support.commands import aicr, load
from support.wire import kubeconfig_for

pytestmark = pytest.mark.cluster

REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
V1, V1BETA1 = (f"client.authentication.k8s.io/{version}" for version in ("v1", "v1beta1"))


def entry(file, section):
    return load(file)[f"{section}s"][0][section]


def identity(kubeconfig="", context=""):
    cluster = Connection(str(kubeconfig), context).open()
    return cluster.send("POST", REVIEWS, {})["status"]["userInfo"]


def agreed_identity(kubeconfig="", context=""):
    """Whom the API server takes us for, which must be whom it takes kubectl for."""
    command = [programs.find("kubectl"), f"--kubeconfig={kubeconfig}", f"--context={context}"]
    answer = subprocess.check_output([*command, "create", "--raw", REVIEWS, "-f-"], input=b"{}")
    theirs = json.loads(answer)["status"]["userInfo"]
    assert identity(kubeconfig, context) == theirs
    return theirs


def read_through(*flags):
    return aicr("diff", "-b", "cm://default/absent", "--target", "cm://default/absent", *flags)


@pytest.fixture
def server(sandbox):
    return entry(sandbox.kubeconfig, "cluster")


@pytest.fixture
def admin(sandbox):
    return entry(sandbox.kubeconfig, "user")


@pytest.fixture
def two_files(server, admin, tmp_path, monkeypatch):
    """Each has a context of its own name, and its own idea of the user `shared`."""
    for name in ("a", "b"):
        config = {
            "current-context": name,
            "clusters": [{"name": name, "cluster": server}],
            "users": [
                {"name": n, "user": admin | {"as": f"{n}-of-{name}"}} for n in (name, "shared")
            ],
            "contexts": [
                {"name": name, "context": {"cluster": name, "user": name}},
                {"name": f"{name}-shared", "context": {"cluster": "a", "user": "shared"}},
            ],
        }
        (tmp_path / name).write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/absent:{tmp_path}/a::{tmp_path}/b")


@pytest.fixture
def plugin(server, tmp_path):
    def write(script, version=V1, **fields):
        program = tmp_path / "my bin" / "login"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        entry = {"apiVersion": version, "command": "./my bin/login", "interactiveMode": "Never"}
        return kubeconfig_for(tmp_path / "config", server, {"exec": entry | fields})

    return write


def printing(version=V1, **status):
    return (
        f"echo '{json.dumps({'apiVersion': version, 'kind': 'ExecCredential', 'status': status})}'"
    )


@pytest.mark.usefixtures("two_files")
@pytest.mark.parametrize(
    ("context", "user"), [("", "a-of-a"), ("b", "b-of-b"), ("b-shared", "shared-of-a")]
)
def test_of_several_files_the_first_that_sets_something_wins(context, user):
    assert agreed_identity(context=context)["username"] == user


@pytest.mark.usefixtures("two_files")
def test_the_flag_replaces_the_variable(tmp_path):
    assert agreed_identity(tmp_path / "b")["username"] == "b-of-b"
    read_through("-k", tmp_path / "b", "--context", "a").fails_with(
        "unknown-context", at="--context", naming="'a'"
    )


@pytest.mark.usefixtures("two_files")
def test_an_unknown_context_gets_a_suggestion():
    read_through("--context", "b-shard").fails_with(
        "unknown-context", at="--context", naming="'b-shared'"
    )


def test_paths_are_relative_to_the_kubeconfig(sandbox, server, admin, tmp_path, monkeypatch):
    folder = tmp_path / "my clusters"
    folder.mkdir()
    (folder / "token").write_text(admin["token"] + "\n")
    cluster = {"server": server["server"], "certificate-authority": authority(sandbox, folder).name}
    kubeconfig_for(folder / "the config", cluster, {"tokenFile": "token"})
    monkeypatch.chdir(tmp_path)

    assert agreed_identity("my clusters/the config") == identity(sandbox.kubeconfig)


def test_impersonation_carries_groups_uid_and_extras(server, admin, tmp_path):
    extra = {"example.com/project": ["one", "two"]}
    user = admin | {"as": "ci", "as-uid": "7", "as-groups": ["x", "y"], "as-user-extra": extra}

    assert agreed_identity(kubeconfig_for(tmp_path / "config", server, user)) == {
        "username": "ci",
        "uid": "7",
        "groups": ["x", "y", "system:authenticated"],
        "extra": extra,
    }


@pytest.mark.parametrize("version", [V1, V1BETA1])
def test_a_plugin_gets_its_arguments_and_gives_a_token(sandbox, plugin, admin, version):
    script = f"""
        [ "$1,$REGION" = 'a b,north' ] || exit 1
        case $KUBERNETES_EXEC_INFO in *127.0.0.1*) {printing(version, **admin)};; esac
    """
    env = [{"name": "REGION", "value": "north"}]
    file = plugin(script, version, args=["a b"], env=env, provideClusterInfo=True)

    assert agreed_identity(file) == identity(sandbox.kubeconfig)


@pytest.mark.parametrize(("year", "runs_again"), [(2001, True), (2999, False)])
def test_a_plugin_runs_again_once_its_token_expires(plugin, admin, tmp_path, year, runs_again):
    answer = printing(**admin, expirationTimestamp=f"{year}-01-01T00:00:00.123456789Z")

    identity(plugin(f"echo >> '{tmp_path}/runs'; {answer}"))

    assert (len((tmp_path / "runs").read_text()) > 1) == runs_again


def test_a_plugin_cannot_read_what_is_piped_to_aicr(plugin):
    file = plugin('echo "it read [$(cat)]" >&2; exit 1')
    command = [sys.executable, "-m", "aicr", "diff", "-k", file, "-b", "cm://a/b", "--target", "-"]

    done = subprocess.run(command, input="x", capture_output=True, text=True, check=False)

    assert (done.returncode, "it read []" in done.stderr) == (4, True)


@pytest.mark.parametrize(
    ("script", "fields", "cause"),
    [
        ("echo 'the login has expired' >&2; exit 3", {}, ["3", "the login has expired"]),
        ("echo hello", {}, ["ExecCredential", V1]),
        (printing(V1BETA1, token="x"), {}, ["ExecCredential", V1]),
        (printing(), {}, ["token", "certificate"]),
        ("", {"command": "./absent", "installHint": "get it from ops"}, "get it from ops"),
        (printing(token="wrong"), {}, "401"),
    ],
)
def test_a_plugin_that_fails_is_exit_4_with_its_reason(plugin, script, fields, cause):
    code = "http-401" if cause == "401" else "credential-plugin-failed"

    read_through("-k", plugin(script, **fields)).fails_with(code, naming=cause, exit_code=4)


def test_a_server_that_the_authority_did_not_sign_is_refused(server, admin, tmp_path):
    file = kubeconfig_for(tmp_path / "config", {"server": server["server"]}, admin)

    read_through("-k", file).fails_with(
        "no-answer", naming="CERTIFICATE_VERIFY_FAILED", exit_code=6
    )


def test_without_a_usable_kubeconfig_no_address_is_guessed(tmp_path, monkeypatch):
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "empty").touch()
    (tmp_path / "wrong").write_text("kind: Config\nclusters: 3\n")

    read_through().fails_with("no-kubeconfig")
    read_through("-k", tmp_path / "empty").fails_with("no-context")
    read_through("-k", tmp_path / "wrong").fails_with("wrong-type", at="wrong:2")
    read_through("-k", tmp_path / "absent").fails_with("no-such-file", at="absent", exit_code=3)


def test_a_pod_uses_its_account_unless_it_has_a_kubeconfig(sandbox, tmp_path, monkeypatch):
    account = kubeconfig_with(sandbox, [], tmp_path)
    monkeypatch.setattr("aicr.clients.kube.kubeconfig._POD_ACCOUNT", tmp_path)
    authority(sandbox, tmp_path).rename(tmp_path / "ca.crt")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(sandbox.api.port))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))

    read_through().fails_with("no-service-account", exit_code=4)
    (tmp_path / "token").write_text(entry(account, "user")["token"])
    assert identity() == identity(account)
    assert Connection().open().credentials.is_in_cluster
    monkeypatch.setenv("KUBECONFIG", str(sandbox.kubeconfig))
    assert identity() == identity(sandbox.kubeconfig) != identity(account)

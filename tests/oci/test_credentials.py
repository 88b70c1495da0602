import base64
import json
import os
from urllib.parse import parse_qs, urlsplit

import pytest

from aicr.clients.oci import client
from aicr.clients.oci.credentials import Credential, credential_for
from aicr.clients.oci.references import Transport
from aicr.core.errors import UnauthorizedError
from support.commands import aicr
from support.errors import raises
from support.registry import PASSWORD, USERNAME, docker_config, push_files

pytestmark = pytest.mark.slow

HTTP = Transport(plain_http=True)
ENCODED = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
BASIC = f"Basic {ENCODED}"
HOST = "registry.example.com"


@pytest.fixture
def configure(docker):
    return lambda **config: (docker / "config.json").write_text(json.dumps(config))


@pytest.fixture
def helper(docker, monkeypatch):
    """Installs a credential helper, which notes its arguments and input."""
    monkeypatch.setenv("PATH", f"{docker}{os.pathsep}{os.environ['PATH']}")

    def install(name, answer, status=0):
        program = docker / f"docker-credential-{name}"
        program.with_suffix(".out").write_text(json.dumps(answer))
        program.write_text(f'#!/bin/sh\necho "$@" "$(cat)" >"$0.in"\ncat "$0.out"\nexit {status}\n')
        program.chmod(0o755)
        return program.with_suffix(".in")

    return install


@pytest.mark.parametrize(
    ("key", "host"),
    [
        (HOST, HOST),
        (f"https://{HOST}/v2/", HOST),
        ("https://index.docker.io/v1/", "docker.io"),
    ],
)
def test_a_host_is_found_under_any_of_its_spellings_and_no_other(configure, key, host):
    configure(auths={key: {"auth": ENCODED}})

    assert credential_for(host) == Credential(USERNAME, PASSWORD)
    assert PASSWORD not in repr(credential_for(host))
    assert (credential_for(f"{host}:5000"), credential_for(f"{host}.example.org")) == (None, None)


def test_a_hosts_helper_comes_before_the_store_and_that_before_the_file(configure, helper):
    asked = helper("own", {"Username": "<token>", "Secret": "refresh"})
    helper("store", {"Username": "u", "Secret": "stored"})
    auths = {"other.example.com": {"username": "u", "password": "filed"}}
    configure(credHelpers={HOST: "own"}, credsStore="store", auths=auths)

    assert credential_for(HOST) == Credential(identity_token="refresh")
    assert asked.read_text() == f"get {HOST}\n"
    assert credential_for("other.example.com").password == "stored"
    helper("store", "credentials not found in native keychain", status=1)
    assert credential_for("other.example.com").password == "filed"


@pytest.mark.parametrize(
    ("config", "problem", "name", "code"),
    [
        ({"credsStore": "absent"}, "helper-failed", "docker-credential-absent", 4),
        ({"credsStore": "failing"}, "helper-failed", "status 3", 4),
        ({"credsStore": "odd"}, "helper-failed", "docker-credential-odd", 4),
        ({"credsStore": "../x"}, "invalid-name", "../x", 2),
        ({"auths": [PASSWORD]}, "wrong-type", "auths", 2),
        ({"auths": {"HOST": {"auth": PASSWORD}}}, "invalid-value", "USER:PASSWORD", 2),
        (f"{{\n{PASSWORD}", "invalid-json", "config.json:2", 2),
    ],
)
def test_a_broken_set_up_is_named_and_shows_no_secret(
    front, docker, helper, config, problem, name, code
):
    helper("failing", PASSWORD, status=3)
    helper("odd", [PASSWORD])
    text = config if isinstance(config, str) else json.dumps(config)
    (docker / "config.json").write_text(text.replace("HOST", front.host))
    front.rule = lambda _: (401, {"WWW-Authenticate": "Basic"}, b"")

    result = aicr("check", front.reference("stack:v1"), "--plain-http", "--debug")

    result.fails_with(problem, naming=[name, "config.json"], exit_code=code)
    assert PASSWORD not in result.err


def with_tokens(front, service, is_entitled):
    """As on Docker Hub, a token is good only for the scope that it was asked for."""

    def guard(request):
        scope = "repository:private:" + ("pull" if request.command in ("GET", "HEAD") else "push")
        if request.headers["Authorization"] == f"Bearer for-{scope}":
            return None
        challenge = f'Bearer realm="http://{service.host}/token",service="s",scope="{scope}"'
        return 401, {"WWW-Authenticate": challenge}, b""

    def grant(request):
        asked = parse_qs(request.body.decode() or urlsplit(request.path).query)
        if not is_entitled(request, asked):
            return 400 if request.body else 401, {}, b""
        return 200, {}, {"access_token" if request.body else "token": f"for-{asked['scope'][0]}"}

    front.rule, service.rule = guard, grant


@pytest.mark.parametrize(
    ("entry", "is_entitled"),
    [
        ({}, lambda request, _: "Authorization" not in request.headers),
        ({"auth": ENCODED}, lambda request, _: request.headers["Authorization"] == BASIC),
        ({"identitytoken": "a&b"}, lambda _, asked: asked.get("refresh_token") == ["a&b"]),
    ],
    ids=["anonymous", "password", "identity token"],
)
def test_a_token_service_is_asked_for_each_scope(front, elsewhere, configure, entry, is_entitled):
    configure(auths={front.host: entry})
    with_tokens(front, elsewhere, is_entitled)
    target = front.reference("private:v1")

    push_files({"a": b"1"}, target, HTTP, artifact_type="a/b")

    assert client.pull(target, HTTP).files == {"a": b"1"}
    assert BASIC not in {sent for _, sent in front.seen}
    with_tokens(front, elsewhere, lambda *_: False)
    aicr("check", target, "--plain-http").fails_with(
        "no-credentials" if not entry else "http-401", naming="docker login", exit_code=4
    )


def test_storage_on_another_host_never_sees_the_password(front, elsewhere, docker):
    docker_config(docker, front.host)

    def offloading(request):
        if request.headers["Authorization"] != BASIC:
            return 401, {"WWW-Authenticate": 'Basic realm="r"'}, b""
        if request.command == "POST":
            status, headers, body = request.passed_on()
            moved = f"http://{elsewhere.host}{headers['Location']}"
            return status, headers | {"Location": moved}, body
        if "/blobs/" in request.path:
            return 307, {"Location": f"http://{elsewhere.host}{request.path}"}, b""
        return None

    front.rule, target = offloading, front.reference("offloaded:v1")
    push_files({"a": b"1"}, target, HTTP, artifact_type="a/b")

    assert client.pull(target, HTTP).files == {"a": b"1"}
    challenge = {"WWW-Authenticate": f'Bearer realm="http://{elsewhere.host}/token"'}
    elsewhere.rule = lambda _: (401, challenge, b"")
    with raises(UnauthorizedError, "http-401"):
        client.pull(target, HTTP)
    assert {line.split()[0] for line, _ in elsewhere.seen} == {"HEAD", "PUT", "GET"}
    assert {sent for _, sent in elsewhere.seen} == {None}


def test_a_refusal_that_repeats_the_password_is_shown_without_it(front, docker):
    docker_config(docker, front.host)
    echo = {"errors": [{"message": f"bad {PASSWORD} in {BASIC}"}]}
    front.rule = lambda _: (401, {"WWW-Authenticate": "Basic"}, echo)

    result = aicr("check", front.reference("stack:v1"), "--plain-http")

    result.fails_with("http-401", naming="bad *** in Basic ***", exit_code=4)


@pytest.mark.parametrize("secret", ["hunter2", "hun/ter2", "hun@ter2"])
def test_a_password_in_the_reference_is_refused_unrepeated(secret):
    result = aicr("check", f"oci://me:{secret}@127.0.0.1/stack:v1")

    result.fails_with("credentials-in-url", naming="docker login")
    assert "hun" not in result.err
    assert "ter2" not in result.err


def test_a_redirect_within_the_registry_gets_the_password_when_it_asks(front, docker):
    docker_config(docker, front.host)
    push_files({"a": b"1"}, front.reference("new:v1"), HTTP, artifact_type="a/b")

    def renamed(request):
        if request.headers["Authorization"] != BASIC:
            return 401, {"WWW-Authenticate": "Basic"}, b""
        moved = request.path.replace("/old/", "/new/")
        return None if moved == request.path else (308, {"Location": moved}, b"")

    front.rule = renamed
    assert client.pull(front.reference("old:v1"), HTTP).files == {"a": b"1"}

import json
import re

import pytest
import yaml

from aicr import BundleOptions
from aicr.app.server import routes
from aicr.bundles.deployers import DEPLOYERS
from support.commands import aicr, files_of
from support.serving import Server, recipe_of
from support.signing import key_pair


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_a_bundle_is_what_the_command_writes(server, recipe, tmp_path, deployer):
    query = [
        ("deployer", deployer),
        # A number in place of text gives a warning.
        ("set", "gpuoperator:driver.kernelModuleType=1"),
        ("accelerated-node-selector", "pool=gpu"),
        ("accelerated-node-selector", "zone=a"),
        ("nodes", "4"),
        ("serial", "true"),
    ]
    if deployer in ("flux", "fleet", "argocd", "argocd-helm"):
        query += [("repo", "https://git.example.com/stacks.git"), ("repo-path", "gpu")]
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    flags = [f"--{name}={value}" for name, value in query]
    said = aicr("bundle", "-r", tmp_path / "recipe.json", "-o", tmp_path / "bundle", *flags).err
    wanted = files_of(tmp_path / "bundle")

    reply = server.bundle(recipe, query)

    assert reply.files() == wanted
    assert reply.headers["Content-Type"] == "application/zip"
    assert reply.headers["Content-Disposition"] == 'attachment; filename="bundles.zip"'
    assert int(reply.headers["X-Bundle-Files"]) == len(wanted)
    assert int(reply.headers["X-Bundle-Size"]) == sum(map(len, wanted.values()))
    assert re.fullmatch(r"\d+\.\d{3}s", reply.headers["X-Bundle-Duration"])
    warnings = json.loads(reply.archive().comment)
    assert len(warnings) == int(reply.headers["X-Aicr-Warning-Count"]) == said.count("warning: ")
    assert json.loads(reply.headers["X-Aicr-Warnings"]) == warnings


def test_scripts_are_executable_and_yaml_is_read(server, recipe):
    archive = server.bundle(yaml.safe_dump(recipe)).archive()

    assert archive.getinfo("deploy.sh").external_attr >> 16 == 0o100755
    assert archive.getinfo("README.md").external_attr >> 16 == 0o100644


def test_an_earlier_request_leaves_no_trace(server, recipe):
    first = server.bundle(recipe, {"stack-name": "one"}).body
    server.bundle(recipe, {"set": "gpuoperator:driver.version=1.2.3"}).archive()

    assert server.bundle(recipe, {"stack-name": "one", "serial": "false"}).body == first


def test_many_warnings_do_not_swell_the_headers(server):
    text = {"mode": "a"}
    refs = [recipe_of(name=f"app-{n}", overrides=text)["componentRefs"][0] for n in range(60)]

    reply = server.bundle(
        {"componentRefs": refs}, [("set", f"{ref['name']}:mode=1") for ref in refs]
    )

    assert len(reply.headers.as_bytes()) < 4096
    assert len(json.loads(reply.archive().comment)) == 60
    assert reply.headers["X-Aicr-Warning-Count"] == "60"


def test_bundlers_keeps_only_those_named(server, recipe):
    files = server.bundle(recipe, {"bundlers": "cert-manager, nfd"}).files()

    assert set(yaml.safe_load(files["recipe.yaml"])["deploymentOrder"]) == {"cert-manager", "nfd"}


@pytest.mark.parametrize(
    ("query", "code", "naming"),
    [
        ({"bundlers": "cert-manger"}, "unknown-component", "'cert-manger'"),
        ({"bundlers": ""}, "empty-value", "bundlers: "),
        ({"deployer": "helmet"}, "unknown-choice", "deployer: "),
        (
            {"argocd-project": "a"},
            "not-for-this-deployer",
            "`argocd-project`",
        ),
        ({"serial": "flase"}, "invalid-boolean", "serial: "),
        ({"app-name": "a"}, "not-for-this-deployer", "app-name: "),
        ({"set": "nope:a=1"}, "unknown-component", "'nope'"),
        ({"set-file": "nfd:a=values.yaml"}, "unsupported", "set-file"),
        ({"registry-mirror": "mirror.example.com"}, "unsupported", "registry-mirror"),
        ({"vendor-charts": "true"}, "disabled-on-server", "vendor-charts: "),
        ({"attest": "true"}, "disabled-on-server", "attest: "),
    ],
)
def test_a_bad_parameter_is_refused(server, recipe, query, code, naming):
    server.bundle(recipe, query).fails_with(code, naming=naming)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"kind": "RecipeResult"}, "no-components"),
        ({"componentRefs": recipe_of()["componentRefs"] * 2}, "duplicate-name"),
        (recipe_of(version=""), "invalid-version"),
        (recipe_of() | {"metadata": {"artifacts": {"a": 1}}}, "unsupported-artifacts"),
        ({"kind": "RecipeMetadata", "spec": {"criteria": {}}}, "wrong-kind"),
        ("{", "syntax-error"),
    ],
)
def test_a_bad_recipe_is_refused(server, body, code):
    server.bundle(body).fails_with(code)


def test_every_option_of_the_python_api_is_a_parameter_or_is_refused_by_name():
    offered = {each.name.replace("-", "_") for each in routes.BUNDLE} - {"bundlers", "attest"}
    refused = {name.replace("-", "_") for name in routes.REFUSED}

    assert offered == BundleOptions.__annotations__.keys() - refused


@pytest.mark.slow
def test_a_signed_bundle_verifies_and_a_lost_key_is_not_named(tmp_path):
    keys, key = key_pair(), tmp_path / "secret-place.key"
    key.write_bytes(keys.private.read_bytes())
    with Server(AICR_SIGNING_KEY=key) as server:
        server.bundle(recipe_of(), {"attest": "true"}).archive().extractall(tmp_path / "bundle")
        key.unlink()
        failed = server.bundle(recipe_of(), {"attest": "true"})
        log = server.log()

    assert aicr("verify", tmp_path / "bundle", *keys.verifying_flags).code == 0
    assert failed.json(503)["code"] == "SERVICE_UNAVAILABLE"
    assert key.name not in failed.body.decode()
    assert key.name in log

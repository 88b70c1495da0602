import json
import shlex
import shutil
import threading

import pytest
import yaml

from support.charts import ECHO, crd, release
from support.waiting import eventually

pytestmark = pytest.mark.cluster


@pytest.fixture
def kubeconfig(cluster):
    """A path with a space. Only `right` works; `forbidden` is a user with no rights."""
    config = yaml.safe_load(cluster.sandbox.kubeconfig.read_text())
    context = config["contexts"][0]["context"]
    config["users"].append(
        {"name": "nobody", "user": config["users"][0]["user"] | {"as": "nobody"}}
    )
    config["contexts"] = [
        {"name": "right", "context": context},
        {"name": "forbidden", "context": context | {"user": "nobody"}},
    ]
    path = cluster.folder / "kube config"
    path.touch(mode=0o600)
    path.write_text(json.dumps(config | {"current-context": "forbidden"}))
    return path


@pytest.mark.parametrize("spelling", ["variables", "flag"])
def test_every_call_gets_the_context_and_the_kubeconfig(
    cluster, bundle, repository, kubeconfig, spelling
):
    files = {"crds/a.yaml": crd(f"{cluster.namespace}.example"), "templates/a.yaml": ECHO}
    folder = bundle(release("app", repository.add("operator", files), owns_crds=True))
    variables = {"KUBECONFIG": kubeconfig.name, "KUBE_CONTEXT": "right"}
    if spelling == "flag":
        flag = f"--kubeconfig {kubeconfig} --kube-context=right"
        variables = {"KUBECONFIG": str(cluster.folder / "absent"), "KUBECONFIG_FLAG": flag}

    output = cluster.run(folder / "deploy.sh", **variables)
    assert cluster.releases() == {"app": "deployed"}
    output += cluster.run(folder / "undeploy.sh", "--yes", **variables)

    assert cluster.releases() == {}
    assert "forbidden" not in output.lower()
    assert ("deprecated" in output) == (spelling == "flag")


def test_a_change_of_current_context_does_not_move_a_run(cluster, bundle, repository, kubeconfig):
    def select(name):
        kubeconfig.write_text(json.dumps(config | {"current-context": name}))

    config = json.loads(kubeconfig.read_text())
    echo = repository.add("echo")
    repository.gates["echo"] = threading.Event()
    folder = bundle(release("first", echo), release("second", echo, needs=("first",)))
    select("right")

    run = cluster.start(folder / "deploy.sh", KUBECONFIG=str(kubeconfig))
    eventually(lambda: repository.downloads)
    select("forbidden")
    repository.gates["echo"].set()

    run.finish()
    assert cluster.releases() == {"first": "deployed", "second": "deployed"}


@pytest.mark.usefixtures("each_helm")
def test_a_refusal_from_the_api_is_not_read_as_absent(cluster, bundle, repository, kubeconfig):
    folder = bundle(release("app", repository.add("echo")))

    for command in (["deploy.sh"], ["undeploy.sh", "--yes"]):
        output = cluster.run(
            folder / command[0], *command[1:], status=1, KUBECONFIG=str(kubeconfig)
        )
        assert "cannot list the releases in context 'forbidden'" in output


def test_the_scripts_need_only_helm_kubectl_and_posix_tools(cluster, bundle, repository):
    tools = "awk cat cp date dirname find grep gzip mkdir mkfifo mktemp rm sed sleep sort tail tar"
    programs = cluster.folder / "bin"
    programs.mkdir()
    for name in ("bash", "helm", "kubectl", *shlex.split(tools)):
        (programs / name).symlink_to(shutil.which(name, path=cluster.environment["PATH"]))
    files = {"crds/a.yaml": crd(f"{cluster.namespace}.example"), "templates/a.yaml": ECHO}
    folder = bundle(release("app", repository.add("operator", files), owns_crds=True))

    output = cluster.run(folder / "deploy.sh", PATH=str(programs))
    output += cluster.run(folder / "undeploy.sh", "--yes", PATH=str(programs))

    assert "not found" not in output

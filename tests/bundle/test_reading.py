import pytest

from aicr.bundles.deployers import DEPLOYERS
from aicr.bundles.reading import read_bundle
from aicr.core.charts import RemoteChart
from aicr.core.errors import InvalidInputError
from support.commands import files_of, problem_among


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_edits_of_a_value_and_a_version_are_read(data, deployer):
    data.acme({"name": "app", "version": "7.7.7", "dependencyRefs": ["db"]})
    root = data.bundle(f"--deployer={deployer}", "--set=app:colour=crimson").root
    for name, content in files_of(root).items():
        if name not in ("stack.yaml", "recipe.yaml"):
            (root / name).write_bytes(
                content.replace(b"crimson", b"teal").replace(b"7.7.7", b"8.0.0")
            )

    db, app = read_bundle(root).installs

    assert (db.name, db.needs, app.needs) == ("db", (), ("db",))
    assert app.chart == RemoteChart("https://charts.example.com", "app", "8.0.0")
    assert app.values["colour"] == "teal"


@pytest.mark.parametrize("deployer", ["helm", "helmfile", "flux", "argocd", "terraform", "fleet"])
def test_a_value_is_found_at_its_line(data, deployer):
    root = data.bundle(f"--deployer={deployer}", "--set=app:a=1", "--set=app:b.colour=teal").root

    file, line = read_bundle(root).of_component("app")[0].locate(("b", "colour"))

    assert (root / file).read_text().splitlines()[line - 1].strip() == "colour: teal"


@pytest.mark.parametrize(
    "flags",
    [
        ("--deployer=argocd", "--argocd-name-prefix=blue-", "--repo-path=clusters/blue"),
        ("--deployer=flux", "--repo-path=clusters/blue"),
        ("--deployer=terraform", "--terraform-child-module"),
    ],
)
def test_a_deployers_options_do_not_hide_edges_or_local_charts(data, flags):
    data.write("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    data.acme({"name": "app", "manifestFiles": ["map.yaml"], "dependencyRefs": ["db"]})

    contents = read_bundle(data.bundle(*flags).root)

    assert contents.ancestors()["app-post"] == {"app", "db"}
    assert (contents.installs[-1].chart / "Chart.yaml").exists()


def test_helmops_are_read(data):
    data.acme({"name": "app", "dependencyRefs": ["db"]})
    root = data.bundle("--deployer=fleet", "--fleet-mode=helmop", "--set=app:size=2").root

    app = read_bundle(root).installs[-1]

    assert (app.name, app.needs, app.values) == ("app", ("db",), {"size": 2})


def test_an_edit_that_cannot_be_followed_is_named(data):
    root = data.bundle("--deployer=terraform").root
    text = (root / "main.tf").read_text()
    (root / "main.tf").write_text(text.replace("values = [\n", "values = [\n    var.more,\n", 1))

    assert [each.unread for each in read_bundle(root).installs] == [("var.more,",), ()]


def test_upstreams_helm_bundle_is_a_chain_of_folders(tmp_path):
    for folder in ("001-cert-manager", "002-cert-manager-post"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "values.yaml").write_text("replicas: 2")
        (tmp_path / folder / "install.sh").write_text("helm upgrade --install x --namespace certs")
    pins = "CHART='oci://example.com/charts/cert-manager'\nREPO=''\nVERSION='v1.20.2'\n"
    (tmp_path / "001-cert-manager/upstream.env").write_text(pins)

    main, post = read_bundle(tmp_path).installs

    assert main.chart == RemoteChart("oci://example.com/charts", "cert-manager", "v1.20.2")
    assert (post.component, post.role, post.namespace) == ("cert-manager", "post", "certs")
    assert (post.needs, post.values) == (("cert-manager",), {"replicas": 2})


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("- db/db", "- db/gone", "unknown-dependency"),
        ("- db/db", "- app/app", "dependency-cycle"),
        ("releases:", "release:", "unreadable"),
    ],
)
def test_a_broken_edit_is_an_error(data, old, new, code):
    data.acme({"name": "app", "dependencyRefs": ["db"]})
    file = data.bundle("--deployer=helmfile").root / "helmfile.yaml"
    file.write_text(file.read_text().replace(old, new))

    with pytest.raises(InvalidInputError) as caught:
        read_bundle(file.parent)

    problem_among(caught.value.problems, code, at=file.parent)


def test_another_folder_is_not_a_bundle(tmp_path):
    with pytest.raises(InvalidInputError) as caught:
        read_bundle(tmp_path)

    problem_among(caught.value.problems, "not-a-bundle", at=tmp_path)

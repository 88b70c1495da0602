"""What a request cannot make the server do. Every file and server here is the test's own."""

import json

import pytest

from aicr.app.server.egress import is_listed, is_public
from support.chart_sites import Answer, Site, archive, self_signed, sha256
from support.commands import Data
from support.serving import Server, recipe_of

SECRET = "kind: ConfigMap\nnot-for-callers: true\n"
VENDOR = {"vendor-charts": "true"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    data = Data(folder)
    (folder / "outside.yaml").write_text(SECRET)
    data.write(".env", SECRET)
    data.write(".git/config", SECRET)
    data.write("inside.yaml", "replicas: 3")
    (data.root / "link.yaml").symlink_to(folder / "outside.yaml")
    (data.root / "up").symlink_to(folder)
    return folder


@pytest.fixture(scope="module")
def own(folder):
    with Server("--data", folder / "catalog", "--external-only") as running:
        yield running


@pytest.mark.parametrize("field", ["valuesFile", "manifestFiles", "preManifestFiles", "external"])
@pytest.mark.parametrize(
    "path", ["../outside.yaml", "ABSOLUTE", "link.yaml", "up/outside.yaml", ".env", ".git/config"]
)
def test_no_file_outside_the_catalog_is_read(own, folder, field, path):
    path = path.replace("ABSOLUTE", str(folder / "outside.yaml"))
    if field == "external":
        recipe = recipe_of() | {"metadata": {"externalFiles": [path]}}
    else:
        recipe = recipe_of(**{field: path if field == "valuesFile" else [path]})

    is_linked = path.startswith(("link", "up"))

    own.bundle(recipe).fails_with("symbolic-link" if is_linked else "path-outside-catalog")


def test_a_file_of_the_catalog_is_read_and_its_folder_is_never_named(own, folder):
    files = own.bundle(recipe_of(valuesFile="inside.yaml")).files()
    missing = own.bundle(recipe_of(valuesFile="absent.yaml"))

    assert b"replicas: 3" in files["001-app/values.yaml"]
    missing.fails_with("catalog-file-missing", naming="absent.yaml")
    assert not any(str(folder).encode() in each for each in (*files.values(), missing.body))


def test_kustomize_is_not_run(own):
    with Site() as site:
        built = {"name": "built", "type": "Kustomize", "source": f"{site.url}/repo", "tag": "v1"}
        recipe = {"componentRefs": [*recipe_of()["componentRefs"], built]}

        own.bundle(recipe).fails_with("kustomize-component", naming="built")
        assert "001-app/values.yaml" in own.bundle(recipe, {"bundlers": "app"}).files()
    assert site.requests == []


def test_the_work_of_one_request_is_bounded(own):
    many = [recipe_of(name=f"a{n}")["componentRefs"][0] for n in range(513)]
    long_aliases = f"componentRefs: [{{overrides: {{a: &a {'x' * 10**5}, b: [{'*a,' * 99}]}}}}]"
    many_aliases = f"componentRefs: [&a [{'1,' * 500}], {'*a,' * 500}]"

    own.bundle({"componentRefs": many}).fails_with("too-many-components", naming="512")
    own.bundle(recipe_of(manifestFiles=["inside.yaml"] * 3000)).fails_with(
        "too-many-files", naming="2048"
    )
    own.bundle(long_aliases).fails_with("too-many-values")
    own.bundle(many_aliases).fails_with("too-many-values")
    own.bundle(None, headers={"Content-Length": str(3 * 2**20)}).json(413)


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
    168.63.129.16 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00:ec2::254 ff02::1 fec0::1
    ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:a00:1::1""".split(),  # noqa: SIM905
)
def test_an_address_that_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"])
def test_a_public_address(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("url", "verdict"),
    [
        ("https://Charts.example.com/a", True),
        ("oci://charts.example.com:443/a", True),
        ("http://other.example.com:81/a", True),
        ("https://charts.example.com:8443/a", False),
        ("http://other.example.com/a", False),
        ("https://charts.example.com.example.org/a", False),
        ("https://charts.example.com@example.org/a", False),
        ("https://example.org\\@charts.example.com/a", False),
        ("https://charts.example.com:port/a", False),
    ],
)
def test_a_listed_host(url, verdict):
    assert is_listed(url, ("charts.example.com", "other.example.com:81")) is verdict


@pytest.mark.slow
def test_without_a_list_loopback_is_refused_by_any_name():
    with Site() as site, Server(AICR_ALLOW_VENDOR_CHARTS="true") as server:
        site.add()
        for url in (site.url, site.url.replace("127.0.0.1", "localhost")):
            server.bundle(recipe_of(source=url), VENDOR).fails_with(
                "cannot-vendor", naming="AICR_ALLOWED_CHART_HOSTS"
            )
        server.bundle(recipe_of(source=f"oci://{site.host}/a"), VENDOR).fails_with(
            "host-not-allowed", naming=site.host
        )

    assert site.requests == []


@pytest.fixture(scope="module")
def confined():
    """A server, the one site that is on its list, and another."""
    with (
        Site() as listed,
        Site() as other,
        Server(AICR_ALLOW_VENDOR_CHARTS="true", AICR_ALLOWED_CHART_HOSTS=listed.host) as server,
    ):
        other.add()
        elsewhere = f"{other.url}/app-1.0.0.tgz"
        listed.add()
        listed.add("indexed", urls=[elsewhere])
        listed.add("moved")
        listed.files["/moved-1.0.0.tgz"] = Answer(302, headers={"Location": elsewhere})
        listed.files["/old/index.yaml"] = Answer(301, headers={"Location": "/older/index.yaml"})
        listed.files["/older/index.yaml"] = Answer(307, headers={"Location": elsewhere})
        yield server, listed, other


@pytest.mark.parametrize(
    ("source", "chart"),
    [
        ("http://{other}", "app"),
        ("oci://{other}/a", "app"),
        ("http://{listed}", "indexed"),
        ("http://{listed}", "moved"),
        ("http://{listed}/old", "app"),
    ],
)
def test_with_a_list_no_recipe_index_or_redirect_leads_to_another_host(confined, source, chart):
    server, listed, other = confined
    other.requests.clear()
    recipe = recipe_of(source=source.format(listed=listed.host, other=other.host), chart=chart)

    reply = server.bundle(recipe, VENDOR)

    assert other.requests == []
    code = "host-not-allowed" if source.startswith("oci") else "cannot-vendor"
    reply.fails_with(code, naming=[other.host, "AICR_ALLOWED_CHART_HOSTS"])


@pytest.mark.slow
def test_a_listed_host_is_fetched_from(confined, monkeypatch):
    server, listed, _ = confined

    files = server.bundle(recipe_of(source=listed.url), VENDOR).files()

    assert listed.files["/app-1.0.0.tgz"].body in files.values()
    server.bundle(recipe_of(source=listed.url, version="2.0.0"), VENDOR).fails_with(
        "cannot-vendor", naming="2.0.0", status=404
    )
    monkeypatch.setattr(listed, "login", "me:password")
    server.bundle(recipe_of(source=listed.url), VENDOR).fails_with("cannot-vendor", naming="401")


@pytest.mark.slow
def test_helm_pulls_from_a_listed_registry_and_no_folder_of_the_server_is_named(tmp_path):
    certificate, key = self_signed(tmp_path)
    chart, config = archive(), b'{"name": "app", "version": "1.0.0", "apiVersion": "v2"}'

    def blob(data, kind):
        site.files[f"/v2/charts/app/blobs/sha256:{sha256(data)}"] = Answer(body=data)
        media_type = f"application/vnd.cncf.helm.{kind}"
        return {"mediaType": media_type, "digest": f"sha256:{sha256(data)}", "size": len(data)}

    with Site((certificate, key)) as site:
        layers = [blob(chart, "chart.content.v1.tar+gzip")]
        parts = {"schemaVersion": 2, "config": blob(config, "config.v1+json"), "layers": layers}
        manifest = json.dumps(parts).encode()
        digest = f"sha256:{sha256(manifest)}"
        headers = {
            "Content-Type": "application/vnd.oci.image.manifest.v1+json",
            "Docker-Content-Digest": digest,
        }
        for name in ("1.0.0", digest):
            site.files[f"/v2/charts/app/manifests/{name}"] = Answer(body=manifest, headers=headers)
        with Server(
            AICR_ALLOW_VENDOR_CHARTS="true",
            AICR_ALLOWED_CHART_HOSTS=site.host,
            SSL_CERT_FILE=certificate,
            TMPDIR=tmp_path,
        ) as server:
            source = f"oci://{site.host}/charts"
            files = server.bundle(recipe_of(source=source), VENDOR).files()
            absent = server.bundle(recipe_of(source=source, version="2.0.0"), VENDOR)
            assert list(tmp_path.rglob("*.tgz")) == []

    assert chart in files.values()
    assert str(tmp_path) not in absent.fails_with("cannot-vendor", status=404)["message"]

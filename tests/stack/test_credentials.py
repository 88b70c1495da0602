"""No credential in a URL reaches a bundle, and no message repeats one."""

import pytest

from support.commands import chart, files_of, load

WITH_CREDENTIALS = [
    "https://me:hush@example.com/a",
    "https://hush@example.com/a",
    "https://me:hu/hush@example.com/a",
    "https://me:/hush@example.com/a",
    "oci://me:hu/hush@example.com/a",
    "ssh://me:hush@example.com/a",
    "ssh://me:hu/hush@example.com/a",
    "git::https://hush@example.com/a",
    "me:hush@example.com/a",
]
SIGNED = "https://example.com/a?sig=hush"


def pin(data, url):
    crd = {"name": "widgets.example.com", "url": url, "sha256": "0" * 64}
    data.write("crds.yaml", {"kind": "RemoteCRDs", "crds": [crd]})
    data.acme({"name": "app", "preManifestFiles": ["crds.yaml"]})


@pytest.mark.parametrize("url", WITH_CREDENTIALS)
def test_credentials_are_refused_wherever_a_url_is_given(data, url):
    results = [data.try_bundle("-d=flux", "--repo-path=a", f"--repo={url}")]
    for kind in ("Helm", "Kustomize"):
        data.acme({"name": "app", "type": kind, "source": url})
        results.append(data.recipe())
    pin(data, url)
    results.append(data.try_bundle())

    results[0].fails_with("invalid-repository", at="--repo")
    for result in results[1:]:
        result.fails_with("credentials-in-url")
    assert not any("hush" in result.err for result in results)


@pytest.mark.parametrize(
    "url",
    [
        "ssh://git@example.com/a",
        "ssh://git@example.com:2222/a@b",
        "git@example.com:a/b.git",
        "example.com:5000/a@sha256:00",
        "oci://example.com:5000/a@sha256:00",
        "https://[::1]:8443/@a/b",
    ],
)
def test_an_account_or_a_digest_is_no_credential(data, url):
    data.acme({"name": "app", "type": "Kustomize", "source": url})

    assert data.recipe().data()["componentRefs"][0]["source"] == url


@pytest.mark.parametrize("query", ["sig=hush", "t=hush", "ref=v1&x=hush", "hush"])
def test_a_token_after_the_path_is_refused_wherever_a_url_is_given(data, query):
    url = f"https://example.com/a?{query}"
    results = [data.try_bundle("-d=flux", "--repo-path=a", f"--repo={url}")]
    data.acme({"name": "app", "source": url})
    results.append(data.try_bundle())
    pin(data, url)
    results.append(data.try_bundle())

    results[0].fails_with("invalid-repository", at="--repo")
    for result in results[1:]:
        result.fails_with("credentials-in-url")
    assert not any("hush" in result.err for result in results)
    assert not data.output.exists()


def test_a_query_that_chooses_a_file_is_bundled_in_silence(data):
    pin(data, "https://example.com/a/crd.yaml?ref_type=tags&inline=false")

    assert "warning" not in data.bundle().notes


@pytest.mark.parametrize("url", [SIGNED, *WITH_CREDENTIALS])
def test_the_carried_registry_loses_the_login_of_an_unused_source(data, url):
    data.registry(chart("app"), chart("db"), {"name": "idle", "helm": {"defaultRepository": url}})

    bundle = data.bundle()

    assert not any(b"hush" in each for each in files_of(bundle.root).values())
    idle = load(bundle.root / "data/registry.yaml")["components"][2]
    assert idle["helm"]["defaultRepository"].endswith("example.com/a")

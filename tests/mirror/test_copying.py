"""Filling a real registry as the list says, with skopeo and Helm."""

import hashlib
import json
import shutil
import subprocess

import pytest

from support.charts import ChartRepository
from support.checking import workload
from support.commands import aicr, bundled, load
from support.registry import Registry

pytestmark = pytest.mark.skipif(not shutil.which("skopeo"), reason="skopeo is not installed")

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def copy(source, target):
    plain = ("--src-tls-verify=false", "--dest-tls-verify=false")
    run(
        "skopeo", "--insecure-policy", "copy", "--all", "--preserve-digests", *plain, source, target
    )


def push_image(folder, reference):
    """One for two architectures. Gives its digest."""
    (blobs := folder / "blobs/sha256").mkdir(parents=True)

    def blob(media_type, value, **more):
        data = json.dumps(value).encode()
        (blobs / (digest := hashlib.sha256(data).hexdigest())).write_bytes(data)
        return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(data), **more}

    def image(architecture):
        platform = {"os": "linux", "architecture": architecture}
        about = {**platform, "author": reference, "rootfs": {"type": "layers", "diff_ids": []}}
        config = blob("application/vnd.oci.image.config.v1+json", about)
        body = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": []}
        return blob(MANIFEST, body, platform=platform)

    images = [image("amd64"), image("arm64")]
    index = blob(INDEX, {"schemaVersion": 2, "mediaType": INDEX, "manifests": images})
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [index]}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    copy(f"oci:{folder}", f"docker://{reference}")
    return index["digest"]


def digest_at(reference):
    raw = run("skopeo", "inspect", "--raw", "--tls-verify=false", f"docker://{reference}")
    return f"sha256:{hashlib.sha256(raw).hexdigest()}"


def chart_files(image):
    pod = {"containers": [{"name": "main", "image": "{{ .Values.image }}"}]}
    deployment = json.dumps(workload("Deployment", "app", pod=pod))
    return {"values.yaml": json.dumps({"image": image}), "templates/a.yaml": deployment}


def entry(name, repository, version):
    helm = {"defaultRepository": repository, "defaultChart": name, "defaultVersion": version}
    return {"name": name, "helm": helm | {"defaultNamespace": name}}


@pytest.mark.slow
def test_a_mirror_that_was_filled_from_the_list_serves_the_bundle_alone(data, helm, tmp_path):
    with Registry() as mirror:
        flags = (*data.flags, "--service=acme", "--plain-http")
        flags += (f"--registry-mirror={mirror.host}/gpu",)
        with Registry() as origin, ChartRepository() as charts:
            tagged = push_image(tmp_path / "a", f"{origin.host}/team/app:1")
            pinned = push_image(tmp_path / "b", f"{origin.host}/team/db:2")
            charts.add("app", chart_files(f"{origin.host}/team/app:1"))
            charts.add("db", chart_files(f"{origin.host}/team/db:2@{pinned}"), "2.0.0+b1")
            run(helm, "pull", "db", "--repo", charts.url, "--destination", tmp_path)
            run(helm, "push", *tmp_path.glob("db-*.tgz"), f"oci://{origin.host}/c", "--plain-http")
            data.registry(
                entry("app", charts.url, "v1.0.0"),
                entry("db", f"oci://{origin.host}/c", "2.0.0+b1"),
            )
            found = aicr("mirror", "list", *flags).data()
            written = bundled(data.output, *flags)

            for each in found["copies"]:
                copy(f"docker://{each['source']}", f"docker://{each['target']}")
            (chart,) = (each for each in found["charts"] if each["repository"].startswith("http"))
            source = (chart["name"], "--repo", chart["repository"], "--version", chart["version"])
            run(helm, "pull", *source, "--destination", tmp_path)
            run(helm, "push", *tmp_path.glob("app-*.tgz"), chart["target"], "--plain-http")

        served = {}
        for release in load(written.root / "stack.yaml")["releases"]:
            name, chart = release["name"], release["chart"]
            source = (
                f"{chart['repository']}/{name}",
                "--version",
                chart["version"],
                "--plain-http",
            )
            values = written.folder(name) / "values.yaml"
            rendered = run(helm, "template", name, *source, "--values", values).decode()
            image = rendered.split('"image": "')[1].split('"')[0]
            assert image.startswith(f"{mirror.host}/gpu/")
            served[name] = digest_at(image.replace(":2@", "@"))

        assert served == {"app": tagged, "db": pinned}
        again = aicr("mirror", "list", "--bundle", written.root, "--plain-http").data()
        assert again["copies"] == found["copies"]

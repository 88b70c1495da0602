"""`bundle --registry-mirror`, judged by what Helm renders and by the rule outside-mirror."""

import json

import pytest

from aicr.bundles.deployers import DEPLOYERS
from support.charts import chart_yaml
from support.checking import manifest, workload
from support.commands import aicr, files_of, load

pytestmark = pytest.mark.slow

MIRROR = "hub.example.com/gpu"
RULE = "outside-mirror"


def running(image, name="app", **container):
    containers = [{"name": "main", "image": image, **container}]
    return json.dumps(workload("Deployment", name, pod={"containers": containers})).replace(
        "`", '"'
    )


def mirror(checking, *flags):
    return checking.bundle(f"--registry-mirror={MIRROR}", "--charts", checking.charts, *flags)


def values_of(root, file="values.yaml"):
    return load(next(root.glob(f"*-app/{file}")))


def notes(checking):
    flags = (*checking.data.flags, "--service=acme", "--charts", checking.charts)
    return aicr("bundle", *flags, f"--registry-mirror={MIRROR}", "-o", checking.folder / "noted")


@pytest.mark.parametrize(
    ("image", "defaults", "expected"),
    [
        ("{{ .Values.image }}", {"image": "busybox:1"}, {"image": "M/docker.io/library/busybox:1"}),
        (
            "{{ .Values.image.repository }}:1",
            {"image": {"repository": "alpine/kubectl"}},
            {"image": {"repository": "M/docker.io/alpine/kubectl"}},
        ),
        (
            "{{ .Values.global.registry }}/app:1",
            {"global": {"registry": "a.example:5000/team"}},
            {"global": {"registry": "M/a.example_5000/team"}},
        ),
        (
            "{{ .Values.image.registry }}/{{ .Values.image.repository }}:1",
            {"image": {"registry": "docker.io", "repository": "busybox"}},
            {"image": {"registry": "M/docker.io", "repository": "library/busybox"}},
        ),
        (
            "{{ .Values.image.repository | default `a.example/app` }}:1",
            {"image": {"pullSecret": "", "repository": ""}, "other": {"registry": ""}},
            {"image": {"repository": "M/a.example/app"}},
        ),
        (
            "{{ (first .Values.sidecars).image }}",
            {"sidecars": [{"name": "a", "image": "a.example/app:1"}]},
            {"sidecars": [{"name": "a", "image": "M/a.example/app:1"}]},
        ),
    ],
)
def test_an_image_is_redirected_through_its_values(checking, image, defaults, expected):
    checking.component("app", running(image), files={"values.yaml": defaults})

    root = mirror(checking)

    assert values_of(root) == json.loads(json.dumps(expected).replace("M/", f"{MIRROR}/"))
    assert checking.findings(RULE) == []


def test_a_subcharts_image_is_redirected_under_its_alias(checking):
    dependencies = [{"name": "sub", "version": "1.0.0", "alias": "helper"}]
    files = {
        "Chart.yaml": chart_yaml("app", dependencies=dependencies),
        "charts/sub/Chart.yaml": chart_yaml("sub"),
        "charts/sub/values.yaml": {"image": "a.example/sub:1"},
        "charts/sub/templates/a.yaml": running("{{ .Values.image }}"),
    }
    checking.component("app", files=files)

    assert values_of(mirror(checking)) == {"helper": {"image": f"{MIRROR}/a.example/sub:1"}}


def test_an_official_image_is_told_from_the_publisher_of_the_same_name(checking):
    checking.component(
        "app",
        running("{{ .Values.image }}:1"),
        running("{{ .Values.proxyImage }}:1", "b"),
        values={"image": "db", "proxyImage": "db/proxy"},
    )

    assert values_of(mirror(checking)) == {
        "image": f"{MIRROR}/docker.io/library/db",
        "proxyImage": f"{MIRROR}/docker.io/db/proxy",
    }


def test_a_change_that_would_spoil_another_image_is_not_made(checking):
    checking.component(
        "app",
        running("{{ .Values.image }}:1"),
        running("b.example/{{ .Values.image }}:1", "b"),
        running("{{ .Values.otherImage }}", "c"),
        files={"values.yaml": {"image": "team/app", "otherImage": "a.example/c:1"}},
    )

    assert values_of(mirror(checking)) == {"otherImage": f"{MIRROR}/a.example/c:1"}
    assert len(checking.findings(RULE)) == 2


def test_a_dynamic_image_is_redirected_where_it_is_given(checking):
    checking.component("app", running("{{ .Values.image }}"), values={"image": "a.example/app:1"})

    root = mirror(checking, "--dynamic=app:image")

    assert values_of(root, "cluster-values.yaml") == {"image": f"{MIRROR}/a.example/app:1"}
    assert not values_of(root)


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_each_deployers_bundle_pulls_what_the_list_would_copy(checking, listed, deployer):
    spec = {
        "package": {"image": "{{ $from }}/setup", "version": "1"},
        "help": "https://a.example/p",
    }
    text = '{{ $from := "a.example/p" }}\n' + json.dumps(
        manifest("a.io/v1", "Tuning", "a", spec=spec)
    )
    checking.data.write("tuning.yaml", text)
    check = {"assert": {"resource": manifest("apps/v1", "Deployment", "app")}}
    steps = {"steps": [{"name": "up", "try": [check]}]}
    test = manifest("chainsaw.kyverno.io/v1alpha1", "Test", "up", spec=steps)
    checking.data.write("components/app/readiness.yaml", test)
    checking.component(
        "app",
        running("{{ .Values.image }}", args=["--helper={{ .Values.helper }}"]),
        files={"values.yaml": {"image": "busybox:1", "helper": "a.example/helper:v1"}},
        manifestFiles=["tuning.yaml"],
    )
    flags = (f"--deployer={deployer}", "--readiness-hooks")
    planned = listed(*flags, f"--registry-mirror={MIRROR}")

    root = mirror(checking, *flags)

    assert len(planned["copies"]) == 4
    assert checking.findings(RULE) == []
    assert listed("--bundle", root) == planned
    assert b"https://a.example/p" in next(root.glob("**/manifests/*tuning.yaml")).read_bytes()
    assert files_of(root) == files_of(
        checking.bundle(
            f"--registry-mirror={MIRROR}", "--charts", checking.charts, *flags, into="again"
        )
    )


def test_an_image_that_no_value_reaches_is_a_warning_and_then_an_error(checking):
    checking.component("app", running("a.example/fixed:1"))

    bundling(checking).warns_of(
        "not-redirected", naming=("Deployment/app/app", "a.example/fixed:1")
    )
    (finding,) = checking.findings(RULE)
    assert (finding["severity"], finding["object"]) == ("error", "Deployment/app/app")
    assert "a.example/fixed:1" in finding["message"]


def bundling(checking):
    mirror(checking)
    return notes(checking)


def test_the_same_image_is_no_fault_with_no_mirror_or_if_it_is_node_local(checking):
    checking.component("app", running("a.example/fixed:1"))
    checking.bundle()
    assert checking.findings(RULE) == []

    checking.component(
        "app", running("{{ .Values.image }}", imagePullPolicy="Never"), values={"image": "fixed:1"}
    )
    assert values_of(mirror(checking)) == {"image": "fixed:1"}
    assert checking.findings(RULE) == []


def test_edits_that_leave_the_mirror_are_found(checking):
    checking.component("app", running("{{ .Values.image }}"), values={"image": "a.example/app:1"})
    (folder,) = mirror(checking).glob("*-app")
    (folder / "cluster-values.yaml").write_text(f"image: {MIRROR}s/app:1\n")
    pins = folder / "upstream.env"
    pins.write_text(pins.read_text().replace(MIRROR, "elsewhere.example"))

    messages = " ".join(each["message"] for each in checking.findings(RULE))

    assert f"the image {MIRROR}s/app:1" in messages
    assert "the chart app comes from oci://elsewhere.example" in messages


def test_a_download_is_named(checking):
    pin = {"name": "widgets.example.com", "url": "https://a.example/crd.yaml", "sha256": "ab" * 32}
    checking.data.write("crds.yaml", {"kind": "RemoteCRDs", "crds": [pin]})
    checking.component("app", preManifestFiles=["crds.yaml"])

    bundling(checking).warns_of("download-not-mirrored", naming=("app-pre", "a.example"))
    (finding,) = checking.findings(RULE)
    assert "https://a.example/crd.yaml" in finding["message"]


def test_a_release_that_cannot_be_rendered_is_named(checking):
    checking.component("app", '{{ fail "no luck" }}')

    with pytest.raises(AssertionError, match=r"error: .*app cannot be rendered"):
        mirror(checking)
    mirror(checking, "--dynamic=app:a")
    assert "app cannot be rendered" in (checking.root / "README.md").read_text()


def test_a_vendored_chart_stays_in_the_bundle_and_its_images_move(checking):
    checking.component("app", running("{{ .Values.image }}"), values={"image": "a.example/app:1"})

    root = mirror(checking, "--vendor-charts")

    assert values_of(root) == {"image": f"{MIRROR}/a.example/app:1"}
    assert MIRROR not in (root / "provenance.yaml").read_text()
    assert checking.findings(RULE) == []


def test_kustomizes_output_is_redirected(checking):
    checking.data.write("app/kustomization.yaml", {"resources": ["app.yaml"]})
    checking.data.write("app/app.yaml", running("busybox"))
    checking.component(
        "app", entry={"helm": None, "kustomize": {"defaultPath": "app"}}, namespace="a"
    )

    text = next(mirror(checking).glob("*-app/templates/manifest.yaml")).read_text()

    assert f"image: {MIRROR}/docker.io/library/busybox\n" in text
    assert "name: app\n" in text
    assert checking.findings(RULE) == []

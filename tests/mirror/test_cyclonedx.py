import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from aicr.bundles.mirror.formats import bill_of_materials
from aicr.bundles.mirror.model import Artifacts, Chart, File, Image

HEX = "ab" * 32
ARTIFACTS = Artifacts(
    (
        Chart("operator", "1.0.0+b1", "https://charts.example.com/a b", ("gpu",), HEX),
        Chart("agent", "2.0.0", "oci://example.com/charts", ("net",), vendored=True),
    ),
    (
        Image(f"example.com:5000/team/app:1@sha256:{HEX}", ("gpu", "net")),
        Image("docker.io/library/python:3.13"),
        Image("installer:fixed", ("gpu",), node_local=True),
        Image("example.com/driver:580", ("gpu",), lacks="os"),
    ),
    (File("https://example.com/crds.yaml", HEX, ("net",)),),
)


def faults(tree):
    return JsonStrictValidator(SchemaVersion.V1_6).validate_str(json.dumps(tree))


def test_the_strict_validator_accepts_it_and_refuses_a_stray_field():
    tree = bill_of_materials(ARTIFACTS, "stack")

    assert faults(tree) is None
    assert faults(bill_of_materials(Artifacts(), "empty")) is None
    assert faults(tree | {"stray": 1}) is not None


def test_the_order_of_the_input_does_not_show():
    backwards = Artifacts(ARTIFACTS.charts[::-1], ARTIFACTS.images[::-1], ARTIFACTS.files)

    assert json.dumps(bill_of_materials(backwards, "s")) == json.dumps(
        bill_of_materials(ARTIFACTS, "s")
    )


def test_every_entry_is_reached_from_the_stack():
    tree = bill_of_materials(ARTIFACTS, "stack")

    reached = {ref for each in tree["dependencies"] for ref in each["dependsOn"]}
    assert reached == {each["bom-ref"] for each in tree["components"]}
    assert len(reached) == 9


def test_only_an_image_that_can_be_pulled_by_its_name_has_a_package_url():
    entries = bill_of_materials(ARTIFACTS, "stack")["components"]

    urls = [PackageURL.from_string(each["purl"]) for each in entries if "purl" in each]
    assert [(each.name, each.version, each.qualifiers) for each in urls] == [
        ("python", None, {"repository_url": "docker.io/library/python", "tag": "3.13"}),
        ("app", f"sha256:{HEX}", {"repository_url": "example.com:5000/team/app", "tag": "1"}),
    ]

import pytest

from support.commands import aicr, snapshot_file

FLOOR = [{"name": "K8s.server.version", "value": ">= 1.34"}]


@pytest.fixture
def resolve(data, tmp_path):
    data.overlay("eks", criteria={"service": "eks"})
    data.overlay("any-h100", criteria={"accelerator": "h100"})
    readings = {
        "K8s.server": {"version": "v1.33.1-eks-1"},
        "K8s.node": {"provider": "eks"},
        "GPU.hardware": {"gpu-present": True, "model": "h100"},
    }
    return lambda *args: aicr("recipe", *data.flags, "-s", snapshot_file(tmp_path, readings), *args)


def test_a_flag_beats_detection_and_says_so(resolve):
    result = resolve("--service", "acme")

    assert result.data()["criteria"]["service"] == "acme"
    result.warns_of("differs-from-snapshot", naming=("acme", "eks"))


def test_a_gap_that_a_constraint_caused_names_every_failure(resolve, data):
    constraints = [*FLOOR, {"name": "OS.release.ID", "value": "ubuntu"}]
    data.overlay("any-h100", criteria={"accelerator": "h100"}, constraints=constraints)

    result = resolve()

    result.fails_with("overlay-excluded", naming=(">= 1.34", "v1.33.1-eks-1"))
    result.fails_with("overlay-excluded", naming=("OS.release.ID", "ubuntu"))


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"constraints": FLOOR}, "constraint-failed"),
        ({"mixins": ["new"]}, "mixin-constraint-failed"),
    ],
)
def test_an_overlay_that_fails_is_excluded_and_recorded(resolve, data, spec, reason):
    data.mixin("new", constraints=FLOOR)
    data.overlay("extra", criteria={}, **spec)

    result = resolve()

    metadata = result.data()["metadata"]
    assert metadata["appliedOverlays"] == ["base", "any-h100", "eks"]
    assert metadata["excludedOverlays"] == [{"name": "extra", "reason": reason}]
    assert metadata["constraintWarnings"][0]["actual"] == "v1.33.1-eks-1"
    result.warns_of("overlay-excluded", naming="extra")


def test_losing_the_only_overlay_for_the_criteria_together_is_fatal(resolve, data):
    data.overlay("both", criteria={"service": "eks", "accelerator": "h100"}, constraints=FLOOR)

    result = resolve()

    result.fails_with("needed-overlay-excluded", naming="both")
    result.fails_with("overlay-excluded", naming=">= 1.34")


def test_losing_the_overlay_that_declares_the_profile_is_fatal(resolve, data):
    profile = {"name": "p", "default": "a", "values": {"a": {}}}
    data.overlay("extra", criteria={}, constraints=FLOOR, profile=profile)

    resolve().fails_with("needed-overlay-excluded", naming="extra")


def test_a_cluster_below_the_base_is_refused(resolve, data):
    data.overlay("base", constraints=FLOOR, componentRefs=[{"name": "app"}])

    resolve().fails_with("constraint-unmet", naming=">= 1.34")


@pytest.mark.parametrize(
    ("text", "code", "names"),
    [
        ("{}", "wrong-kind", "empty"),
        ("", "wrong-kind", "empty"),
        ("[1]", "wrong-kind", "list"),
        ("replicas: 3", "wrong-kind", "replicas"),
        ("kind: RecipeResult", "wrong-kind", "RecipeResult"),
        ("componentRefs: []", "wrong-kind", "RecipeResult"),
        ("kind: Snapshot\nmeasurements: []", "empty-snapshot", ()),
        ("kind: Snapshot\napiVersion: aicr.run/v9", "unknown-api-version", "aicr.run/v9"),
    ],
)
def test_the_wrong_file_is_refused(data, text, code, names):
    data.recipe("--snapshot", data.write("snapshot.yaml", text)).fails_with(code, naming=names)

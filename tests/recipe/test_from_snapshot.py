import pytest

from support.commands import aicr, snapshot_file

FLOOR = [{"name": "K8s.server.version", "value": ">= 1.34"}]


@pytest.fixture
def resolve(data, tmp_path):
    data.overlay("eks", criteria={"service": "eks"})
    readings = {
        "K8s.server": {"version": "v1.33.1-eks-1"},
        "K8s.node": {"provider": "eks"},
        "GPU.hardware": {"gpu-present": True, "model": "h100"},
    }
    return lambda *args: aicr("recipe", *data.flags, "-s", snapshot_file(tmp_path, readings), *args)


def test_a_detected_criterion_that_nothing_covers_is_let_go_with_a_warning(resolve):
    result = resolve()

    assert result.data()["criteria"]["accelerator"] == "any"
    assert "accelerator=h100, which this recipe does not cover" in result.err


def test_a_stated_criterion_is_never_let_go(resolve):
    resolve("--gpu", "h100").refused("no overlay supplies accelerator=h100")


def test_a_flag_beats_detection_and_says_so(resolve):
    result = resolve("--service", "acme")

    assert result.data()["criteria"]["service"] == "acme"
    assert "stated as acme, but the snapshot shows eks" in result.err


def test_a_gap_that_a_constraint_caused_names_every_failure(resolve, data):
    constraints = [*FLOOR, {"name": "OS.release.ID", "value": "ubuntu"}]
    data.overlay("h100", criteria={"accelerator": "h100"}, constraints=constraints)

    resolve().refused("must be >= 1.34; found v1.33.1-eks-1", "ubuntu; the snapshot has no such")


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
    assert metadata["appliedOverlays"] == ["base", "eks"]
    assert metadata["excludedOverlays"] == [{"name": "extra", "reason": reason}]
    assert metadata["constraintWarnings"][0]["actual"] == "v1.33.1-eks-1"
    assert "the overlay extra is excluded" in result.err


def test_losing_the_overlay_that_declares_the_profile_is_fatal(resolve, data):
    profile = {"name": "p", "default": "a", "values": {"a": {}}}
    data.overlay("extra", criteria={}, constraints=FLOOR, profile=profile)

    resolve().refused("extra declares the profile")


def test_a_cluster_below_the_base_is_refused(resolve, data):
    data.overlay("base", constraints=FLOOR, componentRefs=[{"name": "app"}])

    resolve().refused("the cluster does not meet the recipe")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("{}", "found an empty document"),
        ("", "found an empty document"),
        ("[1]", "found a list"),
        ("replicas: 3", "found a map with no kind and the keys replicas"),
        ("kind: RecipeResult", "found a recipe"),
        ("componentRefs: []", "found a recipe"),
        ("kind: Snapshot\nmeasurements: []", "holds no readings"),
        ("kind: Snapshot\napiVersion: aicr.run/v9", "unknown apiVersion"),
    ],
)
def test_the_wrong_file_is_refused(data, text, found):
    data.recipe("--snapshot", data.write("snapshot.yaml", text)).refused(found)

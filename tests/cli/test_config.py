import pytest

from support.commands import aicr, bundled, load


@pytest.fixture
def config(data):
    tier = {"nodeSelectorPaths": ["nodes"], "tolerationPaths": ["taints"]}
    data.app(nodeScheduling={"system": tier})

    def write(bundle="{}", recipe=""):
        text = f"""\
            kind: AICRConfig
            spec:
              recipe:
                data: {data.root}
                externalOnly: true
                criteria: {{service: ACME}}
                {recipe}
              bundle: {bundle}
            """
        return data.write("../config.yaml", text)

    return write


def test_a_config_alone_goes_from_criteria_to_a_bundle(config, data):
    file = config(
        "{deployment: {set: ['app:a=1']}, "
        "scheduling: {systemNodeSelector: {zone: 07, gpu: true}, systemNodeTolerations: []}}"
    )

    bundle = bundled(data.output, "--config", file)

    assert bundle.values("app") == {"a": 1, "nodes": {"zone": "07", "gpu": "true"}}


def test_a_list_flag_replaces_the_configs_list_and_says_so(config, data):
    file = config("{deployment: {set: ['db:a=1']}}")

    bundle = bundled(data.output, "--config", file, "--set", "db:b=2")

    assert bundle.values("db") == {"b": 2}
    assert "--set replaces spec.bundle.deployment.set" in bundle.notes


def test_recipe_and_bundle_meet_at_the_configs_paths(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = config("{input: {recipe: r.yaml}, output: {target: out}}", "output: {path: r.yaml}")

    assert [aicr(command, "--config", file).code for command in ("recipe", "bundle")] == [0, 0]
    assert load(tmp_path / "out/recipe.yaml") == load(tmp_path / "r.yaml")


@pytest.mark.parametrize(
    ("bundle", "recipe", "message"),
    [
        ("{sheduling: {}}", "", ":8: unknown key 'sheduling' in spec.bundle"),
        ("{scheduling: {nodes: -1}}", "", ":8: spec.bundle.scheduling.nodes must be at least 0"),
        ("{scheduling: {systemNodeTolerations: [k]}}", "", ":8: 'k' has no effect"),
        ("{deployment: {set: ['ap:a=1']}}", "", ":8: unknown component 'ap'"),
        ("{attestation: {enabled: true}}", "", "spec.bundle.attestation.enabled is not supported"),
        ("{}", "requireEvidence: true", ":7: spec.recipe.requireEvidence is not supported"),
        ("{}", "input: {snapshot: s.yaml}", "exclude each other"),
        ("{input: {recipe: a}}", "output: {path: b}", "but spec.recipe.output.path is b"),
    ],
)
def test_a_faulty_config_is_refused_with_its_line(config, data, bundle, recipe, message):
    aicr("bundle", "--config", config(bundle, recipe), "-o", data.output).refused(message)

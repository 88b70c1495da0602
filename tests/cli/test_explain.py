import json
import random

import pytest

from aicr.core.documents.tree import assign, parse_path, same
from support.commands import aicr, chart, problem_among, snapshot_file

EKS = ("--service", "eks", "--accelerator", "h100", "--os", "ubuntu", "--intent", "training")
VALUES = """\
    size: 1
    image:
      tag: old
      pull: Always
    """


def explain(data, *args):
    return aicr("explain", *data.flags, "--service", "acme", *args)


def traced(data, subject, *args):
    (found,) = explain(data, subject, "-t", "json", *args).data()["values"]
    return found


def history(found):
    return [
        (step["effect"], step.get("value"), step["origin"].rpartition("/")[2])
        for step in found["history"]
    ]


def line_of(file, text):
    (number,) = (n for n, line in enumerate(file.read_text().splitlines(), 1) if text in line)
    return f"{file.name}:{number}"


def in_acme(data, text):
    return line_of(data.root / "overlays/acme.yaml", text)


def test_a_value_names_its_setter_and_all_that_it_overrode(data):
    data.values(VALUES, overrides={"size": 2})

    result = explain(data, "application:size", "--set", "app:size=3", "--dynamic", "app:size")

    assert result.out == (
        "app:size = 3\n"
        "  set by --set app:size\n"
        "  before that, oldest first:\n"
        f"    1, set by {data.root}/components/app/values.yaml:1\n"
        f"    2, set by {data.root}/overlays/{in_acme(data, 'size')}\n"
        "  left to install time: it may be changed there\n"
    )


def test_a_map_explains_each_leaf_and_a_merge_takes_no_credit_for_the_others(data):
    data.values(VALUES)
    flags = ("--set-json", 'app:image={"tag": "new"}', "-t", "json")

    values = explain(data, "app:image", *flags).data()["values"]

    assert [(each["path"], history(each)) for each in values] == [
        ("image.pull", [("set", "Always", "values.yaml:4")]),
        ("image.tag", [("set", "old", "values.yaml:3"), ("set", "new", "--set-json app:image")]),
    ]


def test_a_path_that_is_not_set_is_left_to_the_chart(data):
    data.values(VALUES)

    assert explain(data, "app:image.tags").out == (
        "app:image.tags is not set\n"
        "  the chart's default applies, if it has one\n"
        "  the nearest path that is set: image.tag\n"
    )


@pytest.mark.parametrize("above", [None, "text", ["a"]])
def test_a_value_above_removes_a_path_and_hides_the_charts_default(data, above):
    data.values(VALUES, overrides={"image": above})

    found = traced(data, "app:image.tag")

    assert (found["state"], found["hiddenBy"]["value"]) == ("hidden", above)
    assert history(found) == [
        ("set", "old", "values.yaml:3"),
        ("removed", None, in_acme(data, '"image"')),
    ]
    assert "no default of the chart applies" in explain(data, "app:image.tag").out


def test_appended_tolerations_keep_their_own_origins(data):
    data.app(nodeScheduling={"system": {"tolerationPaths": ["tolerations"]}})
    data.acme({"name": "app", "overrides": {"tolerations": [{"key": "mine"}]}})
    flag = ("--system-node-toleration", "added:NoSchedule")

    whole = traced(data, "app:tolerations", *flag)
    first, second = (traced(data, f"app:tolerations[{n}].key", *flag) for n in (0, 1))

    assert [(s["effect"], s["derived"]) for s in whole["history"]] == [
        ("set", False),
        ("appended", True),
    ]
    assert history(first) == [("set", "mine", in_acme(data, "mine"))]
    assert history(second) == [("set", "added", flag[0])]


def test_a_selector_flag_removes_the_labels_of_a_values_file(data):
    data.app(nodeScheduling={"system": {"nodeSelectorPaths": ["nodeSelector"]}})
    data.values("nodeSelector: {old: label}")

    found = traced(data, "app:nodeSelector.old", "--system-node-selector", "new=label")

    assert found["state"] == "unset"
    assert history(found)[-1] == ("removed", None, "--system-node-selector")


def test_an_item_that_the_dra_wiring_moved_is_followed():
    env = [{"name": "NODE_LABEL_FOR_GPU_POD_EVICTION", "value": "a"}, {"name": "MINE"}]
    flags = (
        *(*EKS, "-t", "json", "--dra-eviction-node-label", "example.com/dra=true"),
        *("--set-json", f"gpu-operator:driver.manager.env={json.dumps(env)}"),
    )

    mine, wired = (
        aicr("explain", f"gpuoperator:driver.manager.env[{n}].name", *flags).data()["values"][0]
        for n in (0, 1)
    )

    assert (mine["value"], mine["origin"]) == ("MINE", "--set-json gpu-operator:driver.manager.env")
    assert (wired["origin"], wired["history"][-1]["derived"]) == ("--dra-eviction-node-label", True)


def test_a_default_of_aicr_is_not_put_down_to_a_flag_that_was_not_given(data):
    data.app(nodeScheduling={"accelerated": {"tolerationPaths": ["tolerations"]}})

    assert "by aicr, for the default of --accelerated-node-toleration" in explain(data, "app").out


def test_a_finished_recipe_is_the_origin_of_what_it_holds(data, tmp_path):
    data.values(VALUES, overrides={"size": 2})
    file = tmp_path / "recipe.yaml"
    assert data.recipe("-o", file).code == 0
    flags = (*data.flags, "--recipe", file, "-t", "json")

    found = aicr("explain", "app", *flags).data()
    layers = aicr("explain", *flags).data()

    assert found["namespace"]["origin"].endswith(line_of(file, "namespace: app"))
    assert history(found["values"][-1]) == [
        ("set", 1, "values.yaml:1"),
        ("set", 2, line_of(file, "size: 2")),
    ]
    assert [each["reasons"] for each in layers["overlays"]] == [["recorded in the recipe"]] * 2


def test_a_component_gives_its_chart_and_dependencies_with_their_origins(data):
    data.registry(chart("app"))
    namespace_at = line_of(data.root / "registry.yaml", "defaultNamespace")
    data.registry(chart("app"), chart("db"))
    data.acme({"name": "app", "version": "2.0.0", "dependencyRefs": ["db"]})

    found = explain(data, "app", "-t", "json", "--set", "db:enabled=false").data()

    assert found["chart"] == {"value": "app", "origin": "the component's name"}
    assert found["version"]["origin"].endswith(in_acme(data, "2.0.0"))
    assert found["namespace"]["origin"].endswith(namespace_at)
    (needed,) = found["dependencies"]
    assert (needed["name"], needed["enabled"]) == ("db", False)
    assert needed["origin"].endswith(in_acme(data, '"db"'))


def test_a_profile_shows_as_a_lock_and_as_a_layer(data):
    values = {
        name: {"componentRefs": [{"name": "app", "overrides": {"mode": name}}]}
        for name in ("fast", "safe")
    }
    data.acme(profile={"name": "pace", "default": "safe", "values": values})

    assert "locked by the profile pace=fast" in explain(data, "app:mode", "--profile=pace=fast").out
    assert "Profile: pace=safe (the default, " in explain(data).out


@pytest.mark.parametrize("subject", ["app", "app:licence", "app:env[0].value", "app:db.password.x"])
@pytest.mark.parametrize("style", ["text", "json"])
def test_secrets_are_masked_in_the_history_too(data, subject, style):
    data.app(installTimeSecretPaths=["licence"])
    data.values(
        "{licence: hunter1, db: {password: hunter2}, env: [{name: HF_TOKEN, value: hunter3}]}"
    )
    flags = ("--set", "app:licence=null", "--set", "app:db.password=hunter4", "-t", style)

    result = explain(data, subject, *flags)

    assert "[masked]" in result.out
    assert "hunter" not in result.out + result.err


def test_a_required_value_is_listed_though_it_has_none(data):
    data.app(requiredValues=["site"])

    result = explain(data, "app", "--dynamic", "app:site")

    assert result.out.endswith(
        "app:site is not set\n  left to install time: it must be given there\n"
    )


def test_a_subject_that_has_no_values_is_refused(data):
    data.registry(chart("app"), chart("db"), chart("spare"))
    data.acme({"name": "db", "overrides": {"enabled": False}})

    explain(data, "ap").fails_with("unknown-component", naming=["'ap'", "app"])
    explain(data, "spare").fails_with("not-in-recipe", naming="spare")
    explain(data, "db:size").fails_with(
        "component-disabled", at=in_acme(data, "enabled"), naming="db"
    )
    explain(data, "app:a..b").fails_with("invalid-path")
    explain(data, "app:enabled").fails_with("not-a-value", naming="'enabled'")
    data.acme()
    explain(data, "db", "--set", "db:enabled=false").fails_with(
        "component-disabled", at="--set db:enabled"
    )


def standings(result):
    return [(o["name"], o["standing"], o["reasons"]) for o in json.loads(result.out)["overlays"]]


def test_each_overlay_says_why_it_applies_or_does_not(data):
    data.mixin("extra")
    data.overlay("shared")
    data.overlay("unused")
    data.acme(base="shared", mixins=["extra"])
    data.overlay("near", criteria={"service": "acme", "intent": "training"})
    data.overlay("far", criteria={"service": "eks", "intent": "training"})
    unstated = "needs intent=training, which is not stated"

    result = explain(data, "-t", "json")

    assert standings(result) == [
        ("base", "applied", ["is the base"]),
        ("shared", "applied", ["inherited by acme"]),
        ("acme", "applied", ["matches service=acme"]),
        ("near", "near miss", [unstated]),
        ("unused", "other", ["has no criteria, and no applied overlay inherits it"]),
        ("far", "other", ["needs service=eks, not acme", unstated]),
    ]
    assert result.data()["mixins"] == [{"name": "extra", "usedBy": ["acme"]}]


def test_uncovered_criteria_are_explained_and_still_fail(data):
    result = explain(data, "--intent", "training")

    assert result.code == 2
    assert "Would apply, but do not make a recipe\n  base  is the base\n  acme" in result.out
    problem_among(result.errors, "criteria-not-covered", naming="intent=training")


@pytest.mark.parametrize(("is_covered", "code"), [(True, 0), (False, 2)])
def test_an_excluded_overlay_names_the_constraint(data, tmp_path, is_covered, code):
    needs = [{"name": "K8s.server.version", "value": ">= 1.34"}]
    criteria = {"service": "acme", "intent": "training"}
    data.overlay("new", criteria=criteria, constraints=needs)
    if is_covered:
        data.overlay("old", criteria=criteria)
    snapshot = snapshot_file(tmp_path, {"K8s.server": {"version": "v1.33.0"}})

    result = explain(data, "--intent", "training", "--snapshot", snapshot, "-t", "json")

    assert result.code == code
    why = ["K8s.server.version must be >= 1.34; found v1.33.0"]
    assert ("new", "excluded", why) in standings(result)


def random_value(rng, depth):
    if depth and rng.random() < 0.6:
        return {key: random_value(rng, depth - 1) for key in rng.sample("abc", rng.randint(0, 3))}
    return rng.choice([None, True, rng.randrange(99), f"t{rng.randrange(99)}", [rng.randrange(9)]])


@pytest.mark.parametrize("seed", range(25))
def test_the_explained_values_are_those_of_the_bundle(data, seed):
    rng = random.Random(seed)
    in_file, in_overlay = ({key: random_value(rng, 3) for key in "abc"} for _ in range(2))
    data.values(json.dumps(in_file), overrides=in_overlay)
    data.app(nodeScheduling={"system": {"tolerationPaths": ["t"], "nodeSelectorPaths": ["s"]}})
    flags = ["--dynamic", f"app:{rng.choice('abc')}", "--system-node-selector", "pool=system"]
    for key in rng.sample("abc", 2):
        flags += ["--set-json", f"app:{key}={json.dumps(random_value(rng, 2))}"]

    bundle = data.bundle(*flags)
    explained = explain(data, "app", "-t", "json", *flags).data()["values"]

    files = {False: {}, True: {}}
    for each in explained:
        later = each["installTime"]
        files[later] = assign(files[later], parse_path(each["path"]), each["value"])
        assert same(each["history"][-1]["value"], each["value"])
    assert same(files[False], bundle.values("app"))
    assert same(files[True], bundle.values("app", "cluster-values.yaml"))

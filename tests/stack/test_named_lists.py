import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicr.bundles.stack.named_lists import overlaid, unmet
from support.commands import aicr, bundled

A, B = {"name": "A", "value": "1"}, {"name": "B", "value": "2"}
C = {"name": "C", "value": "3"}
FROM_SECRET = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}
EKS = ("--service=eks", "--accelerator=h100", "--os=ubuntu", "--intent=training")


@pytest.fixture
def data(data):
    data.values(json.dumps({"pod": {"env": [A, B]}}))
    return data


@pytest.mark.parametrize(
    ("items", "result"),
    [
        ([C], [A, B, C]),
        ([C, A | {"value": "9"}], [A | {"value": "9"}, B, C]),
        ([FROM_SECRET], [FROM_SECRET, B]),
        ([{"name": "A", "value": None}], [{"name": "A"}, B]),
        ([{"name": "A", "$patch": "delete"}], [B]),
        ([{"$patch": "replace"}, C], [C]),
        ([{"$patch": "replace"}, C | {"$patch": "delete"}], [C | {"$patch": "delete"}]),
        ([A, A | {"value": "9"}], [A, A | {"value": "9"}, B]),
        ([], []),
    ],
)
def test_every_way_to_give_a_list_merges_it_by_name(data, items, result):
    file = data.write("more.yaml", {"env": items})
    deployment = {"setJson": [f"app:pod.env={json.dumps(items)}"]}
    header = {"apiVersion": "aicr.run/v1alpha2", "kind": "AICRConfig"}
    config = data.write("../config.yaml", header | {"spec": {"bundle": {"deployment": deployment}}})

    for flag in (
        f"--set-json=app:pod.env={json.dumps(items)}",
        f"--set-json=app:pod={json.dumps({'env': items})}",
        f"--set-file=app:pod={file}",
        f"--config={config}",
    ):
        bundle = data.bundle(flag)

        assert bundle.values("app") == {"pod": {"env": result}}
        assert bundle.warnings == ()


def test_an_index_with_a_name_does_not_overwrite_another_entry(data):
    sets = ("[0].name=C", "[0].value=3", "[1].name=A", "[1].value=9")

    bundle = data.bundle(*(f"--set=app:pod.env{each}" for each in sets))

    assert bundle.values("app") == {"pod": {"env": [A | {"value": "9"}, B, C]}}


def test_a_volume_has_one_source_and_a_container_keeps_its_other_fields():
    volume = {"name": "v", "hostPath": {"path": "/a"}}
    old = {
        "volumes": [{"name": "v", "emptyDir": {}}],
        "containers": [{"name": "c", "image": "i", "env": [A]}],
    }

    assert overlaid(old, {"volumes": [volume], "containers": [{"name": "c", "env": [B]}]}, ()) == {
        "volumes": [volume],
        "containers": [{"name": "c", "image": "i", "env": [A, B]}],
    }


ENTRIES = st.lists(
    st.fixed_dictionaries({"name": st.sampled_from("ABCD"), "value": st.sampled_from("12")}),
    min_size=1,
)


@given(ENTRIES, ENTRIES)
def test_a_merge_has_all_that_was_given_and_keeps_the_rest(old, new):
    merged = overlaid(old, new, ("env",))

    named = {each["name"] for each in new}
    assert [e for e in merged if e["name"] not in named] == [
        e for e in old if e["name"] not in named
    ]
    assert all(each in merged for each in new)
    assert list(unmet(new, merged, ("env",))) == []


@pytest.mark.parametrize("path", ["devicePlugin", "driver.manager"])
def test_a_proxy_is_added_to_the_stock_variables(tmp_path, path):
    proxy = {"name": "HTTPS_PROXY", "value": "http://proxy:3128"}

    def variables(bundle):
        values = bundle.values("gpu-operator")
        return (values["driver"]["manager"] if "." in path else values[path]).get("env", [])

    stock = variables(bundled(tmp_path / "stock", *EKS))
    bundle = bundled(
        tmp_path / "b", *EKS, f"--set-json=gpu-operator:{path}.env={json.dumps([proxy])}"
    )

    assert sorted(map(str, variables(bundle))) == sorted(map(str, [*stock, proxy]))
    assert bundle.warnings == ()


def test_explain_shows_the_merge_and_who_gave_each_entry(data):
    def history(path, *items):
        flag = f"--set-json=app:pod={json.dumps({'env': items})}"
        result = aicr("explain", *data.flags, "--service=acme", f"app:{path}", flag, "-t", "json")
        (trace,) = result.data()["values"]
        return [(step["effect"], step["origin"].startswith("--")) for step in trace["history"]]

    from_the_recipe, deletion = ("set", False), {"name": "A", "$patch": "delete"}
    assert history("pod.env", C) == [from_the_recipe, ("merged", True)]
    assert history("pod.env", {"$patch": "replace"}, A) == [from_the_recipe, ("set", True)]
    assert history("pod.env[0].value", C) == [from_the_recipe]
    assert history("pod.env[0].value", deletion) == [from_the_recipe]
    assert history("pod.env[2].value", C) == [("set", True)]

import json


def test_a_child_adds_to_the_variables_of_its_parent(data, tmp_path):
    def config(name, entry, **more):
        spec = {"bundle": {"deployment": {"setJson": [f"app:env={json.dumps([entry])}"]}}}
        header = {"apiVersion": "aicr.run/v1alpha2", "kind": "AICRConfig"}
        (tmp_path / name).write_text(json.dumps(header | more | {"spec": spec}))
        return tmp_path / name

    config("parent.yaml", {"name": "A"})
    child = config("child.yaml", {"name": "B"}, extends="parent.yaml")

    assert data.bundle("--config", child).values("app") == {"env": [{"name": "A"}, {"name": "B"}]}

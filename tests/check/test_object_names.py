import pytest

from support.checking import manifest, named, workload
from support.made_objects import is_accepted

RULES = ("invalid-name", "invalid-label", "non-text-value")
RBAC = "rbac.authorization.k8s.io/v1"


def config_map(name="a", data=None, **metadata):
    return manifest("v1", "ConfigMap", name, metadata=metadata, data=data)


def service(name="a", port="http", **spec):
    return manifest("v1", "Service", name, spec={"ports": [{"name": port, "port": 80}], **spec})


def with_container(**fields):
    container = {"name": "main", "image": "example.com/app:1", **fields}
    return workload("Deployment", "a", pod={"containers": [container]})


def cron_job(name):
    job = {"spec": workload("Job", "a")["spec"]}
    return manifest("batch/v1", "CronJob", name, spec={"schedule": "@daily", "jobTemplate": job})


def with_pod_label(value):
    found = workload("Job", "a")
    found["spec"]["template"]["metadata"]["labels"]["v"] = value
    return found


# What makes the object, from a bad word and from a good one.
TWINS = {
    "invalid-name": [
        (config_map, "A", "a.b"),
        (config_map, "", "a" * 253),
        (service, "1a", "a1"),
        (lambda x: service(port=x), "a.b", "a" * 20),
        (lambda x: manifest("v1", "Namespace", x), "a.b", "1a"),
        (lambda x: manifest(RBAC, "Role", x), "a%b", "system:A"),
        (lambda x: manifest("policy/v1", "PodDisruptionBudget", x), "a%b", "A_b"),
        (lambda x: workload("Job", "a") | {"metadata": {"name": x}}, "a" * 64, "a" * 63),
        (lambda x: workload("StatefulSet", x), "a.b", "a-b"),
        (cron_job, "a" * 53, "a" * 52),
        (lambda x: with_container(name=x), "a.b", "a-b"),
        (lambda x: with_container(ports=[{"name": x, "containerPort": 1}]), "a" * 16, "a" * 15),
        (lambda x: with_container(ports=[{"name": x, "containerPort": 1}]), "80", "8a"),
        (lambda x: workload("Job", "a", pod={"volumes": [{"name": x}]}), "a_b", "a-b"),
    ],
    "invalid-label": [
        (lambda x: config_map(labels={"v": x}), "1+2", "1_2"),
        (lambda x: config_map(labels={"v": x}), 1, None),
        (lambda x: config_map(labels={x: ""}), "A.com/b", "a.com/B"),
        (lambda x: config_map(annotations={x: "+"}), "a/b/c", "A.com/b"),
        (lambda x: config_map(annotations={"a": x}), True, "true"),
        (lambda x: service(selector={"a": x}), "-", "b"),
        (with_pod_label, "a" * 64, "a" * 63),
        (lambda x: workload("DaemonSet", "a", pod={"nodeSelector": {"a": x}}), True, "true"),
    ],
    "non-text-value": [
        (lambda x: with_container(env=[{"name": "A", "value": x}]), 0, "0"),
        (lambda x: config_map(data={"a": x}), False, None),
        (lambda x: manifest("v1", "Secret", "a", stringData={"a": x}), 73219, "73219"),
    ],
}


def found_in(checking, objects):
    """Each object is told by a namespace of its own."""
    placed = [
        each | {"metadata": each["metadata"] | {"namespace": f"n{number}"}}
        for number, each in enumerate(objects)
    ]
    checking.component("app", *placed)
    checking.bundle()
    return [each for each in checking.all_findings() if each["rule"] in (*RULES, "not-checked")]


@pytest.mark.parametrize("rule", RULES)
def test_each_bad_object_has_one_finding(checking, rule):
    found = found_in(checking, [make(bad) for make, bad, _ in TWINS[rule]])

    assert len({each["object"] for each in found}) == len(TWINS[rule])
    assert [(each["rule"], each["severity"]) for each in found] == [(rule, "error")] * len(
        TWINS[rule]
    )
    assert "73219" not in str(found)


def test_no_good_twin_has_a_finding(checking):
    assert found_in(checking, [make(good) for rule in RULES for make, _, good in TWINS[rule]]) == []


def test_an_object_with_no_api_version_is_named_by_its_template(checking):
    (found,) = found_in(checking, [{"kind": "ConfigMap", "metadata": {"name": "a"}}])

    names = ["app/templates/0.yaml", "apiVersion"]
    assert (found["code"], named(found["message"], *names)) == ("missing", names)


@pytest.mark.cluster
def test_the_api_server_refuses_each_bad_object_and_accepts_its_twin(sandbox):
    def accepts(found):
        version, kind = found["apiVersion"], found["kind"]
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        scope = "" if kind == "Namespace" else "/namespaces/default"
        return is_accepted(sandbox.api, f"{root}{scope}/{kind.lower()}s", found)

    for make, bad, good in (twin for rule in RULES for twin in TWINS[rule]):
        assert (accepts(make(bad)), accepts(make(good))) == (False, True), make(bad)

import pytest

from aicr.bundles.rendering.images import mentions_in

DIGEST = f"sha256:{'ab' * 32}"


def variables(**values):
    return {"env": [{"name": name, "value": value} for name, value in values.items()]}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"initContainers": [{"name": "a", "image": "busybox"}]}, "busybox"),
        ({"driver": {"repository": "a.io/b", "image": "c", "version": "5"}}, "a.io/b/c:5"),
        ({"repository": "a.io/b", "image": "c", "version": DIGEST}, f"a.io/b/c@{DIGEST}"),
        ({"image": "a.io/b", "version": "1", "containerSHA": DIGEST}, f"a.io/b:1@{DIGEST}"),
        ({"image": "a.io/b:v3", "version": "v2"}, "a.io/b:v3"),
        ({"image": {"repository": "a.io/b", "name": "c", "tag": "1"}}, "a.io/b/c:1"),
        ({"initImage": {"registry": "a.io", "repository": "b", "tag": 7}}, "a.io/b:7"),
        ({"volumes": [{"name": "a", "image": {"reference": "a.io/b:1"}}]}, "a.io/b:1"),
        ({"images": {"proxy": "envoy:3"}}, "envoy:3"),
        ({"data": {"RELATED_IMAGE_DB": "db:11.8"}}, "db:11.8"),
        (variables(HELPER="a.io/b:v1"), "a.io/b:v1"),
        (variables(INIT_IMAGE="init"), "init"),
        (variables(IMAGE_NAME="a.io/b:1"), "a.io/b:1"),
        (variables(P_IMAGE_REGISTRY="a.io", P_IMAGE_REPOSITORY="b", P_IMAGE_TAG="1"), "a.io/b:1"),
        ({"args": ["--reloader=a.io/b:v0.9"]}, "a.io/b:v0.9"),
        ({"args": ["--solver-image=solver:3"]}, "solver:3"),
        ({"data": {"pod.yaml": "spec:\n  containers:\n  - image: b:1\n"}}, "b:1"),
        ({"data": {"run.sh": "# a.io/old:1.0\nctr pull a.io/b:1.0 && echo ok"}}, "a.io/b:1.0"),
    ],
)
def test_an_image_is_found(value, expected):
    assert [each.text for each in mentions_in(value)] == [expected]


@pytest.mark.parametrize(
    "value",
    [
        {"gds": {"enabled": False, "repository": "a.io/b", "image": "c", "version": "1"}},
        {"args": ["--taint=nvidia.com/gpu:NoSchedule", "--limit=nvidia.com/gpu:1"]},
        {"args": ["--url=http://a.example/b:1.0", "--peer=db.example:5432/name", "--at=:8080"]},
        variables(IMAGE_PULL_SECRET="secret", IMAGE_CACHE="redis:6379", CHECK_IMAGE="true"),
        {"source": {"repository": "github.com/a/b", "tag": "v1"}},
        {"machine": {"image": "ubuntu"}},
        {"data": {"board.json": '{"image": "img/icons/gpu.svg"}'}},
        {"image": None, "images": [1, None], "containers": [None, {"image": []}]},
    ],
)
def test_a_look_alike_is_not(value):
    assert list(mentions_in(value)) == []

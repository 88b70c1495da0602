import pytest

ALL = {"operator": "Exists"}
GPU = {"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}
INFRA = {"key": "role", "operator": "Equal", "value": "infra", "effect": "NoExecute"}
MINE = {"key": "mine", "operator": "Exists"}


def test_each_flag_reaches_its_paths(data):
    data.app(
        nodeScheduling={
            "system": {"nodeSelectorPaths": ["s.nodes"], "tolerationPaths": ["s.taints", "both"]},
            "accelerated": {
                "nodeSelectorPaths": ["g.nodes"],
                "tolerationPaths": ["g.taints", "both"],
                "taintStrPaths": ["gate"],
                "taintPaths": ["gateObject"],
            },
            "nodeCountPaths": ["count"],
        },
        podScheduling={"workload": {"workloadSelectorPaths": ["pods"]}},
        storageClassPaths=["own"],
        sharedStorageClassPaths=["shared"],
    )

    bundle = data.bundle(
        *("--system-node-selector", "zone=07", "--accelerated-node-selector", "a.io/gpu=true"),
        *("--system-node-toleration", "role=infra:NoExecute", "--system-node-toleration", "*"),
        *("--accelerated-node-toleration", "gpu:NoSchedule", "--workload-gate", "new=1:NoSchedule"),
        *("--workload-selector", "app=train", "--nodes", "8", "--storage-class", "fast"),
    )

    assert bundle.values("app") == {
        "s": {"nodes": {"zone": "07"}, "taints": [INFRA, ALL]},
        "g": {"nodes": {"a.io/gpu": "true"}, "taints": [GPU]},
        "both": [INFRA, GPU],
        "gate": "new=1:NoSchedule",
        "gateObject": {"key": "new", "value": "1", "effect": "NoSchedule"},
        "pods": {"app": "train"},
        "count": 8,
        "own": "fast",
    }


@pytest.mark.parametrize(
    ("in_file", "in_overlay", "flag", "expected"),
    [
        (None, None, None, [ALL]),
        ([MINE], None, None, [MINE]),
        ([], None, None, []),
        (None, [MINE], None, [MINE]),
        ([MINE], None, "gpu:NoSchedule", [GPU]),
        (None, [MINE], "gpu:NoSchedule", [MINE, GPU]),
        (None, [GPU], "gpu:NoSchedule", [GPU]),
        (None, [], "gpu:NoSchedule", []),
    ],
)
def test_tolerations_that_were_stated(data, in_file, in_overlay, flag, expected):
    def stated(value):
        return {} if value is None else {"t": value}

    data.app(nodeScheduling={"system": {"tolerationPaths": ["t"]}, "perNodeTolerationPaths": ["t"]})
    data.values(stated(in_file), overrides=stated(in_overlay))

    bundle = data.bundle(*(("--system-node-toleration", flag) if flag else ()))

    assert bundle.values("app") == {"t": expected}


def test_a_selector_yields_to_an_opt_out_and_aloud_to_set(data):
    data.app(nodeScheduling={"system": {"nodeSelectorPaths": ["a", "b", "c", "d"]}})
    data.values("d: {old: x}", overrides={"a": {}, "c": {"arch": "arm64"}})

    bundle = data.bundle("--system-node-selector", "pool=sys", "--set", "app:b.mine=1")

    assert bundle.values("app") == {
        "a": {},
        "b": {"mine": "1"},
        "c": {"arch": "arm64", "pool": "sys"},
        "d": {"pool": "sys"},
    }
    bundle.warns_of("overridden", at="--set app:b.mine", naming="--system-node-selector")


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("--system-node-selector", "k!=v"),
        ("--system-node-selector", "k==v"),
        ("--system-node-selector", "k=a b"),
        ("--system-node-selector", "a=1,b=2"),
        ("--accelerated-node-selector", "k"),
        ("--workload-selector", "A_/k=v"),
        ("--system-node-toleration", "k=v"),
        ("--system-node-toleration", "k:NoSchedul"),
        ("--accelerated-node-toleration", ":NoSchedule"),
        ("--workload-gate", "a.io/k:NoSchedule"),
        ("--storage-class", "Fast Disk"),
        ("--stack-name", "a;b"),
    ],
)
def test_kubernetes_syntax_is_enforced(data, flag, text):
    result = data.try_bundle(flag, text)

    assert (result.code, [str(each.at) for each in result.errors]) == (2, [flag])


def test_one_label_cannot_have_two_values(data):
    flags = ("--system-node-selector=a=1", "--system-node-selector=a=2")

    data.try_bundle(*flags).fails_with("conflicting-labels", naming=("'1'", "'2'"))


def test_a_flag_that_reaches_nothing_is_named(data):
    data.bundle("--storage-class", "fast").warns_of("unused-option", at="--storage-class")


def test_a_selector_is_required_once_a_storage_class_is_in_effect(data):
    tier = {"nodeSelectorPaths": ["nodes"], "requireNodeSelectorIfStorageClassSet": True}
    data.app(nodeScheduling={"system": tier}, storageClassPaths=["claim.class"])
    data.values("claim: {size: 1Gi}")
    assert "warning" not in data.bundle().notes

    data.try_bundle("--storage-class=fast").fails_with(
        "selector-required", naming="--system-node-selector"
    )
    data.try_bundle("--storage-class=fast", "--dynamic=app:nodes").fails_with(
        "dynamic-selector", at="--dynamic app:nodes"
    )
    assert data.try_bundle("--storage-class=fast", "--set-json=app:nodes={}").code == 0
    assert data.try_bundle("--storage-class=fast", "--system-node-selector=a=b").code == 0


def test_an_enabled_shared_volume_needs_its_own_class(data):
    data.app(sharedStorageClassPaths=["home.class"])
    data.values("home: {enabled: true}")

    data.try_bundle("--storage-class=fast").fails_with(
        "no-shared-class", naming="--shared-storage-class"
    )
    assert data.bundle("--shared-storage-class=nfs").values("app")["home"]["class"] == "nfs"


def test_a_validation_runs_where_its_conditions_hold(data):
    def validation(function, **conditions):
        return {"function": function, "severity": "error", "conditions": conditions}

    data.app(
        nodeScheduling={"accelerated": {"nodeSelectorPaths": ["nodes"]}},
        validations=[
            validation("CheckAcceleratedSelectorMissing", service=["acme"]),
            validation("CheckWorkloadSelectorMissing", intent=["training"]),
        ],
    )

    data.try_bundle().fails_with("CheckAcceleratedSelectorMissing")
    assert data.try_bundle("--accelerated-node-selector=a=b").code == 0


def test_a_validation_that_cannot_run_is_no_pass(data):
    data.app(validations=[{"function": "CheckNothing", "severity": "error"}])

    data.try_bundle().fails_with("unknown-function", naming="CheckNothing")

import pytest

from support.checking import manifest, named, node, snapshot_of, workload
from support.made_objects import helm_refusal, hook, severities

NAMESPACE, ACCOUNT = "missing-namespace", "missing-service-account"


def account(name, metadata=None):
    return manifest("v1", "ServiceAccount", name, metadata=metadata)


def placed_in(namespace, name="a", metadata=None):
    return manifest("v1", "ConfigMap", name, metadata={"namespace": namespace, **(metadata or {})})


def running_as(name, metadata=None, kind="Job"):
    return workload(kind, "z", pod={"serviceAccountName": name}, metadata=metadata)


def cluster_with(*objects):
    snapshot = snapshot_of([node("a")], objects=[(each, {}) for each in objects])
    for measurement in snapshot["measurements"]:
        for subtype in measurement["subtypes"]:
            if subtype["subtype"] == "objects":
                subtype["data"]["recorded-kinds"] = "Namespace,ServiceAccount"
    return snapshot


@pytest.mark.cluster
def test_helm_fails_just_where_a_hook_comes_before_its_namespace(checking, cluster, helm4):
    # Each namespace's name begins with t.
    cases = {
        "ordinary": (None, "a", None),
        "late": (None, "z", hook()),
        "by-name": (hook(), "z", hook()),
        "not-by-kind": (hook(), "a", hook()),
        "by-weight": (hook(weight=-1), "a", hook()),
    }
    refused = set()
    for name, (of_namespace, user, of_user) in cases.items():
        other = f"{cluster.namespace}-{name}"
        namespace = manifest("v1", "Namespace", other, metadata=of_namespace)
        chart = checking.component(name, namespace, placed_in(other, user, of_user))
        if f'"{other}" not found' in helm_refusal(cluster, helm4, chart):
            refused.add(name)
    checking.bundle()

    assert refused == {"late", "not-by-kind"}
    assert severities(checking.findings(NAMESPACE)) == dict.fromkeys(refused, "error")


def test_a_namespace_comes_from_an_ancestor_or_the_cluster(checking):
    checking.component("home")
    checking.component("after", placed_in("home"), placed_in("kube-system"), needs=["home"])
    checking.component("beside", placed_in("home", "b"))
    checking.component("stray", placed_in("theirs"))
    checking.bundle()
    having = cluster_with({"kind": "Namespace", "name": "theirs"})

    found = checking.findings(NAMESPACE)

    assert severities(found) == {"beside": "error", "stray": "warning"}
    assert [each["code"] for each in found] == ["missing-dependency", "not-bundled"]
    assert named(found[0]["fix"], "home", "beside") == ["home", "beside"]
    assert severities(checking.findings(NAMESPACE, snapshot=having)) == {"beside": "error"}
    assert severities(checking.findings(NAMESPACE, snapshot=cluster_with()))["stray"] == "error"


def test_an_account_must_be_made_before_its_pod_and_still_be_there(checking):
    checking.component("ordinary", account("a"), running_as("a"))
    checking.component("post", account("a"), running_as("a", hook("post-install")))
    checking.component("upgrade", account("a"), running_as("a", hook("pre-upgrade")))
    checking.component("hooks", account("a", hook(passing=True)), running_as("a", hook()))
    checking.component("pre", account("a"), running_as("a", hook()))
    checking.component("heavy", account("a", hook(weight=1)), running_as("a", hook()))
    checking.component("gone", account("a", hook(passing=True)), running_as("a", kind="DaemonSet"))
    checking.component("nowhere", running_as("a"))
    checking.bundle()

    assert {e["release"]: (e["code"], e["severity"]) for e in checking.findings(ACCOUNT)} == {
        "pre": ("not-a-hook", "error"),
        "heavy": ("hook-weight", "error"),
        "gone": ("deleted-hook", "error"),
        "nowhere": ("not-bundled", "warning"),
    }


def test_argo_cd_runs_an_upgrade_hook_on_the_first_sync_too(checking):
    checking.component("upgrade", account("a"), running_as("a", hook("pre-upgrade")))
    checking.component("post", account("a"), running_as("a", hook("post-upgrade")))
    checking.bundle("--deployer=argocd", "--repo=https://example.com/stack.git")

    assert severities(checking.findings(ACCOUNT)) == {"upgrade": "error"}


def test_an_ancestor_that_was_not_rendered_may_make_anything(checking):
    checking.component("broken", '{{ fail "no" }}')
    checking.component("app", running_as("a"), needs=["broken"])
    checking.bundle()

    assert checking.findings(ACCOUNT, "--allow-unchecked", snapshot=cluster_with()) == []

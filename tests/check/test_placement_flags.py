import json

from support.checking import workload

SYSTEM = ("--system-node-selector=pool=system", "--system-node-toleration=system=yes:NoSchedule")
ACCELERATED = (
    "--accelerated-node-selector=pool=gpu",
    "--accelerated-node-toleration=gpu:NoSchedule",
)
HOOK = {"annotations": {"helm.sh/hook": "pre-install"}}


def placed(kind, name, **more):
    """It takes its placement from the values under its name."""
    fields = {"nodeSelector": "SELECTOR", "tolerations": "TOLERATIONS"}
    return (
        json.dumps(workload(kind, name, pod=fields, **more), indent=1)
        .replace('"SELECTOR"', f"{{{{ toJson (.Values.{name}).nodeSelector }}}}")
        .replace('"TOLERATIONS"', f"{{{{ toJson (.Values.{name}).tolerations }}}}")
    )


def reaching(**tiers):
    return {
        "nodeScheduling": {
            tier: {
                "nodeSelectorPaths": [f"{name}.nodeSelector" for name in names],
                "tolerationPaths": [f"{name}.tolerations" for name in names],
            }
            for tier, names in tiers.items()
        }
    }


def missed(checking):
    return [(e["object"], e["code"]) for e in checking.findings("placement-flag")]


def test_a_hook_job_that_the_flags_miss_is_named_with_the_path_that_reaches_it(checking):
    objects = placed("Deployment", "main"), placed("Job", "hook", metadata=HOOK)
    checking.component("app", *objects, entry=reaching(system=["main"]))
    checking.bundle(*SYSTEM)

    assert missed(checking) == [
        ("Job/app/hook", "system-selector"),
        ("Job/app/hook", "system-toleration"),
    ]
    first = checking.findings("placement-flag")[0]
    assert "--system-node-selector" in first["message"]
    assert (first["severity"], "app:hook.nodeSelector" in first["fix"]) == ("warning", True)

    checking.component("app", *objects, entry=reaching(system=["main", "hook"]))
    checking.bundle(*SYSTEM)

    assert missed(checking) == []


def test_flags_that_were_not_given_miss_nothing(checking):
    checking.component("app", workload("Deployment", "main"))
    checking.bundle()

    assert missed(checking) == []


def test_a_workload_of_the_other_tier_is_not_missed_whether_or_not_its_flags_are_given(checking):
    objects = placed("Deployment", "main"), placed("Deployment", "worker")
    checking.component("app", *objects, entry=reaching(system=["main"], accelerated=["worker"]))

    for flags in (SYSTEM, SYSTEM + ACCELERATED):
        checking.bundle(*flags)
        assert missed(checking) == []


def test_a_daemonset_needs_no_selector_but_must_tolerate_the_gpu_nodes(checking):
    everywhere = workload("DaemonSet", "everywhere", pod={"tolerations": [{"operator": "Exists"}]})
    checking.component("app", everywhere, workload("DaemonSet", "shy"))
    checking.bundle(*SYSTEM, *ACCELERATED)

    assert missed(checking) == [("DaemonSet/app/shy", "accelerated-toleration")]


def test_a_deployment_that_tolerates_everything_is_named_unless_that_was_asked_for(checking):
    def tolerating(kind, name, **toleration):
        return workload(kind, name, pod={"tolerations": [{"operator": "Exists", **toleration}]})

    checking.component(
        "app",
        tolerating("Deployment", "blind"),
        tolerating("Deployment", "patient", effect="NoExecute"),
        tolerating("Deployment", "uncordons", key="node.kubernetes.io/unschedulable"),
        tolerating("DaemonSet", "agent"),
    )

    checking.bundle()
    assert [each["object"] for each in checking.findings("tolerates-all")] == [
        "Deployment/app/blind"
    ]
    checking.bundle("--system-node-toleration=*")
    assert checking.findings("tolerates-all") == []

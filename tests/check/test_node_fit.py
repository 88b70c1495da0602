from support.checking import named, node, snapshot_of, undecided, workload

DRA = {"nvidia.com/dra-kubelet-plugin": "true"}
TAINT = ("dedicated", "ml", "NoSchedule")
TAINT_TEXT = "dedicated=ml:NoSchedule"
RULE = "daemonset-coverage"
SOME, ALL = "some-nodes-missed", "all-nodes-missed"
NODES = ("system-0", "gpu-0", "gpu-1")


def cluster(first=None, second=None, **both):
    gpus = [node("gpu-0", first, gpus=8, **both), node("gpu-1", second, gpus=8, **both)]
    return snapshot_of([node("system-0", {"role": "system"}), *gpus])


def daemon(name="agent", **pod):
    return workload("DaemonSet", name, pod=pod)


def told(checking, snapshot, *names, rule=RULE):
    """The severity and code of each finding, then those of the names that it gives."""
    return [
        (each["severity"], each["code"], *(named(each["message"], *names) if names else ()))
        for each in checking.findings(rule, snapshot=snapshot)
    ]


def severities(checking, snapshot):
    return [severity for severity, _ in told(checking, snapshot)]


def topology(snapshot):
    return next(m["subtypes"] for m in snapshot["measurements"] if m["type"] == "NodeTopology")


def test_a_gpu_node_that_lacks_the_label_is_named(checking):
    checking.component("app", daemon(nodeSelector=DRA))
    checking.bundle()

    label = "nvidia.com/dra-kubelet-plugin=true"
    assert told(checking, cluster(DRA), *NODES, label, "1", "2") == [
        ("error", SOME, "1", "2", "gpu-1", label)
    ]
    assert told(checking, cluster(), *NODES, label) == [("error", ALL, "gpu-0", "gpu-1", label)]
    assert told(checking, cluster(DRA, DRA)) == []


def test_a_lasting_taint_is_an_error_and_a_passing_one_a_warning(checking):
    checking.component("app", daemon(), daemon("good", tolerations=[{"operator": "Exists"}]))
    checking.bundle()

    assert told(checking, cluster(taints=[TAINT]), TAINT_TEXT) == [("error", ALL, TAINT_TEXT)]
    starting = cluster(taints=[("node.kubernetes.io/not-ready", "", "NoSchedule")])
    assert severities(checking, starting) == ["warning"]


def test_a_taint_that_the_stack_lifts_gives_a_warning(checking):
    entry = {"nodeScheduling": {"accelerated": {"taintStrPaths": ["gate"]}}}
    checking.component("app", daemon(), values={"gate": "dedicated=ml:NoSchedule"}, entry=entry)
    checking.bundle()

    assert severities(checking, cluster(taints=[TAINT])) == ["warning"]


def test_the_stacks_labels_count_as_predicted_and_replace_none(checking):
    rule = {"nodes": "gpu", "keyPath": "key", "unlessFalse": "labels"}
    chart = {"files": {"values.yaml": {"key": next(iter(DRA))}}}
    chart["entry"] = {"providesNodeLabels": [rule]}
    checking.component("labeler", workload("Deployment", "labeler"), **chart)
    checking.component("app", daemon(nodeSelector=DRA))
    checking.bundle()

    assert told(checking, cluster()) == []
    refusing = cluster(dict.fromkeys(DRA, "false"))
    found = told(checking, refusing, *NODES, "predicted")
    assert found == [("error", SOME, "predicted", "gpu-0")]
    checking.bundle("--set=labeler:labels=false")
    assert told(checking, cluster()) == [("error", ALL)]


def test_a_label_that_an_operator_may_set_is_info_until_it_has_run_or_a_value_names_it(checking):
    entry = {"providesNodeLabels": [{"nodes": "gpu", "mayAlsoSet": ["nvidia.com/mig."]}]}
    selector, other = {"nvidia.com/mig.capable": "true"}, {"nvidia.com/mig.strategy": "single"}
    checking.component("app", daemon(nodeSelector=selector), entry=entry)
    checking.bundle()
    assert severities(checking, cluster()) == ["info"]
    assert severities(checking, cluster(other, other)) == ["warning"]

    checking.component("app", daemon(nodeSelector=selector), entry=entry, values={"on": selector})
    checking.bundle()
    assert severities(checking, cluster()) == ["warning"]


def test_daemon_sets_for_other_nodes_and_variants_that_share_the_nodes_pass(checking):
    checking.component(
        "app",
        daemon("windows", nodeSelector={"kubernetes.io/os": "windows"}),
        daemon("system", nodeSelector={"role": "system"}),
        *(daemon(f"v{n}", nodeSelector={"nvidia.com/version": n}) for n in "345"),
    )
    checking.bundle()

    def version(number):
        return {"nvidia.com/version": number}

    assert told(checking, cluster(version("3"), version("4"))) == []
    uncovered = told(checking, cluster(version("3"), version("9")), "gpu-1")
    assert {severity for severity, _, *nodes in uncovered if nodes} == {"error"}


def test_a_daemon_set_for_one_model_may_leave_out_another(checking):
    big, small = ({"nvidia.com/gpu.product": model} for model in ("H100", "L4"))
    checking.component("app", daemon(nodeSelector=big))
    checking.bundle()

    assert told(checking, cluster(big, small))[0][0] == "warning"
    assert told(checking, cluster(small, small))[0][0] == "error"


def test_a_fresh_clusters_gpu_nodes_are_known_by_the_probe_or_the_selector(checking):
    checking.component("app", daemon(nodeSelector=DRA))
    checking.bundle()
    nodes = [node("cpu"), node("n1", {"pool": "big"}), node("n2", {"pool": "big"})]
    probed = snapshot_of(nodes)
    pool = {"context": {"name": "big"}, "data": {"node": "n1", "node-count": 2, "gpu-count": 8}}
    topology(probed).append({"subtype": "pools", "items": [pool]})

    both = [("error", ALL, "n1", "n2")]
    assert told(checking, snapshot_of(nodes)) == [("warning", "no-gpu-nodes")]
    assert told(checking, probed, "cpu", "n1", "n2") == both
    checking.bundle("--accelerated-node-selector=pool=big")
    assert told(checking, snapshot_of(nodes), "cpu", "n1", "n2") == both


def test_labels_without_items_are_read_unless_they_are_ambiguous(checking):
    checking.component("app", daemon(nodeSelector={"tier": "gpu"}))
    checking.bundle()

    def older(**more):
        labels = {"nvidia.com/gpu.present": "true|n1,n2", "tier.gpu": "gpu|n1", "tier.x": "x|n2"}
        snapshot = snapshot_of([])
        topology(snapshot)[:] = [
            {"subtype": "label", "data": labels | more},
            {"subtype": "taint", "data": {"dedicated": "NoSchedule|ml|n1"}},
        ]
        return snapshot

    reasons = ("n1", TAINT_TEXT, "n2", "tier=x")
    assert told(checking, older(), *reasons) == [("error", ALL, *reasons)]
    assert undecided(checking.all_findings(snapshot=older(tier="y|n2")), RULE) == [RULE]


def test_a_pod_that_no_node_takes_gets_each_nodes_reason(checking):
    def asking(name, resources, **spec):
        container = {"name": "main", "image": "app", "resources": {"limits": resources}}
        return workload("Deployment", name, pod={"containers": [container]}, spec=spec)

    checking.component(
        "app",
        asking("huge", {"memory": "1Ti"}),
        asking("idle", {"memory": "1Ti"}, replicas=0),
        asking("gpu", {"nvidia.com/gpu": 1}),
        asking("nic", {"example.com/nic": 1}),
    )
    checking.bundle()
    fresh = [node("n1", {"nvidia.com/gpu": "true"}), node("n2", taints=[TAINT], memory="2Ti")]
    names = ("n1", "n2", "128Gi", "memory", "1Ti", TAINT_TEXT, "example.com/nic", "GPU")

    def reasons(nodes):
        return {
            each["object"].rpartition("/")[2]: (each["severity"], *named(each["message"], *names))
            for each in checking.findings("unschedulable", snapshot=snapshot_of(nodes))
        }

    assert reasons(fresh) == {
        "huge": ("error", "n1", "128Gi", "memory", "1Ti", "n2", TAINT_TEXT),
        "nic": ("warning", "n1", "example.com/nic", "n2", TAINT_TEXT, "example.com/nic"),
    }
    assert reasons([node("n1")])["gpu"] == ("error", "n1", "GPU")

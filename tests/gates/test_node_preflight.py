import pytest

from support import gated

pytestmark = pytest.mark.cluster


def test_gpu_nodes_without_the_dra_label_stop_the_run_before_any_change(data, repository, cluster):
    names = ("gpu-operator", "nvidia-dra-driver-gpu")
    for name in names:
        repository.add(name)
    data.registry(*(gated.served_chart(name, repository, cluster.namespace) for name in names))
    data.overlay("base", componentRefs=[{"name": name} for name in names])
    key = f"example.com/{cluster.namespace}"
    script = (
        data.bundle(
            f"--dra-eviction-node-label={key}=true",
            "--dra-reroll=false",
            f"--stack-name={cluster.namespace}",
        ).root
        / "deploy.sh"
    )

    def label(node, value):
        cluster.api.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": {key: value}}})

    first, second = (n.name for n in cluster.sandbox.nodes if n.name.startswith("gpu"))
    label(first, "paused-for-driver-upgrade")

    output = cluster.run(script, status=1)

    assert f"will not run on them:\n  {second}\nerror:" in output
    assert cluster.releases() == {}
    assert second in cluster.run(script, "--allow-unlabelled-nodes")
    label(second, "true")
    assert "lack the label" not in cluster.run(script)
    for node in (first, second):
        label(node, None)

import functools

import pytest

from aicr.bundles.reading import read_bundle
from aicr.bundles.stack.model import LiteralChart
from aicr.checks.model import RenderedBundle
from aicr.clients.kube.connection import Connection
from aicr.cluster.status.comparison import compare
from aicr.cluster.undeploy.run import Removal
from aicr.core.progress import Progress
from support.charts import crd, release

pytestmark = pytest.mark.cluster


def test_extra_releases_go_latest_installed_first_and_data_stays(
    checking, cluster, bundle, repository
):
    namespace, echo = cluster.namespace, repository.add("echo")
    old = bundle(
        release("z-types", LiteralChart(crd(f"{namespace}.example"))),
        release("m-operator", echo, needs=("z-types",)),
        release("app", echo, needs=("m-operator",)),
        release("a-user", echo, needs=("m-operator",)),
    )
    cluster.run(old / "deploy.sh", "--no-wait")
    cluster.run(old / "002-m-operator/install.sh", "--no-wait")
    checking.component("app", namespace=namespace)
    contents = read_bundle(checking.bundle("--stack-name", namespace))
    opened = Connection(str(cluster.sandbox.kubeconfig), "").open()
    states = compare(opened, RenderedBundle(contents, (), None, None, {}))
    extra = [each for each in states if each.state == "extra"]
    removal = functools.partial(Removal, contents.root, cluster.environment)
    planned = removal(prune=extra, delete_data=False)

    assert planned.releases == [f"{namespace}/a-user", f"{namespace}/m-operator"]
    assert planned.plan.splitlines()[1:] == [
        f"  remove {namespace}/a-user",
        f"  remove {namespace}/m-operator",
        f"  keep {namespace}/z-types: removing it would delete CustomResourceDefinition "
        f"widgets.{namespace}.example; --delete-data allows that",
        "Would remove 2 releases.",
    ]
    assert len(cluster.releases()) == 4

    removal(prune=extra[:1], delete_data=False).execute(Progress())
    assert set(cluster.releases()) == {"z-types", "m-operator", "app"}
    removal(prune=extra, delete_data=True).execute(Progress())
    assert set(cluster.releases()) == {"app"}

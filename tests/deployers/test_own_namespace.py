import pytest

from support.charts import release
from support.tool_bundles import OWN_NAMESPACE, manifests, pod_security

pytestmark = pytest.mark.cluster


@pytest.mark.usefixtures("each_helm")
def test_a_later_release_keeps_the_labels_that_a_pre_release_gave_its_namespace(cluster, bundle):
    pre = release("app-pre", manifests(OWN_NAMESPACE), component="app", role="pre")

    cluster.run(bundle(pre, release("app", manifests(), needs=("app-pre",))) / "deploy.sh")

    assert pod_security(cluster) == "privileged"

import hashlib
import json
import uuid

import pytest

from aicr.bundles.stack.jobs import crd_job
from aicr.bundles.stack.settings import Settings
from aicr.incluster import crds
from aicr.incluster.api import ApiError
from aicr.incluster.job import JobError
from aicr.recipe.catalog.component_files import RemoteCrd
from support import charts
from support.accounts import api_with
from support.files import served

pytestmark = pytest.mark.cluster

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


@pytest.fixture
def group():
    return f"g{uuid.uuid4().hex[:8]}.example.com"


@pytest.fixture
def apply(sandbox, tmp_path, group):
    with served(tmp_path) as url:

        def run(text, pinned=None, without=None):
            (tmp_path / "crd.yaml").write_text(text)
            digest = hashlib.sha256((pinned or text).encode()).hexdigest()
            job = crd_job(
                Settings(), [RemoteCrd(f"widgets.{group}", f"{url}/crd.yaml", digest)], ""
            )
            rules = [rule for rule in job.rules if rule["verbs"] != [without]]
            crds.run(api_with(sandbox, rules, tmp_path), job.spec)

        yield run


def description(sandbox, group):
    version = sandbox.api.get(f"{CRDS}/widgets.{group}")["spec"]["versions"][0]
    return version["schema"]["openAPIV3Schema"]["description"]


def test_a_crd_is_created_and_then_upgraded_past_256_kib(apply, sandbox, group):
    apply(charts.crd(group))
    apply(charts.crd(group, description="x" * 300_000))

    assert len(description(sandbox, group)) == 300_000


def test_a_file_that_is_not_the_pinned_one_is_not_applied(apply, sandbox, group):
    with pytest.raises(JobError, match="not the pinned"):
        apply(charts.crd(group), pinned="other")

    assert not sandbox.api.items(CRDS, fieldSelector=f"metadata.name=widgets.{group}")


def test_another_installers_crd_is_left_alone_if_it_will_do(apply, sandbox, group, capsys):
    sandbox.api.create(CRDS, json.loads(charts.crd(group, description="Theirs.")))

    newer = json.loads(charts.crd(group))
    (first,) = newer["spec"]["versions"]
    newer["spec"]["versions"] = [first | {"storage": False}, first | {"name": "v2"}]

    apply(charts.crd(group))
    with pytest.raises(JobError, match="does not serve v2"):
        apply(json.dumps(newer))

    assert description(sandbox, group) == "Theirs."
    assert "WARNING: left" in capsys.readouterr().out


@pytest.mark.parametrize("verb", ["create", "get", "patch"])
def test_every_verb_is_needed(apply, group, verb):
    with pytest.raises(ApiError, match="403"):
        apply(charts.crd(group), without=verb)

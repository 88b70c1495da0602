"""`aicr deploy`, and a release that someone installed by hand."""

import json
import subprocess

import pytest

from support.deploying import site_for

PASSWORD = "correct-horse"


@pytest.fixture
def site(cluster, data, repository, monkeypatch):
    with site_for(cluster, data, repository, monkeypatch) as opened:
        yield opened


@pytest.mark.cluster
def test_the_refusal_lists_the_values_that_would_be_lost(site, cluster):
    env = [{"name": "HTTPS_PROXY", "value": f"http://me:{PASSWORD}@proxy"}]
    theirs = {"mig": "mixed", "driver": "535.1", "kept": 1, "adminPassword": PASSWORD, "env": env}
    command = ["helm", "install", "db", site.charts / "db", "--create-namespace", "--values=-"]
    subprocess.run(
        [*command, "--namespace", cluster.namespace],
        input=json.dumps(theirs).encode(),
        env=cluster.environment,
        check=True,
    )
    site.bundle("--set-string=db:driver=580.2", "--set=db:kept=1")

    refused = site.deploy("--yes")
    waived = site.deploy("--yes", "--waive=unmanaged-release=mine")

    lost = ('mig: "mixed"', '"535.1" (becomes "580.2")', "adminPassword", "HTTPS_PROXY")
    refused.fails_with("does-not-fit", exit_code=8)
    assert all(each in refused.err for each in ("error [unmanaged-release]", "--take-over", *lost))
    assert "kept" not in refused.err
    assert waived.code != 0
    assert (cluster.releases(), cluster.values("db")) == ({"db": "deployed"}, theirs)

    taken = site.deploy("--yes", "--take-over")

    assert taken.code == 0, taken.err
    assert lost[0] in taken.err
    assert PASSWORD not in "".join(each.out + each.err for each in (refused, waived, taken))
    assert cluster.values("db") == {"driver": "580.2", "kept": 1}
    assert site.deploy("--yes").code == 0

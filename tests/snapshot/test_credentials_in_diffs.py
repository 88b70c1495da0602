import pytest

from support.commands import aicr, snapshot_file


@pytest.mark.parametrize("style", ["table", "json"])
def test_the_credentials_in_another_tools_snapshots_are_not_shown(tmp_path, style):
    def snapshot(side):
        (tmp_path / side).mkdir()
        policy = {
            "driver.env": f'[{{"name":"HF_TOKEN","value":"hunter-{side}"}}]',
            "proxy": f"http://me:hunter-{side}@proxy",
            "registry.password": f"hunter-{side}",
        }
        return snapshot_file(tmp_path / side, {"K8s.policy": policy})

    result = aicr("diff", "--baseline", snapshot("a"), "--target", snapshot("b"), "-t", style)

    assert result.out.count("[masked]") == 6
    assert "hunter" not in result.out

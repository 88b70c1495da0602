import subprocess
import sys

import pytest

from aicr.core.errors import UnavailableError
from aicr.sandbox.session import Sandbox


def test_an_unmarked_test_cannot_start_a_control_plane():
    with pytest.raises(UnavailableError, match=r"pytest\.mark\.cluster"), Sandbox():
        pass


def test_nor_can_a_command_that_it_runs():
    command = [sys.executable, "-m", "aicr", "sandbox", "--", "true"]

    done = subprocess.run(command, capture_output=True, text=True)

    assert (done.returncode, "pytest.mark.cluster" in done.stderr) == (6, True), done.stderr


class TestATestThatUsesTheSandboxThroughAnotherFixture:
    @pytest.fixture
    def sandbox(self):
        """The mark goes by the fixture's name, so none needs to run."""

    @pytest.fixture
    def another(self, sandbox):
        pass

    @pytest.mark.usefixtures("another")
    def test_is_marked(self, request):
        assert request.node.get_closest_marker("cluster")

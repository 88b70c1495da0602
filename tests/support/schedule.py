"""How `--dist loadfile` shares out the tests: the longest files first, so that none ends late."""

from collections import Counter

import pytest
from xdist.scheduler import LoadFileScheduling

# Its files share a control plane of their own, which each further worker would start again.
_KEPT_TOGETHER = "tests/validate/"


def _batch_of(node_id):
    return _KEPT_TOGETHER if node_id.startswith(_KEPT_TOGETHER) else node_id.partition("::")[0]


class _Scheduler(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return _batch_of(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return _Scheduler(config, log) if config.getvalue("dist") == "loadfile" else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    is_a_worker = hasattr(config, "workerinput")
    if is_a_worker:
        long_tests = Counter(
            _batch_of(item.nodeid)
            for item in items
            if item.get_closest_marker("cluster") or item.get_closest_marker("slow")
        )
        items.sort(key=lambda item: -long_tests[_batch_of(item.nodeid)])

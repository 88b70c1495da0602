"""With --strict-skips, as in CI, a skipped test fails unless its reason is declared here."""

import pytest

DECLARED = (
    # Other people's files, which the project cannot carry.
    "AICR_TEST_CHARTS does not name a folder of charts",
    "AICR_TEST_IMAGES does not name an OCI layout",
    "upstream's data files are not at",
    # The `limits` of a driver in support/drivers.
    "a limit of the deployer",
    # Some virtual machines have none.
    "this machine shows no PCI bus",
)


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help=__doc__)


def _held_to_the_list(config, report):
    is_a_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_a_skip and config.getoption("--strict-skips"):
        reason = report.longrepr[2]
        if not any(each in reason for each in DECLARED):
            report.outcome = "failed"
            report.longrepr = f"{reason}\nThat reason is not declared in tests/support/skips.py."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _held_to_the_list(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _held_to_the_list(collector.config, (yield))

import pytest

from aicr.cluster.validate.model import FailedError
from aicr.cluster.validate.performance import inference, nccl
from support.benchmarks import GIB, aiperf_log, all_reduce_log, nccl_line, row

LAST_ROW = row(16 * GIB, 350.0)


def test_the_largest_size_counts_and_not_the_best_or_the_average():
    result = nccl.parse_all_reduce(all_reduce_log())

    assert result.largest == (16 * GIB, 350.0, 351.0)
    assert (result.host_of_rank[7], result.host_of_rank[8]) == ("nccl-launcher", "nccl-worker")


@pytest.mark.parametrize(
    ("via", "transport"),
    [
        ("NET/AWS Libfabric/3(2)/GDRDMA", "NET/AWS Libfabric"),
        ("NET/Socket/0", "NET/Socket"),
        ("P2P/MNNVL", "P2P/MNNVL"),
    ],
)
def test_only_connections_between_hosts_name_the_transport(via, transport):
    assert nccl.parse_all_reduce(all_reduce_log(via=via)).transports == {transport}


@pytest.mark.parametrize("column", [54, 87])
def test_a_row_is_mended_where_nccl_wrote_into_it(column):
    broken = LAST_ROW[:column] + nccl_line("Connected all trees") + LAST_ROW[column:]

    result = nccl.parse_all_reduce(all_reduce_log().replace(LAST_ROW, broken))

    assert result.largest == (16 * GIB, 350.0, 351.0)


def test_releases_with_an_error_column_are_read():
    log = """\
#   Rank  0 Pid   7001 on     left device  0 [0x07] A100-SXM4-40GB
#   Rank  1 Pid   7002 on    right device  0 [0x07] A100-SXM4-40GB
left:7001:7040 [0] NCCL INFO Channel 00 : 1[7000] -> 0[7000] [receive] via NET/IB/0/GDRDMA
#       size         count    type   redop     time   algbw   busbw  error     time   algbw
  1073741824     268435456   float     sum  1.1e+05   23.10   23.10  2e-07    46120   23.28   23.28  2e-07
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 23.19
"""  # noqa: E501

    result = nccl.parse_all_reduce(log)

    assert (result.largest, result.transports) == ((GIB, 23.1, 23.28), {"NET/IB"})


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ("", "cut short"),
        (all_reduce_log().partition("# Avg")[0], "cut short"),
        (all_reduce_log().replace(": 0 OK", ": 2 FAILED"), "2 out of bounds values"),
        (all_reduce_log(wrong=17), "17 wrong values"),
        (all_reduce_log(wrong="N/A"), "did not verify"),
        (all_reduce_log().replace(LAST_ROW, f"{LAST_ROW[:87]}\n"), "cannot be read"),
        (all_reduce_log().replace("350.00", "inf"), "cannot be read"),
        (all_reduce_log().replace("float", ""), "no measurement"),
    ],
    ids=lambda value: value if len(value) < 30 else "log",
)
def test_an_all_reduce_that_proves_nothing_fails(log, reason):
    with pytest.raises(FailedError, match=reason):
        nccl.parse_all_reduce(log)


def test_the_first_token_is_given_in_milliseconds():
    log = aiperf_log(20, time_to_first_token={"unit": "sec", "p99": 2.5})

    assert inference.parse_aiperf(log, 20) == (61234.5, 2500)


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ("INFO     Starting\n", "no export"),
        (aiperf_log(20)[:-40], "cannot be read"),
        (aiperf_log(20, throughput=float("nan")), "cannot be read"),
        (aiperf_log(20, was_cancelled=True), "cancelled"),
        (aiperf_log(19), "19 requests, not 20"),
        (aiperf_log(19, error_request_count={"unit": "requests", "avg": 1.0}), "1 of 20 requests"),
        (aiperf_log(20, output_token_throughput={"unit": "tokens", "avg": 9e9}), "in tokens/sec"),
        (aiperf_log(20, first_token=None), "no p99"),
    ],
    ids=lambda value: value if len(value) < 22 else "log",
)
def test_an_aiperf_run_that_proves_nothing_fails(log, reason):
    with pytest.raises(FailedError, match=reason):
        inference.parse_aiperf(log, 20)


def test_failed_requests_come_with_their_cause():
    errors = [{"error_details": {"code": 503, "message": "no worker"}, "count": 2}]

    with pytest.raises(FailedError, match="2 of 20 requests failed\n2 x no worker"):
        inference.parse_aiperf(aiperf_log(18, error_summary=errors), 20)

"""Output in the formats of all_reduce_perf and AIPerf, with figures made up for the tests."""

import json

from aicr.cluster.validate.performance.inference import EXPORT_MARK

GIB = 2**30


def nccl_line(text, host="nccl-launcher"):
    return f"{host}:41:97 [0] NCCL INFO {text}\n"


def row(size, bandwidth, wrong=0):
    def half(bus):
        return f"  {size / bus / 1e3:7.0f}  {bus / 1.875:6.2f}  {bus:6.2f}  {wrong:6}"

    start = f"{size:12}  {size // 4:12}  {'float':>8}  {'sum':>6}  {-1:6}"
    return f"{start}{half(bandwidth)}{half(bandwidth + 1)}\n"


def all_reduce_log(
    bandwidth=350.0, via="NET/IB/0/GDRDMA", hosts=("nccl-launcher", "nccl-worker"), wrong=0
):
    ranks = "".join(
        f"#  Rank {rank:2} Group  0 Pid {40 + rank:6} on {hosts[rank // 8]:>10} device"
        f" {rank % 8:2} [0000:{0x53 + rank % 8:02x}:00] NVIDIA H100 80GB HBM3\n"
        for rank in range(16)
    )
    direction = "[send] " if via.startswith("NET") else ""
    return (
        "# nccl-tests version 2.18.3 nccl-headers=23004 nccl-library=23004\n"
        "# Collective test starting: all_reduce_perf\n"
        f"#\n# Using devices\n{ranks}#\n"
        f"#{'out-of-place':>74}{'in-place':>31}\n"
        "#       size         count      type   redop    root     time   algbw   busbw  #wrong"
        "     time   algbw   busbw  #wrong\n"
        "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)        "
        "     (us)  (GB/s)  (GB/s)\n"
        + row(8 * GIB, 990.0)
        + row(16 * GIB, bandwidth, wrong)
        + "# Out of bounds values : 0 OK\n"
        "# Avg bus bandwidth    : 670.5 \n"
        "#\n# Collective test concluded: all_reduce_perf\n"
        + nccl_line("Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM")
        + nccl_line(f"Channel 00/0 : 7[7] -> 8[0] {direction}via {via}")
    )


def aiperf_log(requests, throughput=61234.5, first_token=812.25, **fields):
    export = {
        "aiperf_version": "0.12.0",
        "request_count": {"unit": "requests", "avg": float(requests)},
        "time_to_first_token": {"unit": "ms", "avg": 95.5, "p50": 80.0, "p99": first_token},
        "output_token_throughput": {"unit": "tokens/sec", "avg": throughput},
        "output_token_throughput_per_user": {"unit": "tokens/sec/user", "avg": 31.5},
        "was_cancelled": False,
        "error_summary": [],
    }
    return f"INFO     Exporting all records\n\n{EXPORT_MARK}{json.dumps(export | fields)}\n"

"""The throughput and first-token latency of a model on one node, against the recipe's limits.

Dynamo serves the model with a router and a vLLM worker for each GPU, and AIPerf measures it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from aicr.cluster import pods
from aicr.cluster.validate import workloads
from aicr.cluster.validate.model import Context, FailedError, Image, check
from aicr.cluster.validate.nodes import Host, gpu_hosts, idle_hosts, obstacles
from aicr.cluster.validate.performance import limits
from aicr.incluster.api import Object
from aicr.incluster.workloads import PODS, dig

# The release of the catalog's dynamo-platform.
_DYNAMO = Image("dynamo-vllm", "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.4.2")

_NAME = "benchmark"
_PLACEMENT = ("affinity", "nodeSelector", "tolerations", "imagePullSecrets")
_AIPERF = Image("aiperf", "nvcr.io/nvidia/ai-dynamo/aiperf:0.12.0")
_TOKENS = 128
EXPORT_MARK = "AIPERF EXPORT "

_ROUNDS = 10
_SECONDS_FOR_FIRST_ANSWER = 600
_MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "sec": 1e3}
_MAX_ERRORS = 3
# AIPerf writes its export only to a file.
_RUN_AND_PRINT = f"""\
import json, subprocess, sys
if code := subprocess.call(["aiperf", "profile", "--artifact-dir=results", *sys.argv[1:]]):
    sys.exit(code)
with open("results/profile_export_aiperf.json", "rb") as export:
    print("\\n{EXPORT_MARK}" + json.dumps(json.load(export)))
"""
_MODEL = "inference-model"
_CONCURRENCY = "inference-concurrency-per-gpu"
_ROUTING = "inference-routing-mode"
_THROUGHPUT = "inference-throughput"
_FIRST_TOKEN = "inference-ttft-p99"


class Measured(NamedTuple):
    tokens_per_second: float
    first_token_p99_ms: float


class _Metric(msgspec.Struct, frozen=True):
    unit: str = ""
    avg: float | None = None
    p99: float | None = None


class _Error(msgspec.Struct, frozen=True):
    message: str = ""


class _ErrorCount(msgspec.Struct, frozen=True):
    error_details: _Error
    count: int


class _Export(msgspec.Struct, frozen=True):
    request_count: _Metric | None = None
    error_request_count: _Metric | None = None
    output_token_throughput: _Metric | None = None
    time_to_first_token: _Metric | None = None
    error_summary: list[_ErrorCount] | None = None
    was_cancelled: bool | None = None


@check(
    "inference-perf",
    minutes=65,
    takes="all GPUs of 1 node",
    images=(_DYNAMO, _AIPERF),
    constraints=(_MODEL, _CONCURRENCY, _ROUTING, _THROUGHPUT, _FIRST_TOKEN),
)
def inference_perf(context: Context) -> str:
    """A model served by Dynamo reaches the recipe's throughput and first-token latency."""
    floor = limits.limit(context, _THROUGHPUT, ">", "tokens/s")
    ceiling = limits.limit(context, _FIRST_TOKEN, "<", "ms")
    # Dynamo's operator may pass the name through a shell.
    name = r"\w[\w.-]*(/\w[\w.-]*)?"
    model = limits.required(context, _MODEL, name, "a Hugging Face id such as Qwen/Qwen3-8B")[0]
    per_gpu = int(limits.required(context, _CONCURRENCY, r"[1-9]\d*", "a whole number above 0")[0])
    if context.constraint(_ROUTING) is not None:
        limits.required(context, _ROUTING, "dynamo-router", "dynamo-router, the only mode in aicr")
    if not context.find_component("dynamo-platform"):
        raise FailedError("the model is served with dynamo-platform, which the recipe lacks")

    host = _largest_host(context)
    concurrency = per_gpu * host.gpus
    context.note(
        f"{host.name}: {host.hardware}, a vLLM worker on each GPU, {context.image(_DYNAMO)}\n"
        f"{concurrency * _ROUNDS} requests of {_TOKENS} tokens in and out, "
        f"{concurrency} at a time, {context.image(_AIPERF)}"
    )
    measured = _run_aiperf(context, _serve(context, model, host), model, concurrency, host)

    rate = f"{measured.tokens_per_second:.2f} output tokens/s"
    wait = f"{measured.first_token_p99_ms:.2f} ms to the first token at p99"
    target = f"{model} on {host.gpus} GPU{'s' * (host.gpus > 1)} of {host.name}"
    context.note(f"{rate}, {wait}")
    missed = [
        f"{target}: {seen}; the recipe wants {limit}"
        for seen, limit, value in zip((rate, wait), (floor, ceiling), measured, strict=True)
        if not limit.admits(value)
    ]
    if missed:
        raise FailedError(*missed)
    return f"{target}: {rate} ({floor}), {wait} ({ceiling})"


def _largest_host(context: Context) -> Host:
    hosts = gpu_hosts(context)
    usable = [host for host in hosts if not host.obstacle]
    if not usable:
        raise FailedError("no GPU node can be scheduled", *obstacles(hosts))
    most = max(host.gpus for host in usable)
    return idle_hosts(context, [[host for host in usable if host.gpus == most]], 1)[0]


def _serve(context: Context, model: str, host: Host) -> str:
    """Its URL, once all of it is ready."""
    gpu = workloads.gpu_request(context, 1)
    main = {"name": "main", "image": context.image(_DYNAMO)}
    frontend = main | {"env": [{"name": "DYN_ROUTER_MODE", "value": "kv"}]}
    worker = main | {
        "command": ["python3", "-m", "dynamo.vllm"],
        "args": ["--model", model],
        "resources": gpu.resources,
    }
    # The operator adds the rest, among it the token with which the parts find each other.
    spec = workloads.pod_spec(context, nodes=[host.name])
    placement = {key: spec[key] for key in _PLACEMENT}
    frontend_pod = {"spec": placement | {"containers": [frontend]}}
    worker_pod = {"spec": placement | gpu.pod | {"containers": [worker]}}
    components = [
        {"name": "Frontend", "type": "frontend", "replicas": 1, "podTemplate": frontend_pod},
        {"name": "Worker", "type": "worker", "replicas": host.gpus, "podTemplate": worker_pod},
    ]
    spec = {"components": components}
    graph = context.create("nvidia.com/v1beta1", "DynamoGraphDeployment", _NAME, spec=spec)
    context.until(lambda: _why_not_serving(context, graph, host.gpus + 1))
    return f"http://{_NAME}-frontend.{context.namespace}.svc:8000"


def _why_not_serving(context: Context, graph: Object, expected_pods: int) -> Iterator[str]:
    selector = f"nvidia.com/dynamo-graph-deployment-name={_NAME}"
    found = context.cluster.items(PODS.path(context.namespace), selector)
    yield from filter(None, map(_pod_trouble, found))
    if len(found) < expected_pods:
        yield f"the DynamoGraphDeployment has {len(found)} of its {expected_pods} pods"
    ready = pods.condition_of(context.refresh(graph), "Ready")
    if ready.get("status") != "True":
        reason = ready.get("message") or ready.get("reason") or "the operator has not said why"
        yield f"the DynamoGraphDeployment is not Ready: {reason}"


def _pod_trouble(pod: Object) -> str:
    """A container that crashes is started again, which hides how it ended."""
    reason = pods.trouble(pod)
    for status in pods.container_statuses(pod):
        if reason and (ended := dig(status, "lastState", "terminated")):
            reason += f"; it last ended with {ended.get('reason')}, exit code {ended['exitCode']}"
    return reason


def _run_aiperf(context: Context, url: str, model: str, concurrency: int, host: Host) -> Measured:
    requests = concurrency * _ROUNDS
    options = {
        "model": model,
        "url": url,
        "endpoint-type": "chat",
        "wait-for-model-timeout": _SECONDS_FOR_FIRST_ANSWER,
        "concurrency": concurrency,
        "warmup-request-count": concurrency,
        "request-count": requests,
        # A prompt that came twice would be answered from the prefix cache.
        "num-dataset-entries": concurrency + requests,
        "isl": _TOKENS,
        "osl": _TOKENS,
        "extra-inputs": "ignore_eos:true",
        "random-seed": 1,
        "ui-type": "none",
    }
    switches = ("--streaming", "--no-gpu-telemetry", "--no-server-metrics")
    flags = (f"--{name}={value}" for name, value in options.items())
    command = ["python3", "-c", _RUN_AND_PRINT, *flags, *switches]
    main = workloads.container("aiperf", context.image(_AIPERF), command)
    main |= {"workingDir": "/tmp", "env": [{"name": "HOME", "value": "/tmp"}]}
    spec = workloads.pod_spec(context, main, nodes=[host.name])
    return parse_aiperf(workloads.run_job(context, "aiperf", spec).log, requests)


def parse_aiperf(log: str, requests: int) -> Measured:
    """A run in which any request failed, or went missing, fails the check."""
    _, mark, rest = log.rpartition(EXPORT_MARK)
    if not mark:
        raise FailedError("AIPerf's log has no export")
    try:
        export = msgspec.json.decode(rest.partition("\n")[0], type=_Export)
    except msgspec.DecodeError as error:
        raise FailedError(f"AIPerf's export cannot be read: {error}") from None
    _confirm_complete(export, requests)
    rate, wait = export.output_token_throughput, export.time_to_first_token
    if rate is None or rate.avg is None or rate.unit != "tokens/sec":
        raise FailedError("AIPerf's export has no output_token_throughput in tokens/sec")
    if wait is None or wait.p99 is None or wait.unit not in _MILLISECONDS:
        raise FailedError("AIPerf's export has no p99 of time_to_first_token in a unit of time")
    return Measured(rate.avg, wait.p99 * _MILLISECONDS[wait.unit])


def _confirm_complete(export: _Export, requests: int) -> None:
    if export.was_cancelled:
        raise FailedError("AIPerf was cancelled before it had finished")
    errors = export.error_summary or []
    if failed := max(_count(export.error_request_count), sum(each.count for each in errors)):
        causes = [f"{each.count} x {each.error_details.message}" for each in errors]
        raise FailedError(f"{failed} of {requests} requests failed", *causes[:_MAX_ERRORS])
    if (answered := _count(export.request_count)) != requests:
        raise FailedError(f"AIPerf measured {answered} requests, not {requests}")


def _count(metric: _Metric | None) -> int:
    return round(metric.avg or 0) if metric else 0

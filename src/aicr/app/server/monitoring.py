"""What the operator sees: metrics for Prometheus, and logs as JSON lines on standard error."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from aicr.core.documents.secrets import redacted_report

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_BUCKETS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
log = logging.getLogger("aicrd")


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "aicr_http_requests",
            "Requests that were answered",
            ("method", "path", "status"),
            registry=registry,
        )
        self._durations = Histogram(
            "aicr_http_request_duration_seconds",
            "From a request's headers to its answer",
            ("method", "path"),
            buckets=_BUCKETS,
            registry=registry,
        )
        self.in_flight = Gauge(
            "aicr_http_requests_in_flight", "Requests that await an answer", registry=registry
        )
        self.rejects = Counter(
            "aicr_rate_limit_rejects", "Requests that were answered with 429", registry=registry
        )
        self.cache_hits = Counter(
            "aicr_answer_cache_hits", "Requests that were answered from memory", registry=registry
        )

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        """A caller must not be able to make up labels: each would be kept for ever."""
        method = method if method in _METHODS else "other"
        self._requests.labels(method, route, status).inc()
        self._durations.labels(method, route).observe(seconds)
        if status == 429:
            self.rejects.inc()


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "msg": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["cause"] = self.formatException(record.exc_info)
        return json.dumps(redacted_report(line))


def configuration(level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`, which Granian calls in each of its processes."""
    handler = {"class": "logging.StreamHandler", "formatter": "json", "stream": "ext://sys.stderr"}
    return {
        "formatters": {"json": {"()": JsonLines}},
        "handlers": {"stderr": handler},
        "loggers": {
            "aicrd": {"handlers": ["stderr"], "level": level.upper(), "propagate": False},
            "_granian": {"handlers": ["stderr"], "propagate": False},
        },
    }

"""The ASGI application: what every request passes through, and the routes that need no worker."""

import hashlib
import hmac
import json
import logging
import math
import re
import time
import traceback
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from aicr import __version__
from aicr.app.server import openapi, routes
from aicr.app.server.messages import RETRYABLE, STATUSES, Answer, Refusal, bug
from aicr.app.server.monitoring import Metrics, log
from aicr.app.server.service import STOPPED, Service
from aicr.app.server.settings import Settings

# Once this file is in the server's folder, /ready fails.
STOPPING = "stopping"

_Handler = Callable[[Request], Awaitable[Answer | Refusal]]
_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,128}")
_OTHER = "other"


class Verdict(NamedTuple):
    is_allowed: bool
    remaining: int
    # Until the next request would be allowed.
    seconds: float


class Bucket:
    def __init__(self, rate: int, burst: int) -> None:
        self._rate, self._burst = rate, burst
        self._tokens, self._filled_at = float(burst), -math.inf

    def take(self, now: float) -> Verdict:
        tokens = min(self._burst, self._tokens + (now - self._filled_at) * self._rate)
        is_allowed = tokens >= 1
        self._tokens, self._filled_at = tokens - is_allowed, now
        return Verdict(is_allowed, int(self._tokens), max(0, 1 - self._tokens) / self._rate)


def create_app(settings: Settings, folder: Path) -> Router:
    """`folder` is the server's own, for as long as it runs."""
    metrics = Metrics()
    service, gate = Service(settings, folder, metrics), _Gate(settings)
    description = _json(openapi.document(has_token=bool(settings.token)))

    async def index(_: Request) -> Answer:
        return _json({"service": "aicrd", "version": __version__, "routes": list(routes.ROUTES)})

    async def health(_: Request) -> Answer:
        return _json({"status": "healthy", "timestamp": _now()})

    async def ready(_: Request) -> Answer | Refusal:
        if (folder / STOPPING).exists():
            return STOPPED
        return _json({"status": "ready", "timestamp": _now()})

    async def scrape(_: Request) -> Answer:
        return Answer(generate_latest(metrics.registry), {"content-type": CONTENT_TYPE_PLAIN_0_0_4})

    async def describe(_: Request) -> Answer:
        return description

    async def unknown(_: Request) -> Refusal:
        return Refusal("NOT_FOUND", "there is no such route", {"routes": list(routes.ROUTES)})

    handlers: dict[str, _Handler] = {
        routes.RECIPE: service.resolve,
        routes.QUERY: service.resolve,
        routes.BUNDLES: service.bundle,
        "/health": health,
        "/ready": ready,
        "/metrics": scrape,
        "/openapi.json": describe,
        "/": index,
    }
    return Router(
        [
            Route(path, _Endpoint(path, handler, gate, metrics))
            for path, handler in handlers.items()
        ],
        redirect_slashes=False,
        default=_Endpoint(_OTHER, unknown, gate, metrics),
        lifespan=service.lifespan,
    )


class _Gate:
    """The token comes first, so that a stranger cannot use up the rate limit."""

    def __init__(self, settings: Settings) -> None:
        self._token = _digest(settings.token) if settings.token else None
        self._rate = settings.rate
        self._bucket = Bucket(settings.rate, settings.burst)

    def refusal(self, route: str, request: Request, headers: dict[str, str]) -> Refusal | None:
        """Adds to `headers` those of the rate limit."""
        if route not in routes.PROBES and not self._is_authorized(request):
            message = "send the server's token as 'Authorization: Bearer TOKEN'"
            return Refusal("UNAUTHORIZED", message, headers={"www-authenticate": "Bearer"})
        if route == _OTHER:
            return None
        if request.method not in (methods := routes.ROUTES[route].methods):
            allowed = ", ".join(methods)
            return Refusal("METHOD_NOT_ALLOWED", f"use {allowed}", headers={"allow": allowed})
        if not (self._rate and route.startswith("/v1/")):
            return None
        is_allowed, remaining, seconds = self._bucket.take(time.monotonic())
        headers["x-ratelimit-limit"] = str(self._rate)
        headers["x-ratelimit-remaining"] = str(remaining)
        headers["x-ratelimit-reset"] = str(math.ceil(time.time() + seconds))
        if is_allowed:
            return None
        headers["retry-after"] = str(math.ceil(seconds))
        return Refusal("RATE_LIMIT_EXCEEDED", f"the limit is {self._rate} requests a second")

    def _is_authorized(self, request: Request) -> bool:
        if self._token is None:
            return True
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(_digest(token.strip()), self._token)
        return is_right and scheme.lower() == "bearer"


class _Endpoint:
    def __init__(self, route: str, handler: _Handler, gate: _Gate, metrics: Metrics) -> None:
        self._route, self._handler, self._gate, self._metrics = route, handler, gate, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette's pattern for a route also matches it with a line break at the end.
        scope["path"] = self._route
        request, start = Request(scope, receive), time.perf_counter()
        request_id = request.headers.get("x-request-id", "")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = str(uuid.uuid4())
        headers = {
            "x-request-id": request_id,
            "x-api-version": "v1",
            "x-content-type-options": "nosniff",
        }
        self._metrics.in_flight.inc()
        try:
            refusal = self._gate.refusal(self._route, request, headers)
            outcome = refusal or await self._handler(request)
        except Exception:
            outcome = bug(traceback.format_exc())
        finally:
            self._metrics.in_flight.dec()
        response = _response(outcome, request_id, headers)
        seconds = time.perf_counter() - start
        self._metrics.record(request.method, self._route, response.status_code, seconds)
        cause = outcome.cause if isinstance(outcome, Refusal) else ""
        level = logging.ERROR if cause else logging.DEBUG
        if log.isEnabledFor(level):
            # The query is left out: a `set` may hold a secret.
            fields = {"requestId": request_id, "method": request.method, "path": self._route}
            fields |= {"status": str(response.status_code), "seconds": f"{seconds:.4f}"}
            log.log(level, cause or "answered", extra={"fields": fields})
        await response(scope, receive, send)


def _response(outcome: Answer | Refusal, request_id: str, headers: dict[str, str]) -> Response:
    headers = {**headers, **outcome.headers}
    if isinstance(outcome, Answer):
        return Response(outcome.body, headers=headers)
    body = {
        "code": outcome.code,
        "message": outcome.message,
        **({"details": outcome.details} if outcome.details else {}),
        "requestId": request_id,
        "timestamp": _now(),
        "retryable": outcome.code in RETRYABLE,
    }
    status = outcome.status or STATUSES[outcome.code]
    return Response(json.dumps(body), status, headers, "application/json")


def _json(value: object) -> Answer:
    return Answer(json.dumps(value).encode(), {"content-type": "application/json"})


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _digest(token: str) -> bytes:
    """Digests are of one length, so a comparison does not tell the token's."""
    return hashlib.sha256(token.encode()).digest()

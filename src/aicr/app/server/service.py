"""The /v1 routes in the HTTP process: a bounded body, then a cached answer or a worker's."""

import asyncio
import contextlib
import copy
import hashlib
import os
import pickle
import shutil
import signal
import sys
import tempfile
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from pathlib import Path

from cachetools import LRUCache
from starlette.requests import ClientDisconnect, Request

from aicr.app.server import routes
from aicr.app.server.messages import LENGTH, Answer, Job, Refusal, Reply, bug, framed, refusal_of
from aicr.app.server.monitoring import Metrics
from aicr.app.server.settings import Settings
from aicr.core.errors import InvalidInputError

STOPPED = Refusal("SERVICE_UNAVAILABLE", "the server is stopping")
MOST_QUERY_BYTES = 32 * 2**10
MOST_CRITERIA_BYTES = 16 * 2**10
# Each holds its body in memory until a worker is free.
MOST_BUNDLES_AT_ONCE = 64
_ENTRY_OVERHEAD_BYTES = 1024


class _Slot:
    """A worker, which is started again when it is next needed."""

    def __init__(self, settings: Settings, folder: Path, resolves: bool) -> None:
        self._settings, self._resolves = copy.copy(settings), resolves
        self._settings.token = ""
        self._scratch = Path(tempfile.mkdtemp(dir=folder))
        self._process: Process | None = None

    async def started(self) -> Process:
        if self._process is None or self._process.returncode is not None:
            self._scratch.mkdir(exist_ok=True)
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "aicr.app.server.worker"),
                stdin=PIPE,
                stdout=PIPE,
                limit=2**20,
                env={name: value for name, value in os.environ.items() if name != "AICR_TOKEN"},
                # Ctrl-C must not reach it, and a kill must reach the programs that it runs.
                start_new_session=True,
            )
            await _exchange(self._process, (self._settings, self._scratch, self._resolves))
        return self._process

    async def run(self, job: Job) -> Answer | Refusal:
        is_spent = True
        try:
            outcome, is_spent = await _exchange(await self.started(), job)
        except (asyncio.IncompleteReadError, OSError) as error:
            return bug(f"a worker was lost: {error!r}")
        finally:
            if is_spent:
                self.kill()
        return outcome

    def kill(self) -> Process | None:
        process, self._process = self._process, None
        if process and process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        shutil.rmtree(self._scratch, ignore_errors=True)
        return process


class Pool:
    """Jobs wait their turn. One that is cancelled takes its worker with it."""

    def __init__(self, size: int, settings: Settings, folder: Path, *, resolves: bool) -> None:
        self._slots = [_Slot(settings, folder, resolves) for _ in range(size)]
        self._idle: asyncio.LifoQueue[_Slot] = asyncio.LifoQueue()
        for slot in self._slots:
            self._idle.put_nowait(slot)
        self._has_stopped = False

    async def start(self) -> None:
        await asyncio.gather(*(slot.started() for slot in self._slots))

    async def stop(self) -> None:
        """Jobs can outlast their connections, for which alone the server waits."""
        self._has_stopped = True
        await asyncio.gather(*(gone.wait() for slot in self._slots if (gone := slot.kill())))

    async def run(self, job: Job) -> Answer | Refusal:
        slot = await self._idle.get()
        try:
            outcome = STOPPED if self._has_stopped else await slot.run(job)
        finally:
            self._idle.put_nowait(slot)
        return STOPPED if self._has_stopped else outcome


class Service:
    def __init__(self, settings: Settings, folder: Path, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        # Apart, so that a recipe never waits for a bundle.
        self._resolvers = Pool(1, settings, folder, resolves=True)
        self._bundlers = Pool(settings.bundle_workers, settings, folder, resolves=False)
        self._answers: LRUCache[bytes, Answer] = LRUCache(settings.cache_bytes, _size)
        self._bundles_at_once = 0

    @contextlib.asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        try:
            await asyncio.gather(self._resolvers.start(), self._bundlers.start())
            yield
        finally:
            await asyncio.gather(self._resolvers.stop(), self._bundlers.stop())

    async def resolve(self, request: Request) -> Answer | Refusal:
        settings = self._settings
        if request.method == "POST":
            media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if media_type not in routes.BODY_TYPES:
                message = f"Content-Type must be {' or '.join(routes.BODY_TYPES)}"
                return refusal_of(InvalidInputError(message, code="wrong-content-type"))
        outcome = await self._ask(
            request, self._resolvers, MOST_CRITERIA_BYTES, settings.recipe_seconds
        )
        audience = "private" if settings.token else "public"
        headers = {"content-type": "application/json", "cache-control": f"{audience}, max-age=600"}
        return _with_headers(outcome, headers)

    async def bundle(self, request: Request) -> Answer | Refusal:
        if self._bundles_at_once >= MOST_BUNDLES_AT_ONCE:
            message = f"{MOST_BUNDLES_AT_ONCE} bundles are already waiting"
            return Refusal("RATE_LIMIT_EXCEEDED", message, headers={"retry-after": "1"})
        settings, start = self._settings, time.perf_counter()
        self._bundles_at_once += 1
        try:
            outcome = await self._ask(
                request, self._bundlers, settings.most_recipe_bytes, settings.bundle_seconds
            )
        finally:
            self._bundles_at_once -= 1
        headers = {
            "content-type": "application/zip",
            "content-disposition": 'attachment; filename="bundles.zip"',
            "x-bundle-duration": f"{time.perf_counter() - start:.3f}s",
        }
        return _with_headers(outcome, headers)

    async def _ask(
        self, request: Request, pool: Pool, most_bytes: int, seconds: int
    ) -> Answer | Refusal:
        path, query = request.scope["path"], request.scope["query_string"]
        if len(query) > MOST_QUERY_BYTES:
            message = f"the query is over {MOST_QUERY_BYTES:,} bytes"
            return refusal_of(InvalidInputError(message, code="too-large"))
        try:
            async with asyncio.timeout(seconds):
                body = await _body(request, most_bytes) if request.method == "POST" else b""
                if body is None:
                    message = f"the body is over {most_bytes:,} bytes"
                    details = {"limit": most_bytes}
                    error = InvalidInputError(message, code="too-large", details=details)
                    return refusal_of(error)._replace(status=413)
                return await self._remembered(pool, Job(path, request.method, query, body))
        except TimeoutError:
            return Refusal("TIMEOUT", f"not done within {seconds} s")
        except ClientDisconnect:
            return Refusal("CANCELED", "the caller has gone")

    async def _remembered(self, pool: Pool, job: Job) -> Answer | Refusal:
        line = f"{job.method} {job.path} {len(job.query)} ".encode()
        key = hashlib.sha256(line + job.query + job.body).digest()
        if known := self._answers.get(key):
            self._metrics.cache_hits.inc()
            return known
        outcome = await pool.run(job)
        room = self._answers.maxsize / 4
        if isinstance(outcome, Answer) and outcome.is_repeatable and _size(outcome) <= room:
            self._answers[key] = outcome
        return outcome


async def _body(request: Request, most_bytes: int) -> bytes | None:
    """None if it is too long."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most_bytes:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            return None
    return bytes(body)


def _with_headers(outcome: Answer | Refusal, headers: dict[str, str]) -> Answer | Refusal:
    if isinstance(outcome, Refusal):
        return outcome
    return Answer(outcome.body, {**outcome.headers, **headers})


def _size(answer: Answer) -> int:
    return len(answer.body) + sum(map(len, answer.headers.values())) + _ENTRY_OVERHEAD_BYTES


async def _exchange(process: Process, message: object) -> Reply:
    assert process.stdin is not None
    assert process.stdout is not None
    process.stdin.write(framed(message))
    (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
    reply: Reply = pickle.loads(await process.stdout.readexactly(length))
    return reply

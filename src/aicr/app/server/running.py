"""Starting the server, once all that it depends on has been checked, and stopping it."""

import contextlib
import functools
import ipaddress
import os
import signal
import socket
import tempfile
import threading
from pathlib import Path
from typing import Any

from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer

from aicr.app.server import monitoring
from aicr.app.server.app import STOPPING, create_app
from aicr.app.server.monitoring import log
from aicr.app.server.settings import Settings, require_known, signer_of
from aicr.clients import programs
from aicr.clients.signing.sign import check_key
from aicr.core.errors import Problem, UnavailableError
from aicr.recipe.catalog.opening import open_catalog


def serve(settings: Settings) -> None:
    warnings = _check_catalog(settings)
    _check_programs(settings)
    address, port = _free_address(settings.host, settings.port)
    with tempfile.TemporaryDirectory(prefix="aicrd-", ignore_cleanup_errors=True) as name:
        server = _DrainingServer(
            "aicrd",
            address=address,
            port=port,
            interface=Interfaces.ASGI,
            http=HTTPModes.http1,
            websockets=False,
            log_level=LogLevels.warning,
            log_dictconfig=monitoring.configuration(settings.log_level),
            workers_kill_timeout=settings.shutdown_seconds,
        )
        server.stopping, server.delay = Path(name, STOPPING), settings.shutdown_delay
        for warning in warnings:
            log.warning(warning)
        if not settings.token and not ipaddress.ip_address(address).is_loopback:
            log.warning("whoever can reach this address can use the server; set AICR_TOKEN")
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        log.info("starting", extra={"fields": {"url": url}})
        server.serve(
            target_loader=functools.partial(create_app, settings, Path(name)), wrap_loader=False
        )
        log.info("stopped")


class _DrainingServer(MPServer):
    """After SIGTERM it fails /ready but still answers, until load balancers have noticed."""

    stopping: Path
    delay: int

    def signal_handler_interrupt(self, *args: Any, **kwargs: Any) -> None:
        is_first = not self.stopping.exists()
        with contextlib.suppress(OSError):
            self.stopping.touch()
        delay = self.delay if is_first and args[:1] == (signal.SIGTERM,) else 0
        timer = threading.Timer(delay, super().signal_handler_interrupt)
        timer.daemon = True
        timer.start()


def _check_catalog(settings: Settings) -> tuple[Problem, ...]:
    catalog = open_catalog(settings.data or None, external_only=settings.external_only)
    _ = catalog.registry, catalog.mixins
    require_known(settings.allowed, catalog.criteria_values())
    return tuple(catalog.warnings)


def _check_programs(settings: Settings) -> None:
    """Workers find them on PATH, so that no request makes aicr download one."""
    for name, is_needed in (("helm", settings.vendors), ("cosign", settings.signing)):
        if is_needed:
            folders = (programs.find(name).parent, os.environ.get("PATH", os.defpath))
            os.environ["PATH"] = os.pathsep.join(map(str, folders))
    if settings.signing and (signer := signer_of(settings.signing)).key:
        check_key(signer)


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Granian sets SO_REUSEPORT, and would share a port with another aicrd without a word."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
            bound = probe.getsockname()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "not a valid address"
        hint = "choose another with --host and --port"
        raise UnavailableError(f"cannot listen on {host}:{port}: {cause}", hint=hint) from None
    return bound[0], bound[1]

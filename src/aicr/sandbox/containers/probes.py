"""A container's probes. One that is ready early is seen at once, whatever its initial delay."""

import functools
import http.client
import ssl
import time

from aicr.clients.http import tls_context
from aicr.core.documents.tree import Tree
from aicr.sandbox.api import LOOPBACK
from aicr.sandbox.containers.network import PodNetwork

_KINDS = ("startup", "readiness", "liveness")
# A laptop is busier than a node, so a probe's own timeout of a second would raise false alarms.
_LEAST_TIMEOUT = 3


def port_number(container: Tree, port: int | str) -> int:
    """0 for a name that it lacks."""
    named = {each.get("name"): each["containerPort"] for each in container.get("ports", ())}
    return port if isinstance(port, int) else int(named.get(port, 0))


def ports_of(container: Tree) -> set[int]:
    """Those that it declares, and those that it is probed on."""
    targets = (_target(container.get(f"{kind}Probe", {})) for kind in _KINDS)
    declared = {each["containerPort"] for each in container.get("ports", ())}
    return declared | {port_number(container, each["port"]) for each in targets if each}


def _target(probe: Tree) -> Tree | None:
    return probe.get("httpGet") or probe.get("tcpSocket") or probe.get("grpc")


class Probes:
    """Of one start of a container. A probe that runs a command is taken to pass."""

    def __init__(self, container: Tree, network: PodNetwork) -> None:
        self._container, self._network = container, network
        self._probes = {
            kind: container[key] for kind in _KINDS if (key := f"{kind}Probe") in container
        }
        self._began = self._passed_at = time.monotonic()
        self._due = dict.fromkeys(_KINDS, 0.0)
        # Why it is not ready; empty if it is.
        self.unready = "it is starting"
        # Why a kubelet would restart it; empty if it would not.
        self.fatal = ""

    @property
    def is_within_its_time(self) -> bool:
        """Whether it is young enough for its own probes to allow for a failure."""
        return time.monotonic() - self._began < max(map(self._allowance, _KINDS))

    def look(self) -> None:
        now = time.monotonic()
        if "startup" in self._probes:
            self.unready = self._failure("startup")
            if self.unready:
                self.fatal = self.unready if now - self._began > self._allowance("startup") else ""
                return
            del self._probes["startup"]
            self._passed_at = now
        if self.unready or now >= self._due["readiness"]:
            self.unready = self._failure("readiness")
        if now >= self._due["liveness"]:
            if not (failure := self._failure("liveness")):
                self._passed_at = now
            elif now - self._passed_at > self._allowance("liveness"):
                self.fatal = failure

    def _allowance(self, kind: str) -> float:
        probe = self._probes.get(kind, {})
        tries = probe.get("periodSeconds", 0) * probe.get("failureThreshold", 0)
        return float(probe.get("initialDelaySeconds", 0) + tries)

    def _failure(self, kind: str) -> str:
        probe = self._probes.get(kind, {})
        self._due[kind] = time.monotonic() + probe.get("periodSeconds", 0)
        if not (target := _target(probe)):
            return ""
        port = port_number(self._container, target["port"])
        try:
            with self._network.connect(
                port, max(probe["timeoutSeconds"], _LEAST_TIMEOUT)
            ) as opened:
                if "httpGet" not in probe:
                    return ""
                connection = http.client.HTTPConnection(LOOPBACK, port)
                is_secure = target["scheme"] == "HTTPS"
                connection.sock = _unverified().wrap_socket(opened) if is_secure else opened
                headers = {each["name"]: each["value"] for each in target.get("httpHeaders", ())}
                with connection.sock:
                    connection.request("GET", f"/{target['path'].lstrip('/')}", headers=headers)
                    status = connection.getresponse().status
                cause = "" if 200 <= status < 400 else f"HTTP status {status}"
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or str(error) or "no answer"
        return cause and f"its {kind} probe fails on port {port}: {cause}"


@functools.cache
def _unverified() -> ssl.SSLContext:
    """A kubelet checks no certificate either."""
    return tls_context(insecure=True)

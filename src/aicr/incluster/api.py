"""Reading a cluster, and a client for a pod's own ServiceAccount."""

import abc
import http.client
import json
import os
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

Object = dict[str, Any]

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_TIMEOUT_SECONDS = 30
_PAGE = 500


class ApiError(Exception):
    """The API gave no answer to the question. It never means that an object is absent."""

    def __init__(self, message: str, status: int = 0, reason: Object | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason or {}


class Resource(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool

    def path(self, namespace: str = "", name: str = "") -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if self.namespaced and namespace else ""
        one = f"/{quote(name, safe='')}" if name else ""
        return f"{_group_path(self.api_version)}{scope}/{self.plural}{one}"


class Api(abc.ABC):
    """What the programs ask of a cluster, whoever's credentials are used."""

    def __init__(self) -> None:
        self._resources: dict[tuple[str, str], Resource] = {}

    @abc.abstractmethod
    def request(self, method: str, path: str, body: bytes | None = None, kind: str = "") -> Object:
        """`kind` is the body's content type."""

    def resource(self, api_version: str, kind: str) -> Resource | None:
        """How the cluster serves a kind; None if it does not."""
        if (api_version, kind) not in self._resources:
            try:
                served = self.request("GET", _group_path(api_version)).get("resources") or []
            except ApiError as error:
                if error.status != http.HTTPStatus.NOT_FOUND:
                    raise
                served = []
            for each in served:
                if "/" not in each["name"]:
                    found = Resource(api_version, each["name"], each["namespaced"])
                    self._resources[api_version, each["kind"]] = found
        return self._resources.get((api_version, kind))

    def find(self, path: str) -> Object | None:
        try:
            return self.request("GET", path)
        except ApiError as error:
            # A proxy's 404, or that of an unknown resource, names no object.
            if error.status == http.HTTPStatus.NOT_FOUND and error.reason.get("details", {}).get(
                "name"
            ):
                return None
            raise

    def items(self, path: str, selector: str = "") -> list[Object]:
        found: list[Object] = []
        query = {"limit": str(_PAGE), "labelSelector": selector}
        while True:
            page = self.request("GET", f"{path}?{urlencode(query)}")
            if not str(page.get("kind")).endswith("List"):
                raise ApiError(f"GET {path}: the answer is not a list")
            found += page.get("items") or []
            query["continue"] = page["metadata"].get("continue", "")
            if not query["continue"]:
                return found


def verifying_context(authority: str | Path | None = None) -> ssl.SSLContext:
    """Trusts what kubectl and Helm trust. `authority` takes the place of the system's."""
    context = ssl.create_default_context(cafile=authority)
    # Python 3.13 asks for extensions that the CAs of older clusters and of companies lack.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # Before 3.13, it cannot trust an intermediate CA without its root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


class PodApi(Api):
    def __init__(self, host: str, port: int, ca_file: Path, token: Callable[[], str]) -> None:
        super().__init__()
        self._host, self._port, self._token = host, port, token
        self._tls = verifying_context(ca_file)

    @classmethod
    def in_cluster(cls) -> "PodApi":
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        # The kubelet replaces the token before it expires, so it is read for each request.
        return cls(host, int(port), _ACCOUNT / "ca.crt", (_ACCOUNT / "token").read_text)

    def request(self, method: str, path: str, body: bytes | None = None, kind: str = "") -> Object:
        headers = {"Authorization": f"Bearer {self._token().strip()}", "Accept": "application/json"}
        subject = f"{method} {path.partition('?')[0]}"
        connection = http.client.HTTPSConnection(
            self._host, self._port, timeout=_TIMEOUT_SECONDS, context=self._tls
        )
        try:
            connection.request(
                method, path, body, headers | ({"Content-Type": kind} if kind else {})
            )
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            raise ApiError(f"{subject}: no answer: {error}") from None
        finally:
            connection.close()
        answer = as_object(text)
        if response.status >= 300 or answer is None:
            cause = (answer or {}).get("message") or text.strip()[:200]
            raise ApiError(f"{subject}: {response.status} {cause}", response.status, answer)
        return answer


def _group_path(api_version: str) -> str:
    return f"/apis/{quote(api_version)}" if "/" in api_version else f"/api/{quote(api_version)}"


def as_object(text: str) -> Object | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None

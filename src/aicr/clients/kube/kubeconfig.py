"""Finding and merging kubeconfig files as kubectl does."""

import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from aicr.clients.kube.credentials import Credentials
from aicr.clients.proxies import for_cluster, parse_proxy
from aicr.core.documents import reader
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError, Location, NotFoundError, UnauthorizedError, suggest
from aicr.core.files import read_file

_SECTIONS = ("cluster", "user", "context")
_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_POD_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class _Entry(NamedTuple):
    value: Tree
    at: Location


class _Merged(NamedTuple):
    current: str
    # By section, then by name.
    entries: dict[str, dict[str, _Entry]]

    def pick(self, section: str, name: str, at: Location | None) -> _Entry:
        if name not in self.entries[section]:
            hint = suggest(name, self.entries[section], f"{section}s")
            message = f"the kubeconfig has no {section} {name!r}"
            raise InvalidInputError(message, at=at, hint=hint, code=f"unknown-{section}")
        return self.entries[section][name]


def load_credentials(kubeconfig: str = "", context: str = "") -> Credentials:
    """Empty arguments mean what they would to kubectl."""
    files = _files(kubeconfig)
    merged = _merge(files)
    name = context or merged.current
    if not name and not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ:
        return _of_this_pod()
    if not name:
        hint = "name a cluster with --kubeconfig and --context"
        if not files:
            raise InvalidInputError("there is no kubeconfig", hint=hint, code="no-kubeconfig")
        message = "the kubeconfig has no current context"
        raise InvalidInputError(message, hint=hint, code="no-context")
    chosen = merged.pick("context", name, Location("--context") if context else None)
    cluster = merged.pick("cluster", str(chosen.value.get("cluster")), chosen.at)
    user_name = chosen.value.get("user")
    user = merged.pick("user", user_name, chosen.at) if user_name else _Entry({}, chosen.at)
    if not _is_server(server := str(cluster.value.get("server"))):
        raise InvalidInputError("the cluster has no http(s) server address", at=cluster.at)
    # No variable switches a kubeconfig's own proxy off.
    own = cluster.value.get("proxy-url")
    proxy = parse_proxy(str(own), cluster.at) if own else for_cluster(server, os.environ)
    return Credentials(name, cluster.value, user.value, proxy, user.at)


def _of_this_pod() -> Credentials:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    token, authority = _POD_ACCOUNT / "token", _POD_ACCOUNT / "ca.crt"
    if not (_is_server(server) and token.is_file() and authority.is_file()):
        message = "this pod has no usable ServiceAccount"
        hint = f"it needs {token}, {authority} and KUBERNETES_SERVICE_PORT"
        raise UnauthorizedError(message, hint=hint, code="no-service-account")
    cluster = {"server": server, "certificate-authority": str(authority)}
    proxy = for_cluster(server, os.environ)
    return Credentials("in-cluster", cluster, {"tokenFile": str(token)}, proxy, is_in_cluster=True)


def _is_server(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("https", "http") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _files(kubeconfig: str) -> list[Path]:
    if kubeconfig:
        if not Path(kubeconfig).exists():
            raise NotFoundError("no such kubeconfig", at=Location(kubeconfig), code="no-such-file")
        return [Path(kubeconfig)]
    listed = os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
    return [Path(name) for name in listed.split(os.pathsep) if name and Path(name).exists()]


def _merge(files: list[Path]) -> _Merged:
    """The first file that sets something wins."""
    current = ""
    entries: dict[str, dict[str, _Entry]] = {section: {} for section in _SECTIONS}
    for file in files:
        for document in reader.read_all(read_file(file), str(file))[:1]:
            config = _expect(document.value or {}, dict, document.locate())
            current = current or str(config.get("current-context") or "")
            for section in _SECTIONS:
                listed = config.get(f"{section}s") or []
                for index, item in enumerate(_expect(listed, list, document.locate(f"{section}s"))):
                    at = document.locate(f"{section}s", index)
                    value = _expect(_expect(item, dict, at).get(section) or {}, dict, at)
                    entry = _Entry(_anchored(value, file.absolute().parent), at)
                    entries[section].setdefault(str(item.get("name")), entry)
    return _Merged(current, entries)


def _expect(value: Any, kind: type, at: Location) -> Any:
    if not isinstance(value, kind):
        message = "not a valid kubeconfig: this field has the wrong type"
        raise InvalidInputError(message, at=at, code="wrong-type")
    return value


def _anchored(entry: Tree, folder: Path) -> Tree:
    """Paths are relative to the file that names them. kubectl writes unset fields as null."""
    anchored = {key: value for key, value in entry.items() if value not in (None, "")}
    anchored |= {key: str(folder / anchored[key]) for key in _FILE_FIELDS if key in anchored}
    if isinstance(plugin := anchored.get("exec"), dict):
        plugin = {key: value for key, value in plugin.items() if value is not None}
        if os.sep in str(plugin.get("command")):
            plugin["command"] = str(folder / plugin["command"])
        anchored["exec"] = plugin
    return anchored

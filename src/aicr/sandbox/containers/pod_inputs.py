"""What a kubelet gives a container from the API: its variables, command, and volumes' files."""

import base64
import math
import re
from collections.abc import Mapping
from decimal import Decimal

from aicr.clients.oci.images import Defaults
from aicr.core.documents.tree import Tree
from aicr.core.kube.quantities import parse_quantity
from aicr.incluster.workloads import dig
from aicr.sandbox.api import LOOPBACK, Api

Files = dict[str, bytes]

_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_KINDS = {"configMap": "ConfigMap", "secret": "Secret"}


class MissingInputError(Exception):
    """A kubelet would leave the pod Pending, and look again."""


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """
    >>> expanded("--id=$(POD) $$(POD) $(UNSET)", {"POD": "a"})
    '--id=a $(POD) $(UNSET)'
    """
    return re.sub(
        r"\$\$|\$\(([^)]*)\)",
        lambda each: variables.get(each[1], each[0]) if each[1] else "$",
        text,
    )


class PodInputs:
    def __init__(self, api: Api, pod: Tree, container: Tree) -> None:
        self._api, self._pod, self._container = api, pod, container
        self._namespace = f"/api/v1/namespaces/{pod['metadata']['namespace']}"
        self._tokens: dict[str, bytes] = {}

    def environment(self, defaults: Defaults) -> dict[str, str]:
        own = {"KUBERNETES_SERVICE_HOST": LOOPBACK, "KUBERNETES_SERVICE_PORT": str(self._api.port)}
        for source in self._container.get("envFrom", ()):
            kind = "secret" if "secretRef" in source else "configMap"
            for key, data in self._data(kind, source[f"{kind}Ref"]).items():
                own[source.get("prefix", "") + key] = data.decode(errors="surrogateescape")
        for variable in self._container.get("env", ()):
            if "valueFrom" not in variable:
                own[variable["name"]] = expanded(variable.get("value", ""), own)
            elif (value := self._referenced(variable["valueFrom"])) is not None:
                own[variable["name"]] = value.decode(errors="surrogateescape")
        usual = {"PATH": _USUAL_PATH, "HOME": "/", "HOSTNAME": self._pod["metadata"]["name"]}
        return usual | dict(each.partition("=")[::2] for each in defaults.env or ()) | own

    def command(self, defaults: Defaults, environment: Mapping[str, str]) -> list[str]:
        command, arguments = (
            [expanded(each, environment) for each in self._container.get(key, ())]
            for key in ("command", "args")
        )
        if command:
            return command + arguments
        return [*(defaults.entrypoint or ()), *(arguments or defaults.cmd or ())]

    def files_of(self, volume: Tree) -> Files | None:
        """None for a volume whose content does not come from the API."""
        if "projected" in volume:
            parts = (self.files_of(each) or {} for each in volume["projected"].get("sources", ()))
            return {path: data for part in parts for path, data in part.items()}
        if token := volume.get("serviceAccountToken"):
            return {token["path"]: self._token(token)}
        if "downwardAPI" in volume:
            items = volume["downwardAPI"].get("items", ())
            return {each["path"]: self._referenced(each) or b"" for each in items}
        if not (kind := next(filter(volume.get, _KINDS), None)):
            return None
        source = volume[kind]
        if "items" not in source:
            return self._data(kind, source)
        found = {each["path"]: self._entry(kind, source | each) for each in source["items"]}
        return {path: data for path, data in found.items() if data is not None}

    def _data(self, kind: str, reference: Tree) -> Files:
        name = reference.get("secretName") or reference["name"]
        found = self._api.find(f"{self._namespace}/{kind.lower()}s/{name}")
        if found is None and not reference.get("optional"):
            raise MissingInputError(f"the {_KINDS[kind]} {name} does not exist")
        texts, encoded = ("stringData", "data") if kind == "secret" else ("data", "binaryData")
        data = {key: text.encode() for key, text in (dig(found, texts) or {}).items()}
        return data | {k: base64.b64decode(text) for k, text in (dig(found, encoded) or {}).items()}

    def _entry(self, kind: str, reference: Tree) -> bytes | None:
        data = self._data(kind, reference).get(reference["key"])
        if data is None and not reference.get("optional"):
            name = reference.get("secretName") or reference["name"]
            raise MissingInputError(f"the {_KINDS[kind]} {name} has no key {reference['key']}")
        return data

    def _referenced(self, source: Tree) -> bytes | None:
        if field := source.get("fieldRef"):
            return self._field(field["fieldPath"]).encode()
        if field := source.get("resourceFieldRef"):
            return str(self._amount(field)).encode()
        kind = next((each for each in _KINDS if f"{each}KeyRef" in source), None)
        return self._entry(kind, source[f"{kind}KeyRef"]) if kind else None

    def _field(self, path: str) -> str:
        if path.startswith("status."):
            return LOOPBACK
        steps, _, key = path.removesuffix("']").partition("['")
        value = dig(self._pod, *steps.split("."), *filter(None, [key])) or ""
        if isinstance(value, dict):
            return "\n".join(f'{name}="{text}"' for name, text in sorted(value.items()))
        return str(value)

    def _amount(self, field: Tree) -> int:
        """A limit that is not set is all that the node has."""
        side, _, name = field["resource"].partition(".")
        text = dig(self._container, "resources", side, name)
        if text is None and side == "limits":
            node = self._api.get(f"/api/v1/nodes/{self._pod['spec']['nodeName']}")
            text = dig(node, "status", "allocatable", name)
        divisor = parse_quantity(field.get("divisor", "1")) or Decimal(1)
        return math.ceil((parse_quantity(text or "0") or 0) / divisor)

    def _token(self, source: Tree) -> bytes:
        audience = source.get("audience", "")
        if audience not in self._tokens:
            self._tokens[audience] = pod_token(self._api, self._pod, source).encode()
        return self._tokens[audience]


def pod_token(api: Api, pod: Tree, source: Tree) -> str:
    metadata = pod["metadata"]
    request = {
        "audiences": [source["audience"]] if "audience" in source else [],
        # The API server makes a pod's token of the default lifetime last for a year.
        "expirationSeconds": source["expirationSeconds"],
        "boundObjectRef": {"kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]},
    }
    accounts = f"/api/v1/namespaces/{metadata['namespace']}/serviceaccounts"
    answer = api.create(f"{accounts}/{pod['spec']['serviceAccountName']}/token", {"spec": request})
    return str(answer["status"]["token"])

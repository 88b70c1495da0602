"""Downloading CRDs that are pinned by their digest, and applying them."""

import base64
import hashlib
import http
import http.client
import time
import urllib.error
import urllib.request

from .api import Api, ApiError, Object, Resource, verifying_context
from .job import JobError, log

# How the URL begins of a file that the bundle carries.
CARRIED = "data:application/x-xz;base64,"

_CRDS = Resource("apiextensions.k8s.io/v1", "customresourcedefinitions", namespaced=False)
_APPLY = "application/apply-patch+yaml"
_MAX_BYTES = 8 * 2**20
_PAUSES = (1, 3, 10)


def run(api: Api, spec: Object) -> None:
    deadline = time.monotonic() + spec["timeout"]
    # Nothing is applied unless every file is the pinned one.
    texts = {crd["name"]: _pinned(crd["url"], crd["sha256"]) for crd in spec["crds"]}
    for name, text in texts.items():
        _apply(api, name, text)
    for name in texts:
        while not _is_established(api.request("GET", _CRDS.path(name=name))):
            if time.monotonic() > deadline:
                raise JobError(f"the CRD {name} was not established in time")
            time.sleep(0.2)


def _pinned(url: str, sha256: str) -> bytes:
    if url.startswith(CARRIED):
        import lzma  # A Python may be built without it, and only a vendored bundle needs it.

        url, data = "the bundle's copy", lzma.decompress(base64.b64decode(url[len(CARRIED) :]))
    else:
        data = _download(url)
    if (found := hashlib.sha256(data).hexdigest()) != sha256:
        raise JobError(f"{_shown(url)} has the SHA-256 {found}, not the pinned {sha256}")
    return data


def _download(url: str) -> bytes:
    pauses = list(_PAUSES)
    while True:
        try:
            with urllib.request.urlopen(url, timeout=30, context=verifying_context()) as response:
                data: bytes = response.read(_MAX_BYTES)
            return data
        except (OSError, http.client.HTTPException) as error:
            is_final = isinstance(error, urllib.error.HTTPError) and error.code in (401, 403, 404)
            if is_final or not pauses:
                raise JobError(f"cannot download {_shown(url)}: {error}") from None
            log(f"cannot download {_shown(url)}: {error}; trying again")
            time.sleep(pauses.pop(0))


def _shown(url: str) -> str:
    """A query may be a token."""
    return url.partition("?")[0]


def _apply(api: Api, name: str, text: bytes) -> None:
    """Some platforms manage these CRDs themselves, and theirs must not be replaced."""
    path = f"{_CRDS.path(name=name)}?fieldManager=aicr"
    try:
        api.request("PATCH", path, text, _APPLY)
        log(f"applied {name}")
        return
    except ApiError as error:
        if error.status != http.HTTPStatus.CONFLICT:
            raise
        conflict = str(error).partition("\n")[0]
    wanted = api.request("PATCH", f"{path}&force=true&dryRun=All", text, _APPLY)
    stored = next(each["name"] for each in wanted["spec"]["versions"] if each["storage"])
    present = api.request("GET", _CRDS.path(name=name))["spec"]["versions"]
    if not any(each["name"] == stored and each["served"] for each in present):
        raise JobError(f"another installer owns {name}, which does not serve {stored}: {conflict}")
    log(f"WARNING: left {name} as it is, not at the pinned release: {conflict}")


def _is_established(crd: Object) -> bool:
    conditions = crd.get("status", {}).get("conditions") or []
    return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)

"""A component's files of pinned CRD downloads, and of values that its chart has dropped."""

import re

from aicr.core.documents import reader
from aicr.core.documents.document import Place
from aicr.core.documents.models import Model, decode
from aicr.core.errors import InvalidInputError, Problem
from aicr.core.kube import names
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.rules import has_credentials


class RemoteCrd(Model, frozen=True):
    name: str
    url: str
    sha256: str


class RemoteCrds(Model, frozen=True):
    crds: tuple[RemoteCrd, ...]
    api_version: str = ""
    kind: str = ""


def is_remote_crds(text: str) -> bool:
    return "RemoteCRDs" in text and bool(re.search(r"""(?m)^\W*kind\W+RemoteCRDs\b""", text))


def parse_remote_crds(text: str, source: str) -> tuple[RemoteCrd, ...]:
    document = reader.read(text, source)
    crds = decode(Place(document), RemoteCrds).crds
    if not crds:
        message = "the RemoteCRDs file lists no CRD"
        raise InvalidInputError(message, at=document.locate("crds"), code="invalid-crd-list")
    problems = []
    for index, crd in enumerate(crds):
        valid = {
            ("name", "a DNS name, such as widgets.example.com"): names.is_subdomain(crd.name),
            ("url", "an http(s) URL of a file"): re.fullmatch(r"https?://[^/\s]+/\S+", crd.url),
            ("sha256", "64 lower-case hex digits"): re.fullmatch(r"[0-9a-f]{64}", crd.sha256),
        }
        for (field, form), is_valid in valid.items():
            if not is_valid:
                message = f"the CRD's {field} must be {form}"
                at = document.locate("crds", index, field)
                problems.append(Problem(message, at, code="invalid-crd-list"))
        if has_credentials(crd.url):
            at, hint = document.locate("crds", index, "url"), "serve the file without a login"
            message = "the CRD's url has credentials, which would be written into the bundle"
            problems.append(Problem(message, at, hint, code="credentials-in-url"))
    InvalidInputError.raise_any(problems)
    return crds


class _RemovedValues(Model, frozen=True):
    removed: dict[str, str | None] = {}


def removed_values(catalog: Catalog, component: str) -> dict[str, str]:
    """Each path, with what has taken its place where that is known."""
    path = f"components/{component}/removed-values.yaml"
    if not catalog.has(path):
        return {}
    listed = decode(Place(catalog.document(path)), _RemovedValues).removed
    return {key: advice or "" for key, advice in listed.items()}

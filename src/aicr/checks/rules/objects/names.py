"""Names, labels and text fields that the API server rejects."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from aicr.bundles.rendering.objects import Rendered
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.checks.rules.objects.crd_schemas import noun_of
from aicr.core.documents.tree import KeyPath, format_path
from aicr.core.findings import Finding
from aicr.core.kube import names


class _Form(NamedTuple):
    fits: Callable[[str], object]
    wording: str


def _subdomain(limit: int) -> _Form:
    wording = (
        f"at most {limit} characters of a-z, 0-9, '-' and '.', with a letter or digit at each end"
    )
    return _Form(lambda text: len(text) <= limit and names.is_subdomain(text), wording)


_LABEL = _Form(
    names.is_dns_label,
    "at most 63 characters of a-z, 0-9 and '-', with a letter or digit at each end",
)
_SEGMENT = _Form(
    lambda text: text not in (".", "..") and not re.search("[/%]", text),
    "a name with no '/' or '%', other than '.' and '..'",
)
_PORT = _Form(
    lambda text: names.is_dns_label(text) and re.fullmatch(r"(?=.*[a-z])(?!.*--).{1,15}", text),
    "at most 15 characters of a-z, 0-9 and single inner '-', with at least one letter",
)
_SUBDOMAIN = _subdomain(names.MAX_SUBDOMAIN)
_FORMS = {
    "Namespace": _LABEL,
    "StatefulSet": _LABEL,
    "Service": _Form(
        lambda text: names.is_dns_label(text) and text[0].isalpha(),
        "at most 63 characters of a-z, 0-9 and '-', with a letter first and no '-' last",
    ),
    # A Job's name becomes a label's value, and a CronJob adds 11 characters to name its Jobs.
    "Job": _subdomain(names.MAX_LABEL),
    "CronJob": _subdomain(names.MAX_LABEL - 11),
    **dict.fromkeys(
        (
            *("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "PodDisruptionBudget"),
            *("APIService", "CSIDriver", "CertificateSigningRequest", "ClusterTrustBundle"),
            *("Event", "IPAddress", "LeaseCandidate"),
        ),
        _SEGMENT,
    ),
}
_LABEL_WORDING = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_DATA_FIELDS = {"ConfigMap": ("data", "binaryData"), "Secret": ("data", "stringData")}


@rule("invalid-name", "A name is missing, or not valid for its kind")
def invalid_name(bundle: RenderedBundle) -> Iterator[Finding]:
    for found in bundle.objects():
        name = found.name or found.get("metadata", "generateName")
        stated = {"apiVersion": found.api_version, "kind": found.kind, "metadata.name": name}
        for field in (field for field, value in stated.items() if not value):
            message = f"{found.source} renders an object with no {field}"
            yield finding(found, message, f"set {field}", code="missing")
        for path, form in _named_fields(found):
            value = found.get(*path, default="")
            if not isinstance(value, str):
                yield _not_text(found, path, value)
            elif value and not form.fits(value):
                message = f"{format_path(path)} is {value!r}, which is not a valid name"
                yield finding(found, message, f"use {form.wording}")


def _named_fields(found: Rendered) -> Iterator[tuple[KeyPath, _Form]]:
    kind = found.kind if found.is_built_in else ""
    has_no_name_label = kind == "Job" and found.get("spec", "manualSelector")
    yield ("metadata", "name"), _SUBDOMAIN if has_no_name_label else _FORMS.get(kind, _SUBDOMAIN)
    if found.is_namespaced:
        yield ("metadata", "namespace"), _LABEL
    if kind == "Service":
        yield from (((*port, "name"), _LABEL) for port in _items(found, ("spec", "ports")))
    yield from (((*volume, "name"), _LABEL) for volume in _in_pod(found, "volumes"))
    for container in _in_pod(found, "initContainers", "containers"):
        yield (*container, "name"), _LABEL
        yield from (((*port, "name"), _PORT) for port in _items(found, (*container, "ports")))


@rule("invalid-label", "A label, annotation or selector is invalid")
def invalid_label(bundle: RenderedBundle) -> Iterator[Finding]:
    for found in bundle.objects():
        for path in _label_maps(found):
            is_annotations = path[-1] == "annotations"
            yield from _other_than_text(found, path)
            for key, value in found.mapping(*path).items():
                if not names.is_label_key(key.lower() if is_annotations else key):
                    fix = f"use an optional 'example.com/', then {_LABEL_WORDING}"
                    yield finding(found, f"{format_path(path)} has the invalid key {key!r}", fix)
                if isinstance(value, str) and not (is_annotations or names.is_label_value(value)):
                    message = f"{format_path(path)} has the invalid value {value!r} for {key}"
                    yield finding(found, message, f"use {_LABEL_WORDING}")


def _label_maps(found: Rendered) -> Iterator[KeyPath]:
    if found.is_built_in and found.kind in ("Service", "ReplicationController"):
        yield "spec", "selector"
    elif found.is_built_in:
        yield from (("spec", each, "matchLabels") for each in ("selector", "podSelector"))
    if found.pod_path:
        yield *found.pod_path, "nodeSelector"
    # The object, and its pod template.
    for owner in dict.fromkeys(((), found.pod_path[:-1])):
        yield from ((*owner, "metadata", each) for each in ("labels", "annotations"))


@rule("non-text-value", "An env value, or ConfigMap or Secret data, is not a string")
def non_text_value(bundle: RenderedBundle) -> Iterator[Finding]:
    for found in bundle.objects():
        for field in _DATA_FIELDS.get(found.kind, ()) if found.is_built_in else ():
            yield from _other_than_text(found, (field,))
        for container in _in_pod(found, "initContainers", "containers"):
            for variable in _items(found, (*container, "env")):
                value = found.get(*variable, "value", default="")
                if not isinstance(value, str):
                    name = found.get(*variable, "name")
                    yield _not_text(found, (*variable, "value"), value, f" ({name})")


def _other_than_text(found: Rendered, path: KeyPath) -> Iterator[Finding]:
    if not isinstance(whole := found.get(*path, default={}), dict):
        message = f"{format_path(path)} is {noun_of(whole)}, but must be a map"
        yield finding(found, message, "write it as key: value pairs")
    for key, value in found.mapping(*path).items():
        # The API server reads a null as empty text.
        if not isinstance(value, str | None):
            yield _not_text(found, (*path, key), value)


def _not_text(found: Rendered, path: KeyPath, value: Any, remark: str = "") -> Finding:
    message = f"{format_path(path)}{remark} is {noun_of(value)}, but must be a string"
    return finding(found, message, f"quote it, in the values or in {found.source}")


def _in_pod(found: Rendered, *lists: str) -> Iterator[KeyPath]:
    for field in lists if found.pod_path else ():
        yield from _items(found, (*found.pod_path, field))


def _items(found: Rendered, path: KeyPath) -> list[KeyPath]:
    items = found.get(*path)
    return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []

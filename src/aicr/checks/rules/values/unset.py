"""What Go's templates print in place of a value that is not set."""

import re
from collections.abc import Iterator
from typing import Any

from aicr.bundles.rendering.objects import Rendered
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.core.documents.tree import KeyPath, format_path
from aicr.core.findings import Finding, Severity

_NO_VALUE = "<no value>"
_MARK = re.compile(rf"%!\w\(<nil>\)|<nil>|{_NO_VALUE}")
_WRAPPER_FAILURE = re.compile(r"(\S+) renders <nil>")
_ACTION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_COMMENT = re.compile(r"(?m)(^|[ \t])#.*")


@rule("unset-value", "An object holds <nil> or <no value>")
def unset_value(bundle: RenderedBundle) -> Iterator[Finding]:
    for release in bundle.releases:
        component = release.install.component
        fix = f"set the value that the template reads, with --set {component}:PATH=VALUE"
        if failed := _WRAPPER_FAILURE.search(release.failure):
            message = f"{failed[1]} renders <nil>, because a value is not set"
            yield finding(release.name, message, fix, code="nil-in-manifest")
        yield from _erased_by_helm(release)
        for found in release.objects:
            for path, line, is_in_file in _marked_lines(found):
                message = (
                    f"{format_path(path)} contains {_MARK.findall(line)[0]}, which {found.source} "
                    "prints for a value that is not set"
                )
                # A script or a template for another program may well mean to say it.
                severity = _severity_in_file(line, release) if is_in_file else "error"
                yield finding(found, message, fix, severity, code="nil-in-object")


def _erased_by_helm(release: RenderedRelease) -> Iterator[Finding]:
    """Helm deletes <no value> from all that it renders, so only its inputs can show it."""
    cause = f"contains {_NO_VALUE}, which Helm silently removes"
    fix = "replace it with the intended value"
    if any(_NO_VALUE in each.text for each in release.install.values_files):
        for path, text in _keys_and_texts(release.install.values, ()):
            if _NO_VALUE in text:
                at = release.install.locate(path)
                message = f"the value {format_path(path)} {cause}"
                yield finding(release.name, message, fix, code="no-value-in-values", at=at)
    if release.chart and release.is_local:
        for name, data in release.chart.files.items():
            if name.startswith(("templates/", "manifests/")) and _NO_VALUE.encode() in data:
                bare = _ACTION.sub(lambda m: "\n" * m[0].count("\n"), release.chart.text(name))
                for number, line in enumerate(_COMMENT.sub("", bare).split("\n"), 1):
                    if _NO_VALUE in line:
                        message = f"{name}:{number} {cause}"
                        yield finding(release.name, message, fix, code="no-value-in-manifest")


def _marked_lines(found: Rendered) -> Iterator[tuple[KeyPath, str, bool]]:
    """With whether the line is one of several in its field."""
    is_secret = found.kind == "Secret"
    if not (is_secret or "<nil>" in found.text or _NO_VALUE in found.text):
        return
    for path, text in _keys_and_texts(found.value, ()):
        if "openAPIV3Schema" in path:
            continue
        lines = found.plain_text(path, text).splitlines()
        for line in lines:
            if _MARK.search(line) and not (len(lines) > 1 and line.lstrip().startswith("#")):
                yield path, line.strip(), len(lines) > 1


def _keys_and_texts(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _keys_and_texts(step, (*path, step))
            yield from _keys_and_texts(item, (*path, step))


def _severity_in_file(line: str, release: RenderedRelease) -> Severity:
    if any(line in text for _, text in _keys_and_texts(release.install.values, ())):
        return "warning"
    if release.chart and any(line.encode() in data for _, data in release.chart.all_files()):
        return "warning" if release.is_local else "info"
    return "error"

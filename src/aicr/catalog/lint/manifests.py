"""Manifests are Go templates, so they are read as text."""

import re
from collections.abc import Iterator

from aicr.catalog.lint.findings import Finding
from aicr.catalog.remote_crds import is_remote_crds, parse_remote_crds
from aicr.errors import Location, Problem

_IMAGE = re.compile(r"""(?m)^[^#\n]*?\bimage: +["']?([^\s"',}{]+)["']?[ ,}]*(?:#.*)?$""")
# A custom resource may give the digest in a field of its own. An image that is never pulled
# exists only on the node.
_PINNED_BESIDE = re.compile(r"sha256:[0-9a-f]{64}|imagePullPolicy: *Never|(?:SHA|version): .*\{\{")
_LINES_AROUND = 3
_WAIVER = "# no digest:"


def lint_manifest(text: str, source: str) -> Iterator[Finding]:
    if is_remote_crds(text):
        parse_remote_crds(text, source)
        return
    lines = text.split("\n")
    for found in _IMAGE.finditer(text):
        index, image = text.count("\n", 0, found.start()), found[1]
        around = lines[max(index - _LINES_AROUND, 0) : index + _LINES_AROUND + 1]
        beside = "\n".join(line for line in around if not _IMAGE.match(line))
        if "@sha256:" in image or _WAIVER in found[0] or _PINNED_BESIDE.search(beside):
            continue
        hint = f"append @sha256:DIGEST or, where none can be given, '{_WAIVER} REASON'"
        problem = Problem(f"the image {image} has no digest", Location(source, index + 1), hint)
        yield Finding("error", problem, "image")

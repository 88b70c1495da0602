"""Reading a bundle from a folder, a registry or an image layout, and pushing one."""

import contextlib
import html
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self
from urllib.parse import quote

from aicr.bundles.request import BundleRequest, ChartOptions
from aicr.bundles.writer import write_files
from aicr.clients.charts.store import ChartStore
from aicr.clients.inputs import refuse_scheme
from aicr.clients.oci import artifacts, client, references
from aicr.clients.oci.references import Destination, Layout, Reference, Transport
from aicr.clients.outputs import check_destination, write_text
from aicr.core import signals
from aicr.core.errors import AicrError, InvalidInputError, Location, Problem

_ESCAPES: dict[str, Callable[[str], str]] = {
    "json": lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    "html": html.escape,
}


def chart_store(charts: ChartOptions, transport: Transport, *places: str) -> ChartStore:
    """If one of `places` is in a registry, --plain-http and --insecure-tls are for that alone."""
    named = next((each for each in places if each.startswith(references.SCHEME)), "")
    return ChartStore(
        Path(charts.charts) if charts.charts else None,
        pulls=not charts.offline,
        plain_http=transport.plain_http,
        insecure_tls=transport.insecure_tls,
        only_for=named.removeprefix(references.SCHEME).partition("/")[0],
    )


@contextlib.contextmanager
def opened(name: str, transport: Transport) -> Iterator[Path]:
    with Bundles(transport, lambda _text: None) as bundles:
        yield bundles.open(name)


class Bundles:
    """The bundles of one command. An error that leaves the block names files by reference."""

    def __init__(self, transport: Transport, info: Callable[[str], None]) -> None:
        """`info` is told which digest a tag resolved to."""
        self._transport, self._info = transport, info
        self._clean_ups = contextlib.ExitStack()
        self._roots: dict[str, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, AicrError):
            error.problems = tuple(map(self.shown_problem, error.problems))
        with signals.postponed():
            self._clean_ups.close()

    def open(self, name: str) -> Path:
        if (source := references.parse(name)) is None:
            refuse_scheme(name)
            return Path(name)
        if name not in self._roots:
            kinds = (artifacts.BUNDLE, artifacts.CHART)
            pulled = client.pull(source, self._transport, artifact_types=kinds)
            if not source.digest:
                self._info(f"{name} is {pulled.digest}")
            parent = self._clean_ups.enter_context(tempfile.TemporaryDirectory(prefix="aicr-"))
            # A report takes its title from this name, and `shown` must find it in any escaping.
            root = Path(parent).resolve() / (re.sub(r"[^\w.-]", "_", source.name) or "bundle")
            _write(root, pulled.files, name)
            self._roots[name] = root
        return self._roots[name]

    def shown(self, text: str, style: str = "text") -> str:
        """With references for temporary folders, escaped as that style of text needs."""
        escape = _ESCAPES.get("json" if style == "sarif" else style, str)
        for name, root in self._roots.items():
            if style == "sarif":
                uri = quote(name, safe=":/@")
                text = text.replace(f'"{root.as_uri()}/', f'"{uri}/')
                if root.is_relative_to(Path.cwd()):
                    text = text.replace(f'"{quote(str(root.relative_to(Path.cwd())))}/', f'"{uri}/')
            text = text.replace(escape(str(root)), escape(name))
        return text

    def shown_problem(self, problem: Problem) -> Problem:
        message, at, hint, code = problem
        place = at and at._replace(source=self.shown(at.source))
        return Problem(self.shown(message), place, hint and self.shown(hint), code)


def _write(root: Path, files: Mapping[str, bytes], name: str) -> None:
    try:
        root.mkdir()
        write_files(root, files)
    except OSError as error:
        hint = "it is unpacked under TMPDIR"
        message = f"cannot be unpacked: {error.strerror}"
        raise InvalidInputError(message, at=Location(name), hint=hint) from None


def destination_of(request: BundleRequest) -> Destination:
    """It touches no network."""
    is_remote = request.output.startswith(references.SCHEME)
    target = (Reference if is_remote else Layout).parse(request.output, request.at("--output"))
    client.check_target(target)
    if "--image-refs" in request.given:
        _check_image_refs(request, getattr(target, "folder", None))
    tagged = target._replace(tag=target.tag or references.DEFAULT_TAG)
    return Destination(tagged, request.options.transport, request.image_refs)


def publish(files: Mapping[str, bytes], destination: Destination, *, as_chart: bool) -> str:
    """Returns the digest, which also goes to --image-refs."""
    artifact = (
        artifacts.of_chart(files) if as_chart else artifacts.of_files(files, artifacts.BUNDLE)
    )
    digest = client.put(artifact, destination.target, destination.transport)
    if destination.image_refs:
        try:
            write_text(destination.image_refs, f"{digest}\n")
        except AicrError as error:
            error.problems += (Problem(f"{destination} itself was written, as {digest}"),)
            raise
    return digest


def _check_image_refs(request: BundleRequest, layout: Path | None) -> None:
    given, source = request.given["--image-refs"], request.source
    refuse_scheme(given.value)
    path = Path(given.value).resolve()
    inputs = filter(None, (source.recipe, source.config, source.options.resolve.snapshot))
    if not given.value:
        raise InvalidInputError("names no file", at=given.at)
    if layout and path.is_relative_to(layout.resolve()):
        message = f"{given.value} must lie outside the layout"
        raise InvalidInputError(message, at=given.at, code="inside-layout")
    if not path.parent.is_dir():
        message = f"there is no folder {Path(given.value).parent}"
        raise InvalidInputError(message, at=given.at, code="no-parent-folder")
    if given.value != "-" and any(Path(each).resolve() == path for each in inputs):
        message = f"{given.value} is an input of this run"
        raise InvalidInputError(message, at=given.at, code="overwrites-input")
    check_destination(given.value)

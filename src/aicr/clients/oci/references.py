"""The names of artifacts: in a registry, or in an image layout on disk."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

from aicr import __version__
from aicr.core.errors import InvalidInputError, Location, Problem
from aicr.core.request import Option, Request, fields_of

SCHEME = "oci://"
LAYOUT_SCHEME = "oci-layout:"
DIGEST = r"sha256:[0-9a-f]{64}"
# A tag cannot hold "+". Helm writes "_" for it.
DEFAULT_TAG = __version__.replace("+", "_")

_HOST = r"(?:[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63})*|\[[0-9A-Fa-f:]+\])(?::([0-9]{1,5}))?"
_SEGMENT = r"[a-z0-9]+(?:(?:\.|_|__|-+)[a-z0-9]+)*"
_TAG = r"[A-Za-z0-9_][A-Za-z0-9._-]{0,127}"


class Transport(Request, frozen=True):
    title = "registry (credentials are those of docker login)"

    plain_http: Annotated[
        bool,
        Option(
            "use HTTP, not HTTPS",
            config=("bundle.registry.plainHTTP", "validate.evidence.attestation.plainHTTP"),
        ),
    ] = False
    insecure_tls: Annotated[
        bool,
        Option(
            "accept any certificate",
            config=("bundle.registry.insecureTLS", "validate.evidence.attestation.insecureTLS"),
        ),
    ] = False


class PullTransport(Transport, frozen=True):
    """For a command that pulls bundles and, if it has the flag --offline, charts."""

    def unused_in(self, request: Request) -> Iterator[Problem]:
        needs_charts = any(each.flag == "--offline" for each in fields_of(type(request)))
        is_offline = "--offline" in request.given and request.given["--offline"].value
        if (is_offline or not needs_charts) and not request.mentions(SCHEME):
            because = "with --offline, " * needs_charts + "unless a bundle is at an oci:// address"
            yield from self.unused("--plain-http --insecure-tls", because)


class Reference(NamedTuple):
    host: str
    repository: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str, at: Location | None = None) -> "Reference":
        """The scheme may be left out.

        >>> Reference.parse("oci://localhost:5000/team/stack:v1")
        Reference(host='localhost:5000', repository='team/stack', tag='v1', digest='')
        """
        invalid = functools.partial(InvalidInputError, at=at, code="invalid-reference")
        rest, form = text.removeprefix(SCHEME), "write oci://HOST/REPOSITORY[:TAG][@sha256:HEX]"
        # A password may hold any character, so nothing before such an "@" is repeated.
        if re.search(r"@(?!sha[0-9]+:[^@/]*\Z)", rest):
            hint = f"{form}; credentials come from docker login"
            raise invalid("only a digest may follow '@'", hint=hint, code="credentials-in-url")
        host, _, path = rest.partition("/")
        repository, tag, digest = _split(path, at)
        if not (found := re.fullmatch(_HOST, host)) or int(found[1] or 0) > 65535:
            raise invalid(f"{host!r} is not a valid registry host", hint=form)
        if not repository:
            raise invalid(f"{text} names no repository", hint=form)
        if len(repository) > 255 or not re.fullmatch(f"{_SEGMENT}(?:/{_SEGMENT})*", repository):
            hint = "use lower-case letters and digits, joined by '.', '_', '-' or '/'"
            raise invalid(f"{repository!r} is not a valid repository name", hint=hint)
        return cls(host, repository, tag, digest)

    @property
    def url(self) -> str:
        """With neither tag nor digest."""
        return f"{SCHEME}{self.host}/{self.repository}"

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    def __str__(self) -> str:
        return self.url + _suffix(self.tag, self.digest)


class Layout(NamedTuple):
    folder: Path
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str, at: Location | None = None) -> "Layout":
        """
        >>> layout = Layout.parse("oci-layout:a:b/stack:v1")
        >>> str(layout.folder), layout.tag
        ('a:b/stack', 'v1')
        """
        parent, slash, last = text.removeprefix(LAYOUT_SCHEME).rpartition("/")
        name, tag, digest = _split(last, at)
        if not (folder := parent + slash + name):
            message = "the layout's folder is missing"
            hint = "write oci-layout:DIR[:TAG]"
            raise InvalidInputError(message, at=at, hint=hint, code="invalid-reference")
        return cls(Path(folder), tag, digest)

    @property
    def url(self) -> str:
        return f"{LAYOUT_SCHEME}{self.folder}"

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def __str__(self) -> str:
        return self.url + _suffix(self.tag, self.digest)


def parse(text: str, at: Location | None = None) -> Reference | Layout | None:
    """None for a plain path."""
    if text.startswith(SCHEME):
        return Reference.parse(text, at)
    return Layout.parse(text, at) if text.startswith(LAYOUT_SCHEME) else None


def _split(text: str, at: Location | None) -> tuple[str, str, str]:
    rest, has_digest, digest = text.partition("@")
    name, has_tag, tag = rest.partition(":")
    if has_tag and not re.fullmatch(_TAG, tag):
        hint = "use up to 128 letters, digits, '_', '.' and '-'; write '_' for a version's '+'"
        raise InvalidInputError(f"{tag!r} is not a valid tag", at=at, hint=hint, code="invalid-tag")
    if has_digest and not re.fullmatch(DIGEST, digest):
        hint = "a digest is sha256: and 64 lower-case hexadecimal digits"
        message = "what follows '@' is not a digest"
        raise InvalidInputError(message, at=at, hint=hint, code="invalid-digest")
    return name, tag, digest


def _suffix(tag: str, digest: str) -> str:
    return (f":{tag}" if tag else "") + (f"@{digest}" if digest else "")


class Destination(NamedTuple):
    """Where an artifact is to be written."""

    # It always has a tag.
    target: Reference | Layout
    transport: Transport
    # The file that gets the digest, if any.
    image_refs: str = ""

    @property
    def reference(self) -> Reference | None:
        """None for a layout, whose later address is not known."""
        return self.target if isinstance(self.target, Reference) else None

    @property
    def tag(self) -> str:
        return self.target.tag

    def __str__(self) -> str:
        return str(self.target)

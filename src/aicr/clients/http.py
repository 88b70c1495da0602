"""The HTTP client for downloads and registries: bounded in size and time, one hop at a time."""

import contextlib
import io
import math
import ssl
import string
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from http.client import IncompleteRead, responses
from typing import NamedTuple, TypeVar
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

import urllib3
from urllib3 import exceptions

from aicr import __version__
from aicr.clients import proxies
from aicr.core import errors
from aicr.core.errors import AicrError, InvalidInputError, Location, TimedOutError, UnavailableError
from aicr.core.urls import origin_of, redacted
from aicr.incluster.api import verifying_context

USER_AGENT = {"User-Agent": f"aicr/{__version__}"}
# The key, in an error's details, of the seconds after which to try again. 0 leaves it to us.
RETRY_AFTER = "retryAfterSeconds"
MOST_SILENT_SECONDS = 60
NO_TLS_HINT = "if it serves plain HTTP, give --plain-http"
UNTRUSTED_HINT = "set SSL_CERT_FILE to its CA certificate, or give --insecure-tls"
STATUS_ERRORS: dict[int, type[AicrError]] = {
    401: errors.UnauthorizedError,
    403: errors.UnauthorizedError,
    404: errors.NotFoundError,
    429: errors.RateLimitedError,
}

_PAUSES = (0.25, 1, 3)
_LONGEST_PAUSE = 30
_MOST_REFUSAL_BYTES = 2**20
_UNCAPPED = urllib3.Retry(retry_after_max=sys.maxsize)
_CUT_SHORT = ConnectionResetError | BrokenPipeError | ssl.SSLEOFError | IncompleteRead

# Each is shown every URL that this process is about to ask for, and raises to refuse it.
url_guards: list[Callable[[str], None]] = []

T = TypeVar("T")
# Is told why a transfer pauses.
Waiting = Callable[[str], None]


class Answer(NamedTuple):
    status: int
    headers: urllib3.HTTPHeaderDict
    body: bytes
    # It may hold a signature, so it is never shown.
    url: str

    @property
    def retry_after(self) -> int | None:
        """In seconds, though the header may hold a date."""
        try:
            return math.ceil(_UNCAPPED.parse_retry_after(self.headers["Retry-After"]))
        except (KeyError, exceptions.InvalidHeader):
            return None


@dataclass(frozen=True)
class Client:
    # As messages name it: "the registry".
    peer: str
    # For all of its requests together.
    seconds: float
    at: Location | None = None
    # What is raised for an answer that is too large, or that leads to no valid URL.
    fault: type[AicrError] = InvalidInputError
    # By the problem's code.
    hints: Mapping[str, str] = field(default_factory=dict)
    uses_proxy: bool = True
    most_redirects: int = 10
    _started: float = field(default_factory=time.monotonic)

    def follow(self, method: str, url: str, send: Callable[[str, Answer | None], Answer]) -> Answer:
        """`send` gets each URL and the redirect that led there, and decides what it is given."""
        redirects = (301, 302, 303, 307, 308) if method in ("GET", "HEAD") else (307, 308)
        answer = None
        try:
            for _ in range(self.most_redirects + 1):
                answer = send(url, answer)
                if answer.status not in redirects or not (target := answer.headers.get("Location")):
                    return answer
                # Headers are read as Latin-1, whatever bytes they hold.
                url = urljoin(answer.url, quote(target, string.punctuation, "latin-1"))
        except ValueError:
            raise self._error(self.fault, "invalid-url", "not a valid URL") from None
        message = f"{self.peer} redirects more than {self.most_redirects} times"
        raise self._error(self.fault, "too-many-redirects", message)

    def send(
        self,
        method: str,
        url: str,
        *,
        limit: int,
        headers: Mapping[str, str] = {},
        body: bytes | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> Answer:
        """One request. A ValueError means that the URL is not valid."""
        parts = urlsplit(url)
        # With either sign, urllib3 may find another host in the URL than our checks did.
        if parts.scheme not in ("http", "https") or {"@", "\\"} & set(parts.netloc):
            raise ValueError("not a plain http(s) URL")
        for guard in url_guards:
            guard(url)
        proxy = proxies.for_download(url) if self.uses_proxy else None
        tls = (tls or verifying_context()) if parts.scheme == "https" else None
        length = {} if body is None else {"Content-Length": str(len(body))}
        try:
            with (
                proxies.pools_through(proxy, ssl_context=tls) as pools,
                pools.urlopen(
                    method,
                    parts.geturl(),
                    # A socket's timeout is for a whole write, and a file is written in pieces.
                    body=None if body is None else io.BytesIO(body),
                    headers={**USER_AGENT, **length, **headers},
                    timeout=min(self._seconds_left(), MOST_SILENT_SECONDS),
                    retries=False,
                    redirect=False,
                    preload_content=False,
                ) as response,
            ):
                return Answer(response.status, response.headers, self._body(response, limit), url)
        except exceptions.LocationValueError:
            raise
        except (exceptions.HTTPError, OSError) as error:
            raise self._explained(error) from None

    def cut_short(self) -> AicrError:
        message, details = "the download was cut short", {RETRY_AFTER: 0}
        return UnavailableError(message, at=self.at, code="cut-short", details=details)

    def _body(self, response: urllib3.BaseHTTPResponse, limit: int) -> bytes:
        if response.status < 300:
            return self._read(response, limit)
        # The status says more than a fault in the text that comes with it.
        with contextlib.suppress(AicrError, exceptions.HTTPError):
            return self._read(response, _MOST_REFUSAL_BYTES)
        return b""

    def _read(self, response: urllib3.BaseHTTPResponse, limit: int) -> bytes:
        body = bytearray()
        while len(body) + (response.length_remaining or 0) <= limit:
            self._seconds_left()
            # Some servers call a .tgz "Content-Encoding: gzip". Its digest is of the packed bytes.
            if not (chunk := response.read1(2**16, decode_content=False)):
                return bytes(body)
            body += chunk
        size = f"{limit} bytes" if limit % 2**20 else f"{limit >> 20} MiB"
        raise self._error(self.fault, "too-large", f"{self.peer}'s answer is over {size}")

    def _seconds_left(self) -> float:
        if (left := self._started + self.seconds - time.monotonic()) <= 0:
            raise self._timed_out()
        return left

    def _timed_out(self) -> AicrError:
        is_late = time.monotonic() >= self._started + self.seconds
        seconds = self.seconds if is_late else MOST_SILENT_SECONDS
        message = f"{self.peer} did not answer within {seconds:g} s"
        return self._error(TimedOutError, "timed-out", message)

    def _explained(self, error: Exception) -> AicrError:
        match cause := first_cause(error):
            case TimeoutError():
                return self._timed_out()
            case ssl.SSLCertVerificationError():
                code = "untrusted-certificate"
                message = f"{self.peer}'s certificate is not trusted: {cause.verify_message}"
            # A bare ProtocolError is that of chunks that end too soon.
            case _ if isinstance(cause, _CUT_SHORT | exceptions.ProtocolError):
                return self.cut_short()
            case ssl.SSLError():
                code, message = "tls-failed", f"TLS with {self.peer} failed: {cause.reason}"
            case OSError():
                code, message = "unreachable", f"{self.peer} cannot be reached: {cause}"
            case _:
                # Its text may quote a signed address.
                code, message = "unreadable-answer", f"{self.peer}'s answer cannot be read"
        return self._error(UnavailableError, code, message)

    def _error(self, kind: type[AicrError], code: str, message: str) -> AicrError:
        return kind(message, at=self.at, hint=self.hints.get(code), code=code)


def first_cause(error: BaseException) -> BaseException:
    """What urllib3 has wrapped, once or more."""
    wrapped = (each for each in (error.__cause__, *error.args) if isinstance(each, Exception))
    cause = next(wrapped, None) if isinstance(error, exceptions.HTTPError) else None
    return first_cause(cause) if cause else error


def tls_context(*, insecure: bool, authority: str = "") -> ssl.SSLContext:
    """`authority` is a file of certificates, in place of the system's."""
    context = verifying_context(authority or None)
    if insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        urllib3.disable_warnings(exceptions.InsecureRequestWarning)
    return context


def quietly(_reason: str) -> None:
    pass


def retried(
    attempt: Callable[[], T], waiting: Waiting = quietly, pauses: Iterable[float] = _PAUSES
) -> T:
    """Start a transfer again after an error that has RETRY_AFTER.

    urllib3's Retry repeats one request up to its headers. A transfer also fails in the middle of
    a body, or in the second request of an upload, or in Helm.
    """
    for least in pauses:
        try:
            return attempt()
        except AicrError as error:
            asked = error.details.get(RETRY_AFTER)
            if not isinstance(asked, int) or asked > _LONGEST_PAUSE:
                raise
            pause = max(asked, least)
            waiting(f"{error.problems[0].message}; trying again in {pause:g} s")
            time.sleep(pause)
    return attempt()


class Access(NamedTuple):
    """What one origin is given. No other gets any of it, however a request comes to go there."""

    origin: tuple[str, str, int]
    authorization: str = ""
    tls: ssl.SSLContext | None = None

    def __repr__(self) -> str:
        return f"Access({self.origin})"


def fetch(
    url: str,
    limit: int,
    access: Access | None = None,
    *,
    seconds: int = 60,
    hints: Mapping[str, str] = {},
) -> bytes:
    """Download one URL, with its login kept from any other host."""
    at = Location(redacted(url))
    client = Client("the server", seconds, at, hints=hints)

    def send(target: str, redirect: Answer | None) -> Answer:
        parts, login = urlsplit(target), ""
        if redirect is None:
            login, _, host = parts.netloc.rpartition("@")
            target = parts._replace(netloc=host).geturl()
        elif parts.scheme not in ("https", urlsplit(redirect.url).scheme):
            message = f"refused a redirect to the less secure {redacted(target)}"
            raise InvalidInputError(message, at=Location(redacted(redirect.url)), code="insecure")
        origin = origin_of(target)
        given = access if access and access.origin == origin else Access(origin)
        authorization = given.authorization or (login and proxies.basic(unquote_to_bytes(login)))
        headers = {"Authorization": authorization} if authorization else {}
        return client.send("GET", target, limit=limit, headers=headers, tls=given.tls)

    answer = client.follow("GET", url, send)
    if answer.status >= 300:
        raise _refusal(answer, at)
    return answer.body


def _refusal(answer: Answer, at: Location) -> AicrError:
    status, asked = answer.status, answer.retry_after
    fallback = errors.UnavailableError if status >= 500 else InvalidInputError
    kind = STATUS_ERRORS.get(status, fallback)
    message = f"the server answered {status} {responses.get(status, '')}".rstrip()
    is_transient = status in (429, 502, 504) or (status == 503 and asked is not None)
    hint = f"try again in {asked} s" if is_transient and asked else None
    details = {RETRY_AFTER: asked or 0} if is_transient else {}
    return kind(message, at=at, hint=hint, code=f"http-{status}", details=details)

"""Bounded HTTP downloads."""

import base64
import http.client
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

from aicr import __version__, errors
from aicr.errors import AicrError, InvalidInputError, Location

TIMEOUT_SECONDS = 60

_STATUS_ERRORS = {
    401: errors.UnauthorizedError,
    403: errors.UnauthorizedError,
    404: errors.NotFoundError,
    429: errors.RateLimitedError,
}


class _SafeRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: urllib.request.Request, *rest: Any) -> Any:
        target = rest[-1]
        if urllib.parse.urlsplit(target).scheme not in ("https", req.type):
            message = f"refused a redirect to the less secure {redacted(target)}"
            raise InvalidInputError(message, at=Location(redacted(req.full_url)))
        return super().redirect_request(req, *rest)


def redacted(url: str) -> str:
    """The URL without the parts that carry credentials."""
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def fetch(url: str, limit: int) -> bytes:
    at = Location(redacted(url))
    try:
        opener = urllib.request.build_opener(_SafeRedirects)
        with opener.open(_request(url), timeout=TIMEOUT_SECONDS) as response:
            return _read(response, limit, at)
    except urllib.error.HTTPError as error:
        fallback = errors.UnavailableError if error.code >= 500 else InvalidInputError
        kind: type[AicrError] = _STATUS_ERRORS.get(error.code, fallback)
        raise kind(f"the server answered {error.code} {error.reason}", at=at) from None
    except (ValueError, http.client.InvalidURL):
        raise InvalidInputError("not a valid URL", at=at) from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            raise errors.TimedOutError(f"not done within {TIMEOUT_SECONDS} s", at=at) from None
        raise errors.UnavailableError(f"cannot be fetched: {cause}", at=at) from None


def _request(url: str) -> urllib.request.Request:
    parts = urllib.parse.urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(
        parts._replace(netloc=host).geturl(), headers={"User-Agent": f"aicr/{__version__}"}
    )
    if credentials:
        token = base64.b64encode(urllib.parse.unquote_to_bytes(credentials)).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request


def _read(response: http.client.HTTPResponse, limit: int, at: Location) -> bytes:
    deadline, body = time.monotonic() + TIMEOUT_SECONDS, bytearray()
    while len(body) + (response.length or 0) <= limit:
        if not (chunk := response.read1(2**16)):
            if response.length:
                raise errors.UnavailableError("the download was cut short", at=at)
            return bytes(body)
        if time.monotonic() > deadline:
            raise TimeoutError
        body += chunk
    raise InvalidInputError(f"the file is over {limit >> 20} MiB", at=at)

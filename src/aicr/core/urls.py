"""Where a URL leads, and how much of it may be shown."""

import ipaddress
import re
import urllib.parse

from aicr.core.documents import credentials
from aicr.core.documents.credentials import MASK


def origin_of(url: str) -> tuple[str, str, int]:
    parts = urllib.parse.urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443)


def is_loopback(url: str) -> bool:
    host = urllib.parse.urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def redacted(url: str) -> str:
    """The URL without the parts that carry credentials. Text with no scheme stays as it is.

    >>> redacted("https://me:pass/word@example.com/charts?token=1"), redacted("git@example.com:a")
    ('https://example.com/charts', 'git@example.com:a')
    """
    scheme, separator, rest = url.partition("://")
    if re.match(r"[^/@:\[]*:(?!\d+/)[^/@]*/.*@", rest):
        rest = rest.rpartition("@")[2]
    host, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}"


def with_query_masked(url: str) -> str:
    """For where it matters that there is one.

    >>> with_query_masked("https://example.com/charts?sig=1")
    'https://example.com/charts?[masked]'
    """
    return redacted(url) + (f"?{MASK}" if "?" in url else "")


def redacted_within(text: str) -> str:
    """For another program's words.

    >>> redacted_within('GET "https://example.com/a?signature=1": 403')
    'GET "https://example.com/a": 403'
    """
    bare = re.sub(r"""https?://[^\s"']+""", lambda found: redacted(found[0]), text)
    return credentials.redacted(bare)

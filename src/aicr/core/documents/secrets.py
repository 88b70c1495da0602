"""Credentials among values: finding them, and keeping them out of what is printed.

Masking costs little, so it also takes what only may be a credential.
"""

import base64
import functools
import re
import urllib.parse
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from aicr.core.documents.credentials import MASK, credentials_in, is_credential, redacted
from aicr.core.documents.tree import KeyPath, overlaps

# A shorter one would be found in unrelated text.
_SHORTEST_TRACED = 6
_SECRET_KEY = (
    r"(?i)passw(or)?d|passphrase|secret|token|credential|(api|access|private|license|client)[-_.]?key"
    r"|(^|[-_.])(key|pass|pwd|auth|dsn)$|authorization|dockerconfigjson|webhook"
    r"(_?url|_configs)|(slack|discord|teams|chat)\w*(url|_configs)"
)
# These name a secret, or configure its use.
_REFERENCE_KEY = (
    r"(?i)(name|ref|path|file|namespace|enabled|ttl|seconds)s?$|pullsecret|existing|automount"
)
_SECRET_FORM = (
    r"(?i)://[^/\s]*@(?!sha\d)|PRIVATE KEY-----"
    r"|(passw(or)?d|secret|token|api[-_]?key|(api|webhook)_url)\"?\s*[=:]\s*\S"
)
# The entries of such a map say where in a Secret each credential is.
_SECRET_SELECTOR = r"(?i)(ref|secretkeys|(secret|key)names)$|^existing"


def literal_credentials(value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The paths of the values that are a credential beyond doubt, or hold one.

    >>> env = [{"name": "HF_TOKEN", "value": "hf_1"}, {"name": "TOKEN_FILE", "value": "/a"}]
    >>> list(literal_credentials({"env": env, "tls": {"secretName": "a"}, "token": True}))
    [('env', 0, 'value')]
    """
    return (at for at, keys, leaf in _scalars(path, path, value) if _is_credential(keys, leaf))


def is_secret(path: KeyPath) -> bool:
    """
    >>> [is_secret(tuple(p.split("."))) for p in ("db.password", "secrets.ngc", "tls.secretName")]
    [True, True, False]
    """
    keys = [step for step in path if isinstance(step, str)]
    # A bare `key` is that of a taint or a selector far more often than not.
    telling = [key for key in keys if key != "key" and not re.search(_REFERENCE_KEY, key)]
    is_a_reference = bool(keys) and bool(re.search(_REFERENCE_KEY, keys[-1]))
    return not is_a_reference and any(re.search(_SECRET_KEY, key) for key in telling)


def masked(path: KeyPath, value: Any) -> Any:
    """
    >>> masked(("env",), [{"name": "HF_TOKEN", "value": "hf_1"}, {"name": "A", "value": "b"}])
    [{'name': 'HF_TOKEN', 'value': '[masked]'}, {'name': 'A', 'value': 'b'}]
    """
    if isinstance(value, dict):
        return {step: masked((*path, key), value[step]) for step, key in _keys(value)}
    if isinstance(value, list):
        return [masked((*path, key), value[step]) for step, key in _keys(value)]
    return MASK if _may_be_secret(path, value) else value


def secret_texts(values: Any, paths: Collection[KeyPath] = ()) -> set[str]:
    """The secrets among values, as they may turn up in what a chart makes of them."""
    return _traces(
        leaf
        for at, keys, leaf in _scalars((), (), values)
        if _may_be_secret(keys, leaf) or any(overlaps(at, each) for each in paths)
    )


def credential_texts(values: Any) -> set[str]:
    """Only those beyond doubt, for a message that must still name Secrets and their keys."""
    return _traces(leaf for _, keys, leaf in _scalars((), (), values) if _is_credential(keys, leaf))


def scrubber(texts: Iterable[str]) -> Callable[[str], str]:
    """What masks these secrets in a message, and any other that can be told by its form."""
    longest_first = sorted(texts, key=len, reverse=True)

    def scrub(message: str) -> str:
        for text in longest_first:
            message = message.replace(text, MASK)
        return redacted(message)

    return scrub


def scrubbed(text: str, values: Any) -> str:
    """
    >>> scrubbed("'hunter-two' does not match", {"env": [{"name": "TOKEN", "value": "hunter-two"}]})
    "'[masked]' does not match"
    """
    return scrubber(secret_texts(values))(text)


def redacted_report(report: Any) -> Any:
    """Plain data that holds messages, with each credential masked that can be told by its form."""
    if isinstance(report, dict):
        return {key: redacted_report(item) for key, item in report.items()}
    if isinstance(report, list | tuple):
        return [redacted_report(item) for item in report]
    return redacted(report) if isinstance(report, str) else report


def _traces(secrets: Iterable[Any]) -> set[str]:
    found: set[str] = set()
    for secret in map(str, secrets):
        parts = credentials_in(secret)
        found.update((secret, *parts, *map(urllib.parse.unquote, parts)))
    found = {text for text in found if len(text) >= _SHORTEST_TRACED}
    return found | {base64.b64encode(text.encode()).decode() for text in found}


def _keys(container: dict[str, Any] | list[Any]) -> Iterator[tuple[Any, str | int]]:
    """Each step into a container, and the key that says what is there.

    A variable's value goes by the variable's name, and an argument by the flag before it.
    """
    if isinstance(container, dict):
        name = container.get("name")
        for key in container:
            yield key, name if key == "value" and isinstance(name, str) else key
        return
    for index, item in enumerate(container):
        flag = container[index - 1] if index else None
        follows_a_flag = isinstance(flag, str) and re.fullmatch(r"--?[\w.-]+", flag)
        yield index, str(flag) if follows_a_flag and str(item)[:1] != "-" else index


def _scalars(path: KeyPath, keys: KeyPath, value: Any) -> Iterator[tuple[KeyPath, KeyPath, Any]]:
    if isinstance(value, dict | list):
        for step, key in _keys(value):
            yield from _scalars((*path, step), (*keys, key), value[step])
    else:
        yield path, keys, value


def _may_be_secret(keys: KeyPath, value: Any) -> bool:
    if value is None or isinstance(value, bool) or value == "":
        return False
    is_suspect = is_secret(keys) or re.search(_SECRET_FORM, str(value))
    return bool(is_suspect) or _is_credential(keys, value)


def _is_credential(keys: KeyPath, value: Any) -> bool:
    if value is None or isinstance(value, bool):
        return False
    parent, key = ("", "", *keys)[-2:]
    return _is_credential_under(str(parent), str(key), str(value))


# A build judges nearly the same values for every cluster.
@functools.lru_cache(maxsize=4096)
def _is_credential_under(parent: str, key: str, text: str) -> bool:
    if key == "value":
        key = parent
    elif (parent, key) == ("authorization", "credentials"):
        key = "token"
    if is_credential(key, text) and not re.search(_SECRET_SELECTOR, parent):
        return True
    return bool(credentials_in(text))

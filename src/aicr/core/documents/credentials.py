"""What a credential looks like: by the key that holds it, or by its form within a text.

These rules can refuse a bundle, so they know only what is a credential beyond doubt.
"""

import functools
import re
from collections.abc import Iterable, Iterator

MASK = "[masked]"

# Each is matched against a key's words, in lower case and joined by spaces.
_CREDENTIAL_KEY = (
    r"(passw(or)?d|\bpassphrase|\w pwd|\b(smtp|db|admin|root|user|auth|proxy|redis) pass"
    r"|\btoken|(api|auth|access)token"
    r"|\b(api|secret access|private|license|routing|service|account|encryption|master) ?key"
    r"|\bdockerconfigjson|\bldap default authtok)$"
)
# Under a key that ends in "secret", this is the name of a Secret, unless it is plainly random.
_OBJECT_NAME = r"(?!.*[0-9a-f]{12})[a-z0-9]+([-./][a-z0-9]+)*"
_IN_CLUSTER_URL = r"\w+://([\w-]+(\.[\w-]+)?:\d+|[\w-]+|[\w.-]+\.(svc|local)(:\d+)?)(/|$)"
# A switch, a tokenizer's symbol, or the name of a Secret.
_HARMLESS_KEY = (
    r"^(use|create|generate|enable|disable|mount|require|allow|skip)\b|\bexisting\b|\bautomount\b"
    r"|\b(bos|eos|pad|unk|sep|cls|mask|stop|max|min|per|first|image) token$"
)
# Whatever reads the value looks the credential up: a variable, a template, a vault or a file.
_REFERENCE = (
    r"\$[{(]|\$[A-Z_][A-Z0-9_]*$|\$__\w+\{|\{\{|<[^<>]*>$|(vault|ref\+\w+|op|file|env):|ENC\["
    r"|/(etc|var|run|mnt|opt|vault|secrets?)/|(?i:true|false|none|null)$"
)
_URL = r"(?i)(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}://[^\s\"<>`]+"
_SECRET_PARAMETER = r"(?i)(^|[-_.])(sig|signature|key|code|auth|secret|credential|jwt)$"
# Whoever knows one of these addresses can post to it.
_WEBHOOK = (
    r"(?i)://(?:hooks\.slack(?:-gov)?\.com|hooks\.zapier\.com|hooks\.chime\.aws|hc-ping\.com"
    r"|nosnch\.in|(?:[\w-]+\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks"
    r"|[\w.-]+\.office(?:365)?\.com/webhook\w*|api\.telegram\.org(?=/bot)"
    r"|events\.(?:eu\.)?pagerduty\.com/integration|open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot"
    r"|[^/]+(?:/[\w-]+)*?/(?:web)?hooks?(?=/[\w-]*\d)(?=/\w{20}|/[0-9a-f]{8}-[0-9a-f-]{27})"
    r"|[^/]+/integrations/v1/\w+)/([^?#]+)"
)
# By a part that each must have, since most runs then need not compile it.
_TOKENS = {
    "KEY": r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*+(?!\{\{)((?:(?!-----END).){16,})",
    "-": r"(?<![\w-])((?:nvapi|glpat|xox[abprs]|sk-(?:proj|ant))-[\w-]{20,})",
    "_": r"(?<![\w-])((?:hf|gh[pousr])_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    "eyJ": r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
    # The same in base64, as a Secret holds it.
    "LS0t": r"(LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBS)[\w+/=]+)",
    "Bearer ": r"\bBearer ([\w.~+/-]*\d[\w.~+/-]{7,}=*|[\w.~+/-]{20,}=*)",
}
_KEY = r"(?<![\w.-])-*([A-Za-z][\w.-]{0,80})"
_QUOTED = r"""(?:"([^"\n]+)"|'([^'\n]+)'"""
# An argument, a connection string or JSON. A message has none of these by accident.
_ASSIGNMENT = rf"""{_KEY}(?:=|":\s*(?=")){_QUOTED}|([^\s"';&,]+))"""
# A container's variable, in JSON or YAML.
_VARIABLE = (
    rf"""\bname"?: *["']?{_KEY}["']?[,\s]+"?value"?: *{_QUOTED}|([^\s#|>{{}},&*][^\s,}}]*))"""
)
# A line of YAML, INI or TOML.
_SETTING = (
    rf"(?m)^[ \t-]*{_KEY}(?::[ \t]+|[ \t]+=[ \t]+){_QUOTED}|([^\s#|>{{\[&*]\S*))[ \t]*(?:#.*)?$"
)


@functools.lru_cache(maxsize=1024)
def names_a_credential(key: str) -> bool:
    """
    >>> [names_a_credential(key) for key in ("adminPassword", "HF_TOKEN", "secret_key")]
    [True, True, True]
    >>> [names_a_credential(key) for key in ("passwordKey", "secretKey", "existingPassword")]
    [False, False, False]
    """
    words = _words(key)
    # In camel case, these two name a Secret or one of its keys.
    is_a_setting = key.lower().endswith(("secret_key", "client_secret"))
    is_named_so = is_a_setting or re.search(_CREDENTIAL_KEY, words)
    return bool(is_named_so) and not re.search(_HARMLESS_KEY, words)


def is_credential(key: str, text: str) -> bool:
    """Whether the whole text is one, going by its key.

    >>> [is_credential("authSecret", text) for text in ("ngc-api", "Zk9+aQ==")]
    [False, True]
    """
    words = _words(key)
    if f" {words}".endswith(" secret") and not names_a_credential(key):
        is_random = re.fullmatch(r"\S{8,}", text) and not re.fullmatch(_OBJECT_NAME, text)
        return bool(is_random) and is_literal(text) and not re.search(_HARMLESS_KEY, words)
    if f" {words}".endswith((" webhook url", " slack api url")):
        has_a_path = re.match(r"\w+://[^/]+/[^$\s{]", text)
        return bool(has_a_path) and not re.match(_IN_CLUSTER_URL, text)
    if words.endswith(" key") and re.fullmatch(_OBJECT_NAME, text) and _words(text).endswith(words):
        # It is named after what it holds, so it is a Secret.
        return False
    if f" {words}".endswith(" authorization"):
        return is_literal(text.partition(" ")[2])
    return names_a_credential(key) and is_literal(text)


def is_literal(text: str) -> bool:
    """
    >>> [is_literal(text) for text in ("pa$$word", "$(DB_PASSWORD)", "$__file{/etc/a}", " ")]
    [True, False, False, False]
    """
    return bool(text.strip()) and not re.match(_REFERENCE, text.strip())


def credentials_in(text: str) -> list[str]:
    """The credentials in a value or a file, which may hold another program's configuration.

    >>> credentials_in("proxy: http://me:one@proxy:3128\\nauth_password: two\\nsecretName: three")
    ['one', 'two']
    """
    spans = sorted({*_spans(text), *_assigned(_SETTING, text)})
    return [text[start:end] for start, end in spans]


def redacted(text: str) -> str:
    """A message, with each credential masked that can be told by its form.

    >>> redacted("GET https://me:hush@example.com/a?ref=v1&sig=hush: 403")
    'GET https://me:[masked]@example.com/a?ref=v1&sig=[masked]: 403'
    """
    return _replaced(text, _spans(text), MASK)


def with_credentials_replaced(text: str, placeholder: str) -> str:
    return _replaced(text, (*_spans(text), *_assigned(_SETTING, text)), placeholder)


def _replaced(text: str, spans: Iterable[tuple[int, int]], placeholder: str) -> str:
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            parts += (text[position:start], placeholder)
        position = max(position, end)
    return "".join(parts) + text[position:]


@functools.lru_cache(maxsize=1024)
def _words(key: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", key)).lower()


def _spans(text: str) -> Iterator[tuple[int, int]]:
    if "://" in text:
        for url in re.finditer(_URL, text):
            for start, end in _url_spans(url[0].rstrip("'.,:;)")):
                if is_literal(url[0][start:end]):
                    yield url.start() + start, url.start() + end
    for sign, form in _TOKENS.items():
        if sign in text:
            yield from (found.span(1) for found in re.finditer(form, text))
    if "value" in text:
        yield from _assigned(_VARIABLE, text)
    if "=" in text or '":' in text:
        # What follows a URL's parameter is the message again, so URLs are left to the rule above.
        yield from _assigned(_ASSIGNMENT, re.sub(_URL, lambda url: "/" * len(url[0]), text))


def _url_spans(url: str) -> Iterator[tuple[int, int]]:
    # A password may hold a slash, unless what follows the colon is a port or a variable.
    login = "@" in url and re.match(
        r"[^:]+://[^/:\[?#]*:([^/]+)@|[^:]+://[^/:\[?#@]*:(?!\d+/|\$)(.+)@"
        r"|(?i:\S*https?|oci)://([^/:?#]{16,}):?@",
        url,
    )
    if login:
        yield login.span(login.lastindex or 0)
    if url.count("/") > 2 and (webhook := re.search(_WEBHOOK, url)):
        yield webhook.span(1)
    for found in re.finditer(r"[?&;]([\w.-]+)=([^&;#]+)", url):
        if names_a_credential(found[1]) or re.search(_SECRET_PARAMETER, found[1]):
            yield found.span(2)


def _assigned(pattern: str, text: str, depth: int = 2) -> Iterator[tuple[int, int]]:
    for found in re.finditer(pattern, text):
        start, end = found.span(found.lastindex or 0)
        if is_credential(found[1], text[start:end]):
            yield start, end
        elif depth:
            # The value may be an assignment itself, as in --env=PASSWORD=...
            inner = _assigned(pattern, text[start:end], depth - 1)
            yield from ((start + first, start + last) for first, last in inner)

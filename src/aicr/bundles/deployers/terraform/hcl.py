"""HCL, written as `tofu fmt` would leave it."""

import re
import textwrap
from collections.abc import Iterable, Mapping


def string(text: str) -> str:
    r"""One literal, whatever the text holds.

    >>> print(string('${a} "b"\n'))
    "\u0024{a} \"b\"\u000a"
    """
    # Doubling the $ of ${ is not enough: HCL misreads the escape after another $.
    return '"' + re.sub(r'["\\]|[$%](?=[{$%])|[^ -~]', _escaped, text) + '"'


def identifier(name: str) -> str:
    """For a Kubernetes name. Those have no underscore, so distinct ones stay distinct.

    >>> identifier("3scale.io")
    '_3scale_io'
    """
    return ("_" if name[0].isdigit() else "") + name.replace(".", "_")


def attributes(expressions: Mapping[str, str]) -> str:
    """Expressions of one line each, under ASCII names, with the equals signs lined up."""
    width = max(map(len, expressions), default=0)
    return "".join(f"{name:{width}} = {value}\n" for name, value in expressions.items())


def sequence(name: str, expressions: Iterable[str]) -> str:
    """An attribute with one item to a line; nothing if there are none."""
    items = "".join(f"  {expression},\n" for expression in expressions)
    return items and f"{name} = [\n{items}]\n"


def block(header: str, *paragraphs: str) -> str:
    body = textwrap.indent("\n".join(filter(None, paragraphs)), "  ")
    return f"{header} {{\n{body}}}\n"


def _escaped(match: re.Match[str]) -> str:
    if match[0] in '"\\':
        return "\\" + match[0]
    code = ord(match[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

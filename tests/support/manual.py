"""The repository's Markdown files, read as GitHub reads them."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


class Step(NamedTuple):
    """A command of a `console` block, and the output that is shown for it."""

    command: str
    output: str


def name_of(page):
    return str(page.relative_to(ROOT))


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline(page, *types):
    children = (child for token in _tokens(page) for child in token.children or ())
    return [child for child in children if child.type in types]


def blocks(page, language):
    return [
        each.content for each in _tokens(page) if each.markup == "```" and each.info == language
    ]


def anchors(page):
    tokens, seen, found = _tokens(page), Counter(), set()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[index + 1].children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return found


# A command goes on after a backslash, within single quotes, and to the end of a here-document.
_STEP = re.compile(
    r"^\$ (?P<command>(?:<<'END'\n.*?^END|'[^']*'|\\\n|[^\n])*)\n(?P<output>.*?)(?=^\$ |\Z)",
    re.MULTILINE | re.DOTALL,
)


def steps(page):
    return [Step(*found) for block in blocks(page, "console") for found in _STEP.findall(block)]

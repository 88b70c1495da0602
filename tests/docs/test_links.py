from urllib.parse import unquote, urlsplit

from support import manual

NOT_OUR_PROSE = (".", "build/", "dist/", "tests/data/", "tests/golden/")


def broken_links(page):
    broken = []
    for token in manual.inline(page, "link_open", "image"):
        link = token.attrGet("href") or token.attrGet("src")
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in manual.anchors(target)):
            broken.append(link)
    return broken


def test_every_relative_link_and_anchor_exists():
    pages = {manual.name_of(page): page for page in manual.ROOT.rglob("*.md")}
    ours = {name: page for name, page in pages.items() if not name.startswith(NOT_OUR_PROSE)}

    broken = [f"{name}: {link}" for name, page in ours.items() for link in broken_links(page)]

    assert {"README.md", "CHANGELOG.md", "docs/clouds/eks.md"} <= ours.keys()
    assert broken == []


def test_a_missing_file_picture_or_heading_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# Run `x`, then y\n\n[a](#run-x-then-y) [b](a.md#gone) ![c](c.svg) `[d](code.md)`\n\n"
        "| Table |\n|---|\n| [e](e.md) |\n"
    )

    assert broken_links(page) == ["a.md#gone", "c.svg", "e.md"]


def test_the_readme_links_to_every_page():
    links = {each.attrGet("href") for each in manual.inline(manual.ROOT / "README.md", "link_open")}

    assert {manual.name_of(page) for page in manual.PAGES} - links == {"README.md"}

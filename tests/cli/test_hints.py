import re


def test_nothing_that_is_installed_points_at_the_manual(request):
    """A wheel has no docs folder, and nor has a bundle."""
    root = request.config.rootpath
    pages = "|".join(re.escape(page.name) for page in (root / "docs").glob("*.md"))
    pointer = re.compile(rf"(?<![\w./-])(?:\.\./)*(?:docs/[\w/-]*(?:\.md|(?=\s))|(?:{pages}))")
    files = [each for each in (root / "src").rglob("*") if each.is_file() and each.suffix != ".pyc"]

    found = [
        f"{file.relative_to(root)}: {match}"
        for file in files
        for match in pointer.findall(file.read_text(errors="replace"))
        if not (file.parent / "templates" / match).is_file()
    ]

    assert len(files) > 100
    assert found == []

import ast
import re

from support import manual


def texts_of(file):
    """For Python, its strings: joined where they span lines, and with no comment or docstring."""
    if file.suffix != ".py":
        return [file.read_text()]
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [str(node.value) for node in constants if node not in docstrings]


def test_each_quoted_message_is_still_in_the_source():
    page = (manual.ROOT / "docs/troubleshooting.md").read_text()
    quoted = re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE)
    files = [each for each in (manual.ROOT / "src").rglob("*") if each.suffix in (".py", ".sh")]
    source = "\n".join(text for file in files for text in texts_of(file))

    assert len(quoted) > 20
    assert [message for message in quoted if message not in source] == []

"""Remakes the sample report and its picture, from the README's opening example.

Run it from the repository's root. It needs `chromium` and Poppler's `pdftocairo`.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
WIDTH = 900
BUNDLE = (
    "bundle --data examples/small --external-only --intent training "
    "--accelerated-node-selector nodeGroup=gpu --storage-class gp3 --output build/bundle"
)
CHECK = "check build/bundle --snapshot examples/snapshot.yaml --report"


def aicr(*arguments: str | Path) -> int:
    return subprocess.run([sys.executable, "-m", "aicr", *arguments], check=False).returncode


def print_top_of(report: Path) -> bytes:
    """A PDF of the page as a screen shows it, down to the end of the grid of nodes."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 600}, bypass_csp=True)
        page.goto(report.resolve().as_uri())
        page.emulate_media(media="screen")
        # Each rounded corner becomes a clipping path for every shape in its box.
        page.add_style_tag(content="* { border-radius: 0 !important }")
        height = page.get_by_role("heading", name="Dependencies").evaluate(
            "heading => heading.getBoundingClientRect().top"
        )
        size = {"width": f"{WIDTH}px", "height": f"{int(height)}px"}
        return page.pdf(**size, page_ranges="1", print_background=True)


if __name__ == "__main__":
    report = HERE / "check.html"
    if (aicr(*BUNDLE.split()), aicr(*CHECK.split(), report)) != (0, 8):
        sys.exit("the README's example no longer gives its fault")
    svg = subprocess.check_output(["pdftocairo", "-svg", "-", "-"], input=print_top_of(report))
    # The coordinates of paths come with six decimals, which makes the file a third larger.
    (HERE / "check.svg").write_bytes(re.sub(rb"(\d\.\d\d)\d+ ", rb"\1 ", svg))

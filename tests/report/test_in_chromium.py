import contextlib

import pytest

from aicr.app.report.html.document import as_html
from aicr.app.report.page import Column, Grid, Page, Step
from aicr.core.errors import Location
from aicr.core.findings import Finding
from support.browser import chromium
from support.pages import fleet_page

pytestmark = pytest.mark.slow

MARKUP = (
    "</title></script></style></text></svg><!--\"'><img src=x.png onerror=alert(1)>"
    "<script>alert(2)</script>&lt;]]> שלום"
)
SHAPE = "[...document.querySelectorAll('*')].map(e => [e.tagName, ...e.getAttributeNames()])"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# By WCAG's formula, of every text against the nearest background.
LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, n) => sum + part * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = (e) => {
    if (e.matches('.box')) return getComputedStyle(e.querySelector('rect')).fill;
    const own = getComputedStyle(e).backgroundColor;
    return own === 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : own;
  };
  return Math.min(...[...document.querySelectorAll('body :not(script, title)')]
    .filter((e) => [...e.childNodes].some((child) => child.data?.trim()))
    .map((e) => light(getComputedStyle(e)[e instanceof SVGElement ? 'fill' : 'color'])
      / light(behind(e)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
CROSSINGS = """() => {
  const boxes = [...document.querySelectorAll('.box rect')].map((each) => each.getBBox())
    .map(({x, y, width, height}) => ({x, y, width, height}));
  return [...document.querySelectorAll('.arrow')].filter((arrow) => {
    for (let at = 0, end = arrow.getTotalLength(); at < end; at += 35) {
      const {x, y} = arrow.getPointAtLength(at);
      const isIn = (b) => x > b.x && x < b.x + b.width && y > b.y + 1 && y < b.y + b.height - 1;
      if (boxes.some(isIn)) return true;
    }
  }).length;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def shown(browser, tmp_path):
    """On leaving, the page must have asked for nothing and complained of nothing."""

    @contextlib.contextmanager
    def show(page, **settings):
        file, events = tmp_path / "report.html", []
        file.write_text(as_html(page), "utf-8")
        with contextlib.closing(browser.new_page(**settings)) as tab:
            tab.on("request", lambda request: events.append(request.url))
            tab.on("console", lambda message: events.append(message.text))
            tab.on("pageerror", lambda error: events.append(error))
            tab.goto(file.as_uri())
            yield tab
        assert events == [file.as_uri()]

    return show


def saying(text):
    steps = [
        Step(text, "failed", text, (), 0, 1, text),
        Step(f"{text}2", "passed", text, [text], 1, 2, "\n".join([text] * 9)),
    ]
    nodes = [f"{text}{number}" for number in range(7)]
    grid = Grid(nodes, [], [Column(text, {nodes[0]: "missed"}, {nodes[0]: text})])
    finding = Finding(text, "error", text, text, text, text, Location(text, 1))
    findings = [finding, finding._replace(waived=text)]
    return Page(text, True, text, {text: text}, steps, grid, findings, {text: [text]}, text)


def test_the_users_text_stays_text_and_within_a_narrow_window(shown):
    with shown(saying("plain")) as tab:
        shape = tab.evaluate(SHAPE)
    text = MARKUP + "W" * 2000
    narrow = {"width": 360, "height": 700}
    with shown(saying(f"\0\x1b\r\u202e\ud800{text}"), viewport=narrow) as tab:
        spelled = rf"\x00\x1b\r\u202e\ud800{text}"
        assert tab.evaluate(SHAPE) == shape
        assert tab.title() == spelled
        for selector in ("h1", "dt", "dd", ".findings .text", ".steps tbody th", ".plain li"):
            assert tab.locator(selector).first.text_content() == spelled
        assert tab.get_attribute(".grid .lacking", "title") == spelled
        assert tab.evaluate(OVERFLOW) == 0


def test_the_policy_refuses_any_other_script_and_any_request(browser, tmp_path):
    (tmp_path / "other.js").write_text("document.title = 'ran'")
    added = "<script>document.title = 'ran'</script><script src='other.js'></script></body>"
    (tmp_path / "r.html").write_text(as_html(Page("kept", True, "")).replace("</body>", added))
    with contextlib.closing(browser.new_page()) as tab:
        tab.goto((tmp_path / "r.html").as_uri())
        assert tab.title() == "kept"


def test_among_a_thousand_nodes_the_gaps_come_first_and_any_node_can_be_found(shown):
    with shown(fleet_page()) as tab:
        names = tab.locator(".names li:visible")
        assert tab.inner_text("header .gaps") == "2 of 1,000 nodes have a gap"
        assert names.all_inner_texts() == ["gpu-0777", "gpu-0500"]
        assert tab.inner_text(".why").strip() == "daemon-set-27: lacks the label dra=true"
        assert tab.locator(".grid tbody").count() == 4
        assert tab.get_by_role("cell", name="missed", exact=True).count() == 1

        tab.get_by_label("Find a node").fill("SYSTEM-042")
        assert names.all_inner_texts() == ["system-042"]
        assert tab.inner_text("#node-matches") == "1 found"
        tab.get_by_label("Find a node").fill("")
        assert names.count() == 2


def test_print_unfolds_the_nodes_with_a_gap_and_no_others(shown):
    nodes = [f"gpu-{number:02}" for number in range(20)]
    grid = Grid(nodes, [], [Column("driver", dict.fromkeys(nodes[:8], "missed"))])
    seen = "(names) => names.filter((e) => e.checkVisibility()).map((e) => e.textContent)"
    with shown(Page("t", False, "", grid=grid)) as tab:
        assert tab.eval_on_selector_all(".names li", seen) == []
        tab.emulate_media(media="print")
        assert tab.eval_on_selector_all(".names li", seen) == nodes[:8]


def test_both_colour_schemes_have_sound_contrast(shown):
    with shown(fleet_page()) as tab:
        papers = []
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            papers.append(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert tab.evaluate(LEAST_CONTRAST) >= 4.5
        assert papers == ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]


def test_without_scripts_it_reads_and_unfolds(shown):
    with shown(fleet_page(), java_script_enabled=False) as tab:
        assert tab.locator("h2").all_inner_texts() == [
            *("Findings", "Coverage", "Dependencies", "Timeline", "Details", "Proved", "Simulated")
        ]
        kinds = tab.locator(".findings .badge bdi").all_inner_texts()
        assert kinds == [
            "error",
            "warning",
            "waived",
        ]
        assert not tab.is_visible("#node-search")
        tab.locator(".grid summary").last.press("Enter")
        assert tab.get_by_text("system-042").is_visible()


def test_in_a_large_graph_no_line_passes_behind_a_box_and_the_keyboard_follows_one(shown):
    with shown(fleet_page(releases=200)) as tab:
        assert tab.locator(".box").count() == 200
        assert tab.evaluate(CROSSINGS) == 0

        step = tab.get_attribute(".arrow.critical", "data-step")
        tab.locator("#graph").get_by_role("link", name=f"release-{step}:").focus()
        own = tab.locator(f".arrow[data-step='{step}'], .arrow[data-need='{step}']")
        assert tab.locator(".traced").count() == own.count() > 0
        tab.keyboard.press("Enter")
        assert tab.inner_text(":target th") == f"release-{step}"


def test_the_timeline_is_to_scale_and_marks_the_critical_path(shown):
    steps = [
        Step("slow", "passed", "ready", (), 0, 30),
        Step("quick", "passed", "ready", (), 0, 5),
        Step("last", "passed", "ready", ("quick", "slow"), 30, 40),
        Step("never", "skipped", "not rehearsed", ("last",)),
    ]
    with shown(Page("t", True, "", steps=steps)) as tab:
        assert tab.locator(".timeline .critical a").all_inner_texts() == ["slow", "last"]
        track, bar = (tab.locator(each).last.bounding_box() for each in (".bar", ".bar rect"))
        assert (bar["x"] - track["x"]) / track["width"] == pytest.approx(0.75, abs=0.01)
        assert bar["width"] / track["width"] == pytest.approx(0.25, abs=0.01)

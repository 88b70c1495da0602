"""The page: its policy, verdict and facts, and the sections on findings and steps."""

import base64
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from aicr import __version__
from aicr.app.report.html import graph, grid
from aicr.app.report.html.elements import badge, head_row, note, scrolling, step_link, tag
from aicr.app.report.page import Page, State, Step, critical_path
from aicr.core.findings import Finding, gravest_first

_MOST_TICKS = 6
_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
_MOST_OPEN_LINES = 6
_STATES: dict[str, State] = {
    "error": "failed",
    "warning": "warning",
    "info": "skipped",
    "waived": "skipped",
}


def as_html(page: Page) -> str:
    style, script = _static("style", "report.css"), _static("script", "report.js")
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        "",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "", page.title),
        style,
    )
    parts = [each for each in _sections(page) if each[2]]
    links = (tag("a", "", heading, href=f"#{anchor}") for anchor, heading, _ in parts)
    sections = (
        tag("section", "", tag("h2", "", heading), *content, id=anchor)
        for anchor, heading, content in parts
    )
    body = tag(
        "body",
        "",
        _header(page),
        tag("nav", "", *links, aria_label="Contents"),
        tag("main", "", *sections),
        tag("footer", "note", f"Written by aicr {__version__}"),
        script,
    )
    root = tag("html", "", head, body, lang="en")
    return f"<!doctype html>\n{tostring(root, 'unicode', method='html')}\n"


def _static(element: str, file: str) -> Element:
    return tag(element, "", files(__package__).joinpath(file).read_text("utf-8"))


def _digest(element: Element) -> str:
    digest = hashlib.sha256((element.text or "").encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _header(page: Page) -> Element:
    if not page.passed:
        verdict = badge("failed", "Failed")
    elif page.inconclusive:
        verdict = badge("skipped", page.inconclusive)
    else:
        verdict = badge("passed", "Passed")
    gaps = grid.gap_summary(page.grid) if page.grid else ""
    facts = (
        tag("div", "", tag("dt", "", name), tag("dd", "", value))
        for name, value in page.facts.items()
    )
    return tag(
        "header",
        "",
        tag("h1", "", page.title),
        *(tag("p", "", tag("strong", "", each)) for each in page.notices),
        tag(
            "p",
            "verdict",
            verdict,
            tag("span", "text", page.summary),
            tag("a", "gaps", gaps, href="#coverage") if gaps else None,
        ),
        tag("dl", "", *facts) if page.facts else None,
    )


def _sections(page: Page) -> Iterator[tuple[str, str, list[Element]]]:
    if page.findings:
        yield "findings", "Findings", finding_list(page.findings, page.steps)
    if page.grid and page.grid.columns:
        yield "coverage", "Coverage", grid.coverage(page.grid)
    if page.steps and page.shows_graph:
        yield "graph", "Dependencies", graph.dependency_graph(page.steps)
    if page.steps:
        yield "timeline", "Timeline", timeline(page.steps)
        yield "details", "Details", details(page.steps)
    for number, (heading, lines) in enumerate(page.lists.items()):
        if lines:
            items = (tag("li", "text", line) for line in lines)
            yield f"list-{number}", heading, [tag("ul", "plain", *items)]


def duration(seconds: float) -> str:
    """
    >>> [duration(each) for each in (0.04, 2.0, 59.97, 125, 7260)]
    ['<0.1s', '2s', '1m', '2m 5s', '2h 1m']
    """
    if 0 < seconds < 0.05:
        return "<0.1s"
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return " ".join(f"{count}{unit}" for count, unit in parts if count)


def timeline(steps: Sequence[Step]) -> list[Element]:
    timed = sorted((step.start, n) for n, step in enumerate(steps) if step.start is not None)
    if not timed:
        return []
    total = max(steps[number].end or start for start, number in timed)
    span = total or 1
    sizes = itertools.chain(_TICK_SECONDS, (3600 * 2**power for power in itertools.count()))
    size = next(each for each in sizes if span / each <= _MOST_TICKS)
    ticks = {
        _share(size * count, span): duration(size * count)
        for count in range(_MOST_TICKS)
        if size * count < span * 0.93
    }
    labels = (tag("text", "", words, x=x, y=12) for x, words in ticks.items())
    axis = tag("svg", "axis", *labels, role="img", aria_label="When")
    path = critical_path(steps)
    rows = []
    for start, number in timed:
        step = steps[number]
        seconds = (span if step.end is None else step.end) - start
        bar = tag(
            "svg",
            f"bar {step.state}",
            *(tag("line", "", x1=x, x2=x, y2="100%") for x in ticks),
            tag(
                "rect",
                "",
                x=_share(start, span),
                width=_share(max(seconds, span / 300), span),
                y=6,
                height=12,
            ),
            role="img",
            aria_label=f"started at {duration(start)}",
        )
        mark = tag("span", "mark", "◆", role="img", aria_label="on the critical path")
        name = tag("a", "", tag("bdi", "", step.name), href=step_link(number))
        rows.append(
            tag(
                "tr",
                "critical" if step.name in path else "",
                tag("th", "", mark if step.name in path else None, name, scope="row"),
                tag("td", "", badge(step.state, step.result)),
                tag("td", "number", "no end" if step.end is None else duration(seconds)),
                tag("td", "track", bar),
            )
        )
    head = head_row(("Name", "Result", "Took", axis))
    return [
        note(
            f"{duration(total)} in all. ◆ and solid bars mark the critical path: ",
            "the chain of waits that ended last.",
        ),
        scrolling("Timeline", tag("table", "timeline", head, tag("tbody", "", *rows))),
    ]


def _share(seconds: float, span: float) -> str:
    return f"{100 * seconds / span:.2f}%"


def details(steps: Sequence[Step]) -> list[Element]:
    rows = [
        tag(
            "tr",
            "",
            tag("th", "", tag("bdi", "", step.name), scope="row"),
            tag("td", "", badge(step.state, step.result)),
            tag("td", "", _detail(step), _needs(step)),
            id=step_link(number).removeprefix("#"),
        )
        for number, step in enumerate(steps)
    ]
    head = head_row(("Name", "Result", "Detail"))
    return [tag("table", "steps", head, tag("tbody", "", *rows))]


def _detail(step: Step) -> Element:
    lines = step.detail.splitlines()
    if len(lines) <= _MOST_OPEN_LINES:
        return tag("div", "text", step.detail)
    summary = tag("summary", "", tag("bdi", "", lines[0]), f" ({len(lines) - 1:,} more lines)")
    opened = {"open": ""} if step.state == "failed" else {}
    return tag("details", "", summary, tag("pre", "", "\n".join(lines[1:])), **opened)


def _needs(step: Step) -> Element | None:
    names = (part for name in step.needs for part in (", ", tag("bdi", "", name)))
    return note("After ", *itertools.islice(names, 1, None)) if step.needs else None


def finding_list(found: Sequence[Finding], steps: Sequence[Step]) -> list[Element]:
    links = {step.name: step_link(number) for number, step in enumerate(steps)}
    ordered = gravest_first(found)
    return [tag("ol", "findings", *(_item(each, links.get(each.release)) for each in ordered))]


def _item(finding: Finding, link: str | None) -> Element:
    state = _STATES[finding.status]
    release = tag("bdi", "", finding.release) if finding.release else None
    head = (
        badge(state, finding.status),
        tag("b", "", finding.rule),
        tag("a", "", release, href=link) if link else release,
        tag("code", "", finding.object) if finding.object else None,
    )
    label, words = ("Waived", finding.waived) if finding.waived else ("Fix", finding.fix)
    return tag(
        "li",
        state,
        tag("p", "about", *(part for each in head for part in (each, " "))),
        tag("p", "text", finding.message),
        tag("p", "text", tag("b", "", f"{label}: "), words) if words else None,
        note("At ", tag("code", "", str(finding.at))) if finding.at and finding.at.line else None,
    )

"""Keys in a component's values that nothing reads."""

import difflib
from collections.abc import Iterator
from typing import Any

from aicr.bundles.rendering.chart_values import MANIFESTS, ChartValues, manifest_flow
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.bundles.rendering.value_flow import ANY, Flow, ValuePath, matches, starts_with
from aicr.checks.model import RenderedBundle, rule, value_finding
from aicr.checks.rules.values.wrong_types import PASSED_ON, schema_errors
from aicr.core.documents.tree import MISSING, Tree, format_path, leaves, lookup
from aicr.core.findings import Finding, Severity
from aicr.recipe.catalog.component_files import removed_values

_LEAST_LIKENESS = 0.8
_SHORTEST_STEM = 4


@rule("unknown-value", "The chart does not read a value")
def unknown_value(bundle: RenderedBundle) -> Iterator[Finding]:
    for name, releases in bundle.by_component().items():
        if all(each.chart for each in releases):
            yield from _unknown_of(bundle, name, releases)


def _unknown_of(
    bundle: RenderedBundle, component: str, releases: list[RenderedRelease]
) -> Iterator[Finding]:
    remote = [each for each in releases if not each.is_local]
    local = ((each, each.chart) for each in releases if each.is_local and each.chart)
    own = [each for each, chart in local if any(name.startswith(MANIFESTS) for name in chart.files)]
    chart = next((ChartValues(e.chart, e.install.values) for e in remote if e.chart), None)
    known = KnownValues(chart, manifest_flow([each.chart for each in own if each.chart], component))
    # Upstream renders a component's manifests when it bundles, so what they read is lost.
    has_unseen_readers = not bundle.contents.stack_name and len(releases) > len(remote)
    is_unsure = has_unseen_readers or any(each.has_another_version for each in remote)
    reported: list[ValuePath] = []
    for release in (*remote, *own):
        errors = schema_errors(release, chart) if chart else []
        forbidden = [each.path for each in errors if not each.reason]
        for path in (*forbidden, *known.unknown(release.install.values)):
            if any(path[: len(each)] == each for each in reported):
                continue
            reported.append(path)
            name = format_path(path)
            code, message = "unread", f"no template of {component} reads the value {name}"
            if path in forbidden:
                code, message = "forbidden", f"the chart's values.schema.json does not allow {name}"
            if (advice := removed_values(bundle.catalog, component).get(name)) is not None:
                code, message = "removed", f"only older versions of the chart read {name}"
                fix = f"remove it: {advice}" if advice else "remove it"
            else:
                nearest = known.nearest(path)
                fix = f"did you mean {format_path(nearest)}?" if nearest else "remove it"
            severity: Severity = "warning" if is_unsure and path not in forbidden else "error"
            yield value_finding(release, path, message, fix, severity, code)


class KnownValues:
    def __init__(self, chart: ChartValues | None, manifests: Flow) -> None:
        self._chart, self._manifests = chart, manifests
        self._defaults = chart.defaults() if chart else {}

    def unknown(self, values: Tree, prefix: ValuePath = ()) -> Iterator[ValuePath]:
        """The shortest paths that nothing knows."""
        for key, value in values.items():
            path = (*prefix, key)
            default = lookup(self._defaults, path, MISSING)
            if default is MISSING and not self._is_read(path):
                yield path
            elif isinstance(value, dict) and not _is_open(key, default):
                yield from self.unknown(value, path)

    def nearest(self, path: ValuePath) -> ValuePath | None:
        """A key beside it that is spelt alike, or else the only one a level up or down."""
        stated = (tuple(map(str, each)) for each, _ in leaves(self._defaults))
        paths = {*stated, *(each for flow in self._flows() for each in flow.read)}
        known = {each[: size + 1] for each in paths for size in range(len(each))} - {path}
        beside = {each[-1] for each in known if matches(each[:-1], path[:-1])}
        if self._chart:
            beside.update(*(each.get("properties", ()) for each in self._chart.schemas(path[:-1])))
        by_lower_case = {name.lower(): name for name in sorted(beside - {ANY, path[-1]})}
        if close := [each for each in by_lower_case if _is_misspelling(path[-1].lower(), each)]:
            best = difflib.get_close_matches(path[-1].lower(), close, 1, 0)[0]
            return (*path[:-1], by_lower_case[best])
        moved = [each for each in known if ANY not in each and _is_a_level_off(path, each)]
        return moved[0] if len(moved) == 1 else None

    def _is_read(self, path: ValuePath) -> bool:
        if (chart := self._chart) and (
            any(starts_with(each, path) for each in chart.switches)
            or chart.mentions(path)
            or chart.schemas(path)
        ):
            return True
        return any(
            any(matches(each, path[:-1][: len(each)]) for each in flow.whole)
            or any(starts_with(each, path) for each in flow.read)
            for flow in self._flows()
        )

    def _flows(self) -> Iterator[Flow]:
        yield self._manifests
        if self._chart:
            yield self._chart.flow


def _is_open(key: str, default: Any) -> bool:
    has_keys = default is MISSING or (isinstance(default, dict) and bool(default))
    return not has_keys or bool(PASSED_ON.search(key))


def _is_misspelling(word: str, name: str) -> bool:
    """
    >>> _is_misspelling("verison", "version"), _is_misspelling("defaultruntime", "defaultgpumode")
    (True, False)
    """
    is_shuffled = sorted(word) == sorted(name)
    is_cut_short = len(word) > _SHORTEST_STEM and name.startswith(word.removesuffix("s"))
    is_alike = difflib.SequenceMatcher(None, word, name).ratio() >= _LEAST_LIKENESS
    return is_shuffled or is_cut_short or is_alike


def _is_a_level_off(path: ValuePath, other: ValuePath) -> bool:
    short, long = sorted((path, other), key=len)
    return any(long[:index] + long[index + 1 :] == short for index in range(len(long) - 1))

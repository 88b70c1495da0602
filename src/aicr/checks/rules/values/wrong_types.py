"""Values of a type that changes what a chart renders, or that its values.schema.json rejects."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import yaml

from aicr.bundles.rendering.chart_values import ChartValues
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.bundles.rendering.value_flow import ValuePath, matches
from aicr.checks.model import RenderedBundle, rule, value_finding
from aicr.core.documents.tree import MISSING, Tree, describe, format_path, lookup
from aicr.core.findings import Finding, Severity

_HEADING = "values don't meet the specifications of the schema"
_POINTED = re.compile(r" *- at '(.*?)': (.+)")
# Older releases of Helm 3.
_DOTTED = re.compile(r"- (\S+): (.+)")
_UNKNOWN = re.compile(r"additional propert(?:y|ies) (.+?) (?:is )?not allowed", re.IGNORECASE)
_QUOTED_VALUE = re.compile(r"^'.*' (?=does not match|is not valid)")
# Kubernetes' own structures, which charts pass on whole.
PASSED_ON = re.compile(
    r"(?i)(labels|annotations|selector|resources|securityContext|affinity|tolerations)$"
)

_VERSION_KEY = re.compile(r"(^(tag|version)|Tag|Version|_(TAG|VERSION|tag|version))$")
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")
_FIRST_WITH_AN_EXPONENT = 10**6


class SchemaError(NamedTuple):
    path: ValuePath
    # Empty for a key that the schema does not allow.
    reason: str


def schema_errors(release: RenderedRelease, chart: ChartValues) -> list[SchemaError]:
    prefixes = {
        path[-1] if path else str(member.metadata.get("name")): path
        for path, member in chart.members.items()
    }
    return sorted(parse_schema_errors(release.failure, prefixes))


def parse_schema_errors(failure: str, prefixes: Mapping[str, ValuePath]) -> Iterator[SchemaError]:
    """`prefixes` gives, by the name of each chart, where its values lie."""
    prefix: ValuePath = ()
    for line in failure.partition(_HEADING)[2].splitlines()[1:]:
        if found := _POINTED.fullmatch(line):
            steps = [key.replace("~1", "/").replace("~0", "~") for key in found[1].split("/")[1:]]
        elif found := _DOTTED.fullmatch(line):
            steps = [] if found[1] == "(root)" else found[1].split(".")
        else:
            prefix = prefixes.get(line.removesuffix(":"), prefix)
            continue
        path, reason = (*prefix, *steps), found[2]
        if unknown := _UNKNOWN.fullmatch(reason):
            yield from (SchemaError((*path, key.strip("'")), "") for key in unknown[1].split(", "))
        elif not reason.endswith(" failed"):
            yield SchemaError(path, _QUOTED_VALUE.sub("it ", reason))


@rule("value-type", "A value has the wrong type for the chart")
def value_type(bundle: RenderedBundle) -> Iterator[Finding]:
    for release in bundle.releases:
        if release.is_local or release.chart is None:
            continue
        chart = ChartValues(release.chart, release.install.values)
        rejected: dict[ValuePath, list[str]] = {}
        for path, reason in schema_errors(release, chart):
            if reason:
                rejected.setdefault(path, []).append(reason)
        for path, reasons in rejected.items():
            name = format_path(path) or "the values"
            message = f"the chart's values.schema.json rejects {name}: {'; '.join(reasons)}"
            fix = "give a value that the schema allows"
            yield value_finding(release, path, message, fix, "error", "schema")
        for each in _mistyped(release, chart):
            if each.object not in map(format_path, rejected):
                yield each._replace(severity="warning") if release.has_another_version else each


def _mistyped(release: RenderedRelease, chart: ChartValues) -> Iterator[Finding]:
    for path, value, default in _pairs(release.install.values, chart.defaults(), ()):
        if default is not None and _shape(value) != _shape(default):
            yield from _wrong_shape(release, chart, path, value, default)
        elif isinstance(default, bool) and isinstance(value, str) and value.lower() == "false":
            if not _among(path, chart.flow.probed):
                yield _false_as_text(release, path, is_tested=_among(path, chart.flow.tested))
        elif _VERSION_KEY.search(path[-1]):
            # We keep an unquoted 1.10 under such a key as text, but Helm is given the file.
            is_numeral = isinstance(value, str) and _NUMERAL.fullmatch(value)
            number = _as_loaded(release, path, yaml.SafeLoader) if is_numeral else value
            if type(number) in (int, float):
                yield from _version_as_number(release, path, number)


def _pairs(given: Tree, defaults: Any, prefix: ValuePath) -> Iterator[tuple[ValuePath, Any, Any]]:
    for key, value in given.items():
        default = lookup(defaults, (key,))
        if value is not None:
            yield (*prefix, key), value, default
        if isinstance(value, dict):
            yield from _pairs(value, default, (*prefix, key))


def _shape(value: Any) -> str:
    return describe(value) if isinstance(value, dict | list) else "a single value"


def _wrong_shape(
    release: RenderedRelease, chart: ChartValues, path: ValuePath, value: Any, default: Any
) -> Iterator[Finding]:
    is_collection = isinstance(default, dict | list)
    is_fixed = is_collection and bool(PASSED_ON.search(path[-1]))
    # Charts write "", {} and [] for "nothing" with little regard to what they take.
    is_loose = default == "" or (not default and isinstance(value, dict | list))
    are_both_empty = not value and default in ("", {}, [])
    if are_both_empty or (is_loose and not is_fixed and not release.failure):
        return
    is_allowed = not release.failure and any("type" in each for each in chart.schemas(path))
    if is_allowed or _among(path, chart.flow.probed):
        return
    has_parts = any(each[:-1] == path for each in chart.flow.read)
    # A chart may print text where it would otherwise put a map.
    is_certain = (is_fixed and bool(value)) or (has_parts and bool(release.failure))
    name = format_path(path)
    message = f"{name} is {_shape(value)}, but the chart's default is {_shape(default)}"
    fix = f"write {name} as {_shape(default)}"
    severity: Severity = "error" if is_certain or not is_collection else "warning"
    yield value_finding(release, path, message, fix, severity, "wrong-shape")


def _false_as_text(release: RenderedRelease, path: ValuePath, *, is_tested: bool) -> Finding:
    effect = "which the chart treats as true" if is_tested else "but the chart expects a boolean"
    message = f'{format_path(path)} is the string "false", {effect}'
    severity: Severity = "error" if is_tested else "warning"
    return value_finding(release, path, message, "remove the quotes", severity, "quoted-false")


def _version_as_number(
    release: RenderedRelease, path: ValuePath, value: float
) -> Iterator[Finding]:
    printed, written = _as_go_prints(value), str(_as_loaded(release, path, yaml.BaseLoader))
    # A chart may convert a large number back.
    is_converted = "e" in printed and not any(printed in each.text for each in release.objects)
    if written and printed != written and not is_converted:
        message = f"{format_path(path)} is the number {written}, which Helm prints as {printed}"
        fix = f'quote it: "{written}"'
        yield value_finding(release, path, message, fix, "error", "unquoted-version")


def _as_go_prints(number: float) -> str:
    """Helm holds every number of a values file as a float.

    >>> [_as_go_prints(each) for each in (1.10, 2.0, 999999, 1000000, 20240115)]
    ['1.1', '2', '999999', '1e+06', '2.0240115e+07']
    """
    if abs(number) < _FIRST_WITH_AN_EXPONENT:
        return repr(float(number)).removesuffix(".0")
    digits, _, exponent = f"{Decimal(repr(float(number))).normalize():e}".partition("e")
    return f"{digits}e+{exponent.lstrip('+'):0>2}" if exponent else digits


def _as_loaded(
    release: RenderedRelease, path: ValuePath, loader: type[yaml.BaseLoader | yaml.SafeLoader]
) -> Any:
    for each in reversed(release.install.values_files):
        if lookup(each.document.value, path, MISSING) is not MISSING:
            return lookup(yaml.load(each.text, loader), path, "")
    return ""


def _among(path: ValuePath, patterns: set[ValuePath]) -> bool:
    return any(matches(each, path) for each in patterns)

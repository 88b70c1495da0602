"""Rating one component's change by the catalog's records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from aicr.bundles.identity import Change, Identity, compare
from aicr.checks.upgrades.records import Record, Step, Transition, records_of
from aicr.core import semver
from aicr.core.documents.tree import Tree
from aicr.recipe.catalog.catalog import Catalog

Verdict = Literal["safe", "manual", "blocked", "unknown", "unversioned"]


class Rating(NamedTuple):
    verdict: Verdict
    reason: str
    explanation: str
    # The hops that the records give for the move, as far as they reach.
    route: tuple[Transition, ...] = ()
    # Every transition whose boundary lies within the move, on the route or not.
    crossed: tuple[Transition, ...] = ()


def rate(change: Change, records: Sequence[Record]) -> Rating | None:
    """None for a component that is added or removed, which is no upgrade."""
    if change.old is None or change.new is None:
        return None
    explanation = "its identity changes, so it may be installed beside the old one, or replace it"
    if change.change == "identity":
        return Rating("unknown", "identity-changed", explanation)
    rating = _rate_versions(change.old.version, change.new.version, records)
    if change.identity_changes and rating.verdict in ("safe", "unknown"):
        return Rating("unknown", "identity-changed", explanation, rating.route, rating.crossed)
    return rating


def _rate_versions(before: str, after: str, records: Sequence[Record]) -> Rating:
    old, new = semver.parse(before), semver.parse(after)
    if old is None or new is None:
        return Rating("unversioned", "not-comparable", f"cannot compare {before!r} with {after!r}")
    if new < old:
        return Rating("unknown", "downgrade", "the catalog has no records of downgrades")
    if not records:
        return Rating("unknown", "no-record", "the catalog has no upgrade record for it")
    ahead = (each for each in records if each.targets.starts_after(old))
    crossed = [each for each in ahead if not each.targets.starts_after(new)]
    route = _route(old, crossed)
    hops, passed = (tuple(each.transition for each in some) for some in (route, crossed))
    return Rating(*_verdict(new, records, crossed, route), hops, passed)


def _route(old: semver.Semver, crossed: Sequence[Record]) -> list[Record]:
    """From each stop, the hop that reaches furthest."""
    route: list[Record] = []
    onward = [each for each in crossed if each.origins.holds(old)]
    while onward:
        route.append(max(onward, key=lambda each: each.targets.start))
        stop = route[-1].targets
        onward = [r for r in crossed if r.targets.start > stop.start and r.origins.meets(stop)]
    return route


def _verdict(
    new: semver.Semver, records: Sequence[Record], crossed: list[Record], route: list[Record]
) -> tuple[Verdict, str, str]:
    hops = [each.transition for each in route]
    if blocking := next((each for each in hops if each.verdict == "blocked"), None):
        return "blocked", "record-blocks", blocking.summary or "a record blocks this upgrade"
    if crossed and not (route and all(r.targets.start <= route[-1].targets.start for r in crossed)):
        origin = hops[-1].targets if hops else "the installed version"
        return "blocked", "undefined-origin", f"no record covers an upgrade from {origin}"
    is_past_all = not any(r.targets.holds(new) or r.targets.starts_after(new) for r in records)
    if is_past_all or (route and not route[-1].targets.holds(new)):
        return "blocked", "beyond-record-ceiling", "the new version is newer than any record"
    if not route:
        return "unknown", "no-boundary-crossed", "no record covers this upgrade"
    if len(hops) > 1 and any(each.verdict != "safe" for each in hops):
        stops = ", then ".join(each.targets for each in hops)
        return "blocked", "multiple-boundaries", f"upgrade in stages: {stops}"
    summary = "; ".join(each.summary for each in hops if each.summary)
    return hops[0].verdict, "recorded", summary or f"recorded as {hops[0].verdict}"


class Row(NamedTuple):
    change: Change
    # None for a component that is added or removed.
    rating: Rating | None

    @property
    def fails(self) -> bool:
        return self.rating is not None and self.rating.verdict != "safe"

    @property
    def route(self) -> tuple[Transition, ...]:
        return self.rating.route if self.rating else ()

    @property
    def crossed(self) -> tuple[Transition, ...]:
        return self.rating.crossed if self.rating else ()

    def steps(self, deployer: str) -> list[Step]:
        return [step for hop in self.route for step in hop.steps_for(deployer)]

    def notes(self, deployer: str) -> Iterator[str]:
        for field, before, after in self.change.identity_changes:
            yield f"{field}: {before or '(none)'} -> {after or '(none)'}"
        for hop in self.route:
            yield from _notes_of(hop, deployer)
        for other in self.crossed:
            if all(other.targets != hop.targets for hop in self.route):
                yield f"the upgrade passes {other.targets}, which has a {other.verdict} record"


class AtRisk(NamedTuple):
    component: str
    api_version: str
    kind: str
    namespace: str
    name: str


class Scan(NamedTuple):
    scanned: bool
    # Why not, if not.
    reason: str = ""
    objects: tuple[AtRisk, ...] = ()


class Report(NamedTuple):
    origin: str
    target: str
    deployer: str
    rows: tuple[Row, ...]
    # The components on both sides whose object names could not be compared.
    unnamed: tuple[str, ...]
    names_compared: bool
    scan: Scan
    # How the cluster was read, if it is the origin.
    source: Tree | None = None


def rated_rows(
    catalog: Catalog,
    old: Mapping[str, Identity],
    new: Mapping[str, Identity],
    unsettled: Mapping[str, str],
) -> tuple[Row, ...]:
    """`unsettled` says, for a component, why its installed version is in doubt."""
    changes = compare(old, new)
    rows = {e.component: Row(e, rate(e, records_of(catalog, e.component))) for e in changes}
    for name in unsettled.keys() & new.keys():
        row = rows.get(name) or Row(Change(name, "version", old[name], new[name]), None)
        if not row.fails:
            rows[name] = row._replace(rating=Rating("unknown", "not-comparable", unsettled[name]))
    return tuple(rows[name] for name in {**new, **old} if name in rows)


def _notes_of(hop: Transition, deployer: str) -> Iterator[str]:
    if hop.precondition:
        yield f"precondition: {hop.precondition}"
    if hop.reversible is False:
        yield f"the upgrade to {hop.targets} cannot be undone"
    if hop.steps_by_deployer and not hop.steps_for(deployer):
        yield f"the record for {hop.targets} has steps, but none for {deployer}"
    if hop.verified_by:
        yield f"verified by: {hop.verified_by}"
    if hop.skips:
        yield f"skips: {hop.skips}"
    yield from (f"see {reference}" for reference in hop.references)

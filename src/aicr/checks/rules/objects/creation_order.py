"""When an object is made and for how long it is there, and what is needed before it exists."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from aicr.bundles.rendering import hook_runs
from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.checks.model import NotRecordedError, RenderedBundle, finding, rule
from aicr.core.findings import Finding
from aicr.core.text import listed

CRDS, BEFORE, ORDINARY, AFTER, PAST_INSTALL = range(5)

_LATER_EVENTS = ("pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete")
_HELM_PHASES = {
    "pre-install": BEFORE,
    "post-install": AFTER,
    **{event: phase for phase, event in enumerate(_LATER_EVENTS, start=PAST_INSTALL)},
}
_ARGO_PHASES = {
    **dict.fromkeys(("pre-install", "pre-upgrade", "PreSync"), BEFORE),
    "Sync": ORDINARY,
    **dict.fromkeys(("post-install", "post-upgrade", "PostSync"), AFTER),
}
_FIRST_KINDS = ("Namespace", "ServiceAccount", CRD)
_SYSTEM_NAMESPACES = frozenset(("default", "kube-system", "kube-public", "kube-node-lease"))


class Moment(NamedTuple):
    phase: int
    weight: int = 0
    # Among hooks of one weight Helm goes by name, and by kind only where the names are equal.
    name: str = ""
    kind: int = 0


class Absence(NamedTuple):
    """Why an object does not exist when another needs it."""

    code: str
    # It follows the name of what is needed.
    cause: str
    fix: str

    def about(self, user: Rendered, needed: str) -> Finding:
        return finding(user, f"{needed} {self.cause}", self.fix, code=self.code)


class Timeline:
    def __init__(self, bundle: RenderedBundle) -> None:
        self._ancestors = bundle.ancestors
        self._deployer = bundle.contents.deployer
        self.has_waves = self._deployer.has_waves

    def moments(self, found: Rendered) -> list[Moment]:
        """In order. None for a hook of an event that we do not follow, such as post-delete."""
        kind = (*_FIRST_KINDS, found.kind).index(found.kind)
        weight = found.annotation("helm.sh/hook-weight")
        if self.has_waves:
            wave = _number(found.annotation("argocd.argoproj.io/sync-wave") or weight)
            events = hook_runs.events(found, self._deployer) or {"Sync"}
            phases = {_ARGO_PHASES[each] for each in events if each in _ARGO_PHASES}
            return [Moment(phase, wave, "", kind) for phase in sorted(phases)]
        if found.is_in_crds_folder or not found.hooks:
            return [Moment(CRDS if found.is_in_crds_folder else ORDINARY, kind=kind)]
        phases = {_HELM_PHASES[each] for each in found.hooks if each in _HELM_PHASES}
        return [Moment(phase, _number(weight), found.name, kind) for phase in sorted(phases)]

    def is_hook(self, found: Rendered) -> bool:
        return hook_runs.is_hook(found, self._deployer)

    def is_temporary(self, found: Rendered) -> bool:
        """Whether it is deleted once the hooks of its event have succeeded."""
        policy = hook_runs.delete_policy(found, self._deployer)
        return self.is_hook(found) and "hook-succeeded" in policy

    def is_there(self, needed: Rendered, user: Rendered, at: Moment) -> bool:
        made = self.moments(needed)
        if needed.release != user.release:
            is_kept = any(each.phase < PAST_INSTALL for each in made)
            is_before = needed.release in self._ancestors[user.release]
            return is_before and is_kept and not self.is_temporary(needed)
        # Argo CD keeps a hook until the whole sync is over.
        lasts = not self.is_temporary(needed) or (self.has_waves and self.is_hook(user))
        return any(each < at and (lasts or each.phase == at.phase) for each in made)

    def why_absent(self, needed: Rendered, user: Rendered, at: Moment) -> Absence:
        """For where `is_there` says no."""
        is_own = needed.release == user.release
        if not is_own and needed.release not in self._ancestors[user.release]:
            return self.missing_edge(needed.release, user.release)
        made = self.moments(needed)
        events = listed(sorted(hook_runs.events(needed, self._deployer)))
        if self.is_temporary(needed) and (not is_own or any(each < at for each in made)):
            cause = f"is a {events} hook of {needed.release}, and is deleted once it has succeeded"
            return Absence("deleted-hook", cause, "remove hook-succeeded from its delete policy")
        if is_own and any(each.phase == at.phase for each in made):
            order = "sync wave" if self.has_waves else "hook weight, then by name"
            cause = f"is created later: the order is by {order}"
            return Absence("hook-weight", cause, f"give {needed} a lower hook weight")
        if events:
            cause = f"is created only later, as a {events} hook of {needed.release}"
            return Absence("later-hook", cause, f"make {needed} an earlier hook, or no hook")
        cause = "is not a hook, and so is created only after this hook has run"
        fix = f"make {needed} a hook of the same event, with a lower weight"
        return Absence("not-a-hook", cause, fix)

    def missing_edge(self, creator: str, user: str) -> Absence:
        if user in self._ancestors[creator]:
            cause = f"is created by the release {creator}, which is installed after {user}"
            return Absence("later-release", cause, "move it to an earlier release")
        cause = f"is created by the release {creator}, but {user} does not wait for that release"
        fix = f"add the component of {creator} to the dependencyRefs of the component of {user}"
        return Absence("missing-dependency", cause, fix)


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"[-+]?[0-9]+", text) else 0


class _Need(NamedTuple):
    user: Rendered
    namespace: str
    name: str
    # It may come at any time.
    can_wait: bool = False
    # A release that is installed into the namespace, and so makes it.
    resident: str = ""


@rule("missing-namespace", "A namespace is used before it exists")
def missing_namespace(bundle: RenderedBundle) -> Iterator[Finding]:
    homes = {release.name: release.install.namespace for release in bundle.releases}
    residents = {namespace: name for name, namespace in reversed(homes.items())}
    needs = []
    for release in bundle.releases:
        before = {homes[name] for name in (release.name, *bundle.ancestors[release.name])}
        there = {"", *before, *_SYSTEM_NAMESPACES}
        needs += [
            _Need(each, "", each.namespace, resident=residents.get(each.namespace, ""))
            for each in release.objects
            if each.namespace not in there
        ]
    return _unmet(bundle, "Namespace", needs)


@rule("missing-service-account", "A pod's ServiceAccount is used before it exists")
def missing_service_account(bundle: RenderedBundle) -> Iterator[Finding]:
    needs = []
    for found in bundle.objects():
        name = found.pod.get("serviceAccountName") or found.pod.get("serviceAccount") or "default"
        # Of its hooks Helm waits only for Jobs and Pods, and a controller tries again.
        can_wait = found.kind == "CronJob" or (found.hooks and found.kind not in ("Job", "Pod"))
        if name != "default":
            needs.append(_Need(found, found.namespace, str(name), bool(can_wait)))
    return _unmet(bundle, "ServiceAccount", needs)


def _unmet(bundle: RenderedBundle, kind: str, needs: list[_Need]) -> Iterator[Finding]:
    timeline, cluster = Timeline(bundle), bundle.cluster
    is_recorded = bool(cluster and kind in (cluster.recorded_kinds or ()))
    live = (cluster and cluster.objects) or ()
    existing = {(each.namespace, each.name) for each in live if each.kind == kind}
    creators: dict[tuple[str, str], list[Rendered]] = {}
    for each in bundle.objects(kind):
        creators.setdefault((each.namespace, each.name), []).append(each)
    reported: set[tuple[str, str, str]] = set()
    could_not_tell = False
    for need in needs:
        key, user = (need.namespace, need.name), need.user
        made = creators.get(key, [])
        if key in existing or (user.release, *key) in reported or (need.can_wait and made):
            continue
        moments = timeline.moments(user)
        absent = (at for at in moments if not any(timeline.is_there(e, user, at) for e in made))
        at = next(absent, None)
        if at is None or bundle.unrendered_before(user.release):
            continue
        reported.add((user.release, *key))
        start = f"this {user.kind} needs the {kind} {'/'.join(filter(None, key))}, which"
        if made:
            nearest = next((each for each in made if each.release == user.release), made[0])
            yield timeline.why_absent(nearest, user, at).about(user, start)
        elif need.resident:
            yield timeline.missing_edge(need.resident, user.release).about(user, start)
        elif is_recorded:
            message = f"{start} is neither in the bundle nor in the cluster"
            yield finding(user, message, "create it first, or name one that exists", code="absent")
        else:
            could_not_tell = cluster is not None
            fix = "make sure that the cluster has it, or give --snapshot to check that"
            yield finding(user, f"{start} is not in the bundle", fix, "warning", code="not-bundled")
    if could_not_tell:
        raise NotRecordedError(f"{kind}s")


def in_force(bundle: RenderedBundle, copies: Sequence[Rendered]) -> list[Rendered]:
    """Those that the cluster may end up with. The first stays, unless a later owns its CRDs."""

    def beats(winner: Rendered, loser: Rendered) -> bool:
        if winner.release in bundle.ancestors[loser.release]:
            return not _replaces(bundle, loser)
        return loser.release in bundle.ancestors[winner.release] and _replaces(bundle, winner)

    return [each for each in copies if not any(beats(other, each) for other in copies)] or [*copies]


def lost_fields(kept: Rendered, lost: Rendered) -> list[str]:
    """Those that the kept copy does not have, or has with another type."""
    shared = kept.versions.keys() & lost.versions.keys()
    return sorted({path for v in shared for path in _lacking(kept.schema(v), lost.schema(v), "")})


def _replaces(bundle: RenderedBundle, crd: Rendered) -> bool:
    component = bundle.by_name[crd.release].install.component
    return not crd.is_in_crds_folder or bundle.catalog.entry(component).owns_crds


def _lacking(kept: Any, lost: Any, path: str) -> Iterator[str]:
    if not isinstance(lost, dict):
        return
    if not isinstance(kept, dict) or kept.get("type") != lost.get("type"):
        yield path
        return
    fields = kept.get("properties") or {}
    takes_any = kept.get("x-kubernetes-preserve-unknown-fields") or "additionalProperties" in kept
    for name, schema in (lost.get("properties") or {}).items():
        if name in fields or not takes_any:
            yield from _lacking(fields.get(name), schema, f"{path}.{name}".removeprefix("."))
    for part in ("items", "additionalProperties"):
        yield from _lacking(kept.get(part), lost.get(part), f"{path}[]")

"""The same object, rendered twice."""

import itertools
from collections.abc import Iterator

from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.checks.rules.objects.creation_order import (
    CRDS,
    ORDINARY,
    PAST_INSTALL,
    Timeline,
    in_force,
    lost_fields,
)
from aicr.core.documents.tree import same
from aicr.core.findings import Finding, Severity
from aicr.core.kube.well_known import RELEASE_NAME_ANNOTATION
from aicr.core.text import listed

_Verdict = tuple[Severity, str] | None


@rule("duplicate-object", "The same object is rendered twice")
def duplicate_object(bundle: RenderedBundle) -> Iterator[Finding]:
    timeline = Timeline(bundle)
    copies: dict[tuple[str, ...], list[Rendered]] = {}
    for found in bundle.objects():
        if found.name:
            copies.setdefault(found.identity, []).append(found)
    for group in copies.values():
        for first, second in itertools.combinations(group, 2):
            if not (timeline.moments(first) and timeline.moments(second)):
                continue
            are_shipped = all(e.kind == CRD and e.is_in_crds_folder for e in (first, second))
            if first.release != second.release and are_shipped:
                yield from _shared_crd(bundle, first, second)
                continue
            if first.release == second.release:
                verdict = _in_one_release(timeline, first, second)
                where = f"rendered twice, by {first.source} and {second.source}"
            else:
                is_ordered = first.release in bundle.ancestors[second.release]
                verdict = _in_two_releases(timeline, first, second, is_ordered=is_ordered)
                where = f"in both of the releases {first.release} and {second.release}"
            if verdict:
                fix = "disable one of them in its values, or rename it"
                message = f"this {second.kind} is {where}: {verdict[1]}"
                yield finding(second, message, fix, verdict[0])


def _shared_crd(bundle: RenderedBundle, *pair: Rendered) -> Iterator[Finding]:
    first, second = pair
    start = f"this CRD is in both of the releases {first.release} and {second.release}"
    is_left_alone = any(e.name in bundle.by_name[e.release].install.kept_crds for e in pair)
    # Argo CD puts no tracking label on a CRD, so equal copies do not compete.
    if bundle.contents.deployer.has_waves and not is_left_alone and first.value != second.value:
        message = f"{start}: the copies differ, so their Applications keep overwriting each other"
        fix = f"list it under sharedCRDs in the registry entry of {second.release}"
        yield finding(second, message, fix)
        return
    if not _differ(first, second):
        return
    fix = "pin chart versions with the same CRD, or install the newer CRD first"
    holding = in_force(bundle, pair)
    verb = "may get" if holding[1:] else "gets"
    for kept in holding:
        lost = second if kept is first else first
        cause = f"{start}, and the cluster {verb} the copy of {kept.release}"
        if versions := sorted(set(lost.served_versions) - set(kept.served_versions)):
            yield finding(second, f"{cause}, which does not serve {listed(versions)}", fix)
            return
        if fields := lost_fields(kept, lost):
            message = f"{cause}, which drops or rejects {listed(fields)}"
            yield finding(second, message, fix, "warning")
            return
    message = f"{start}: no field is lost, but their defaults, limits or descriptions differ"
    yield finding(second, message, "write custom resources that suit both copies", "info")


def _in_one_release(timeline: Timeline, *pair: Rendered) -> _Verdict:
    first, second = sorted(pair, key=timeline.moments)
    early, late = ({each.phase for each in timeline.moments(found)} for found in (first, second))
    if early & late and _differ(first, second):
        if early == {ORDINARY} and not timeline.has_waves:
            return "error", "the copies differ; Helm 3 fails, and Helm 4 keeps the last"
        # Hooks may be meant to replace one another.
        return "warning" if timeline.is_hook(first) else "error", "one overwrites the other"
    if early == late == {ORDINARY} and not timeline.has_waves:
        return "warning", "Helm 3 fails on that, though Helm 4 does not"
    if early == {CRDS} and late == {ORDINARY}:
        return _over_crds_folder(first, second)
    if timeline.is_hook(first) == timeline.is_hook(second) or timeline.is_temporary(first):
        return None
    if timeline.is_hook(first):
        return "warning", "one is a hook that is not deleted, so Helm 3 cannot create the other"
    return "warning", "one is a hook, which deletes and replaces the other"


def _in_two_releases(
    timeline: Timeline, first: Rendered, second: Rendered, *, is_ordered: bool
) -> _Verdict:
    early, late = (timeline.moments(each)[0].phase for each in (first, second))
    hooks = [each for each in (first, second) if timeline.is_hook(each)]
    if is_ordered and timeline.is_temporary(first):
        return None
    if hooks:
        is_certain = len(hooks) == 1 and max(early, late) < PAST_INSTALL and min(early, late) > CRDS
        cause = f"the hook of {hooks[-1].release} and the other copy cannot both exist"
        return "error" if is_certain else "warning", cause
    if timeline.has_waves:
        return "error", "their Applications keep taking it from each other"
    if early == late == ORDINARY:
        return "error", "Helm will not install an object that another release owns"
    if late == ORDINARY:
        return _over_crds_folder(first, second)
    if early == ORDINARY and not is_ordered:
        return _over_crds_folder(second, first)
    return ("warning", "the copies differ, and one is lost") if _differ(first, second) else None


def _over_crds_folder(unowned: Rendered, template: Rendered) -> _Verdict:
    if unowned.annotation(RELEASE_NAME_ANNOTATION) == template.release:
        return None
    return "error", "Helm will not install a template over an object from a crds/ folder"


def _differ(first: Rendered, second: Rendered) -> bool:
    """In more than metadata."""
    return not same(first.value | {"metadata": None}, second.value | {"metadata": None})

"""Jobs and hooks that do not run, are not waited for, or outlast a deadline around them."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from aicr.bundles.rendering import hook_runs
from aicr.bundles.rendering.hook_runs import BEFORE_CREATION, ON_INSTALL, ON_UPGRADE
from aicr.bundles.rendering.images import program_of
from aicr.bundles.rendering.objects import Rendered
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.checks.gate_specs import gate_assertions, is_gate
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.core.findings import Finding, Severity
from aicr.core.kube.quantities import maps_in, parse_duration
from aicr.core.text import listed

_AS_HOOK = "make it a post-install,post-upgrade hook of a chart"


def _runners(bundle: RenderedBundle, *, hooks: bool) -> Iterator[tuple[RenderedRelease, Rendered]]:
    kinds = ("Job", "Pod") if hooks else ("Job",)
    for each in bundle.objects(*kinds):
        if each.is_built_in and hook_runs.is_hook(each, bundle.contents.deployer) == hooks:
            yield bundle.by_name[each.release], each


@rule("job-not-awaited", "Dependent releases do not wait for a Job")
def job_not_awaited(bundle: RenderedBundle) -> Iterator[Finding]:
    for release, job in _runners(bundle, hooks=False):
        dependents = [each.name for each in bundle.releases if release.name in each.install.needs]
        if release.install.waits_for_jobs or not dependents or _is_gated(bundle, job):
            continue
        message = (
            f"{bundle.contents.deployer} does not wait for this release's Jobs, so "
            f"{listed(dependents)} can start while this Job runs, or after it has failed"
        )
        if not is_gate(release):
            path = f"components/{release.install.component}/readiness.yaml"
            fix = f"assert on the Job in {path} and leave --readiness-hooks on, or {_AS_HOOK}"
            yield finding(job, message, fix, "warning")
        elif bundle.contents.stack_name:
            fix = f"set {bundle.contents.deployer.job_wait_setting}, or bundle again"
            yield finding(job, message, fix)
        else:
            yield finding(job, message, "give Helm --wait --wait-for-jobs in install.sh")


def _is_gated(bundle: RenderedBundle, job: Rendered) -> bool:
    installs = bundle.contents.of_component(bundle.by_name[job.release].install.component)
    return any(
        each.verb == "assert" and each.reaches(job)
        for install in installs
        if install.name != job.release
        for each in gate_assertions(bundle.by_name[install.name])
    )


@rule("hook-skips-upgrade", "An install hook does not run on upgrade")
def hook_skips_upgrade(bundle: RenderedBundle) -> Iterator[Finding]:
    deployer = bundle.contents.deployer
    for release, hook in _runners(bundle, hooks=True):
        if deployer.has_waves or hook_runs.runs_on_upgrade(hook, deployer):
            continue
        # Some charts have a Job for each of the two events.
        has_upgrade_hook = any(
            hook_runs.runs_on_upgrade(each, deployer) and _work(each) == _work(hook)
            for each in release.objects
        )
        if (events := sorted(hook.hooks & ON_INSTALL)) and not has_upgrade_hook:
            added = ",".join(each.replace("install", "upgrade") for each in events)
            gates = is_gate(release)
            loss = "goes ahead with no gate" if gates else "does not run it, even if it changed"
            # In another's chart it is the author's choice, and no value changes it.
            severity: Severity = "error" if gates else "warning" if release.is_local else "info"
            yield finding(
                hook,
                f"helm.sh/hook has {','.join(events)} and no upgrade event, so an upgrade {loss}",
                f"add {added} to helm.sh/hook"
                + ("" if gates else ", or waive this if it is meant to run once"),
                severity,
            )


def _work(found: Rendered) -> object:
    containers = maps_in(found.pod.get("containers"))
    return [[each.get(key) for key in ("image", "command", "args")] for each in containers]


@rule("hook-collides", "A hook's previous run blocks its next run")
def hook_collides(bundle: RenderedBundle) -> Iterator[Finding]:
    deployer = bundle.contents.deployer
    for release, hook in _runners(bundle, hooks=True):
        policy = hook_runs.delete_policy(hook, deployer)
        is_cleared = BEFORE_CREATION in policy or policy >= {"hook-succeeded", "hook-failed"}
        expires = hook.get("spec", "ttlSecondsAfterFinished") is not None
        if hook.name and hook_runs.runs_on_upgrade(hook, deployer) and not (is_cleared or expires):
            outcome = "failed" if "hook-succeeded" in policy else "successful"
            yield finding(
                hook,
                f"the hook's delete policy lacks {BEFORE_CREATION}, so a {outcome} {hook.kind} "
                "stays, and the next run fails because its name is taken",
                f"add {BEFORE_CREATION} to helm.sh/hook-delete-policy, or delete the {hook.kind} "
                "before the next run",
                "error" if is_gate(release) else "warning",
            )


@rule("job-ttl", "A TTL deletes a Job that the deployer tracks")
def job_ttl(bundle: RenderedBundle) -> Iterator[Finding]:
    fix = f"remove ttlSecondsAfterFinished, or {_AS_HOOK}"
    for release, job in _runners(bundle, hooks=False):
        ttl = job.get("spec", "ttlSecondsAfterFinished")
        if ttl is not None and (controller := bundle.contents.deployer.controller):
            severity, effect = controller.expired_job
            message = f"ttlSecondsAfterFinished deletes the Job, which counts as drift: {effect}"
            yield finding(job, message, fix, severity)
        elif ttl == 0 and release.install.waits_for_jobs:
            message = (
                "ttlSecondsAfterFinished: 0 deletes the Job before Helm 3 sees it succeed, "
                "and the release fails with 'not found'"
            )
            yield finding(job, message, fix, "warning")


class _Limit(NamedTuple):
    name: str
    seconds: float

    def __str__(self) -> str:
        return f"{self.name} ({self.seconds:g} s)"


def _limit(name: str, seconds: object) -> list[_Limit]:
    return [_Limit(name, seconds)] if isinstance(seconds, int | float) and seconds else []


def _program_limit(release: RenderedRelease, job: Rendered, key: str, flag: str) -> list[_Limit]:
    """Our Jobs have it as a key of their spec, and upstream's gate as --flag=value."""
    if (spec := program_of(release)) is not None:
        return _limit(f"the {key} in spec.json", spec.get(key))
    words = job.get(*job.pod_path, "containers", 0, "args")
    if release.install.role != "readiness" or not isinstance(words, list):
        return []
    flags = dict(str(word).partition("=")[::2] for word in words)
    return _limit(flag, parse_duration(flags.get(flag) or "0", allow_zero=True))


@rule("deadline-order", "A Job's timeouts are in the wrong order")
def deadline_order(bundle: RenderedBundle) -> Iterator[Finding]:
    deployer = bundle.contents.deployer
    for job in (each for each in bundle.objects("Job") if each.is_built_in):
        release = bundle.by_name[job.release]
        window = _program_limit(release, job, "window", "--stability-window")
        timeout = _program_limit(release, job, "timeout", "--max-wait")
        chain = timeout + _limit("activeDeadlineSeconds", job.get("spec", "activeDeadlineSeconds"))
        is_hook = hook_runs.is_hook(job, deployer)
        if job.hooks & (ON_INSTALL | ON_UPGRADE) if is_hook else release.install.waits_for_jobs:
            chain += _limit(f"the timeout of {deployer}", release.install.timeout_seconds)
        if window and timeout and window[0].seconds > timeout[0].seconds:
            message = f"{window[0]} is longer than {timeout[0]}, so the Job can never pass"
            fix = "shorten the window, or lengthen the timeout"
            yield finding(job, message, fix, code="window-too-long")
        for inner, outer in itertools.pairwise(chain):
            if inner.seconds >= outer.seconds:
                message = (
                    f"{inner} is not shorter than {outer}, so a slow Job is stopped "
                    "before it can report why"
                )
                fix = f"lower {inner.name}, or raise {outer.name}"
                if is_gate(release):
                    fix += "; aicr bundle --gate-timeout sets all of a gate's timeouts together"
                elif bundle.contents.stack_name:
                    fix += f" with install.timeout of {release.install.component} in registry.yaml"
                severity: Severity = "error" if is_gate(release) else "warning"
                yield finding(job, message, fix, severity, code="not-nested")

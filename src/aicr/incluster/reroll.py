"""Restarting the DRA kubelet plugin once a driver migration is over.

The plugin keeps the NVML library of the driver that it started with. Its eviction label comes
back before the new driver is up, so eviction alone can leave it with the old one.
"""

import json
import time
from collections.abc import Collection

from . import migration, workloads
from .api import Api, Object
from .job import JobError, log
from .waiting import Observation, Waiter
from .workloads import DAEMON_SETS, dig, full_name

_RESTARTED = "aicr.run/restarted-at"


def run(api: Api, spec: Object) -> None:
    waiter = Waiter(spec)
    if not waiter.result_of(lambda: _plugins(api, spec["plugins"])):
        log("passed: there is no DRA kubelet plugin to restart")
        return
    survey = _await_migration(api, waiter, spec["namespace"])
    if survey.skipped:
        log(f"passed: {survey.skipped}")
        return
    for plugin in waiter.result_of(lambda: _plugins(api, spec["plugins"])):
        _reroll(api, waiter, plugin, survey)
    log("passed")


def _plugins(api: Api, names: Collection[str]) -> list[Object]:
    return [each for each in api.items(DAEMON_SETS.path()) if each["metadata"]["name"] in names]


def _await_migration(api: Api, waiter: Waiter, namespace: str) -> migration.Survey:
    survey = migration.Survey(Observation([], []), "", {}, {})

    def observe() -> Observation:
        nonlocal survey
        known, survey = survey.not_awaited, migration.survey(api, namespace)
        # At once, since such a node may be why the operator gets no further with the others.
        for node, why in sorted(survey.not_awaited.items() - known.items()):
            log(f"node {node} is not awaited: {why}")
        return survey.observation

    waiter.result_of(observe)
    if not survey.skipped:
        waiter.until(observe, window=waiter.window)
    return survey


def _reroll(api: Api, waiter: Waiter, plugin: Object, survey: migration.Survey) -> None:
    name = full_name(plugin)
    # Timestamps are in seconds, so one that is equal may be earlier.
    stale = sorted(
        node
        for node, pod in waiter.result_of(lambda: workloads.pods_by_node(api, plugin)).items()
        if node in survey.drivers and node not in survey.not_awaited
        if pod.started_at and pod.started_at <= survey.drivers[node].ready_since
    )
    if stale:
        if dig(plugin, "spec", "updateStrategy", "type") == "OnDelete":
            raise JobError(
                f"{name} is OnDelete, so its pods on {', '.join(stale)} are yours to delete"
            )
        log(f"restarting {name}: it started before the driver on {', '.join(stale)}")
        waiter.result_of(lambda: _restart(api, plugin))
    else:
        log(f"{name} needs no restart: its pods started after their drivers")
    # Also without a restart: an earlier attempt may have made one that never finished.
    if stale or dig(plugin, "spec", "template", "metadata", "annotations", _RESTARTED):
        waiter.until(lambda: _observe_rollout(api, plugin, survey.not_awaited), window=0)


def _restart(api: Api, plugin: Object) -> Object:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    patch = {"spec": {"template": {"metadata": {"annotations": {_RESTARTED: now}}}}}
    path = DAEMON_SETS.path(plugin["metadata"]["namespace"], plugin["metadata"]["name"])
    body = json.dumps(patch).encode()
    return api.request("PATCH", f"{path}?fieldManager=aicr", body, "application/merge-patch+json")


def _observe_rollout(api: Api, plugin: Object, not_awaited: Collection[str]) -> Observation:
    name = full_name(plugin)
    found = [d for d in _plugins(api, [plugin["metadata"]["name"]]) if full_name(d) == name]
    if not found:
        return Observation([], [f"{name} has been deleted"])
    pods = workloads.pods_by_node(api, found[0])
    done = {node for node, pod in pods.items() if pod.is_current and pod.ready_since}
    unmet = [
        f"{name}: no new Ready pod on node {node}" for node in pods.keys() - done - {*not_awaited}
    ]
    wanted = dig(found[0], "status", "desiredNumberScheduled") or 0
    # A node that is not awaited is among those wanted only if the plugin is meant to run there.
    excused = {*not_awaited} & workloads.target_nodes(api, found[0]) if not_awaited else set()
    if not workloads.is_observed(found[0]) or len(done | excused) < wanted:
        unmet.append(f"{name}: {len(done)} of {wanted} pods are new and Ready")
    return Observation(sorted(unmet), [], frozenset(done))

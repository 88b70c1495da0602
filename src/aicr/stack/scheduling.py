"""Writing the placement, node-count and storage flags to the paths that the registry names."""

from collections.abc import Iterable, Iterator
from typing import Any

from aicr.catalog.registry import RegistryEntry, Strings, TierPaths
from aicr.documents.paths import parse_path
from aicr.documents.tree import MISSING, KeyPath, lookup
from aicr.errors import Problem
from aicr.kube.scheduling import TOLERATE_ALL, Toleration
from aicr.stack.draft import Draft
from aicr.stack.settings import Settings

TIERS = ("system", "accelerated")


def paths_by_flag(entry: RegistryEntry) -> dict[str, Strings]:
    system, accelerated = entry.node_scheduling.system, entry.node_scheduling.accelerated
    return {
        "--system-node-selector": system.node_selector_paths,
        "--system-node-toleration": system.toleration_paths,
        "--accelerated-node-selector": accelerated.node_selector_paths,
        "--accelerated-node-toleration": accelerated.toleration_paths,
        "--workload-gate": accelerated.taint_str_paths + accelerated.taint_paths,
        "--workload-selector": entry.pod_scheduling.workload.workload_selector_paths,
        "--nodes": entry.node_scheduling.node_count_paths,
        "--storage-class": entry.storage_class_paths,
        "--shared-storage-class": entry.shared_storage_class_paths,
    }


def inject(draft: Draft, settings: Settings) -> None:
    paths, gate = paths_by_flag(draft.entry), settings.workload_gate
    for flag, selector in (
        ("--system-node-selector", settings.system.selector),
        ("--accelerated-node-selector", settings.accelerated.selector),
        ("--workload-selector", settings.workload_selector),
    ):
        for path in map(parse_path, paths[flag] if selector else ()):
            _inject_selector(draft, path, selector, settings, flag)
    tolerating = paths["--system-node-toleration"] + paths["--accelerated-node-toleration"]
    for text in dict.fromkeys(tolerating):
        _inject_tolerations(draft, text, settings)
    accelerated = draft.entry.node_scheduling.accelerated
    for flag, texts, value in (
        ("--workload-gate", accelerated.taint_str_paths, gate and str(gate)),
        ("--workload-gate", accelerated.taint_paths, gate and gate.as_object()),
        ("--nodes", paths["--nodes"], settings.nodes),
        ("--storage-class", paths["--storage-class"], settings.storage_class),
        ("--shared-storage-class", paths["--shared-storage-class"], settings.shared_storage_class),
    ):
        for path in map(parse_path, texts if value else ()):
            if not _yields_to_set(draft, path, settings, flag):
                draft.put(path, value, settings.origin(flag))


def unused_flags(drafts: Iterable[Draft], settings: Settings) -> Iterator[Problem]:
    used = {flag for d in drafts for flag, paths in paths_by_flag(d.entry).items() if paths}
    # --nodes is a criterion too, and is recorded in the recipe.
    for flag in paths_by_flag(RegistryEntry("")).keys() - used - {"--nodes"}:
        if flag in settings.given_at:
            yield Problem(f"no component of this recipe takes {flag}", settings.given_at[flag])


def placement_problems(draft: Draft) -> Iterator[Problem]:
    has_class = any(map(draft.get, paths_by_flag(draft.entry)["--storage-class"]))
    for tier_name in TIERS:
        tier: TierPaths = getattr(draft.entry.node_scheduling, tier_name)
        if tier.require_node_selector or (
            has_class and tier.require_node_selector_if_storage_class_set
        ):
            yield from _missing_selectors(draft, tier.node_selector_paths, tier_name)
    for text in draft.entry.shared_storage_class_paths:
        volume = draft.values.get(parse_path(text)[:-1])
        if lookup(volume, ("enabled",)) is True and _is_unset(draft, text):
            message = f"{draft.name} has a shared volume with no storage class at {text}"
            yield Problem(message, hint="name a ReadWriteMany class with --shared-storage-class")


def storage_warnings(draft: Draft) -> Iterator[Problem]:
    for text in draft.entry.storage_class_paths:
        if draft.values.get(parse_path(text)[:-1]) and _is_unset(draft, text):
            yield Problem(
                f"{draft.name} claims a volume with no storage class",
                hint="it stays Pending unless the cluster has a default one; see --storage-class",
            )


def _is_unset(draft: Draft, text: str) -> bool:
    return not draft.get(text) and not draft.dynamic_over(parse_path(text))


def _missing_selectors(draft: Draft, texts: Strings, tier: str) -> Iterator[Problem]:
    missing = []
    for text in texts:
        path = parse_path(text)
        if target := draft.dynamic_over(path):
            yield Problem(f"{draft.name} needs {text} when bundling", target.at)
        elif not draft.values.get(path) and not _opts_out(draft, path):
            missing.append(text)
    if missing:
        yield Problem(
            f"{draft.name} needs a node selector, or its volume may bind in the wrong zone",
            hint=f"give --{tier}-node-selector, or set these to {{}}: {', '.join(missing)}",
        )


def _opts_out(draft: Draft, path: KeyPath) -> bool:
    stated = [each.value for each in draft.overrides if each.target.path == path]
    return any(value in ({}, []) for value in (_in_recipe(draft, path), *stated))


def _in_recipe(draft: Draft, path: KeyPath) -> Any:
    return lookup(draft.ref.overrides, path, MISSING)


def _yields_to_set(draft: Draft, path: KeyPath, settings: Settings, flag: str) -> bool:
    override = draft.scalar_override_within(path)
    if override and flag in settings.given_at:
        draft.warnings.append(Problem(f"this takes the place of {flag} there", override.target.at))
    return override is not None


def _inject_selector(
    draft: Draft, path: KeyPath, selector: dict[str, str], settings: Settings, flag: str
) -> None:
    stated = _in_recipe(draft, path)
    if stated != {} and not _yields_to_set(draft, path, settings, flag):
        kept = stated if isinstance(stated, dict) else {}
        draft.values = draft.values.assigned(path, kept | selector, settings.origin(flag), selector)


def _inject_tolerations(draft: Draft, text: str, settings: Settings) -> None:
    path, scheduling = parse_path(text), draft.entry.node_scheduling
    tiers = [tier for tier in TIERS if text in getattr(scheduling, tier).toleration_paths]
    is_stated = draft.values.get(path, MISSING) is not MISSING
    wanted: list[Toleration] = []
    flag = f"--{tiers[-1]}-node-toleration"
    for tier in tiers:
        given = getattr(settings, tier).tolerations
        if given:
            flag = f"--{tier}-node-toleration"
        elif given is None and not is_stated:
            given = (TOLERATE_ALL,)
        # On a path of both tiers, a keyless system toleration would undo keyed accelerated ones.
        wanted += (each for each in given or () if each.key or tier == tiers[-1])
    from_set = draft.scalar_override_within(path)
    stated = draft.values.get(path) if from_set else _in_recipe(draft, path)
    if not wanted or stated == [] or (from_set and stated is None):
        return
    tolerations = list(stated) if isinstance(stated, list) else []
    for toleration in wanted:
        if toleration.as_object() not in tolerations:
            tolerations.append(toleration.as_object())
    draft.put(path, tolerations, settings.origin(flag))

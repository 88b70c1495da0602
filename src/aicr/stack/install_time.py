"""Values that are given at install time, and those that may not be left out."""

from collections.abc import Iterator
from typing import Any

from aicr.documents.paths import parse_path
from aicr.documents.tree import MISSING, KeyPath, Tree, assign, lookup, without
from aicr.errors import Problem
from aicr.stack.draft import Draft
from aicr.stack.model import Component


def problems(draft: Draft) -> Iterator[Problem]:
    secrets = draft.entry.install_time_secret_paths
    for text in draft.entry.required_values:
        if _is_empty(draft.get(text)) and not _is_dynamic(draft, parse_path(text)):
            later = f"--dynamic {draft.name}:{text}"
            hint = f"give {later}" if text in secrets else f"set it with --set, or give {later}"
            yield Problem(f"{draft.name} needs a value for {text}", hint=hint)
    for text in secrets:
        if not _is_empty(draft.get(text)):
            yield Problem(
                f"{draft.name}:{text} is a secret, and must not be written to a bundle",
                draft.origin(text),
                f"give --dynamic {draft.name}:{text}, and fill it in when you install",
            )
    for target in draft.dynamic:
        above = (draft.values.get(target.path[:n]) for n in range(1, len(target.path)))
        if not all(isinstance(value, dict | None) for value in above):
            yield Problem("the path leads through a value that is not a map", target.at)


def finish(draft: Draft, main_release: str) -> Component:
    """Move the dynamic paths out of the component's values."""
    paths = sorted({target.path for target in draft.dynamic}, key=lambda path: (len(path), path))
    static = draft.values.tree
    later: Tree = {}
    for path in paths:
        if (value := lookup(static, path, MISSING)) is not MISSING:
            static, later = without(static, path), assign(later, path, value)
    required = [p for p in map(parse_path, draft.entry.required_values) if _is_dynamic(draft, p)]
    for path in required:
        # Any other path with no value gets no stub, which would hide the chart's own default.
        later = assign(later, path, lookup(later, path, ""))
    secrets = map(parse_path, draft.entry.install_time_secret_paths)
    has_secret = any(map(draft.dynamic_over, secrets))
    return Component(
        draft.name,
        main_release,
        draft.values,
        static,
        later,
        tuple(paths),
        tuple(required),
        has_secret,
    )


def _is_dynamic(draft: Draft, path: KeyPath) -> bool:
    return any(path[: len(target.path)] == target.path for target in draft.dynamic)


def _is_empty(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())

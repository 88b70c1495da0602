"""Version-locked Helm stacks for GPU Kubernetes clusters.

Only the names in ``__all__`` are public. Every subpackage is internal.
"""

import importlib
from typing import TYPE_CHECKING

from aicr.core.errors import AicrError, Problem

__version__ = "0.1.0"

if TYPE_CHECKING:
    from aicr.api import (
        Bundle,
        Catalog,
        CheckResult,
        Plan,
        Recipe,
        bundle,
        check,
        load_recipe,
        parse_recipe,
        plan,
        resolve,
    )
    from aicr.bundles.keywords import BundleOptions
    from aicr.core.findings import Finding

__all__ = [
    "AicrError",
    "Bundle",
    "BundleOptions",
    "Catalog",
    "CheckResult",
    "Finding",
    "Plan",
    "Problem",
    "Recipe",
    "__version__",
    "bundle",
    "check",
    "load_recipe",
    "parse_recipe",
    "plan",
    "resolve",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each command imports this package, and most of them need little of it."""
        if name in __all__:
            return getattr(importlib.import_module("aicr.api"), name)
        raise AttributeError(f"module 'aicr' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

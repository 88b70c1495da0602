"""The rules of `aicr check`. To add one, put a function with `@rule` in any module here."""

import importlib
import pkgutil

from aicr.checks.model import Rule


def all_rules() -> list[Rule]:
    """By name, which is the order of the report."""
    found = {
        each
        for module in pkgutil.walk_packages(__path__, f"{__name__}.")
        for each in vars(importlib.import_module(module.name)).values()
        if isinstance(each, Rule)
    }
    return sorted(found, key=lambda each: each.name)

"""What a validation is given, and what it returns."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from aicr.errors import Problem
from aicr.recipe.model import Recipe
from aicr.stack.draft import Draft


class Context(NamedTuple):
    # The component whose registry entry names the validation.
    subject: Draft
    drafts: Mapping[str, Draft]
    recipe: Recipe


class Advisory(Problem):
    """A finding that only warns, whatever severity the registry gives its validation."""


Validation = Callable[[Context], Iterable[Problem]]

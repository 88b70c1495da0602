"""Running the validations that each component's registry entry names."""

from collections.abc import Iterator, Mapping

from aicr.catalog.criteria import normalize
from aicr.catalog.registry import BundleValidation
from aicr.errors import Problem, suggest
from aicr.recipe.model import Recipe
from aicr.stack.draft import Draft
from aicr.stack.validations import tuning
from aicr.stack.validations.context import Context, Validation

VALIDATIONS: dict[str, Validation] = {
    "CheckAcceleratedSelectorMissing": tuning.accelerated_selector_missing,
    "CheckWorkloadSelectorMissing": tuning.workload_selector_missing,
}


def findings(drafts: Mapping[str, Draft], recipe: Recipe) -> Iterator[tuple[bool, Problem]]:
    """Each finding, after whether it is an error."""
    for draft in drafts.values():
        for declared in draft.entry.validations:
            if _applies(declared, recipe):
                for problem in _run(declared, Context(draft, drafts, recipe)):
                    yield declared.severity == "error", problem


def _applies(declared: BundleValidation, recipe: Recipe) -> bool:
    stated = recipe.criteria.stated()
    return all(
        stated.get(dimension) in {normalize(dimension, value) for value in values}
        for dimension, values in declared.conditions.items()
    )


def _run(declared: BundleValidation, context: Context) -> Iterator[Problem]:
    validation = VALIDATIONS.get(declared.function)
    if validation is None:
        message = f"{context.subject.name} asks for {declared.function}, which aicr cannot run"
        yield Problem(message, hint=suggest(declared.function, VALIDATIONS, "functions"))
        return
    for problem in validation(context):
        hint = "\n  ".join(filter(None, (problem.hint, declared.message.strip())))
        yield problem._replace(hint=hint or None)

"""Reading a finished recipe, which its owner may have edited."""

from collections.abc import Iterator

from msgspec.structs import replace

from aicr.catalog import rules
from aicr.catalog.catalog import Catalog
from aicr.documents.document import Document, Place
from aicr.documents.models import decode
from aicr.errors import InvalidInputError, Problem
from aicr.recipe import ordering, refs
from aicr.recipe.model import Provenance, Recipe, Resolved


def load_recipe(catalog: Catalog, document: Document) -> Resolved:
    recipe, listed = decode(Place(document), Recipe), Place(document, ("componentRefs",))
    if not recipe.component_refs:
        raise InvalidInputError("the recipe has no components", at=listed.locate())
    provenance = Provenance(
        {r.name: [listed.child(n)] for n, r in enumerate(recipe.component_refs)}
    )
    components = tuple(refs.with_identity(catalog, ref) for ref in recipe.component_refs)
    InvalidInputError.raise_any(
        [
            *rules.ref_problems(components, listed),
            *rules.constraint_problems(recipe.constraints, Place(document, ("constraints",))),
            *(p for r in components if r.enabled for p in refs.problems_of(catalog, r, provenance)),
            *_missing_inputs(catalog, recipe, document),
        ]
    )
    order, warnings = ordering.deployment_order(components, provenance), []
    if ordering.is_valid_order(recipe.deployment_order, ordering.dependencies(components)):
        order = recipe.deployment_order
    elif recipe.deployment_order:
        message = "deploymentOrder does not fit the components and their dependencyRefs"
        hint = f"the order used is: {', '.join(order)}"
        warnings.append(Problem(message, document.locate("deploymentOrder"), hint))
    recipe = replace(recipe, component_refs=components, deployment_order=order)
    return Resolved(recipe, provenance, tuple(warnings))


def _missing_inputs(catalog: Catalog, recipe: Recipe, document: Document) -> Iterator[Problem]:
    if missing := [p for p in recipe.metadata.external_files if not catalog.is_external(p)]:
        others = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        yield Problem(
            f"the recipe was made with --data, and needs its {missing[0]}{others}",
            document.locate("metadata", "externalFiles"),
            "give the same --data here",
        )
    if recipe.metadata.artifacts:
        yield Problem(
            "the recipe was made from an artifact inventory, which aicr cannot apply",
            document.locate("metadata", "artifacts"),
        )

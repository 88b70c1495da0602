from typing import Annotated

from aicr.app.cli import console
from aicr.clients.kube.connection import ConfigMapConnection
from aicr.cluster.evidence.model import recipe_digest
from aicr.core.request import Option, Request
from aicr.recipe.request import CatalogOptions, read_recipe

EXAMPLES = """\
  aicr evidence digest --recipe recipe.yaml
  aicr evidence digest --recipe overlays/h100-aks-training.yaml --profile gpuStack=operator-managed
"""


class DigestRequest(Request, frozen=True):
    recipe: Annotated[str, Option("a recipe or an overlay", "FILE", aliases=("-r",))]
    profile: Annotated[str, Option("for an overlay", "NAME=VALUE")] = ""
    catalog: CatalogOptions = CatalogOptions()
    connection: ConfigMapConnection = ConfigMapConnection()


def run(request: DigestRequest) -> None:
    catalog, profile = request.catalog.open(), request.given.get("--profile")
    resolved = read_recipe(catalog, request.recipe, request.connection, profile)
    console.warn_all(resolved.warnings)
    print(recipe_digest(resolved.recipe))

from typing import Annotated

import msgspec

from aicr.app.config.model import Config
from aicr.core.documents.writer import to_json
from aicr.core.request import Option, Request
from aicr.recipe.catalog.layers import MixinFile, OverlayFile
from aicr.recipe.catalog.registry import Registry
from aicr.recipe.model import Recipe
from aicr.recipe.snapshot.model import Snapshot

EXAMPLES = """\
  aicr schema overlay > overlay.schema.json
"""

_MODELS = {
    "config": Config,
    "mixin": MixinFile,
    "overlay": OverlayFile,
    "recipe": Recipe,
    "registry": Registry,
    "snapshot": Snapshot,
}


class SchemaRequest(Request, frozen=True):
    kind: Annotated[
        str, Option(", ".join(_MODELS), "KIND", choices=tuple(_MODELS), is_positional=True)
    ]


def run(request: SchemaRequest) -> None:
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(to_json(header | msgspec.json.schema(_MODELS[request.kind])), end="")

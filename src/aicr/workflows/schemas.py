"""JSON Schemas of the documents that users write, for editors."""

import msgspec

from aicr.catalog.layers import MixinFile, OverlayFile
from aicr.catalog.registry import Registry
from aicr.documents.tree import Tree
from aicr.recipe.model import Recipe
from aicr.snapshot.model import Snapshot
from aicr.workflows.config import Config

_MODELS = {
    "config": Config,
    "mixin": MixinFile,
    "overlay": OverlayFile,
    "recipe": Recipe,
    "registry": Registry,
    "snapshot": Snapshot,
}


def schema_of(kind: str) -> Tree:
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return header | msgspec.json.schema(_MODELS[kind])

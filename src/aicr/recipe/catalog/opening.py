"""Opening the built-in catalog, and --data over it."""

from pathlib import Path

from aicr.core.errors import InvalidInputError, Location, NotFoundError
from aicr.recipe.catalog import stray_files
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.source import FolderSource

_BUILTIN = FolderSource(Path(__file__).with_name("builtin"), "built-in")


def open_catalog(data: str | None = None, *, external_only: bool = False) -> Catalog:
    if not data:
        if external_only:
            message = "--external-only needs --data"
            hint = "give the folder of your catalog with --data"
            raise InvalidInputError(message, hint=hint, code="missing-option")
        return Catalog(_BUILTIN)
    if not Path(data).is_dir():
        message = "no such folder"
        hint = "give --data the folder that holds your registry.yaml"
        raise NotFoundError(message, at=Location(data), hint=hint, code="catalog-missing")
    external = FolderSource(Path(data), data)
    InvalidInputError.raise_any(stray_files.misplaced_layers(external))
    return Catalog(None if external_only else _BUILTIN, external)

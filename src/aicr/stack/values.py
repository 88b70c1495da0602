"""Chart values that remember who set them."""

from typing import Any, NamedTuple, Self

import msgspec

from aicr.documents import tree as trees
from aicr.documents.document import Place
from aicr.documents.tree import MISSING, KeyPath, Tree
from aicr.errors import InvalidInputError, Location


class Assignment(NamedTuple):
    value: Any
    origin: Location


class _Layer(NamedTuple):
    """A value that was merged or put at a path, from a document or from a flag."""

    path: KeyPath
    value: Any
    origin: Place | Location


class Values(msgspec.Struct, frozen=True):
    tree: Tree = {}
    _layers: tuple[_Layer, ...] = ()

    def get(self, path: KeyPath, default: Any = None) -> Any:
        return trees.lookup(self.tree, path, default)

    def merged(self, overlay: Tree, origin: Place | Location) -> Self:
        layers = (*self._layers, _Layer((), overlay, origin))
        return type(self)(trees.merge(self.tree, trees.clone(overlay)), layers)

    def assigned(self, path: KeyPath, value: Any, origin: Location, stated: Any = MISSING) -> Self:
        """Put a value at a path. `stated` is the part of it that comes from the origin."""
        try:
            tree = trees.assign(self.tree, path, trees.clone(value))
        except InvalidInputError as error:
            raise InvalidInputError(str(error), at=origin) from None
        layer = _Layer(path, value if stated is MISSING else stated, origin)
        return type(self)(tree, (*self._layers, layer))

    def history(self, path: KeyPath) -> list[Assignment]:
        """Each value that was given for a path or a part of it, the winning one last."""
        found = []
        for layer in self._layers:
            if not trees.overlaps(layer.path, path):
                continue
            below = path[len(layer.path) :]
            value = trees.lookup(layer.value, below, MISSING)
            if value is not MISSING:
                origin = layer.origin
                found.append(
                    Assignment(
                        value, origin.locate(*below) if isinstance(origin, Place) else origin
                    )
                )
        return found

    def origin(self, path: KeyPath) -> Location | None:
        """Who set a path last or, if it has no value, the nearest path above it."""
        for length in range(len(path), 0, -1):
            if history := self.history(path[:length]):
                return history[-1].origin
        return None

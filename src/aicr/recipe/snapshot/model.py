"""The Snapshot document."""

from aicr.core.documents import kinds, scalars
from aicr.core.documents.document import Document, Place
from aicr.core.documents.models import Model, decode
from aicr.core.documents.tree import Tree, lookup
from aicr.core.errors import InvalidInputError

# In a subtype's context: why it, or a part of it, was not measured.
MISSING = "missing"


class Item(Model, frozen=True):
    context: dict[str, str] = {}
    data: Tree = {}

    def text(self, key: str) -> str | None:
        return as_text(self.data.get(key, self.context.get(key)))


class Subtype(Model, frozen=True):
    subtype: str
    data: Tree = {}
    context: dict[str, str] = {}
    items: tuple[Item, ...] = ()

    @classmethod
    def unmeasured(cls, name: str, reason: str, data: Tree | None = None) -> "Subtype":
        return cls(name, data or {}, {MISSING: reason})


class Measurement(Model, frozen=True):
    type: str
    subtypes: tuple[Subtype, ...] = ()


class Snapshot(Model, frozen=True):
    api_version: str = ""
    kind: str = ""
    metadata: Tree = {}
    fingerprint: Tree = {}
    measurements: tuple[Measurement, ...] = ()

    def subtype(self, type_name: str, name: str) -> Subtype | None:
        for measurement in self.measurements:
            if measurement.type == type_name:
                return next((each for each in measurement.subtypes if each.subtype == name), None)
        return None

    def items(self, type_name: str, subtype_name: str) -> tuple[Item, ...]:
        subtype = self.subtype(type_name, subtype_name)
        return subtype.items if subtype else ()

    def text(self, type_name: str, subtype_name: str, key: str) -> str | None:
        subtype = self.subtype(type_name, subtype_name)
        return as_text(subtype.data.get(key)) if subtype else None

    @property
    def missing(self) -> dict[str, str]:
        """The reason for each Type.subtype that was not measured, or not in full."""
        return {
            f"{measurement.type}.{each.subtype}": each.context[MISSING]
            for measurement in self.measurements
            for each in measurement.subtypes
            if MISSING in each.context
        }

    @property
    def probed_a_node_without_gpus(self) -> bool:
        """Whether the host facts are known to come from a CPU node."""
        if (present := self.text("GPU", "hardware", "gpu-present")) is not None:
            return present == "false"
        return self.text("GPU", "smi", "gpu-count") == "0"


def as_text(reading: scalars.Scalar) -> str | None:
    return None if reading is None else scalars.spell(reading)


def load_snapshot(document: Document) -> Snapshot:
    kinds.expect(document, kinds.SNAPSHOT)
    for path in list(document.doubtful_paths()):
        lookup(document.value, path[:-1])[path[-1]] = document.text_at(path)
    snapshot = decode(Place(document), Snapshot)
    if not any(each.data or each.items for m in snapshot.measurements for each in m.subtypes):
        message = "the snapshot holds no measurements"
        hint = "capture it again with 'aicr snapshot'"
        at = document.locate("measurements")
        raise InvalidInputError(message, at=at, hint=hint, code="empty-snapshot")
    _refuse_repeats([m.type for m in snapshot.measurements], Place(document, ("measurements",)))
    for index, measurement in enumerate(snapshot.measurements):
        place = Place(document, ("measurements", index, "subtypes"))
        _refuse_repeats([each.subtype for each in measurement.subtypes], place)
    return snapshot


def _refuse_repeats(names: list[str], place: Place) -> None:
    for index, name in enumerate(names):
        if names.index(name) != index:
            message = f"the snapshot has two entries for {name}"
            hint = "join the two entries"
            at = place.locate(index)
            raise InvalidInputError(message, at=at, hint=hint, code="duplicate-name")

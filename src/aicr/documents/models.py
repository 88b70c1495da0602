"""Documents to frozen types, and back."""

from typing import Any, TypeVar

import msgspec

from aicr.documents.document import Place
from aicr.errors import InvalidInputError

T = TypeVar("T")


class Model(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, rename="camel"
):
    """The base of every type that users write."""


def decode(place: Place, model: type[T]) -> T:
    """Convert a part of a document, reporting every fault with its line."""
    try:
        return msgspec.convert(place.value, model)
    except msgspec.ValidationError:
        # msgspec stops at the first fault, and refuses an unquoted version for a string.
        from aicr.documents.conform import conform

        conformed = conform(place, model)
    try:
        return msgspec.convert(conformed, model)
    except msgspec.ValidationError as error:
        raise InvalidInputError(str(error), at=place.locate()) from None


def encode(model: object) -> Any:
    """Plain maps and lists that share nothing with the model."""
    return msgspec.json.decode(msgspec.json.encode(model))

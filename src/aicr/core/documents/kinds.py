"""Telling the kinds of document apart, by header or by content."""

from typing import Any

from aicr.core.documents.document import Document
from aicr.core.documents.tree import describe
from aicr.core.errors import InvalidInputError, suggest

API_V1 = "aicr.run/v1"
API_V1BETA1 = "aicr.run/v1beta1"
API_V1BETA2 = "aicr.run/v1beta2"
_READABLE_API_VERSIONS = (
    API_V1,
    API_V1BETA1,
    API_V1BETA2,
    "aicr.run/v1alpha2",
    "aicr.run/v1alpha3",
    "aicr.nvidia.com/v1alpha1",
    "aicr.nvidia.com/v1",
)

CONFIG = "AICRConfig"
MIXIN = "RecipeMixin"
OVERLAY = "RecipeMetadata"
RECIPE = "RecipeResult"
REGISTRY = "ComponentRegistry"
SNAPSHOT = "Snapshot"
VALIDATORS = "ValidatorCatalog"

_NOUNS = {
    CONFIG: "a config file",
    MIXIN: "a mixin",
    OVERLAY: "an overlay",
    RECIPE: "a recipe",
    REGISTRY: "a component registry",
    SNAPSHOT: "a snapshot",
    VALIDATORS: "a validator catalog",
}
_TELLING_KEYS = {"measurements": SNAPSHOT, "componentRefs": RECIPE, "components": REGISTRY}
_TELLING_SPEC_KEYS = {
    **dict.fromkeys(("recipe", "bundle", "snapshot", "validate", "verify"), CONFIG),
    **dict.fromkeys(("base", "criteria", "mixins", "profile", "validation"), OVERLAY),
}


def kind_of(value: Any) -> str | None:
    """The kind that the header states or, without one, that the content makes plain."""
    if not isinstance(value, dict):
        return None
    if value.get("kind"):
        return str(value["kind"])
    spec = value.get("spec")
    if isinstance(spec, dict):
        return next((kind for key, kind in _TELLING_SPEC_KEYS.items() if key in spec), None)
    return next((kind for key, kind in _TELLING_KEYS.items() if key in value), None)


def expect(document: Document, *kinds: str, assume: str | None = None) -> str:
    """Refuse a document of another kind, or of an apiVersion that this release does not know."""
    value = document.value
    kind = kind_of(value) or (assume if value and isinstance(value, dict) else None)
    if kind not in kinds:
        expected = " or ".join(f"{_NOUNS[each]} (kind: {each})" for each in kinds)
        message = f"expected {expected}, found {_described(value, kind)}"
        hint = "check that this is the right file, and its kind"
        raise InvalidInputError(message, at=document.locate("kind"), hint=hint, code="wrong-kind")
    version = value.get("apiVersion")
    if version and version not in _READABLE_API_VERSIONS:
        message = f"unknown apiVersion {version!r}; a newer aicr may read it"
        hint = suggest(str(version), _READABLE_API_VERSIONS, "versions")
        at = document.locate("apiVersion")
        raise InvalidInputError(message, at=at, hint=hint, code="unknown-api-version")
    return kind


def _described(value: Any, kind: str | None) -> str:
    if kind:
        return f"{_NOUNS[kind]} (kind: {kind})" if kind in _NOUNS else f"kind: {kind}"
    if not value:
        return "an empty document"
    if isinstance(value, dict):
        return f"a map with no kind and the keys {', '.join(list(value)[:5])}"
    return describe(value)

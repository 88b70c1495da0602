"""The files of evidence, what they say, and the name and digest that they give a recipe."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import msgspec

from aicr.bundles.mirror.formats import GAP
from aicr.core import errors
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_json, to_yaml
from aicr.core.errors import InvalidInputError, Location
from aicr.recipe.model import Recipe

SUMMARY = "summary-bundle"
POINTER = "pointer.yaml"

RECIPE = "recipe.yaml"
SNAPSHOT = "snapshot.yaml"
BOM = "bom.cdx.json"
MANIFEST = "manifest.json"
STATEMENT = "statement.intoto.json"
SIGNATURE = "attestation.intoto.jsonl"

SCHEMA_VERSION = "1.0.0"
PREDICATE_TYPES = tuple(f"https://aicr.run/recipe-evidence/v{number}" for number in (1, 2, 3))
PREDICATE_TYPE = PREDICATE_TYPES[-1]
MISMATCHED = "mismatched"
ARTIFACT_TYPE = "application/vnd.aicr.recipe-evidence.v1"
FAILURE_CLASS = "failureClass"

# By path inside summary-bundle/.
Files = Mapping[str, bytes]

T = TypeVar("T")
_BY_KIND = {
    errors.UnauthorizedError: "registry-forbidden",
    errors.ConflictError: "integrity",
    errors.NotFoundError: "not-found",
    errors.TimedOutError: "transient",
    errors.UnavailableError: "transient",
    errors.RateLimitedError: "transient",
    errors.CanceledError: "canceled",
}
_NAME_ORDER = ("accelerator", "service", "os", "intent", "platform")


class Record(msgspec.Struct, frozen=True, rename="camel"):
    """Unknown fields are let through: upstream and later releases write more."""


class Entry(Record, frozen=True):
    path: str
    size: int
    sha256: str
    media_type: str = ""


class Manifest(Record, frozen=True):
    schema_version: str
    files: tuple[Entry, ...]


class RecipeIdentity(Record, frozen=True):
    name: str
    digest: str


class ManifestSummary(Record, frozen=True):
    digest: str
    file_count: int


class BomSummary(Record, frozen=True):
    digest: str
    image_count: int = 0
    format: str = "CycloneDX"
    version: str = ""


class PhaseSummary(Record, frozen=True):
    ctrf_digest: str
    passed: int = 0
    # With those that could not tell, for which the format has no count.
    failed: int = 0
    skipped: int = 0


class Redaction(Record, frozen=True):
    policy: str = ""
    version: str = ""
    applied: tuple[str, ...] = ()


class Predicate(Record, frozen=True):
    schema_version: str
    attested_at: str
    recipe: RecipeIdentity
    manifest: ManifestSummary
    bom: BomSummary
    phases: dict[str, PhaseSummary] = {}
    aicr_version: str = ""
    fingerprint: Tree = {}
    criteria_match: Tree = {}
    redaction: Redaction | None = None
    validator_images: tuple[Tree, ...] | None = None
    # Of the statement without this field. Upstream writes none.
    checksum: str = ""


class Subject(Record, frozen=True):
    digest: dict[str, str]
    name: str = ""


class Statement(Record, frozen=True):
    type: str = msgspec.field(name="_type")
    subject: tuple[Subject, ...]
    predicate_type: str
    predicate: Predicate


class _Component(Record, frozen=True):
    type: str
    name: str
    components: "tuple[_Component, ...]" = ()


class _Composition(Record, frozen=True):
    aggregate: str


class _Property(Record, frozen=True):
    name: str
    value: str = ""


class _Metadata(Record, frozen=True):
    properties: tuple[_Property, ...] = ()


class _Bom(Record, frozen=True):
    bom_format: str
    spec_version: str
    metadata: _Metadata = _Metadata()
    components: tuple[_Component, ...] = ()
    compositions: tuple[_Composition, ...] = ()


class BomContents(NamedTuple):
    version: str
    images: int
    # Why it is incomplete, by its own account.
    gaps: list[str]


def report_path(phase: str) -> str:
    return f"ctrf/{phase}.json"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(data: bytes) -> str:
    return f"sha256:{sha256(data)}"


def parse(data: bytes, model: type[T], source: str) -> T:
    try:
        return msgspec.json.decode(data, type=model)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        message = f"cannot be read: {error}"
        raise InvalidInputError(message, at=Location(source), code="invalid-json") from None


def parse_tree(data: bytes, source: str) -> Tree:
    return parse(data, dict[str, Any], source)


def read_bom(data: bytes, source: str) -> BomContents:
    bom = parse(data, _Bom, source)
    if bom.bom_format != "CycloneDX":
        message = "is not a CycloneDX bill of materials"
        raise InvalidInputError(message, at=Location(source), code="wrong-kind")
    gaps = [each.value for each in bom.metadata.properties if each.name == GAP]
    if not gaps and any(each.aggregate.startswith("incomplete") for each in bom.compositions):
        gaps = ["it gives no reason"]
    return BomContents(bom.spec_version, _count_images(bom.components), gaps)


def _count_images(components: Sequence[_Component]) -> int:
    return sum((each.type == "container") + _count_images(each.components) for each in components)


def with_checksum(statement: Tree) -> bytes:
    """With a checksum of its own, as the manifest cannot list the file that holds its digest."""
    predicate = {key: value for key, value in statement["predicate"].items() if key != "checksum"}
    checksum = digest(to_json(statement | {"predicate": predicate}).encode())
    return to_json(statement | {"predicate": predicate | {"checksum": checksum}}).encode()


@contextmanager
def failure_class(name: str) -> Iterator[None]:
    """For the errors of one step whose kind does not say more. The innermost step names it."""
    try:
        yield
    except errors.AicrError as error:
        by_kind = next((v for kind, v in _BY_KIND.items() if isinstance(error, kind)), None)
        error.details.setdefault(FAILURE_CLASS, by_kind or name)
        raise


def recipe_name(recipe: Recipe) -> str:
    stated, profile = recipe.criteria.stated(), recipe.metadata.selected_profile
    words = [stated[name] for name in _NAME_ORDER if name in stated] or ["base"]
    return slug("-".join([*words, *((profile.name, profile.value) if profile else ())]))


def recipe_digest(recipe: Recipe) -> str:
    """The same for the same recipe, however it was saved and whichever release wrote it."""
    document = recipe.to_document()
    document.setdefault("metadata", {}).pop("version", None)
    return sha256(to_yaml(document).encode())


def slug(text: str) -> str:
    """Fit for a folder's name and for a tag.

    >>> slug("https://github.com/Acme/ci.yaml@refs/heads/main")
    'https-github-com-acme-ci-yaml-refs-heads-main'
    """
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:100].strip("-") or "unnamed"

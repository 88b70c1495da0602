"""A ValidatorCatalog: checks that come as images."""

from typing import Literal

from aicr.core.documents import kinds
from aicr.core.documents.document import Place
from aicr.core.documents.models import Model, decode
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError
from aicr.core.kube import names
from aicr.core.kube.quantities import parse_duration
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.registry import Strings
from aicr.recipe.catalog.rules import repeats

FILE = "validators/catalog.yaml"


class Variable(Model, frozen=True):
    name: str
    value: str = ""


class Validator(Model, frozen=True):
    name: str
    phase: Literal["deployment", "conformance", "performance"]
    image: str
    description: str = ""
    timeout: str = "5m"
    args: Strings = ()
    env: tuple[Variable, ...] = ()
    # Kubernetes' requests and limits; or quantities alone, which are both.
    resources: Tree = {}
    dependency_affinity: tuple[Tree, ...] = ()


class _File(Model, frozen=True):
    api_version: str = ""
    kind: str = ""
    metadata: Tree = {}
    validators: tuple[Validator, ...] = ()


def load_validators(catalog: Catalog) -> dict[str, Validator]:
    if not catalog.has(FILE):
        return {}
    document = catalog.document(FILE)
    kinds.expect(document, kinds.VALIDATORS, assume=kinds.VALIDATORS)
    validators, listed = decode(Place(document), _File).validators, Place(document, ("validators",))
    for index, validator in enumerate(validators):
        names.check_dns_label(validator.name, "validator name", listed.locate(index, "name"))
        parse_duration(validator.timeout, listed.locate(index, "timeout"))
    InvalidInputError.raise_any(repeats((each.name for each in validators), "validator", listed))
    return {each.name: each for each in validators}

"""Choices that only some recipes have: Slurm's accounting, and GKE's TCPXO networks."""

from typing import NamedTuple

from msgspec.structs import replace

from aicr.catalog.layers import ENABLED, ComponentRef
from aicr.documents.document import Document, Place
from aicr.documents.tree import Tree
from aicr.errors import InvalidInputError, Location, Problem, suggest
from aicr.kube import names
from aicr.recipe.composition import Composition

SLURM = "slinky-slurm"
SLURM_DATABASE = ("mariadb-operator-crds", "mariadb-operator", "slurm-accounting-mariadb")
ACCOUNTING_MODES = ("disabled", "customer-managed", "aicr-provided")
TCPXO_VALUE = "tcpxoInterfaces"

_TRAINER = "kubeflow-trainer"
_TCPXO_INTERFACES = [f"eth{number}" for number in range(1, 9)]


class Selection(NamedTuple):
    text: str
    at: Location


def select_accounting(composition: Composition, given: Selection | None) -> Tree:
    """Apply the mode, and return its part of the recipe's configuration."""
    slurm = composition.refs.get(SLURM)
    if slurm is None or not slurm.enabled:
        if given:
            raise InvalidInputError("the recipe has no Slurm", at=given.at, hint="--platform slurm")
        return {}
    mode, at = given or ("disabled", Location("the default of --slurm-accounting-mode"))
    if mode not in ACCOUNTING_MODES:
        hint = suggest(mode, ACCOUNTING_MODES, "modes")
        raise InvalidInputError(f"unknown accounting mode {mode!r}", at=at, hint=hint)
    _override(composition, SLURM, {"accounting": {"enabled": mode != "disabled"}}, at)
    for name in SLURM_DATABASE:
        if name in composition.refs:
            _override(composition, name, {ENABLED: mode == "aicr-provided"}, at)
        elif mode == "aicr-provided":
            raise InvalidInputError(f"this mode needs {name}, which the recipe lacks", at=at)
    if mode != "aicr-provided":
        needs = tuple(name for name in slurm.dependency_refs if name not in SLURM_DATABASE)
        composition.refs[SLURM] = replace(composition.refs[SLURM], dependency_refs=needs)
    return {"slurm": {"accounting": {"mode": mode}}}


def select_tcpxo(
    composition: Composition, given: Selection | None, warnings: list[Problem]
) -> Tree:
    trainer = composition.refs.get(_TRAINER)
    if not (
        trainer and trainer.enabled and any("tcpxo" in path for path in trainer.manifest_files)
    ):
        if given:
            raise InvalidInputError("the recipe has no TCPXO training runtime", at=given.at)
        return {}
    if given is None:
        hint = "name the GPU networks with --gke-tcpxo-interfaces eth1=NETWORK,...,eth8=NETWORK"
        warnings.append(Problem("the TCPXO training runtime is left out", hint=hint))
        return {}
    pairs = [pair.strip().partition("=")[::2] for pair in given.text.split(",")]
    if [name for name, _ in pairs] != _TCPXO_INTERFACES or len(set(dict(pairs).values())) != 8:
        message = "expected eth1=NETWORK,...,eth8=NETWORK, in order, with eight different networks"
        raise InvalidInputError(message, at=given.at)
    for _, network in pairs:
        names.check_subdomain(network, "network name", given.at)
    interfaces = [{"interfaceName": name, "network": network} for name, network in pairs]
    _override(composition, _TRAINER, {TCPXO_VALUE: interfaces}, given.at)
    return {"gke": {TCPXO_VALUE: interfaces}}


def _override(composition: Composition, name: str, overrides: Tree, at: Location) -> None:
    place = Place(Document({"name": name, "overrides": overrides}, str(at)))
    composition.add_ref(ComponentRef(name, overrides=overrides), place)

"""What a platform's components need to agree on with the recipe and the cluster."""

from collections.abc import Iterator

from aicr.documents.tree import lookup
from aicr.errors import Problem
from aicr.recipe.selections import TCPXO_VALUE
from aicr.stack.validations.context import Advisory, Context


def tcpxo_interfaces_coherence(context: Context) -> Iterator[Problem]:
    trainer = context.subject
    recorded = lookup(context.recipe.configuration, ("gke", TCPXO_VALUE)) or []
    target = trainer.dynamic_over((TCPXO_VALUE,))
    if target or (trainer.get(TCPXO_VALUE) or []) != recorded:
        yield Problem(
            f"{trainer.name}:{TCPXO_VALUE} must stay as the recipe records it",
            target.at if target else trainer.origin(TCPXO_VALUE),
            "resolve the recipe with --gke-tcpxo-interfaces",
        )


def mariadb_ownership_coherence(context: Context) -> Iterator[Problem]:
    state = context.recipe.metadata.mariadb_operator_state
    hint = "to use an existing database, resolve with --slurm-accounting-mode customer-managed"
    if not state:
        yield Advisory("no snapshot shows whether the cluster already runs a MariaDB operator")
    elif state == "api-detected":
        yield Advisory("the cluster already serves the MariaDB operator's API", hint=hint)
    elif state == "crs-detected":
        yield Problem(
            "the cluster has MariaDB objects that a second operator would take", hint=hint
        )
    elif state != "absent":
        yield Problem("the snapshot could not tell whether a MariaDB operator runs", hint=hint)

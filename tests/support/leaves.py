"""The flags for every leaf of the built-in catalog, under every profile value."""

from aicr.catalog.criteria import as_flags
from aicr.recipe import survey
from aicr.workflows.catalogs import open_catalog

# Slurm has no safe default for these: an unpinned pod binds its volume in the wrong zone.
SLURM_FLAGS = (
    "--system-node-selector=nodeGroup=system",
    "--accelerated-node-selector=nodeGroup=gpu",
    "--slurm-accounting-mode=aicr-provided",
)


def every_request():
    catalog = open_catalog()
    for leaf in survey.leaves(catalog):
        for choice in survey.profile_choices(catalog, leaf):
            flags = as_flags(leaf.stated).split() + ([f"--profile={choice}"] if choice else [])
            if leaf.stated:
                yield f"{leaf.name}-{choice}", (*flags, *(SLURM_FLAGS if "slurm" in flags else ()))

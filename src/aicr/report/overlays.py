"""A catalog's overlays, as a table."""

from collections.abc import Iterable

from aicr.catalog.criteria import DIMENSIONS
from aicr.documents.tree import Tree
from aicr.report.tables import table


def overlay_table(overlays: Iterable[Tree], *, health: bool) -> str:
    header = ("name", *DIMENSIONS, "is_leaf", *(("status", "coverage") if health else ()), "source")
    rows = (
        (
            overlay["name"],
            *(overlay["criteria"][name] for name in DIMENSIONS),
            str(overlay["is_leaf"]).lower(),
            *(_health_cells(overlay.get("health")) if health else ()),
            overlay["source"],
        )
        for overlay in overlays
    )
    return table([[name.upper() for name in header], *rows])


def _health_cells(health: Tree | None) -> tuple[str, str]:
    if health is None:
        return "-", "-"
    counts = (
        f"{name[0].upper()}:{len(each['checks'])}" for name, each in health["coverage"].items()
    )
    return health["status"], " ".join(counts) or "-"

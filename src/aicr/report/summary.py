"""A recipe's summary, as text."""

import textwrap

from aicr.documents.tree import Tree
from aicr.report.tables import table

_HEADER_FIELDS = {
    "API Version": "apiVersion",
    "Kind": "kind",
    "Version": "version",
    "GPU Driver": "gpuDriver",
    "Profile": "profile",
}


def summary_text(summary: Tree) -> str:
    components = [
        (
            c["name"],
            c["type"],
            c["version"] or "-",
            c["namespace"],
            ", ".join(c["dependsOn"]) or "-",
        )
        for c in summary["components"]
    ]
    blocks = {
        "RECIPE SUMMARY": [(f"{k}:", summary[v]) for k, v in _HEADER_FIELDS.items() if summary[v]],
        "CRITERIA": [(f"{name}:", str(value)) for name, value in summary["criteria"].items()],
        "OVERLAYS": [(name,) for name in summary["overlays"]],
        "CONSTRAINTS": [(each["name"], each["value"]) for each in summary["constraints"]],
        f"COMPONENTS ({len(components)})": [
            ("NAME", "TYPE", "VERSION", "NAMESPACE", "DEPENDS ON"),
            *components,
        ],
        "VALIDATION": [
            ("" if index else f"{phase}:", line)
            for phase, checks in summary["validation"].items()
            for index, line in enumerate(
                textwrap.wrap(", ".join(checks) or "none", 80, break_on_hyphens=False)
            )
        ],
    }
    return "\n".join(
        f"{title}\n{table(rows or [('none',)], indent='  ')}"  # type: ignore[arg-type]
        for title, rows in blocks.items()
    )

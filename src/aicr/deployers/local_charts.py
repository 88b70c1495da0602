"""Manifests and finished objects as Helm charts. Helm renders the templates; we never do."""

import re

from aicr.deployers.static import read_template
from aicr.documents.writer import to_yaml
from aicr.errors import InvalidInputError
from aicr.stack.model import LiteralChart, ManifestChart, Release


def local_chart(release: Release, chart: ManifestChart | LiteralChart) -> dict[str, str]:
    """Every file of the chart but values.yaml, by its path in the chart's folder."""
    metadata: dict[str, object] = {"apiVersion": "v2", "name": release.name, "version": "0.1.0"}
    if isinstance(chart, LiteralChart):
        content = {"templates/manifest.yaml": _as_literal_template(release, chart.text)}
    else:
        content = _manifest_files(chart)
        metadata["annotations"] = {
            "aicr.run/component": release.component,
            "aicr.run/parent-name": chart.parent_name,
            "aicr.run/parent-version": chart.parent_version,
        }
    return {
        "Chart.yaml": to_yaml(metadata),
        ".helmignore": read_template("chart/helmignore"),
        **content,
    }


def _manifest_files(chart: ManifestChart) -> dict[str, str]:
    files = {"templates/manifests.yaml": read_template("chart/manifests.yaml")}
    for number, manifest in enumerate(chart.manifests, start=1):
        base_name = re.sub(r"[^A-Za-z0-9_.-]", "_", manifest.catalog_path.rpartition("/")[2])
        files[f"manifests/{number:03}-{base_name}"] = manifest.text
    return files


def _as_literal_template(release: Release, text: str) -> str:
    if "<no value>" in text:
        raise InvalidInputError(
            f"{release.component}: its objects hold the text '<no value>', "
            "which Helm deletes from whatever a chart renders",
            hint="reword that text in the component's source",
        )
    return text.replace("{{", '{{ "{{" }}')

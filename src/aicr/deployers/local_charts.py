"""Manifests and finished objects as Helm charts. Helm renders the templates; we never do."""

import re

from aicr.deployers.stamps import STAMP_LABEL
from aicr.deployers.static import read_template
from aicr.documents.writer import to_yaml
from aicr.errors import InvalidInputError
from aicr.stack.model import JobChart, LiteralChart, ManifestChart, Release


def local_chart(
    release: Release, chart: ManifestChart | LiteralChart | JobChart, *, stamp: str = ""
) -> dict[str, str]:
    """Every file of the chart but values.yaml, by its path in the chart's folder.

    With a stamp, the chart refuses values whose aicrStamp is another.
    """
    metadata: dict[str, object] = {"apiVersion": "v2", "name": release.name, "version": "0.1.0"}
    manifests = chart.subject if isinstance(chart, JobChart) else chart
    files, annotations = {}, {}
    if isinstance(manifests, ManifestChart):
        files = _manifest_files(manifests)
        annotations = {
            "aicr.run/component": release.component,
            "aicr.run/parent-name": manifests.parent_name,
            "aicr.run/parent-version": manifests.parent_version,
        }
    if stamp:
        files["templates/stamp.yaml"] = read_template("chart/stamp.yaml")
        annotations[STAMP_LABEL] = stamp
    if annotations:
        metadata["annotations"] = annotations
    return {
        "Chart.yaml": to_yaml(metadata),
        ".helmignore": read_template("chart/helmignore"),
        **files,
        **_templates(release, chart),
    }


def _templates(release: Release, chart: ManifestChart | LiteralChart | JobChart) -> dict[str, str]:
    if isinstance(chart, LiteralChart):
        return {"templates/manifest.yaml": _as_literal_template(release, chart.text)}
    wrapper = read_template("chart/manifests.yaml")
    if isinstance(chart, ManifestChart):
        return {"templates/manifests.yaml": wrapper}
    from aicr.deployers.job_charts import job_files  # Most bundles have no Job.

    subject = wrapper if chart.subject else "The Job always has something to do.\n"
    definition = '{{- define "aicr.subject" }}\n' + subject + "{{- end }}\n"
    return job_files(release, chart) | {"templates/_subject.tpl": definition}


def _manifest_files(chart: ManifestChart) -> dict[str, str]:
    files = {}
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

"""What the bundle expects of the cluster: APIs, a version, and its recipe's constraints."""

import re
from collections.abc import Iterator

from aicr.checks.model import NotRecordedError, RenderedBundle, finding, rule
from aicr.core.errors import AicrError
from aicr.core.findings import Finding
from aicr.recipe.snapshot import constraints

_TOO_OLD = re.compile(
    r"chart requires kubeVersion: (.+?) which is incompatible with Kubernetes (\S+)"
)


@rule("api-version", "The cluster does not serve an object's API version", needs="snapshot")
def api_version(bundle: RenderedBundle) -> Iterator[Finding]:
    """Of Kubernetes' own groups. Custom resources have a rule of their own."""
    if bundle.cluster is None or bundle.cluster.apis is None:
        raise NotRecordedError("the APIs that are served")
    served, unread = bundle.cluster.apis, bundle.cluster.unread_apis
    for found in bundle.objects():
        is_checkable = found.is_built_in and found.api_version and found.api_version not in unread
        if is_checkable and found.kind and found.kind not in served.get(found.api_version, ()):
            others = sorted(version for version, kinds in served.items() if found.kind in kinds)
            fix = "disable this object in the values, or enable its API in the cluster"
            if others:
                fix = f"use a chart version or a value that renders {' or '.join(others)}"
            message = f"the cluster does not serve {found.kind} in {found.api_version}"
            yield finding(found, message, fix)


@rule("kube-version", "A chart does not support the cluster's Kubernetes version", needs="snapshot")
def kube_version(bundle: RenderedBundle) -> Iterator[Finding]:
    """Helm was given the cluster's version, so its error tells."""
    if bundle.cluster is None or not (version := bundle.cluster.version):
        raise NotRecordedError("the server's version")
    for release in bundle.releases:
        if found := _TOO_OLD.search(release.failure):
            fix = "upgrade the cluster, or pin another version of the chart"
            if "-" in version and "-0" not in found[1]:
                fix += (
                    "; Helm reads the provider's suffix as a pre-release, which the range excludes"
                )
            message = f"the chart needs Kubernetes {found[1]}; the cluster has {version}"
            yield finding(release.name, message, fix)


@rule("constraint", "The cluster does not meet a constraint of the recipe", needs="snapshot")
def unmet_constraints(bundle: RenderedBundle) -> Iterator[Finding]:
    if bundle.recipe is None or bundle.snapshot is None:
        return
    for constraint in bundle.recipe.readiness_constraints():
        try:
            verdict = constraints.evaluate(constraint, bundle.snapshot)
        except AicrError as error:
            yield finding("", str(error), "correct the constraint, or take the snapshot again")
            continue
        if verdict.outcome == "fail":
            fix = "change the cluster, or resolve the recipe with --snapshot"
            yield finding("", str(verdict), constraint.remediation or fix, field=constraint.name)
        elif verdict.outcome == "unknown":
            fix = "take the snapshot without --no-probe, and with the provider's dump if needed"
            yield finding("", f"could not tell: {verdict}", fix, "warning", field=constraint.name)

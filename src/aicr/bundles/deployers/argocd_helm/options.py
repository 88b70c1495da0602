"""The options that argocd-helm has beside those of argocd."""

from typing import Annotated, Self

from msgspec.structs import replace

from aicr.bundles.deployers.argocd.options import ArgoOptions
from aicr.bundles.deployers.deployer import deployer_option
from aicr.clients.oci.references import Destination, Reference
from aicr.core import semver
from aicr.core.errors import InvalidInputError, Location
from aicr.core.kube.names import subdomain


class ArgoChartOptions(ArgoOptions, frozen=True):
    chart_name: Annotated[
        str,
        deployer_option(
            "of the argocd-helm chart; default: aicr-bundle", "NAME", subdomain, config="chartName"
        ),
    ] = "aicr-bundle"
    # Not an option: an OCI tag decides it.
    chart_version: str = "0.1.0"

    def for_destination(self, destination: Destination | None, plain_http: bool) -> Self:
        options = super().for_destination(destination, plain_http)
        return options._as_chart(destination) if destination or options.is_oci else options

    def _as_chart(self, destination: Destination | None) -> Self:
        """Helm finds a chart by the last part of its repository, and by its version as the tag."""
        home = destination and destination.reference
        if home and "--chart-name" in self.given and self.chart_name != home.name:
            hint = "in a registry, the last part of --output is the chart's name"
            message = f"the chart must be named {home.name}"
            raise self.refusal("--chart-name", "chart-name-differs", message, hint)
        if home is None and self.is_oci and "--chart-name" not in self.given:
            home = Reference.parse(self.repo)
        version = (destination.tag if destination else self.repo_revision).replace("_", "+")
        if semver.parse(version) is None:
            if destination is None:
                return self
            hint = "Helm needs a tag such as 1.2.3; write '_' for a version's '+'"
            message = f"the tag {destination.tag!r} cannot be a chart's version"
            raise InvalidInputError(
                message, at=Location("--output"), hint=hint, code="invalid-version"
            )
        return replace(
            self, chart_name=home.name if home else self.chart_name, chart_version=version
        )

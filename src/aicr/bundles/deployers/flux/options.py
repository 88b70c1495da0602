"""The options of the flux deployer."""

from typing import Annotated, Self

from msgspec.structs import replace

from aicr.bundles.deployers.deployer import deployer_option
from aicr.bundles.deployers.shared.repository import RegistryOptions
from aicr.core.kube.names import dns_label


class FluxOptions(RegistryOptions, frozen=True):
    flux_namespace: Annotated[
        str,
        deployer_option(
            "of the Flux objects; default: flux-system", "NAME", dns_label, config="flux.namespace"
        ),
    ] = "flux-system"
    flux_oci_source_name: Annotated[
        str,
        deployer_option(
            "of the OCIRepository; default: STACK-bundle",
            "NAME",
            dns_label,
            config="flux.ociSourceName",
        ),
    ] = ""

    def for_listing(self) -> Self:
        return replace(super().for_listing(), flux_oci_source_name="")

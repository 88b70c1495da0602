"""The options of the fleet deployer."""

from typing import Annotated

from aicr.bundles.deployers.deployer import deployer_option
from aicr.bundles.deployers.shared.repository import AppName, RepositoryOptions
from aicr.core.kube.names import dns_label


class FleetOptions(RepositoryOptions, frozen=True):
    app_name: AppName = ""
    fleet_namespace: Annotated[
        str,
        deployer_option(
            "the workspace; default: fleet-default", "NAME", dns_label, config="fleet.namespace"
        ),
    ] = "fleet-default"
    fleet_mode: Annotated[
        str,
        deployer_option(
            "gitrepo (default) or helmop",
            "MODE",
            choices=("gitrepo", "helmop"),
            config="fleet.mode",
        ),
    ] = "gitrepo"

    @property
    def reads_repository(self) -> bool:
        return self.fleet_mode != "helmop"

"""The options of the terraform deployer."""

from typing import Annotated

from aicr.bundles.deployers.deployer import DeployerOptions, deployer_option


class TerraformOptions(DeployerOptions, frozen=True):
    terraform_child_module: Annotated[
        bool,
        deployer_option(
            "no provider block, for use from another module", config="terraform.childModule"
        ),
    ] = False
    terraform_cluster_rollover: Annotated[
        bool,
        deployer_option(
            "replace all releases when cluster_keepers changes", config="terraform.clusterRollover"
        ),
    ] = False

"""From a stack to the files that one deployment tool needs, and back. Each has one folder."""

from aicr.bundles.deployers.argocd import ARGOCD
from aicr.bundles.deployers.argocd_helm import ARGOCD_HELM
from aicr.bundles.deployers.fleet import FLEET
from aicr.bundles.deployers.flux import FLUX
from aicr.bundles.deployers.helm import HELM
from aicr.bundles.deployers.helmfile import HELMFILE
from aicr.bundles.deployers.terraform import TERRAFORM

DEPLOYERS = {
    each.name: each for each in (HELM, HELMFILE, FLUX, ARGOCD, ARGOCD_HELM, TERRAFORM, FLEET)
}

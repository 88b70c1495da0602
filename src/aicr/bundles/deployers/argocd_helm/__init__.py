"""The argocd-helm deployer: the app of apps as a Helm chart, which takes install-time values."""

from msgspec.structs import replace

from aicr.bundles.deployers.argocd import ARGOCD
from aicr.bundles.deployers.argocd_helm.options import ArgoChartOptions
from aicr.bundles.deployers.argocd_helm.reading import read
from aicr.bundles.deployers.argocd_helm.rendering import render

ARGOCD_HELM = replace(
    ARGOCD,
    name="argocd-helm",
    render=render,
    read=read,
    options=ArgoChartOptions,
    is_chart=True,
    takes_dynamic_values=True,
)

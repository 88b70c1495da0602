"""The options of both Argo CD deployers."""

from collections.abc import Iterator
from typing import Annotated

from aicr.bundles.deployers.deployer import deployer_option
from aicr.bundles.deployers.shared.repository import AppName, RegistryOptions
from aicr.core.errors import Location, Problem
from aicr.core.kube.names import subdomain
from aicr.core.kube.quantities import parse_duration
from aicr.core.request import matching

IN_CLUSTER = "https://kubernetes.default.svc"


def _duration(text: str, at: Location) -> str:
    parse_duration(text, at)
    return text


class ArgoOptions(RegistryOptions, frozen=True):
    app_name: AppName = ""
    argocd_name_prefix: Annotated[
        str,
        deployer_option(
            "for the child Applications' names",
            "TEXT",
            matching(r"[a-z0-9][-a-z0-9]*", "a-z, 0-9 and '-'"),
            config="argocd.namePrefix",
        ),
    ] = ""
    argocd_destination_server: Annotated[
        str,
        deployer_option(
            "default: Argo CD's own cluster",
            "URL",
            matching(r"https://[^@\s]+", "an https URL"),
            config="argocd.destinationServer",
        ),
    ] = IN_CLUSTER
    argocd_project: Annotated[
        str,
        deployer_option(
            "of the child Applications; default: default",
            "NAME",
            subdomain,
            config="argocd.project",
        ),
    ] = "default"
    argocd_cascade_delete: Annotated[
        bool,
        deployer_option(
            "deleting an Application deletes what it installed", config="argocd.cascadeDelete"
        ),
    ] = False
    argocd_sync_retry_limit: Annotated[
        int | None, deployer_option("retries of a failed sync", config="argocd.syncRetry.limit")
    ] = None
    argocd_sync_retry_backoff_duration: Annotated[
        str,
        deployer_option(
            "the first pause", "DURATION", _duration, config="argocd.syncRetry.backoff.duration"
        ),
    ] = ""
    argocd_sync_retry_backoff_factor: Annotated[
        int | None,
        deployer_option(
            "what each pause is multiplied by", config="argocd.syncRetry.backoff.factor"
        ),
    ] = None
    argocd_sync_retry_backoff_max_duration: Annotated[
        str,
        deployer_option(
            "the longest pause",
            "DURATION",
            _duration,
            config="argocd.syncRetry.backoff.maxDuration",
        ),
    ] = ""

    def problems(self) -> Iterator[Problem]:
        for flag, (_, at) in self.given.items():
            if "-backoff-" in flag and self.argocd_sync_retry_limit is None:
                yield Problem("needs --argocd-sync-retry-limit", at, code="unused-option")
        if self.argocd_sync_retry_backoff_factor == 0:
            at = self.at("--argocd-sync-retry-backoff-factor")
            yield Problem("must be at least 1", at, code="invalid-count")
        first = self.argocd_sync_retry_backoff_duration
        longest = self.argocd_sync_retry_backoff_max_duration
        if first and longest and parse_duration(longest) < parse_duration(first):
            at = self.at("--argocd-sync-retry-backoff-max-duration")
            yield Problem(f"must not be below the first pause, {first}", at, code="invalid-value")

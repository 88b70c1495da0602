"""Running the validations that each component's registry entry names."""

from collections.abc import Iterator, Mapping

from aicr.catalog.criteria import normalize
from aicr.catalog.registry import BundleValidation
from aicr.errors import Problem, suggest
from aicr.recipe.model import Recipe
from aicr.stack.draft import Draft
from aicr.stack.validations import driver, nvsentinel, platforms, tuning
from aicr.stack.validations.context import Advisory, Context, Validation

VALIDATIONS: dict[str, Validation] = {
    "CheckAcceleratedSelectorMissing": tuning.accelerated_selector_missing,
    "CheckDriverOwnershipCoherence": driver.ownership_coherence,
    "CheckGB300HostKernelGranule": tuning.host_kernel_granule,
    "CheckGKETCPXOInterfacesCoherence": platforms.tcpxo_interfaces_coherence,
    "CheckHostMofedWithoutNetworkOperator": driver.host_mofed_without_network_operator,
    "CheckMariaDBOperatorOwnershipCoherence": platforms.mariadb_ownership_coherence,
    "CheckNVSentinelDriverLabelDetectable": nvsentinel.driver_label_detectable,
    "CheckNVSentinelNicHealthMonitorRequiresMetadataCollector": (
        nvsentinel.nic_monitor_requires_collector
    ),
    "CheckNVSentinelPreflightDCGMReachable": nvsentinel.preflight_dcgm_reachable,
    "CheckNVSentinelPreflightGangSchedulerRequired": nvsentinel.preflight_gang_scheduler_required,
    "CheckNVSentinelRuntimeClassCoherence": nvsentinel.runtime_class_coherence,
    "CheckNVSentinelTracingEndpointRequired": nvsentinel.tracing_endpoint_required,
    "CheckNetworkOperatorPresent": tuning.network_operator_present,
    "CheckWildcardAcceleratedToleration": tuning.wildcard_accelerated_toleration,
    "CheckWorkloadSelectorMissing": tuning.workload_selector_missing,
}


def findings(drafts: Mapping[str, Draft], recipe: Recipe) -> Iterator[tuple[bool, Problem]]:
    """Each finding, after whether it is an error."""
    for draft in drafts.values():
        for declared in draft.entry.validations:
            if _applies(declared, recipe):
                for problem in _run(declared, Context(draft, drafts, recipe)):
                    yield (
                        declared.severity == "error" and not isinstance(problem, Advisory),
                        problem,
                    )


def _applies(declared: BundleValidation, recipe: Recipe) -> bool:
    stated = recipe.criteria.stated()
    return all(
        stated.get(dimension) in {normalize(dimension, value) for value in values}
        for dimension, values in declared.conditions.items()
    )


def _run(declared: BundleValidation, context: Context) -> Iterator[Problem]:
    validation = VALIDATIONS.get(declared.function)
    if validation is None:
        message = f"{context.subject.name} asks for {declared.function}, which aicr cannot run"
        yield Problem(message, hint=suggest(declared.function, VALIDATIONS, "functions"))
        return
    for problem in validation(context):
        hint = "\n  ".join(filter(None, (problem.hint, declared.message.strip())))
        yield problem._replace(hint=hint or None)

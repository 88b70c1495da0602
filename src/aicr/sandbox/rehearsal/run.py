"""`rehearse`: from bundles and a snapshot to a sandbox, and to what happened in it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from aicr.bundles.contents import BundleContents
from aicr.bundles.reading import read_bundle, settings_of
from aicr.checks.gate_specs import is_gate
from aicr.checks.model import NotRecordedError, RenderedBundle
from aicr.checks.nodes import tunings_of
from aicr.checks.rules.gpu_operator import (
    driver_os,
    operator_refusal,
)
from aicr.checks.rules.storage import storage_class
from aicr.checks.run import RenderOptions, render_bundle
from aicr.clients.charts.store import ChartStore
from aicr.clients.kube.client import Cluster
from aicr.clients.kube.connection import Connection
from aicr.clients.oci.images import ImageStore
from aicr.cluster.capture.run import snapshot_of_api
from aicr.core.charts import RemoteChart
from aicr.core.documents.tree import lookup
from aicr.core.errors import AicrError, Problem, combined
from aicr.core.findings import Finding, has_errors
from aicr.core.progress import Progress
from aicr.core.request import Option, Request
from aicr.recipe.snapshot.inventory import Inventory, StorageClass, inventory_of
from aicr.recipe.snapshot.model import Snapshot
from aicr.sandbox.copying import copy_objects, nodes_of
from aicr.sandbox.nodes import standard_nodes
from aicr.sandbox.rehearsal import staging
from aicr.sandbox.rehearsal.gpu_nodes import chain_of, policy_of
from aicr.sandbox.rehearsal.gpu_verdict import GpuTrial, PoolVerdict
from aicr.sandbox.rehearsal.installation import Installation
from aicr.sandbox.rehearsal.outcome import Coverage, Outcome, coverage_of, outcome_of
from aicr.sandbox.rehearsal.preparation import gpu_operators_of, made_by, prepare
from aicr.sandbox.rehearsal.real_components import (
    ControllerOptions,
    RealComponents,
    real_components,
)
from aicr.sandbox.rehearsal.staging import ChartServer
from aicr.sandbox.session import Sandbox, check_platform

_DEFAULT_CLASS = StorageClass("standard", "sandbox.aicr.run/disks", True, "WaitForFirstConsumer")
_GPU_SELECTOR = ("nodeScheduling", "accelerated", "selector")


class NodeCounts(Request, frozen=True):
    gpu_nodes: Annotated[
        int, Option("with no snapshot: nodes with 8 GPUs, labelled nodeGroup=gpu; default: 2")
    ] = 2
    system_nodes: Annotated[
        int, Option("with no snapshot: nodes labelled nodeGroup=system; default: 1")
    ] = 1

    def unused_in(self, request: Request) -> Iterator[Problem]:
        snapshot = request.given.get("--snapshot")
        flags = "--gpu-nodes --system-nodes" if snapshot and snapshot.value else ""
        return self.unused(flags, "with --snapshot, which gives the nodes")


class Rehearsal(NamedTuple):
    # The last bundle that was tried: an earlier one, if that did not get through.
    bundle: RenderedBundle
    is_the_last: bool
    # Empty if its releases were installed by plain Helm.
    tool: str
    outcome: Outcome
    coverage: Coverage
    findings: list[Finding]
    simulated: list[str]
    # The components whose controllers ran.
    real: tuple[str, ...]
    gpu_pools: list[PoolVerdict]

    @property
    def passed(self) -> bool:
        return not has_errors(self.findings)


class RehearsalOptions(Request, frozen=True):
    nodes: NodeCounts = NodeCounts()
    controllers: ControllerOptions = ControllerOptions()
    render: RenderOptions = RenderOptions()


def rehearse(
    roots: Sequence[Path], options: RehearsalOptions, store: ChartStore, progress: Progress
) -> Rehearsal:
    """Installs each bundle in turn, so that a second one is an upgrade."""
    check_platform()
    render, counts, is_online = options.render, options.nodes, not options.render.charts.offline
    snapshot, contents = render.read_snapshot(), list(map(read_bundle, roots))
    catalog = render.catalog.open_for(roots[-1])
    components = dict.fromkeys(each.component for each in contents[-1].installs)
    chosen = options.controllers.chosen(components, catalog)
    images = ImageStore(options.controllers.layout, render.transport, pulls=is_online)
    _require_charts(contents, store)
    nodes = (
        nodes_of(snapshot, lookup(settings_of(roots[-1]), _GPU_SELECTOR) or {})
        if snapshot
        else standard_nodes(gpu_nodes=counts.gpu_nodes, system_nodes=counts.system_nodes)
    )
    progress.info(f"Starting a sandbox with {len(nodes)} nodes ...")
    with (
        Sandbox(nodes=nodes, progress=progress, runs_images=bool(chosen)) as sandbox,
        ChartServer(store, sandbox.folder / "charts") as charts,
    ):
        if snapshot is None:
            copy_objects(sandbox, Inventory(storage_classes=(_DEFAULT_CLASS,)))
        cluster = Connection(str(sandbox.kubeconfig)).open()
        seen = snapshot or snapshot_of_api(cluster)
        bundles = [render_bundle(each, render.catalog, store, seen) for each in roots]
        own = {(each.namespace, each.name) for bundle in contents for each in bundle.installs}
        if snapshot:
            copy_objects(sandbox, inventory_of(snapshot), leave_out=made_by(bundles))
        real = real_components(chosen, bundles, images, progress)
        gpus = prepare(sandbox, bundles, real)
        for tuning in tunings_of(bundles[-1]):
            progress.info(f"{tuning.notice} Here that is only simulated.")
        for bundle in bundles:
            progress.info(f"Installing {bundle.contents.root} ...")
            gpus.require(sandbox.simulation, chain_of(bundle))
            omissions = staging.omissions_of(bundle, real.names, downloads_allowed=is_online)
            run = Installation(sandbox, bundle, charts.repository_of, omissions)
            run.complete()
            outcome, coverage = outcome_of(run), coverage_of(bundle, run.after)
            if not outcome.passed:
                break
        pools, gpu_findings = _try_gpus(cluster, run, coverage)
        notes = _cluster_notes(snapshot, sandbox, own, is_upgrade=len(roots) > 1)
        simulated = [*notes, *_real_notes(real), *_bundle_notes(run), *sandbox.ledger.sentences()]
    findings = [
        *(_with_a_way_out(each, bundle, real) for each in outcome.findings),
        *coverage.findings,
        *_predicted_faults(bundle, real, gpu_findings),
    ]
    return Rehearsal(
        bundle,
        bundle is bundles[-1],
        run.installer.tool,
        outcome,
        coverage,
        [*gpu_findings, *findings],
        simulated,
        real.names,
        pools,
    )


def _try_gpus(
    cluster: Cluster, run: Installation, coverage: Coverage
) -> tuple[list[PoolVerdict], list[Finding]]:
    policy = policy_of(run.bundle)
    if policy is None or policy.release not in run.records | run.old_records:
        return [], []
    component = run.bundle.by_name[policy.release].install.component
    trial = GpuTrial(cluster, policy, component, chain_of(run.bundle), run.after.pods)
    return trial.run(coverage.gpu_nodes), trial.findings


def _require_charts(bundles: Sequence[BundleContents], store: ChartStore) -> None:
    failures = []
    for chart in (each.source for bundle in bundles for each in bundle.installs):
        try:
            if isinstance(chart, RemoteChart):
                store.locate(chart)
        except AicrError as error:
            hint, code = "put the chart in the folder that --charts names", "chart-unavailable"
            failures.append(type(error)(str(error), hint=hint, code=code))
    if failures:
        raise combined(failures)


def _with_a_way_out(finding: Finding, bundle: RenderedBundle, real: RealComponents) -> Finding:
    release = bundle.by_name.get(finding.release)
    if (
        finding.rule != "pod-not-ready"
        or not release
        or release.install.component not in real.names
    ):
        return finding
    flag = f"--simulate {release.install.component}"
    return finding._replace(fix=f"{finding.fix}; if only your cluster has that, give {flag}")


def _predicted_faults(
    bundle: RenderedBundle, real: RealComponents, seen: Sequence[Finding]
) -> Iterator[Finding]:
    """What `check` knows of operators that do not run here, or that say nothing of a fault."""
    custom = {str(each) for each in bundle.objects() if not each.is_built_in}
    rules = [storage_class]
    if not any(each.rule == operator_refusal.name for each in seen):
        rules += (
            [driver_os]
            if gpu_operators_of(bundle) & {*real.names}
            else [driver_os, operator_refusal]
        )
    for rule in rules:
        with suppress(NotRecordedError):
            for each in (each for each in rule.run(bundle) if each.object in custom):
                yield each._replace(rule=rule.name, message=f"predicted: {each.message}")


def _real_notes(real: RealComponents) -> Iterator[str]:
    if real.names:
        yield "Nodes and containers: only aicr's own Jobs and the controllers above were executed."
    else:
        yield "Nodes and containers: no image was run, and only aicr's own Jobs were executed."
    for name, reason in real.obstacles.items():
        yield f"The controllers of {name} did not run, as {reason}."


def _bundle_notes(run: Installation) -> Iterator[str]:
    contents = run.bundle.contents
    if not run.installer.tool:
        own = contents.deployer if contents.stack_name else "Upstream's deploy.sh"
        how = ", with its waits and its CRD policy" if contents.stack_name else ""
        yield f"{own} was not run: its releases were installed with plain Helm, in its order{how}."
    if any(map(is_gate, run.bundle.releases)):
        yield f"Gates watched for {staging.WINDOW_SECONDS} s, whatever their stability window."
    for name, omission in run.omissions.items():
        yield f"{name} is not rehearsed: {omission.reason}."
    for release in run.bundle.releases:
        if release.has_another_version and release.chart:
            yield f"{release.name}: --charts gave version {release.chart.metadata.get('version')}."
        if staging.has_other_code(release):
            yield f"{release.name} ran this aicr's Job code, which differs from the bundle's."
        if release.install.unread and not run.installer.tool:
            yield f"{release.name} was installed without {', '.join(release.install.unread)}."


def _cluster_notes(
    snapshot: Snapshot | None, sandbox: Sandbox, own: set[tuple[str, str]], *, is_upgrade: bool
) -> list[str]:
    if snapshot is None:
        return ["The cluster: plain nodes and a default storage class. --snapshot copies yours."]
    cluster, version = inventory_of(snapshot), sandbox.api.get("/version")["gitVersion"]
    notes = []
    if str(cluster.version).split(".")[:2] != version.split(".")[:2]:
        notes.append(f"Kubernetes is {version} here, and {cluster.version} in the snapshot.")
    lacking = {"storage classes": cluster.storage_classes, "existing objects": cluster.objects}
    absent = (name for name, recorded in lacking.items() if recorded is None)
    notes += (f"The snapshot records no {name}, so there were none." for name in absent)
    if not is_upgrade and any((e.namespace, e.name) in own for e in cluster.releases or ()):
        notes.append("This was a first install, but the cluster has the stack already: see --from.")
    return notes

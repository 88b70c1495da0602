"""`rehearse`: from bundles and a snapshot to a sandbox, and to what happened in it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from aicr.bundles.contents import BundleContents
from aicr.bundles.reading import read_bundle, settings_of
from aicr.checks.gate_specs import is_gate
from aicr.checks.model import NotRecordedError, RenderedBundle
from aicr.checks.nodes import tunings_of
from aicr.checks.rules.storage import storage_class
from aicr.checks.run import RenderOptions, render_bundle
from aicr.clients.charts.store import ChartStore
from aicr.clients.kube.connection import Connection
from aicr.cluster.capture.run import snapshot_of_api
from aicr.core.charts import RemoteChart
from aicr.core.documents.tree import lookup
from aicr.core.errors import AicrError, Problem, combined
from aicr.core.findings import Finding, has_errors
from aicr.core.progress import Progress
from aicr.core.request import Option, Request
from aicr.recipe.request import read_snapshot
from aicr.recipe.snapshot.inventory import Inventory, StorageClass, inventory_of
from aicr.recipe.snapshot.model import Snapshot
from aicr.sandbox.copying import copy_objects, nodes_of
from aicr.sandbox.nodes import standard_nodes
from aicr.sandbox.rehearsal import staging
from aicr.sandbox.rehearsal.installation import Installation
from aicr.sandbox.rehearsal.outcome import Coverage, Outcome, coverage_of, outcome_of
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

    @property
    def passed(self) -> bool:
        return not has_errors(self.findings)


def rehearse(
    roots: Sequence[Path],
    options: RenderOptions,
    counts: NodeCounts,
    store: ChartStore,
    progress: Progress,
) -> Rehearsal:
    """Installs each bundle in turn, so that a second one is an upgrade."""
    check_platform()
    snapshot = read_snapshot(options.snapshot, options.connection)
    contents = list(map(read_bundle, roots))
    _require_charts(contents, store)
    nodes = (
        nodes_of(snapshot, lookup(settings_of(roots[-1]), _GPU_SELECTOR) or {})
        if snapshot
        else standard_nodes(gpu_nodes=counts.gpu_nodes, system_nodes=counts.system_nodes)
    )
    label_rules = options.catalog.open_for(roots[-1]).node_label_rules()
    progress.info(f"Starting a sandbox with {len(nodes)} nodes ...")
    with (
        Sandbox(label_rules=label_rules, nodes=nodes, progress=progress) as sandbox,
        ChartServer(store, sandbox.folder / "charts") as charts,
    ):
        own = {(each.namespace, each.name) for bundle in contents for each in bundle.installs}
        copy_objects(
            sandbox,
            inventory_of(snapshot) if snapshot else Inventory(storage_classes=(_DEFAULT_CLASS,)),
            leave_out=lambda each: (each.release_namespace, each.release) in own,
        )
        seen = snapshot or snapshot_of_api(Connection(str(sandbox.kubeconfig)).open())
        bundles = [render_bundle(each, options.catalog, store, seen) for each in roots]
        for tuning in tunings_of(bundles[-1]):
            progress.info(f"{tuning.notice} Here that is only simulated.")
        for bundle in bundles:
            progress.info(f"Installing {bundle.contents.root} ...")
            omissions = staging.omissions_of(bundle, downloads_allowed=not options.charts.offline)
            run = Installation(sandbox, bundle, charts.repository_of, omissions)
            run.complete()
            outcome, coverage = outcome_of(run), coverage_of(bundle, run.after)
            if not outcome.passed:
                break
        notes = _cluster_notes(snapshot, sandbox, own, is_upgrade=len(roots) > 1)
        simulated = [*notes, *_bundle_notes(run), *sandbox.ledger.sentences()]
    findings = [*outcome.findings, *coverage.findings, *_predicted_claim_faults(bundle)]
    is_the_last = bundle is bundles[-1]
    return Rehearsal(
        bundle, is_the_last, run.installer.tool, outcome, coverage, findings, simulated
    )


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


def _predicted_claim_faults(bundle: RenderedBundle) -> Iterator[Finding]:
    """An operator would make claims from its custom resources, and here there is none."""
    custom = {str(each) for each in bundle.objects() if not each.is_built_in}
    try:
        faults = [each for each in storage_class.run(bundle) if each.object in custom]
    except NotRecordedError:
        return
    for each in faults:
        message = f"predicted, as its operator is not simulated: {each.message}"
        yield each._replace(rule=storage_class.name, message=message)


def _bundle_notes(run: Installation) -> Iterator[str]:
    contents = run.bundle.contents
    yield "Nodes and containers: no image was pulled, and only aicr's own Jobs were executed."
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

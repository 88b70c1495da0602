"""What removed releases have left in the cluster, and which of it is safe to delete."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from http import HTTPStatus

from aicr.bundles.rendering.objects import CRD
from aicr.clients.kube.client import Cluster
from aicr.clients.kube.errors import ClusterError
from aicr.clients.kube.releases import installed_releases
from aicr.cluster.pods import claims_of
from aicr.cluster.status import recorded
from aicr.cluster.status.recorded import annotated_owner, release_key
from aicr.cluster.sweep import Leftover, Sweep, deletable_kinds, preferred_versions
from aicr.cluster.undeploy.ownership import CLAIM, CLAIMS, NAMESPACES, OwnedObject
from aicr.core.kube.well_known import BUILT_IN_GROUPS
from aicr.core.text import listed
from aicr.incluster.api import Object, Resource
from aicr.incluster.workloads import PODS, dig

_THREADS = 8
_SYSTEM_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")
_IN_EVERY_NAMESPACE = (("serviceaccounts", "default"), ("configmaps", "kube-root-ca.crt"))
_MOST_OWNER_LEVELS = 8
_UNPROVED = "nothing proves that this stack made it"
# Each is judged, and deleted, after what it may contain. Other kinds come first.
_LAST = ("PersistentVolume", CRD, "Namespace")
_WEBHOOKS = {
    f"{kind}WebhookConfiguration": Resource(
        "admissionregistration.k8s.io/v1", f"{kind.lower()}webhookconfigurations", namespaced=False
    )
    for kind in ("Mutating", "Validating")
}


def leftovers_of(cluster: Cluster, made: Sequence[OwnedObject]) -> list[Leftover]:
    """Those that exist and whose release is gone, in the order of deletion."""
    releases = installed_releases(cluster)
    installed = set(map(release_key, releases))
    suppliers = {
        each.name: release_key(release)
        for release in releases
        for each in (*recorded.crds_folder_objects(release), *recorded.manifest_objects(release))
        if each.kind == CRD
    }
    doomed: set[str] = set()
    contents = Contents(cluster, lambda found: found["metadata"]["uid"] in doomed)
    leftovers = []
    for each in sorted(made, key=lambda each: (_rank(each.kind), each)):
        kind = cluster.resource(each.api_version, each.kind)
        found = kind and recorded.find(cluster, kind, each.namespace, each.name)
        if each.release in installed or not kind or not found:
            continue
        doubt = _doubt_of(each, found, suppliers)
        spared = doubt or _use_of(cluster, found, doomed) or contents.reason_to_keep(found)
        doomed.update(() if spared else (each.uid,))
        leftovers.append(Leftover.of(each.kind, kind, found, "", spared))
    return leftovers


def unproved(
    cluster: Cluster, namespaces: Collection[str], made: Sequence[OwnedObject]
) -> list[Leftover]:
    """What may be of the stack, going by where it is."""
    known = {each.uid for each in made}
    return [
        Leftover.of(name, kind, found, "", _UNPROVED)
        for name, kind, found in _nearby(cluster, namespaces)
        if found["metadata"]["uid"] not in known and not _is_managed(cluster, found)
    ]


def purge(
    cluster: Cluster, made: Sequence[OwnedObject], agreed: Sequence[Leftover], seconds: float
) -> None:
    """Each step is judged afresh, as the cluster may have changed since the user agreed."""
    deadline, uids = time.monotonic() + seconds, {each.uid for each in agreed}
    for rank in sorted({_rank(each.resource) for each in agreed}):
        due = [each for each in made if each.uid in uids and _rank(each.kind) == rank]
        targets = [each for each in leftovers_of(cluster, due) if not each.spared]
        if rank == _rank("Namespace"):
            # Under this name, a sweep tells what a terminating one waits for.
            targets = [each._replace(resource=NAMESPACES.plural) for each in targets]
        Sweep(cluster, targets).run(max(deadline - time.monotonic(), 0))


def _rank(kind: str) -> int:
    return _LAST.index(kind) if kind in _LAST else -1


def _doubt_of(owned: OwnedObject, found: Object, crd_suppliers: Mapping[str, str]) -> str:
    if found["metadata"]["uid"] != owned.uid:
        return "another object has taken its name"
    if owned.doubt:
        return owned.doubt
    if (owner := annotated_owner(found)) not in ("", owned.release):
        return f"it belongs to the release {owner}"
    if owned.kind == CRD and owned.name in crd_suppliers:
        return f"{crd_suppliers[owned.name]} supplies it too"
    return ""


def _use_of(cluster: Cluster, found: Object, doomed: Collection[str]) -> str:
    metadata = found["metadata"]
    if found["kind"] == CLAIM:
        for pod in cluster.stream(PODS.path(metadata["namespace"])):
            if metadata["name"] in claims_of(pod) and not pod["metadata"].get("deletionTimestamp"):
                return f"the pod {pod['metadata']['name']} uses it"
    elif found["kind"] == "PersistentVolume":
        if found["spec"].get("persistentVolumeReclaimPolicy") == "Delete":
            return "its provisioner deletes it, with its disk, once its claim is gone"
        bound = found["spec"].get("claimRef")
        claim = bound and cluster.find(CLAIMS.path(bound["namespace"], bound["name"]))
        if claim and claim["metadata"]["uid"] not in doomed:
            return f"the claim {bound['namespace']}/{bound['name']} stays"
    return ""


def _nearby(
    cluster: Cluster, namespaces: Collection[str]
) -> Iterator[tuple[str, Resource, Object]]:
    for name in sorted(namespaces):
        if found := cluster.find(NAMESPACES.path(name=name)):
            yield "Namespace", NAMESPACES, found
            yield from ((CLAIM, CLAIMS, e) for e in cluster.items(CLAIMS.path(name)))
    for name, kind in _WEBHOOKS.items():
        for found in cluster.stream(kind.path()):
            services = (dig(e, "clientConfig", "service") for e in found.get("webhooks") or ())
            if any(dig(each, "namespace") in namespaces for each in services):
                yield name, kind, found


def _is_managed(cluster: Cluster, found: Object) -> bool:
    """By a release that is still there."""
    namespace, _, name = annotated_owner(found).partition("/")
    path, selector = f"/api/v1/namespaces/{namespace}/secrets", f"owner=helm,name={name}"
    return bool(name) and any(cluster.stream(path, metadata_only=True, labelSelector=selector))


class Contents:
    """What would go with a Namespace or a CRD. `is_doomed` tells what is being removed anyway."""

    def __init__(self, cluster: Cluster, is_doomed: Callable[[Object], bool]) -> None:
        self._cluster, self._is_doomed = cluster, is_doomed

    def reason_to_keep(self, found: Object) -> str:
        """Why it must stay; empty if it need not."""
        name = found["metadata"]["name"]
        if found["kind"] == "Namespace" and name in _SYSTEM_NAMESPACES:
            return "it is a namespace of Kubernetes itself"
        try:
            if found["kind"] == "Namespace":
                others = self._in_namespace(name)
            elif found["kind"] == CRD:
                others = self._of_crd(found)
            else:
                return ""
        except ClusterError as error:
            return f"cannot tell what it contains: {error}"
        return f"it contains {listed(others)}" if others else ""

    @cached_property
    def _kinds(self) -> list[Resource]:
        versions = preferred_versions(self._cluster)
        return [each for version in versions for each in self._kinds_in(version) if each.namespaced]

    def _kinds_in(self, version: str) -> list[Resource]:
        try:
            return list(deletable_kinds(self._cluster, version))
        except ClusterError as error:
            # The list of groups lags behind the deletion of a group's last CRD.
            is_built_in = version.rpartition("/")[0] in BUILT_IN_GROUPS
            if error.status != HTTPStatus.NOT_FOUND or is_built_in:
                raise
            return []

    def _listed(self, kind: Resource, namespace: str) -> list[Object]:
        try:
            return list(self._cluster.stream(kind.path(namespace), metadata_only=True))
        except ClusterError as error:
            if not recorded.is_of_a_deleted_crd(self._cluster, kind, error):
                raise
            return []

    def _in_namespace(self, name: str) -> list[str]:
        with ThreadPoolExecutor(_THREADS) as pool:
            lists = pool.map(lambda kind: list(self._staying(kind, name)), self._kinds)
            return [each for found in lists for each in found]

    def _of_crd(self, crd: Object) -> list[str]:
        spec = crd["spec"]
        version = next((each["name"] for each in spec["versions"] if each["served"]), None)
        if version is None:
            return ["objects that cannot be listed, as it serves no version"]
        kind = Resource(f"{spec['group']}/{version}", spec["names"]["plural"], namespaced=False)
        return list(self._staying(kind, ""))

    def _staying(self, kind: Resource, namespace: str) -> Iterator[str]:
        for each in self._listed(kind, namespace):
            metadata = each["metadata"]
            is_derived = (kind.plural, metadata["name"]) in _IN_EVERY_NAMESPACE or dig(
                metadata, "labels", "endpoints.kubernetes.io/managed-by"
            )
            if not (is_derived or self._will_go(each, _MOST_OWNER_LEVELS)):
                home = "" if namespace else metadata.get("namespace")
                yield f"{kind.plural} {'/'.join(filter(None, (home, metadata['name'])))}"

    def _will_go(self, found: Object, depth: int) -> bool:
        """The garbage collector takes what has lost all its owners."""
        metadata = found["metadata"]
        owners = metadata.get("ownerReferences") or ()
        namespace = metadata.get("namespace", "")
        fates = (self._owner_will_go(each, namespace, depth) for each in owners)
        return self._is_doomed(found) or (bool(owners and depth) and all(fates))

    def _owner_will_go(self, reference: Object, namespace: str, depth: int) -> bool:
        kind = self._cluster.resource(reference["apiVersion"], reference["kind"])
        if kind is None:
            return False
        owner = recorded.find(self._cluster, kind, namespace, reference["name"])
        is_gone = owner is None or owner["metadata"]["uid"] != reference["uid"]
        return is_gone or (owner is not None and self._will_go(owner, depth - 1))

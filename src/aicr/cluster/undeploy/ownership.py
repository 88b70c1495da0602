"""Which of the objects that an uninstall leaves were made by a release, as its record shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import msgspec

from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.bundles.stack.model import STACK_LABEL
from aicr.clients.kube.client import Cluster
from aicr.clients.kube.releases import InstalledRelease
from aicr.cluster.status import recorded
from aicr.cluster.status.recorded import annotated_owner, release_key
from aicr.cluster.sweep import created
from aicr.core.errors import AicrError
from aicr.core.kube import names
from aicr.core.kube.well_known import HOOK_ANNOTATION, RESOURCE_POLICY_ANNOTATION
from aicr.incluster.api import Object, Resource
from aicr.incluster.workloads import dig, labels

CLAIM = "PersistentVolumeClaim"
NAMESPACES = Resource("v1", "namespaces", namespaced=False)
CLAIMS = Resource("v1", "persistentvolumeclaims", namespaced=True)
VOLUMES = Resource("v1", "persistentvolumes", namespaced=False)

# install.sh applies CRDs, waits for them and makes a chart's own namespace before Helm starts.
_LEAD_TIME = timedelta(minutes=2)
# Like the scripts' Leases, it is in the one namespace that always exists.
_CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"


class OwnedObject(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    # NAMESPACE/NAME.
    release: str
    # Why the release may not have made it. Empty if it did.
    doubt: str = ""


class OwnershipCheck:
    """For one release. `other_releases` are those outside its stack."""

    def __init__(
        self,
        cluster: Cluster,
        release: InstalledRelease,
        other_releases: Sequence[InstalledRelease],
    ) -> None:
        self._cluster, self._release, self._other_releases = cluster, release, other_releases

    def survivors(self) -> Iterator[OwnedObject]:
        """What will still exist once the release is uninstalled."""
        release = self._release
        if home := self._cluster.find(NAMESPACES.path(name=release.namespace)):
            yield self._owned(home, self.doubt_of(home))
        kept = (each for each in self.objects if each.annotation(RESOURCE_POLICY_ANNOTATION))
        for each in (*kept, *recorded.crds_folder_objects(release)):
            if found := recorded.live(self._cluster, each):
                yield self._owned(found, self.doubt_of(found))
                yield from self._volume(found)
        for each in recorded.hook_objects(release):
            if found := recorded.live(self._cluster, each):
                is_a_hook = HOOK_ANNOTATION in (dig(found, "metadata", "annotations") or {})
                doubt = self.doubt_of(found) if is_a_hook else "it has no hook annotation"
                yield self._owned(found, doubt)
        for each in self.objects:
            if each.kind == "StatefulSet" and each.is_built_in:
                yield from self._claims(each)
            elif each.kind == CLAIM and (claim := recorded.live(self._cluster, each)):
                yield from self._volume(claim)

    @cached_property
    def objects(self) -> list[Rendered]:
        return recorded.manifest_objects(self._release)

    def doubt_of(self, found: Object) -> str:
        """Helm adopts what it finds, so its marks prove only who has an object now."""
        owner = annotated_owner(found)
        if owner not in ("", release_key(self._release)):
            return f"it belongs to the release {owner}"
        is_early = found["kind"] == CRD or (found["kind"] == "Namespace" and bool(owner))
        if self._is_older(found, _LEAD_TIME if is_early else timedelta()):
            return "it is older than the release"
        if creator := _other_creator(found):
            return f"it was supplied by {creator}"
        if found["kind"] == CRD and not owner:
            for each in self._other_releases:
                has_subcharts = each.stored_chart["metadata"].get("dependencies")
                if has_subcharts and abs(_first_deployed(each) - created(found)) < _LEAD_TIME:
                    return f"a subchart of {release_key(each)} may have supplied it"
        return ""

    def _is_older(self, found: Object, lead: timedelta = timedelta()) -> bool:
        return created(found) < _first_deployed(self._release) - lead

    def _claims(self, owner: Rendered) -> Iterator[OwnedObject]:
        templates = owner.get("spec", "volumeClaimTemplates", default=())
        stems = [re.escape(f"{dig(each, 'metadata', 'name')}-{owner.name}") for each in templates]
        selector = owner.get("spec", "selector", "matchLabels", default={})
        for each in self._cluster.items(CLAIMS.path(owner.namespace)) if stems else ():
            if re.fullmatch(f"({'|'.join(stems)})-[0-9]+", each["metadata"]["name"]):
                claim = each | {"apiVersion": "v1", "kind": CLAIM}
                is_its = selector.items() <= labels(claim).items()
                is_its &= not self._is_older(claim)
                yield self._owned(claim, "" if is_its else "its StatefulSet did not make it")
                yield from self._volume(claim)

    def _volume(self, claim: Object) -> Iterator[OwnedObject]:
        name = claim["kind"] == CLAIM and claim["spec"].get("volumeName")
        if name and (volume := self._cluster.find(VOLUMES.path(name=name))):
            # A provisioner names a volume after the UID of its claim.
            is_its = name.endswith(claim["metadata"]["uid"]) and not self._is_older(claim)
            yield self._owned(volume, "" if is_its else "it was not provisioned for the release")

    def _owned(self, found: Object, doubt: str) -> OwnedObject:
        metadata = found["metadata"]
        place = (metadata.get("namespace", ""), metadata["name"], metadata["uid"])
        return OwnedObject(
            found["apiVersion"], found["kind"], *place, release_key(self._release), doubt
        )


def _first_deployed(release: InstalledRelease) -> datetime:
    """The API server keeps whole seconds."""
    return datetime.fromisoformat(release.first_deployed).replace(microsecond=0)


def _other_creator(found: Object) -> str:
    """Whoever else manages a field that the creator of a Namespace or a CRD must have set."""
    path = {
        CRD: ("f:spec", "f:group"),
        "Namespace": ("f:metadata", "f:labels", "f:kubernetes.io/metadata.name"),
    }.get(found["kind"])
    if path is None:
        return ""
    entries = found["metadata"].get("managedFields") or ()
    creators = {each["manager"] for each in entries if dig(each, "fieldsV1", *path) is not None}
    is_helms = any(each["manager"] == "helm" for each in entries)
    return min(creators - {"helm"}, default="" if is_helms else "someone other than Helm")


class OwnershipRecord:
    """A ConfigMap that keeps the proof of ownership once Helm's records are gone."""

    def __init__(self, cluster: Cluster, stack: str) -> None:
        self._cluster, self._stack = cluster, stack
        self.name = names.shorten(f"aicr-leftovers-{stack}")
        self._path = f"{_CONFIG_MAPS}/{self.name}"

    def read(self) -> list[OwnedObject]:
        found = self._cluster.find(self._path)
        if not found:
            return []
        try:
            return msgspec.json.decode(found["data"]["made"], type=list[OwnedObject])
        except (KeyError, msgspec.DecodeError):
            message = f"the ConfigMap default/{self.name} is not in aicr's format"
            raise AicrError(message, hint="delete or rename it, and run this again") from None

    def write(self, entries: Iterable[OwnedObject]) -> None:
        """With no entry, the ConfigMap is deleted."""
        if not (made := list(entries)):
            self._cluster.delete(self._path)
            return
        data = {"made": msgspec.json.encode(made).decode()}
        if self._cluster.find(self._path):
            self._cluster.send("PATCH", self._path, {"data": data})
        else:
            metadata = {"name": self.name, "labels": {STACK_LABEL: self._stack}}
            self._cluster.send("POST", _CONFIG_MAPS, {"metadata": metadata, "data": data})

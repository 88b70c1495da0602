"""Volume claims find their storage class, and the cluster keeps one default class."""

from collections.abc import Iterator
from typing import Any

from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.bundles.stack.storage import HANDS_ON_DEFAULT
from aicr.checks.model import NotRecordedError, RenderedBundle, finding, rule
from aicr.core.documents.tree import Tree, lookup
from aicr.core.errors import suggest
from aicr.core.findings import Finding
from aicr.core.kube.well_known import DEFAULT_CLASS_ANNOTATION, DEFAULT_CLASS_ANNOTATIONS
from aicr.core.text import listed

_CLAIM_KEYS = ("volumeClaimTemplate", "volumeClaimTemplates")


@rule("default-storage-class", "The cluster's default storage class changes", needs="snapshot")
def default_storage_class(bundle: RenderedBundle) -> Iterator[Finding]:
    own = list(bundle.objects("StorageClass"))
    marked = [each for each in own if _is_default(each)]
    if bundle.cluster is None or bundle.cluster.storage_classes is None:
        if marked:
            raise NotRecordedError("the storage classes")
        return
    before = {each.name for each in bundle.cluster.storage_classes if each.is_default}
    after = before - {each.name for each in own} | {each.name for each in marked}
    for found in marked:
        if others := sorted(after - {found.name}):
            yield finding(
                found,
                f"{found.name} would be a second default storage class, beside {listed(others)}, "
                "and other workloads' new claims would use it",
                f"remove the annotation {DEFAULT_CLASS_ANNOTATION} from all but one",
                code="second-default",
            )
    # The copy is made by a template's `lookup`, which finds nothing under Argo CD.
    has_lookup = bundle.contents.deployer.keeps_helm_records
    for found in (each for each in own if each.name in before and not after):
        if has_lookup and found.annotation(HANDS_ON_DEFAULT) == "true":
            continue
        yield finding(
            found,
            f"{found.name} would stop being the cluster's only default storage class, so new "
            "claims that name no class would stay Pending",
            "make another class the default first, or keep this one the default: for the EBS "
            "driver's class, make the recipe with --snapshot, or bundle with "
            "--set aws-ebs-csi-driver:defaultStorageClass.enabled=true",
            code="no-default-left",
        )


@rule("storage-class", "A volume claim needs a storage class that does not exist", needs="snapshot")
def storage_class(bundle: RenderedBundle) -> Iterator[Finding]:
    wanted = [(each, name) for each in bundle.objects() for name in _classes_wanted(each)]
    if not wanted:
        return
    if bundle.cluster is None or bundle.cluster.storage_classes is None:
        raise NotRecordedError("the storage classes")
    classes = {each.name: each.is_default for each in bundle.cluster.storage_classes}
    classes |= {each.name: _is_default(each) for each in bundle.objects("StorageClass")}
    for found, name in wanted:
        known = suggest(name or "", classes, "storage classes")
        fix = f"create the storage class, or bundle with --storage-class; {known}"
        if name is None and not any(classes.values()):
            message = "a volume claim names no storage class, and the cluster has no default class"
            yield finding(found, message, fix, code="no-default-class")
        elif name is not None and name not in classes:
            message = f"a volume claim needs the storage class {name}, which is not in the cluster"
            yield finding(found, message, fix, code="unknown-class")


def _is_default(found: Rendered) -> bool:
    return "true" in map(found.annotation, DEFAULT_CLASS_ANNOTATIONS)


def _classes_wanted(found: Rendered) -> Iterator[str | None]:
    """None for the default class. Operators' resources embed claims in the same form."""
    if found.kind == "PersistentVolumeClaim":
        yield from _class_of(found.value)
    elif found.kind not in (CRD, "PersistentVolume", "StorageClass"):
        yield from _embedded_classes(found.get("spec"))


def _class_of(claim: Tree) -> Iterator[str | None]:
    spec = lookup(claim, ("spec",), claim)
    # An empty class, like a named volume, asks for a volume that was made by hand.
    if isinstance(spec, dict) and spec and not spec.get("volumeName"):
        name = spec.get("storageClassName")
        yield from [None] if name is None else filter(None, [str(name)])


def _embedded_classes(value: Any) -> Iterator[str | None]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if key == "storageClassName" and item:
            yield str(item)
            continue
        for each in item if isinstance(item, list) else [item]:
            yield from _class_of(each) if key in _CLAIM_KEYS else _embedded_classes(each)

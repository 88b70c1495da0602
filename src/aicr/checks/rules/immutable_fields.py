"""Upgrades from the previous bundle that the API server will refuse."""

import re
from collections.abc import Iterator

from aicr.bundles.rendering.hook_runs import is_hook
from aicr.bundles.rendering.objects import CRD, Rendered
from aicr.checks.immutability import changed_immutable_fields
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.core.findings import Finding

_UNREPEATABLE = re.compile(
    rb"\{\{[^}]*\b(rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|htpasswd|bcrypt|lookup)\b"
)
_FIXES = {
    "spec.versions": "keep the old stored version until its objects are migrated and it has left "
    "status.storedVersions",
    CRD: "keep the old value; deleting a CRD deletes every object of its kind",
    "PersistentVolumeClaim": "keep the old value, or move the data to a claim of another name",
    "StatefulSet": "keep the old value, or first run kubectl delete --cascade=orphan on it",
    "Job": "put a version or hash in the Job's name, make it a hook, or delete it first",
}


@rule("immutable-field", "An upgrade changes an immutable field", needs="previous")
def immutable_field(bundle: RenderedBundle) -> Iterator[Finding]:
    deployer = bundle.contents.deployer
    earlier = bundle.previous.objects() if bundle.previous else ()
    before = {each.identity: each for each in earlier if each.name and not is_hook(each, deployer)}
    for new in bundle.objects():
        old = before.get(new.identity)
        fields = changed_immutable_fields(old, new, deployer) if old else []
        template = f"templates/{new.source.rpartition('/templates/')[2]}"
        if "data" in fields and _is_generated(bundle, new, template):
            fields.remove("data")
        if old is None or not fields:
            continue
        change = f"{', '.join(fields)} differs from the previous bundle"
        if fields == ["spec.versions"]:
            change = "spec.versions no longer has the stored version of the previous bundle"
        doubt = _doubt(bundle, old, new, fields)
        usual = _FIXES.get(new.kind, "keep the old value, or delete the object before upgrading")
        message = f"{change}, and the API server rejects that update{doubt}"
        yield finding(new, message, _FIXES.get(fields[0], usual), "warning" if doubt else "error")


def _doubt(bundle: RenderedBundle, old: Rendered, new: Rendered, fields: list[str]) -> str:
    if old.kind == "Job" and old.get("spec", "ttlSecondsAfterFinished") is not None:
        return ", unless the old Job's TTL has passed"
    if new.is_in_crds_folder and not bundle.contents.deployer.upgrades_crds:
        return "; Helm leaves crds/ alone, but a component that owns its CRDs applies them"
    if fields == ["data"] and new.kind == "Secret" and _is_generated(bundle, new, ".tpl"):
        return ", unless a helper of the chart keeps the cluster's value"
    return ""


def _is_generated(bundle: RenderedBundle, found: Rendered, ending: str) -> bool:
    """Whether such a file of its chart draws values at random, or reads them from the cluster."""
    chart = bundle.by_name[found.release].chart
    files = chart.all_files() if chart else ()
    return any(_UNREPEATABLE.search(text) for name, text in files if name.endswith(ending))

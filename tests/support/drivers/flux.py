"""Flux's controllers are not run. This reads HelmReleases as helm-controller's manual says."""

from aicr.core.documents import reader
from aicr.core.documents.tree import merge
from support.commands import load
from support.drivers import Install

MECHANISM = ("aicrStamp", "aicrChart", "aicrChartVersion")


def without_mechanism(installs):
    return {
        name: each._replace(values={k: v for k, v in each.values.items() if k not in MECHANISM})
        for name, each in installs.items()
    }


def installs_of(objects, repository_root):
    named = {(each["kind"], each["metadata"]["name"]): each for each in objects}
    installs = {}
    for spec in (each["spec"] for each in objects if each["kind"] == "HelmRelease"):
        chart = spec["chart"]["spec"]
        source = named[chart["sourceRef"]["kind"], chart["sourceRef"]["name"]]
        if source["kind"] == "GitRepository":
            place = repository_root / chart["chart"]
        else:
            place = (source["spec"]["url"], chart["chart"], chart["version"])
        values = {}
        for ref in spec.get("valuesFrom", ()):
            text = named[ref["kind"], ref["name"]]["data"][ref["valuesKey"]]
            values = merge(values, reader.read(text, ref["name"]).value or {})
        assert spec["storageNamespace"] == spec["targetNamespace"]
        values = merge(values, spec.get("values", {}))
        installs[spec["releaseName"]] = Install(spec["targetNamespace"], place, values)
    return installs


def listed_objects(root):
    return [load(root / path) for path in load(root / "kustomization.yaml")["resources"]]


def read(root, _helm):
    return without_mechanism(installs_of(listed_objects(root), root))

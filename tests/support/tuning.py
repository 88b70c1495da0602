"""Stock bundles' node tuning, rendered by Helm."""

import json
import subprocess
from pathlib import Path

import yaml

from support.commands import aicr, bundled

COMPONENT = "nodewright-customizations"
CRITERIA = {
    "eks": ("--service=eks", "--accelerator=h100", "--intent=training"),
    "aks": ("--service=aks", "--accelerator=h100", "--intent=training"),
    "gke": ("--service=gke", "--accelerator=b200", "--os=cos", "--intent=inference"),
    "generic": ("--service=generic", "--accelerator=gb300", "--os=ubuntu", "--intent=training"),
    "oke": ("--service=oke", "--accelerator=gb300", "--os=ubuntu", "--intent=training"),
}
SKYHOOK_SPECS = yaml.safe_load(
    (Path(__file__).parents[1] / "tuning/skyhook_specs.yaml").read_text()
)


def setting(text):
    return f"--set={COMPONENT}:{text}"


def template(helm, chart, *arguments):
    command = [helm, "template", chart, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rendered(helm, bundle, release=COMPONENT):
    """By kind."""
    done = template(helm, bundle.folder(release), "--namespace=nodewright")
    assert done.returncode == 0, done.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(done.stdout) if each}


def tuning_alone(folder, *flags, after=None):
    """The stock EKS bundle's tuning, with no other component than `after`."""
    recipe = aicr("recipe", *CRITERIA["eks"]).data()
    (ref,) = (each for each in recipe["componentRefs"] if each["name"] == COMPONENT)
    refs = [after] if after else []
    refs.append(ref | {"dependencyRefs": [each["name"] for each in refs]})
    recipe |= {"componentRefs": refs, "deploymentOrder": [each["name"] for each in refs]}
    (folder / "recipe.json").write_text(json.dumps(recipe))
    return bundled(folder / "bundle", "-r", folder / "recipe.json", "--gate-window=1s", *flags)

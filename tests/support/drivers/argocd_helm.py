import subprocess

from aicr.core.documents import reader
from support.drivers import argocd


class Driver(argocd.Driver):
    limits = {}


def template(root, helm, *flags):
    return subprocess.run([helm, "template", root, *flags], capture_output=True, text=True)


def objects(root, helm, *flags):
    done = template(root, helm, *flags)
    assert done.returncode == 0, done.stderr
    return [each.value for each in reader.read_all(done.stdout, "rendered") if each.value]

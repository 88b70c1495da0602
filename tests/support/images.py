"""Container images: small ones for a test, the tests' own controller, and other people's."""

import functools
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from aicr.clients.oci import artifacts
from aicr.clients.oci.artifacts import MANIFEST, Artifact, Manifest
from aicr.clients.oci.images import ARCHITECTURE, ImageStore
from aicr.clients.oci.layouts import LayoutFolder
from aicr.clients.oci.references import Transport

CONTROLLER = "example.com/tests/controller:1"
NO_IMAGES = "AICR_TEST_IMAGES does not name an OCI layout with"

_PROGRAM = Path(__file__).with_name("small_controller.py")
_LIST_FILES = """
import encodings.idna, runpy, sys
runpy.run_path(sys.argv[1])
keys = ("__file__", "__cached__")
print(*(getattr(each, key, None) or "" for each in sys.modules.values() for key in keys))
print(*(line.split()[-1] for line in open("/proc/self/maps") if ".so" in line))
"""


def layer(*entries):
    """Each is (path, bytes), or (path, a tarfile type, a link's target)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, *rest in entries:
            member = tarfile.TarInfo(name)
            member.mode = 0o4755
            if len(rest) == 1:
                member.size = len(rest[0])
            else:
                member.type, member.linkname = rest
            archive.addfile(member, io.BytesIO(rest[0]) if member.size else None)
    return buffer.getvalue()


def image(*layers, architecture=ARCHITECTURE, **defaults):
    config = json.dumps({"os": "linux", "architecture": architecture, "config": defaults}).encode()
    described = (artifacts.describe("application/vnd.oci.image.layer.v1.tar", e) for e in layers)
    about = artifacts.describe("application/vnd.oci.image.config.v1+json", config)
    manifest = Manifest(2, about, tuple(described), MANIFEST)
    return Artifact(artifacts.encode(manifest), (config, *layers))


@functools.cache
def controller_image():
    """small_controller.py, with as much of this machine's Python as it loads."""
    python = os.path.realpath(sys._base_executable)
    loaded = subprocess.check_output([python, "-I", "-S", "-c", _LIST_FILES, _PROGRAM], text=True)
    linked = subprocess.check_output(["ldd", python, *(e for e in loaded.split() if ".so" in e)])
    paths = {python, *loaded.split(), *linked.decode().split()}
    files = [(e, Path(e).read_bytes()) for e in sorted(paths) if e[0] == "/" and Path(e).is_file()]
    own = [("controller.py", _PROGRAM.read_bytes()), ("var/run", tarfile.SYMTYPE, "/run")]
    entrypoint = [python, "-I", "-S", "-u", "/controller.py"]
    return image(layer(*files), layer(*own), Entrypoint=entrypoint, Env=["OF_IMAGE=1"])


def layout_with(folder, images):
    for name, each in images.items():
        LayoutFolder(folder).put(each, name)
    return folder


def real_images(*names):
    """The layout that has them all. Otherwise the test is skipped."""
    folder = os.environ.get("AICR_TEST_IMAGES")
    if not folder or not LayoutFolder(Path(folder)).digests_by_name().keys() >= set(names):
        pytest.skip(f"{NO_IMAGES} {', '.join(names)}")
    return Path(folder)


def local_store(layout):
    return ImageStore(layout, Transport(), pulls=False)

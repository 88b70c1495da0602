"""A real registry on loopback: Debian's docker-registry.

with Registry(password=True) as registry:
    monkeypatch.setenv("DOCKER_CONFIG", str(registry.docker_config))
    aicr("bundle", "-o", f"oci://{registry.host}/stack:v1", *registry.flags)
"""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from aicr.clients.oci import artifacts, client
from aicr.clients.oci.references import Reference, Transport
from aicr.sandbox import credentials
from support.waiting import eventually

USERNAME = "tester"
PASSWORD = "open sesame, 4ever:$x"
# The registry takes only bcrypt, which the standard library lacks. This is PASSWORD at cost 4.
_HASH = "$2b$04$N4.JJPcssFGHd4e5W9oDWORBVWkwkfKf5aR9N.UhzqUatZnsWwz4u"
# Found before any test narrows PATH, which would turn that test into a skip.
_PROGRAM = shutil.which("docker-registry")


def push_files(files, target, transport, *, artifact_type):
    """Returns the digest."""
    return client.put(artifacts.of_files(files, artifact_type), target, transport)


def docker_config(folder, host, username=USERNAME, password=PASSWORD):
    """A folder for DOCKER_CONFIG, as `docker login` leaves it."""
    auth = base64.b64encode(f"{username}:{password}".encode()).decode()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"auths": {host: {"auth": auth}}}))
    return folder


class Registry:
    """Once entered it has `host`, `docker_config`, `storage` and, with TLS, `certificate`."""

    def __init__(self, *, password=False, tls=False):
        self.password, self.tls = password, tls
        self.transport = Transport(plain_http=not tls, insecure_tls=tls)
        self.flags = ("--insecure-tls" if tls else "--plain-http",)

    def __enter__(self):
        if not _PROGRAM:
            pytest.skip("docker-registry is not installed; Debian has a package of that name")
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="registry-")))
            self.storage, self.log = folder / "storage", folder / "log"
            (folder / "config.yml").write_text(json.dumps(self._settings(folder)))
            # It reads any REGISTRY_* variable as a setting.
            environment = {k: v for k, v in os.environ.items() if not k.startswith("REGISTRY_")}
            with self.log.open("wb") as log:
                self._process = subprocess.Popen(
                    [_PROGRAM, "serve", folder / "config.yml"],
                    stdout=log,
                    stderr=log,
                    env=environment,
                )
            stack.callback(self.stop)
            self.host = eventually(self._listening)
            self.docker_config = docker_config(folder / "docker", self.host)
            self._clean_ups = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._clean_ups.close()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def reference(self, path):
        return Reference.parse(f"oci://{self.host}/{path}")

    def blob_file(self, digest):
        hexadecimal = digest.removeprefix("sha256:")
        blobs = self.storage / "docker/registry/v2/blobs/sha256"
        return blobs / hexadecimal[:2] / hexadecimal / "data"

    def _settings(self, folder):
        settings = {
            "version": "0.1",
            "log": {"level": "info"},
            "storage": {"filesystem": {"rootdirectory": str(self.storage)}},
            "http": {"addr": "127.0.0.1:0", "secret": "tests", "relativeurls": True},
        }
        if self.password:
            (folder / "htpasswd").write_text(f"{USERNAME}:{_HASH}\n")
            settings["auth"] = {"htpasswd": {"realm": "tests", "path": str(folder / "htpasswd")}}
        if self.tls:
            made = credentials.create(folder)
            self.certificate = made.certificate
            settings["http"]["tls"] = {"certificate": str(made.certificate), "key": str(made.key)}
        return settings

    def _listening(self):
        text = self.log.read_text()
        assert self._process.poll() is None, text
        found = re.search(r"listening on (127\.0\.0\.1:\d+)[\",]", text)
        return found and found[1]

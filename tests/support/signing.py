"""Key pairs made by real cosign."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from aicr.clients import programs
from aicr.clients.signing.sign import Signer
from aicr.clients.signing.verify import Policy


class KeyPair(NamedTuple):
    private: Path
    public: Path
    password: str

    @property
    def signer(self):
        return Signer(key=str(self.private), password=self.password)

    @property
    def policy(self):
        return Policy(key=str(self.public), ignore_tlog=True)

    @property
    def signing_flags(self):
        return ("--signing-key", self.private)

    @property
    def verifying_flags(self):
        return ("--key", self.public, "--insecure-ignore-tlog")


def cosign(*arguments, password=""):
    """Stock cosign. Its proxy is a closed port, so it reaches nothing beyond loopback."""
    variables = {"COSIGN_PASSWORD": password, "HTTPS_PROXY": "http://127.0.0.1:1", "NO_PROXY": ""}
    command = [programs.find("cosign"), *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="aicr-test-keys-")


def key_pair(name="ours", password=""):
    """The same pair for the same name. With no password, COSIGN_PASSWORD can stay unset."""
    # A cache tells a default that is left out from one that is spelt out.
    return _generated(name, password)


@functools.cache
def _generated(name, password):
    prefix = Path(_folder().name) / name
    made = cosign("generate-key-pair", "--output-key-prefix", prefix, password=password)
    assert made.returncode == 0, made.stderr
    return KeyPair(prefix.with_suffix(".key"), prefix.with_suffix(".pub"), password)

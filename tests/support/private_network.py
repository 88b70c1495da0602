"""Runs pytest in a network namespace that holds only loopback: `python -m support.private_network`.

Argo CD's controller binds its metrics port on every interface, and has no flag for the address.
"""

import fcntl
import os
import socket
import struct
import sys

from aicr.clients import programs
from aicr.sandbox import control_plane

REASON = "Argo CD listens on all interfaces, so it runs only under `make test-argocd`"

# Once their modules are loaded, the kernel puts these in every namespace, down and unaddressed.
_FALLBACK_TUNNELS = {"tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip6tnl0", "ip6gre0"}
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_INSIDE = "--inside"


def is_private():
    return {name for _, name in socket.if_nameindex()} - _FALLBACK_TUNNELS == {"lo"}


def _enter(arguments):
    """Nothing can be downloaded inside."""
    for name in ("argocd", "redis-server", "helm3", "helm4"):
        programs.pinned(name)
    for name in (*control_plane.PROGRAMS, "kubectl", "helm", "bwrap"):
        programs.find(name)
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    os.execvp(unshare[0], [*unshare, sys.executable, "-m", __spec__.name, _INSIDE, *arguments])


def _run_pytest(arguments):
    if not is_private():
        sys.exit("the new network namespace holds more than loopback")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.execv(sys.executable, [sys.executable, "-m", "pytest", "-m", "argocd", *arguments])


if __name__ == "__main__":
    if sys.argv[1:2] == [_INSIDE]:
        _run_pytest(sys.argv[2:])
    _enter(sys.argv[1:])

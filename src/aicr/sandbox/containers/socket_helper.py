"""Makes sockets in a container's network, for aicr outside of it. It runs as a script of its own.

Only a process with one thread can enter a user namespace. A socket stays in the network where it
was made, whoever holds it. Standard input is a socket, on which each byte asks for one more.
"""

import ctypes
import fcntl
import os
import socket
import sys

_NS_GET_USERNS = 0xB701


def main(pid: str) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    libc = ctypes.CDLL(None, use_errno=True)
    for namespace in (fcntl.ioctl(network, _NS_GET_USERNS), network):
        if libc.setns(namespace, 0):
            sys.exit(f"cannot enter the container's network: {os.strerror(ctypes.get_errno())}")
    owner = socket.socket(fileno=sys.stdin.fileno())
    while owner.recv(1):
        with socket.socket() as made:
            socket.send_fds(owner, [b"."], [made.fileno()])


if __name__ == "__main__":
    main(sys.argv[1])

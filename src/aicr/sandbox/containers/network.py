"""A container's network. It has only loopback, and on that only what aicr relays."""

import errno
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from aicr.sandbox.api import LOOPBACK
from aicr.sandbox.containers import socket_helper

Address = tuple[str, int]
# Raises OSError where there is no way to that address.
Dial = Callable[[Address], socket.socket]

_IP_FREEBIND = 15


class PodNetwork:
    """Any thread may call. Once it is closed, or the container is gone, calls raise OSError."""

    def __init__(self, pid: int, process_group: int, log: IO[bytes]) -> None:
        self._helper_line, theirs = socket.socketpair()
        with theirs:
            self._helper = subprocess.Popen(
                [sys.executable, "-I", "-S", socket_helper.__file__, str(pid)],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                process_group=process_group,
            )
        self._lock = threading.Lock()
        self._listeners: dict[Address, socket.socket] = {}

    def connect(self, port: int, seconds: float | None = None) -> socket.socket:
        connection = self._new_socket()
        try:
            connection.settimeout(seconds)
            connection.connect((LOOPBACK, port))
        except OSError:
            connection.close()
            raise
        return connection

    def forward(self, address: Address, dial: Dial) -> None:
        """From now on, what the container sends to that address is relayed."""
        if address in self._listeners:
            return
        listener = self._listeners[address] = self._new_socket()
        # bubblewrap may not have brought loopback up yet.
        listener.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)
        try:
            listener.bind(address)
        except OSError as error:
            # The container has taken the port for itself, without declaring it.
            if error.errno == errno.EADDRINUSE:
                return
            raise
        listener.listen()
        _in_background(_accept_all, listener, address, dial)

    def close(self) -> None:
        for listener in self._listeners.values():
            # Unlike close, this wakes the thread that waits in accept.
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        self._helper.kill()
        self._helper.wait()
        with self._lock:
            self._helper_line.close()

    def _new_socket(self) -> socket.socket:
        with self._lock:
            self._helper_line.sendall(b".")
            descriptors = socket.recv_fds(self._helper_line, 1, 1)[1]
        if not descriptors:
            raise ConnectionError("the container's network cannot be entered")
        made = socket.socket(fileno=descriptors[0])
        made.set_inheritable(False)
        return made


def relay(near: socket.socket, far: socket.socket) -> None:
    """Until both sides are done. It closes them."""
    with near, far:
        back = _in_background(_copy, far, near)
        _copy(near, far)
        back.join()


def _accept_all(listener: socket.socket, address: Address, dial: Dial) -> None:
    def serve(connection: socket.socket) -> None:
        with connection, suppress(OSError):
            relay(connection, dial(address))

    with suppress(OSError):
        while True:
            _in_background(serve, listener.accept()[0])


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        if target.family == socket.AF_INET:
            # Or each small request would wait for a delayed acknowledgement.
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(2**16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _in_background(task: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=task, args=arguments, name="aicr-relay", daemon=True)
    thread.start()
    return thread

"""HTTP and SOCKS5 proxies on loopback. Whatever host is asked for, they connect to loopback."""

import base64
import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, scheme, login=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Socks if scheme == "socks5" else _Http)
        self.login, self.port = login, self.server_address[1]
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        # The host of each connection that was let through.
        self.hosts = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_error):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.StreamRequestHandler):
    rbufsize = 0

    def relay(self, host, port, *, answer=b"", first=b""):
        self.server.hosts.append(host)
        with socket.create_connection(("127.0.0.1", port)) as target, contextlib.suppress(OSError):
            self.request.sendall(answer)
            target.sendall(first)
            peers = {self.request: target, target: self.request}
            while True:
                for source in select.select(list(peers), [], [])[0]:
                    if not (data := source.recv(2**16)):
                        return
                    peers[source].sendall(data)


class _Http(_Relay):
    def handle(self):
        method, target, version = self.rfile.readline().decode().split()
        lines = list(iter(lambda: self.rfile.readline().rstrip(), b""))
        login = self.server.login and base64.b64encode(":".join(self.server.login).encode())
        if login and b"Proxy-Authorization: Basic " + login not in lines:
            self.wfile.write(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        elif method == "CONNECT":
            url = urlsplit(f"//{target}")
            self.relay(url.hostname, url.port, answer=b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            url = urlsplit(target)
            head = f"{method} {url.path}?{url.query} {version}".encode()
            self.relay(url.hostname, url.port, first=b"\r\n".join([head, *lines, b"\r\n"]))


class _Socks(_Relay):
    """RFC 1928 and 1929."""

    def handle(self):
        read, login = self.rfile.read, self.server.login

        def counted():
            return read(read(1)[0])

        read(1)
        method = 2 if login else 0
        if method not in counted():
            self.wfile.write(b"\5\xff")
            return
        self.wfile.write(bytes([5, method]))
        if login:
            read(1)
            is_right = (counted().decode(), counted().decode()) == login
            self.wfile.write(bytes([1, not is_right]))
            if not is_right:
                return
        is_name = read(4)[3] == 3
        host = counted().decode() if is_name else socket.inet_ntoa(read(4))
        self.relay(host, int.from_bytes(read(2)), answer=b"\5\0\0\1" + bytes(6))

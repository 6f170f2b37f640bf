"""Counts the HTTP requests and the bytes that pass between a client and a server."""

import re
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

# No client here sends a request before it has the last reply, so each one begins a read.
REQUEST = re.compile(rb"([A-Z]+ /\S*) HTTP/1\.1\r\n")


@dataclass
class Traffic:
    address: str = ""
    requests: list[str] = field(default_factory=list)
    reads: list[int] = field(default_factory=list)

    @property
    def total_bytes(self) -> int:
        """Both ways, with the HTTP headers."""
        return sum(self.reads)

    def relay(self, source: socket.socket, target: socket.socket) -> None:
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.reads.append(len(data))
                if request := REQUEST.match(data):
                    self.requests.append(request[1].decode())
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@contextmanager
def counted(upstream: str) -> Iterator[Traffic]:
    """Counts what is sent to the `address` that it yields."""
    traffic = Traffic()
    host, port = upstream.split(":")

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((host, int(port))) as server:
                replies = threading.Thread(target=traffic.relay, args=(server, self.request))
                replies.start()
                traffic.relay(self.request, server)
                replies.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        traffic.address = f"127.0.0.1:{relay.server_address[1]}"
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        try:
            yield traffic
        finally:
            relay.shutdown()

"""An HTTP proxy on 127.0.0.1 that spoils chosen requests, as a bad link does."""

import contextlib
import http.client
import re
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loss(Enum):
    """All but the first strike after the server has done what it was asked."""

    RESET_BEFORE_THE_SERVER = auto()
    RESET_BEFORE_THE_REPLY = auto()
    RESET_WITHIN_THE_REPLY = auto()
    CLOSED_BEFORE_THE_REPLY = auto()
    CLOSED_WITHIN_THE_REPLY = auto()
    REPLACED_BY_A_503 = auto()


Chooser = Callable[[str], Loss | None]
Alteration = Callable[[bytes], bytes]


class Handler(BaseHTTPRequestHandler):
    """Serves one request on each connection."""

    upstream: str
    choose: Chooser
    alter: Alteration
    hides_md5: bool

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        loss = self.choose(f"{self.command} {self.path}")
        if loss is Loss.RESET_BEFORE_THE_SERVER:
            self.reset()
            return
        reply = self.ask_upstream(self.alter(body))
        match loss:
            case None:
                self.wfile.write(reply)
            case Loss.RESET_WITHIN_THE_REPLY | Loss.CLOSED_WITHIN_THE_REPLY:
                self.wfile.write(reply[:-1])
            case Loss.REPLACED_BY_A_503:
                self.wfile.write(b"HTTP/1.0 503 Unavailable\r\nContent-Length: 0\r\n\r\n")
        if loss in (Loss.RESET_BEFORE_THE_REPLY, Loss.RESET_WITHIN_THE_REPLY):
            self.reset()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def ask_upstream(self, body: bytes) -> bytes:
        with contextlib.closing(http.client.HTTPConnection(self.upstream)) as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            reply = connection.getresponse()
            content = reply.read()
        headers = {name.lower(): value for name, value in reply.getheaders()}
        if self.hides_md5:
            content = re.sub(rb"(<ETag>[^<]*?)[0-9a-f]{32}", rb"\g<1>" + b"f" * 32, content)
        headers.pop("transfer-encoding", None)
        headers.setdefault("content-length", str(len(content)))
        lines = [f"HTTP/1.0 {reply.status} {reply.reason}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode() + content

    def reset(self) -> None:
        """A socket that may not linger is closed with a reset."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()


@contextlib.contextmanager
def lossy_proxy(
    upstream: str, choose: Chooser, alter: Alteration = bytes, hides_md5: bool = False
) -> Iterator[str]:
    """Yields its URL. `choose` gets each request as `METHOD /path?query`, and `alter` its body.

    With `hides_md5`, the ETags in a listing are no MD5s, as under SSE-KMS.
    """
    methods = {"choose": staticmethod(choose), "alter": staticmethod(alter)}
    handler = type("Chosen", (Handler,), {"upstream": upstream, "hides_md5": hides_md5, **methods})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()

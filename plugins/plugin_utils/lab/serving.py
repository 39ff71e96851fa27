"""A keep-alive HTTP server on loopback, with a request log and faults, for any simulated API."""

from __future__ import annotations

import logging
import socket
import socketserver
import ssl
import sys
import threading
from collections import deque
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple, Protocol

from .faults import Faults
from .messages import Request, Response

MAX_BODY_BYTES = 8 << 20

logger = logging.getLogger(__name__)


class Service(Protocol):
    def answer(self, request: Request) -> Response: ...

    def failure(self, request: Request, status: int, message: str) -> Response:
        """An error in the service's own format."""


class Exchange(NamedTuple):
    method: str
    path: str
    query: str
    body: bytes
    status: int | None  # None when the connection was dropped


class LoopbackServer(socketserver.ThreadingTCPServer):
    request_queue_size = 1024
    daemon_threads = True

    def __init__(
        self, service: Service, faults: Faults, tls: ssl.SSLContext | None, log_requests: bool
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.service = service
        self.faults = faults
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.log: deque[Exchange] = deque(maxlen=None if log_requests else 0)
        self.connections: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="lab-accept", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        # serve_forever() would poll for this; a connection wakes the loop at once.
        self._stopping = True
        socket.create_connection(self.socket.getsockname()).close()
        self._thread.join()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # clients may hang up at any time
            logger.exception("A connection failed")

    def exchange(self, request: Request) -> Response | None:
        fault = self.faults.take_request_fault(request)
        if fault and fault.action:
            fault.action()
        response = self._answer(request) if fault is None or fault.acts else None
        if fault and fault.drop:
            response = None
        elif fault and fault.status:
            response = self.service.failure(request, fault.status, "Unable to perform this action.")
            response.headers.update(fault.headers)
        status = response.status if response else None
        self.log.append(Exchange(request.method, request.path, request.query, request.body, status))
        return response

    def _answer(self, request: Request) -> Response:
        try:
            return self.service.answer(request)
        except Exception as problem:
            logger.exception("%s %s failed", request.method, request.path)
            return self.service.failure(request, 500, f"The simulator failed: {problem!r}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: LoopbackServer

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
            return
        if int(length) > MAX_BODY_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            return
        body = self.rfile.read(int(length))
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        complete = len(body) == int(length)
        response = complete and self.server.exchange(Request(self.command, path, query, headers, body))
        if not response:
            self.close_connection = True
            return
        reason = self.responses.get(response.status, ("Unknown",))[0]
        lines = [f"HTTP/1.1 {response.status} {reason}", f"Content-Length: {len(response.body)}"]
        lines += [f"{name}: {value}" for name, value in response.headers.items()]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + response.body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        logger.debug(format, *args)

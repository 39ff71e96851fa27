"""How the hypervisor talks to a node's supervisor: one word over a Unix socket, and one word back.

The socket is also how anyone knows that the node runs, so there is no process ID to go stale.
"""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...lang.diagnostics import error

SYNC, STOP, KILL, DONE = b"sync", b"stop", b"kill", b"done"
MESSAGE_BYTES = 4096
_PATIENCE_SECONDS = 240


@contextmanager
def _short_name(path: Path) -> Iterator[str]:
    """A socket's path may have only 107 bytes, and a lab's home can be anywhere."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def listen(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with _short_name(path) as name:
        listener.bind(name)
    listener.listen()
    return listener


def ask(path: Path, request: bytes) -> bool:
    """True once the request is carried out; False if no supervisor is there, or it ended first."""
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection, _short_name(path) as name:
            connection.settimeout(_PATIENCE_SECONDS)
            connection.connect(name)
            connection.send(request)
            answer = connection.recv(MESSAGE_BYTES)
    except (FileNotFoundError, ConnectionError):
        return False
    if answer and answer != DONE:
        raise error("The node's disks or addresses could not be changed", answer.decode(errors="replace"))
    return bool(answer)

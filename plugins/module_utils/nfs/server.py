"""Chooses an NFS server, and brings it to the exports that were asked for."""

from __future__ import annotations

import socket
import struct
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from ..node import Node, in_container, journal, kernel_has, wait_until
from ..packages import install_packages
from ..serving import (
    DNS_NAME,
    is_active,
    own_host,
    port_is_free,
    refuse,
    require_root_and_systemd,
    write_offer,
)
from . import ganesha, kernel
from .exports import make_folders, read_exports

_SERVERS = {"kernel": kernel, "ganesha": ganesha}
_PORT = 2049
# An RPC record: call number 1 of NFS version 4's procedure that does nothing, without credentials.
_PING = struct.pack(">11I", 0x80000028, 1, 0, 2, 100003, 4, 0, 0, 0, 0, 0)
_PONG = struct.pack(">7I", 0x80000018, 1, 1, 0, 0, 0, 0)


def converge(node: Node, options: Mapping[str, Any]) -> dict[str, Any]:
    require_root_and_systemd()
    host = own_host(options["host"], "nfs_server_host")
    exports = read_exports(options["exports"], options["clients"])
    name = _choose(options["implementation"])
    server = _SERVERS[name]
    problems = list(server.problems(exports))
    if node.check_mode:
        # The disk or the kernel that cures these may be what an earlier role was only pretending to set up.
        node.warnings += problems
        problems = []
    refuse([*problems, *_problems(server, options["storage_class"])])

    install_packages(node, [server.PACKAGE], options["packages"])
    for export in exports:
        make_folders(node, export)
    server.serve(node, exports)
    if not node.check_mode:
        wait_until(lambda: None if _answers() else [f"NFS 4 does not answer: {journal(server.UNIT)}"], 30)
    volumes = [
        {
            "name": volume.name,
            "size": volume.size,
            "server": host,
            "path": str(export.path / volume.name),
            "read_only": export.read_only,
            "storage_class": options["storage_class"],
        }
        for export in exports
        for volume in export.volumes
    ]
    write_offer(node, volumes)
    return {"implementation": name, "volumes": volumes}


def _choose(wish: str) -> str:
    if wish != "auto":
        return wish
    in_use = [name for name, server in _SERVERS.items() if server.EXPORTS.exists()]
    # A container shares its kernel's server with its host.
    return next(iter(in_use), "kernel" if kernel_has("nfsd", "nfsd") and not in_container() else "ganesha")


def _problems(server: ModuleType, storage_class: str) -> Iterator[str]:
    if not DNS_NAME.fullmatch(storage_class):
        yield f"nfs_server_storage_class must be a lower-case DNS name, not {storage_class!r}"
    for other in _SERVERS.values():
        if other is not server and other.EXPORTS.exists():
            yield f"it serves NFS the other way: first disable {other.UNIT} and delete {other.EXPORTS}"
    if not is_active(server.UNIT) and not port_is_free(_PORT):
        yield f"something other than {server.UNIT} has port {_PORT}"


def _answers() -> bool:
    try:
        with socket.create_connection(("127.0.0.1", _PORT), timeout=5) as connection:
            connection.sendall(_PING)
            return connection.makefile("rb").read(len(_PONG)) == _PONG
    except OSError:
        return False

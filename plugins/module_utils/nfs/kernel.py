"""The kernel's NFS server. The host's other exports and its settings are left as they are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..node import HEADER, Node, attempt, kernel_has, run
from ..packages import Package
from ..serving import data_mount, reload_for
from .exports import Export

PACKAGE = Package("exportfs", "nfs-kernel-server", "nfs-utils")
UNIT = "nfs-server.service"
EXPORTS = Path("/etc/exports.d/groundwork.exports")


def problems(exports: Sequence[Export]) -> Iterator[str]:
    if not kernel_has("nfsd", "nfsd"):
        yield "its kernel has no NFS server: set nfs_server_implementation to ganesha"
    for mount in filter(None, {data_mount(export.path) for export in exports}):
        # exportfs copies the option into its own table unescaped, and then cannot read that table.
        if _escaped(mount) != str(mount):
            yield f"the kernel's server needs a mount point of ASCII letters, digits and ._-/, not {mount}"


def serve(node: Node, exports: Sequence[Export]) -> None:
    text = HEADER + "".join(map(export_line, exports))
    node.write(EXPORTS, text)
    # Never restarted: its clients, which may be somebody else's, would stall for the grace period.
    state = attempt("systemctl", "show", "--property=ActiveState,UnitFileState", UNIT).stdout.split()
    if not {"ActiveState=active", "UnitFileState=enabled"} <= set(state) and node.will(f"start {UNIT}"):
        run("systemctl", "enable", "--now", UNIT)
    reload_for(node, text, "exportfs", "-ra")


def export_line(export: Export) -> str:
    options = ["ro" if export.read_only else "rw", "sync", "no_subtree_check"]
    options.append("root_squash" if export.root_squash else "no_root_squash")
    mount = data_mount(export.path)
    if mount:
        # Without its disk, the folder is not exported.
        options.append(f"mountpoint={mount}")
    clients = " ".join(f"{client}({','.join(options)})" for client in export.clients)
    return f"{_escaped(export.path)} {clients}\n"


def _escaped(path: Path) -> str:
    return re.sub(rb"[^\w./-]", lambda found: b"\\%03o" % found[0][0], os.fsencode(path)).decode()

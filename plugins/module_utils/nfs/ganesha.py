"""nfs-ganesha, for hosts whose kernel has no NFS server. It runs as a service of our own."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..node import HEADER, Node, in_container, run
from ..packages import Package
from ..serving import reload_for, write_unit
from .exports import Export

PACKAGE = Package(
    "ganesha.nfsd", "nfs-ganesha nfs-ganesha-vfs", "nfs-ganesha nfs-ganesha-vfs", "nfs-ganesha.service"
)
UNIT = "groundwork-nfs.service"
EXPORTS = Path("/etc/groundwork/nfs_server/ganesha.conf")

_SERVICE = """\
ExecStart={program} -F -L STDERR -N NIV_EVENT -f {config} -p /run/groundwork-nfs/pid
ExecReload=/bin/kill -HUP $MAINPID
RuntimeDirectory=groundwork-nfs
"""
_CORE = """\
NFS_CORE_PARAM {{
    Protocols = 4;
    Enable_UDP = false;
    Enable_NLM = false;
    Enable_RQUOTA = false;
{container}}}
NFSV4 {{
    Only_Numeric_Owners = true;
}}
"""
_IN_CONTAINER = "    Allow_Set_Io_Flusher_Fail = true;\n"
_EXPORT = """\
EXPORT {{
    Export_Id = {number};
    Path = "{path}";
    Pseudo = "{path}";
    Access_Type = None;
    SecType = sys;
    PrivilegedPort = true;
    Squash = {squash};
    Anonymous_Uid = 65534;
    Anonymous_Gid = 65534;
    FSAL {{ Name = VFS; }}
    CLIENT {{
        Clients = {clients};
        Access_Type = {access};
    }}
}}
"""


def problems(exports: Sequence[Export]) -> Iterator[str]:
    numbered: dict[int, Path] = {}
    for export in exports:
        other = numbered.setdefault(_number(export), export.path)
        if other != export.path:
            yield f"{other} and {export.path} would get the same export number: rename one"
        nearest = next(folder for folder in (export.path, *export.path.parents) if folder.exists())
        kind = run("stat", "--file-system", "--format=%T", os.fspath(nearest)).strip()
        # ganesha would start, and leave the export out.
        if kind in ("overlayfs", "tmpfs"):
            yield f"{export.path} is on {kind}, which nfs-ganesha cannot export: put it on a disk"


def serve(node: Node, exports: Sequence[Export]) -> None:
    core = _CORE.format(container=_IN_CONTAINER if in_container() else "")
    text = HEADER + core + "".join(map(export_block, exports))
    node.write(EXPORTS, text)
    service = _SERVICE.format(program=PACKAGE.program() or "ganesha.nfsd", config=EXPORTS)
    unit = write_unit(node, UNIT, "NFS server", service, [export.path for export in exports])
    # A restart stalls clients for the grace period, so a change of clients or access is only reloaded.
    before = len(node.actions)
    node.service(UNIT, [core, unit, sorted(str(export.path) for export in exports)])
    if len(node.actions) == before:
        reload_for(node, text, "systemctl", "reload", UNIT)
    elif not node.check_mode:
        node.stamp("loaded", text)


def export_block(export: Export) -> str:
    return _EXPORT.format(
        number=_number(export),
        path=export.path,
        squash="root_squash" if export.root_squash else "no_root_squash",
        clients=", ".join(export.clients),
        access="RO" if export.read_only else "RW",
    )


def _number(export: Export) -> int:
    """It is part of every file handle, so it must not change when other exports come and go."""
    return zlib.crc32(os.fsencode(export.path)) % 65535 + 1

"""Who is using a disk: mounts, swap, and whatever is stacked on it."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .contents import Contents, read_bytes
from .devices import Disk
from .fstab import unescape
from .layout import MIB, SYSTEM_MOUNTS
from .node import Node, attribute


@dataclass(frozen=True)
class Mount:
    folder: str
    devices: tuple[str, ...]  # kernel names; several for btrfs, none for tmpfs or NFS
    fstype: str
    whole: bool = True  # False for a bind mount of a folder inside the file system
    read_only: bool = False


def read_mounts(node: Node, disks: Sequence[Disk]) -> tuple[Mount, ...]:
    """In the kernel's order: of two mounts on one folder, the later one is seen."""
    names = {part.number: part.name for disk in disks for part in disk.parts}
    pools = [
        tuple(member.name for member in folder.iterdir())
        for folder in node.path("/sys/fs/btrfs").glob("*/devices")
    ]
    mounts = []
    for line in os.fsdecode(node.path("/proc/self/mountinfo").read_bytes()).rstrip("\n").split("\n"):
        fields = line.split(" ")
        number, inner, folder, options = fields[2:6]
        fstype, source = fields[fields.index("-", 6) + 1 :][:2]
        devices: tuple[str, ...] = (names[number],) if number in names else ()
        if not devices and source.startswith("/dev/"):
            # btrfs reports a made-up device number, and only one of its members as the source.
            member = device_behind(node, unescape(source))
            devices = next((pool for pool in pools if member in pool), (member,))
        mounts.append(Mount(unescape(folder), devices, fstype, inner == "/", "ro" in options.split(",")))
    return tuple(mounts)


def read_swaps(node: Node) -> dict[str, int]:
    """Bytes in use on each active swap device."""
    rows = (line.split() for line in attribute(node.path("/proc/swaps")).splitlines()[1:])
    return {device_behind(node, unescape(row[0])): int(row[-2]) * 1024 for row in rows if row[-4] != "file"}


def device_behind(node: Node, path: str) -> str:
    return Path(node.real_path(path)).name


def stacked_on(disk: Disk, disks: Sequence[Disk]) -> set[str]:
    """The disk, its partitions, and every LVM, md or dm-crypt device above them, however deep."""
    by_name = {other.name: other for other in disks}
    devices = {part.name: part for other in disks for part in other.parts}
    found: set[str] = set()
    waiting = [disk.name]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += devices[name].holders if name in devices else ()
            waiting += [part.name for part in by_name[name].partitions] if name in by_name else ()
    return found


def system_mount(disk: Disk, disks: Sequence[Disk], mounts: Sequence[Mount]) -> str | None:
    """The folder of the operating system that rests on this disk, if any does."""
    stack = stacked_on(disk, disks)
    folders = [mount.folder for mount in mounts if stack.intersection(mount.devices)]
    return next((folder for folder in SYSTEM_MOUNTS if folder in folders), None)


def in_active_volume_group(node: Node, disk: Disk, contents: Contents) -> bool:
    """A physical volume with no extents in use has no holder, yet its group would break without it."""
    uuids = (attribute(path) for path in node.path("/sys/block").glob("dm-*/dm/uuid"))
    active = {uuid[4:36] for uuid in uuids if uuid.startswith("LVM-")}
    for volume in contents.volumes:
        if volume.fstype == "LVM2_member":
            metadata = read_bytes(node.path(disk.path), volume.start, MIB).decode("latin-1")
            if any(found.replace("-", "") in active for found in re.findall(r'id = "(.{38})"', metadata)):
                return True
    return False


def is_claimed(path: Path) -> bool:
    """The kernel's own answer, which also covers ZFS and mounts in other namespaces."""
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_EXCL))
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return True
    return False


def first_file(folder: Path) -> Path | None:
    """Something that a mount on this folder would hide. Empty folders do not count."""
    waiting = [folder] if os.path.lexists(folder) else []
    while waiting:
        path = waiting.pop()
        if path.is_symlink() or not path.is_dir():
            return path
        waiting += path.iterdir()
    return None

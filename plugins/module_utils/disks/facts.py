"""Everything that the plan depends on, read once and held as plain data."""

from __future__ import annotations

import grp
import os
import pwd
import re
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import fstab, usage
from .contents import Contents, Sample, Volume, read_contents, sample, superblock_size
from .devices import Disk, read_disks
from .fstab import Fstab
from .journal import Journal, read_journal
from .layout import MIB, Declared
from .locate import locate
from .node import PACKAGES, Node, attribute
from .usage import Mount

_CAP_SYS_RESOURCE = 1 << 24
_NO_ID = 2**32 - 1
# ext4 and XFS leave out a last group that would be too small to use.
UNUSED_TAIL = 32 * MIB


@dataclass(frozen=True)
class Permissions:
    """None leaves that part alone."""

    uid: int | None = None
    gid: int | None = None
    mode: int | None = None


@dataclass(frozen=True)
class Folder:
    path: str  # with symbolic links followed, as the kernel will show it
    first_file: str | None = None
    permissions: Permissions = field(default_factory=Permissions)


@dataclass(frozen=True)
class DiskFacts:
    declared: Declared
    disk: Disk
    contents: Contents
    folder: Folder | None = None
    sample: Sample | None = None  # left unread where the disk is plainly the declared one
    filled: Mapping[int, int] = field(default_factory=dict)  # file system sizes, by partition
    data_after_partitions: bool = False
    data_after_file_system: frozenset[int] = frozenset()  # in these partitions
    system_mount: str | None = None
    claimed: bool = False
    in_volume_group: bool = False
    uid: int | None = None
    gid: int | None = None


@dataclass(frozen=True)
class Facts:
    disks: tuple[DiskFacts, ...]
    fstab: Fstab = field(default_factory=Fstab)
    # For the paths in fstab: where each leads, if it exists.
    real_paths: Mapping[str, str] = field(default_factory=dict)
    uuids: Mapping[str, str] = field(default_factory=dict)  # of every device, declared or not
    mounts: tuple[Mount, ...] = ()
    swaps: Mapping[str, int] = field(default_factory=dict)
    journal: Journal = field(default_factory=Journal)
    tools: frozenset[str] = frozenset(PACKAGES)
    machine: str = ""
    free_memory: int = 0
    container: bool = False
    systemd: bool = False
    can_grow_mounted_ext4: bool = True


def read_facts(node: Node, layout: Sequence[Declared], wait: float) -> Facts:
    found = locate(node, layout, wait)
    disks = read_disks(node)
    mounts = usage.read_mounts(node, disks)
    table = read_fstab(node)
    paths = {path for entry in table.entries() for path in _local_paths(entry)}
    capabilities = int(_field(node, "/proc/self/status", "CapEff"), 16)
    return Facts(
        disks=tuple(_read_disk(node, layout[i], disk, disks, mounts) for i, disk in enumerate(found)),
        fstab=table,
        real_paths={path: node.real_path(path) for path in paths if os.path.lexists(node.path(path))},
        uuids=_read_uuids(node, disks),
        mounts=mounts,
        swaps=usage.read_swaps(node),
        journal=read_journal(node),
        tools=frozenset(filter(node.has_tool, PACKAGES)),
        # Clones of a template can share any one of these.
        machine=" ".join(
            attribute(node.path(path))
            for path in ("/etc/machine-id", "/sys/class/dmi/id/product_uuid", "/proc/sys/kernel/hostname")
        ),
        free_memory=int(_field(node, "/proc/meminfo", "MemAvailable")) * 1024,
        container=node.is_container(),
        systemd=node.path("/run/systemd/system").is_dir(),
        can_grow_mounted_ext4=bool(capabilities & _CAP_SYS_RESOURCE),
    )


def read_fstab(node: Node) -> Fstab:
    path = node.path(fstab.PATH)
    return Fstab.parse(path.read_bytes()) if path.exists() else Fstab()


def _local_paths(entry: fstab.Entry) -> list[str]:
    """Leaves out network mounts, since a look at one whose server is down would hang."""
    if entry.source.startswith("/dev/"):
        return [entry.source, entry.folder]
    return [entry.folder] if entry.tag else []


def _field(node: Node, path: str, name: str) -> str:
    match = re.search(rf"^{name}:\s*(\w+)", attribute(node.path(path)), re.MULTILINE)
    return match[1] if match else "0"


def _read_disk(
    node: Node, declared: Declared, disk: Disk, disks: Sequence[Disk], mounts: Sequence[Mount]
) -> DiskFacts:
    path = node.path(disk.path)
    contents = read_contents(node, path, disk.size)
    matching = [volume for volume in contents.volumes if volume.fstype == declared.fstype]
    plainly_declared = len(contents.volumes) == len(matching) == 1
    # The MiB at each end of the free space may hold an old or a new backup of the partition table.
    free_from = max((volume.start + volume.size for volume in contents.volumes), default=disk.size) + 2 * MIB
    filled = {volume.partition: _filled(node, disk, volume, mounts) for volume in matching}
    return DiskFacts(
        declared=declared,
        disk=disk,
        contents=contents,
        folder=_read_folder(node, declared.mount, mounts) if declared.mount else None,
        sample=None if plainly_declared else sample(path, 0, disk.size),
        filled=filled,
        data_after_partitions=bool(matching) and not sample(path, free_from, disk.size - MIB).blank,
        data_after_file_system=frozenset(
            volume.partition for volume in matching if _has_data_after(path, volume, filled[volume.partition])
        ),
        system_mount=usage.system_mount(disk, disks, mounts),
        claimed=usage.is_claimed(path),
        in_volume_group=usage.in_active_volume_group(node, disk, contents),
        uid=_account(declared.owner, lambda name: pwd.getpwnam(name).pw_uid),
        gid=_account(declared.group, lambda name: grp.getgrnam(name).gr_gid),
    )


def _has_data_after(path: Path, volume: Volume, filled: int) -> bool:
    if volume.size - filled < UNUSED_TAIL:
        return False
    # A partition that has grown holds the old backup of its table, just past where it used to end.
    skipped = UNUSED_TAIL + 2 * MIB if volume.partition else 0
    return not sample(path, volume.start + filled + skipped, volume.start + volume.size).blank


def _filled(node: Node, disk: Disk, volume: Volume, mounts: Sequence[Mount]) -> int:
    """A mounted file system's superblock reaches the disk late, so ask where it is current."""
    device = disk.device_name(volume.partition)
    seen = {mount.folder: mount for mount in mounts}.values()
    folder = next((mount.folder for mount in seen if device in mount.devices and mount.whole), None)
    if folder and volume.fstype == "xfs":
        geometry = node.run("xfs_growfs", "-n", folder).stdout
        block_size, blocks = re.findall(r"^data\s*=\s*bsize=(\d+)\s+blocks=(\d+)", geometry, re.MULTILINE)[0]
        return int(block_size) * int(blocks)
    if folder and any(
        part.name == device and node.device_number(device) == part.number for part in disk.parts
    ):
        return superblock_size(node.path(f"/dev/{device}"), 0, volume.fstype)
    return superblock_size(node.path(disk.path), volume.start, volume.fstype)


def _read_folder(node: Node, mount: str, mounts: Sequence[Mount]) -> Folder:
    real = node.real_path(mount)
    path = node.path(real)
    if any(other.folder == real for other in mounts):
        status = path.stat()
        return Folder(
            real, permissions=Permissions(status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode))
        )
    # A file where a parent folder should be is in the way just as one inside is.
    blocker = next((parent for parent in path.parents if parent.is_file()), None) or usage.first_file(path)
    return Folder(real, str("/" / blocker.relative_to(node.root)) if blocker else None)


def _read_uuids(node: Node, disks: Sequence[Disk]) -> dict[str, str]:
    paths = [
        str(node.path(f"/dev/{part.name}"))
        for disk in disks
        for part in disk.parts
        if node.device_number(part.name) == part.number
    ]
    listing = node.run("blkid", "--cache-file", os.devnull, "--match-tag", "UUID", *paths, accept=(0, 2))
    return {name: uuid.lower() for name, uuid in re.findall(r'([^/\n]+): UUID="([^"]+)"', listing.stdout)}


def _account(name: str | None, look_up: Callable[[str], int]) -> int | None:
    if name is None:
        return None
    try:
        return int(name) if name.isdecimal() and int(name) < _NO_ID else look_up(name)
    except KeyError:
        return None

"""What is written on a disk. Reads the disk itself, never udev's or the kernel's memory of it."""

from __future__ import annotations

import hashlib
import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from .fstab import unescape_hex
from .layout import MIB
from .node import Node

UNFINISHED_XFS = "half-made xfs"
_NOTHING_FOUND, _AMBIVALENT = 2, 8  # blkid's exit statuses
_PARTX_SECTOR = 512
_HEAD, _TAIL, _PROBE, _MOST_PROBES = 32 * MIB, 4 * MIB, 64 * 1024, 1024


@dataclass(frozen=True)
class Volume:
    """A partition, or the whole disk as partition 0. Offsets and sizes are in bytes."""

    partition: int
    start: int
    size: int
    fstype: str = ""
    uuid: str = ""
    label: str = ""
    partuuid: str = ""
    partlabel: str = ""

    @property
    def tags(self) -> set[tuple[str, str]]:
        tags = {
            "UUID": self.uuid,
            "LABEL": self.label,
            "PARTUUID": self.partuuid,
            "PARTLABEL": self.partlabel,
        }
        return {(name, value) for name, value in tags.items() if value}

    def __str__(self) -> str:
        what = (self.fstype or "no known file system") + (f" labelled {self.label!r}" if self.label else "")
        return f"{what} on partition {self.partition}" if self.partition else what


@dataclass(frozen=True)
class Contents:
    table: str = ""
    volumes: tuple[Volume, ...] = ()

    def __str__(self) -> str:
        if self.volumes:
            return ", ".join(map(str, self.volumes))
        return (
            f"an empty or damaged {self.table} partition table" if self.table else "data of an unknown kind"
        )


@dataclass(frozen=True)
class Sample:
    blank: bool
    digest: str


def read_contents(node: Node, path: Path, size: int) -> Contents:
    with path.open("rb", buffering=0) as disk:
        # The whole disk's cache does not see writes that went through a partition.
        os.posix_fadvise(disk.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    whole, table = _probe(node, path, 0, 0, size)
    volumes = [whole] if whole.fstype else []
    if table:
        columns = "NR,START,SECTORS,UUID,NAME"
        listing = node.run("partx", "--pairs", "--output", columns, "-", str(path), accept=(0, 1))
        for line in listing.stdout.splitlines():
            number, start, sectors, partuuid, name = re.findall(r'="([^"]*)"', line)
            place = (int(number), int(start) * _PARTX_SECTOR, int(sectors) * _PARTX_SECTOR)
            volumes.append(_probe(node, path, *place, partuuid, unescape_hex(name))[0])
    return Contents(table, tuple(volumes))


def _probe(
    node: Node, path: Path, partition: int, start: int, size: int, partuuid: str = "", partlabel: str = ""
) -> tuple[Volume, str]:
    window = ("--offset", str(start), "--size", str(size)) if partition else ()
    result = node.run(
        "blkid", "--probe", "--output", "udev", *window, str(path), accept=(0, _NOTHING_FOUND, _AMBIVALENT)
    )
    found = dict(re.findall(r"^ID_(\w+)=(.*)$", result.stdout, re.MULTILINE))
    fstype = found.get("FS_TYPE", "")
    if result.returncode == _AMBIVALENT or "FS_AMBIVALENT" in found:
        fstype = "several signatures at once"
    elif fstype == "xfs" and read_bytes(path, start + 126, 1) != b"\0":  # sb_inprogress
        fstype = UNFINISHED_XFS
    uuid, label = found.get("FS_UUID", "").lower(), unescape_hex(found.get("FS_LABEL_ENC", ""))
    volume = Volume(partition, start, size, fstype, uuid, label, partuuid.lower(), partlabel)
    return volume, found.get("PART_TABLE_TYPE", "")


def read_bytes(path: Path, start: int, length: int) -> bytes:
    with path.open("rb", buffering=0) as disk:
        return os.pread(disk.fileno(), length, start)


def sample(path: Path, start: int, end: int) -> Sample:
    """Reads both ends of a range and evenly spread pieces between: at most 100 MiB of any disk."""
    stride = MIB
    while (end - start) // stride > _MOST_PROBES:
        stride *= 2
    pieces = [(offset, MIB) for offset in range(start, min(start + _HEAD, end), MIB)]
    pieces += [(offset, _PROBE) for offset in range(-(-(start + _HEAD) // stride) * stride, end, stride)]
    pieces += [(offset, MIB) for offset in range(max(start, end - _TAIL), end, MIB)]
    digest, blank = hashlib.sha256(), True
    with path.open("rb", buffering=0) as disk:
        os.posix_fadvise(disk.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
        for offset, length in pieces:
            data = os.pread(disk.fileno(), min(length, end - offset), offset)
            if data != bytes(len(data)):
                blank = False
                digest.update(b"%d:" % offset + data)
    return Sample(blank, digest.hexdigest())


def superblock_size(path: Path, start: int, fstype: str) -> int:
    """How many bytes the file system at `start` believes that it has."""
    head = read_bytes(path, start, 2048)
    if fstype == "xfs":
        block_size, blocks = struct.unpack_from(">IQ", head, 4)
    elif fstype == "ext4":
        blocks, shift, features, high = (
            struct.unpack_from("<I", head, 1024 + at)[0] for at in (4, 24, 96, 336)
        )
        block_size = 1024 << shift
        if features & 0x80:  # 64bit
            blocks += high << 32
    else:
        block_size, blocks = os.sysconf("SC_PAGE_SIZE"), struct.unpack_from("=I", head, 1028)[0] + 1
    return int(block_size * blocks)

"""The block devices that the kernel lists."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from .controllers import Address, Controllers
from .node import Node, attribute

_SYSFS_SECTOR = 512
_NOT_DISKS = re.compile(r"(sr|fd|ram|zram)\d+|nvme\d+c\d+n\d+")


@dataclass(frozen=True)
class Device:
    """A whole device, or a partition as the kernel knows it. Offsets and sizes are in bytes."""

    name: str
    number: str
    size: int
    start: int = 0
    holders: tuple[str, ...] = ()


@dataclass(frozen=True)
class Disk(Device):
    partitions: tuple[Device, ...] = ()
    address: Address | None = None
    serials: tuple[str, ...] = ()
    sector_size: int = 512
    read_only: bool = False

    @property
    def path(self) -> str:
        return f"/dev/{self.name}"

    @property
    def parts(self) -> tuple[Device, ...]:
        return (self, *self.partitions)

    def device_name(self, partition: int) -> str:
        """Partition 0 is the whole disk."""
        if not partition:
            return self.name
        return f"{self.name}{'p' if self.name[-1].isdigit() else ''}{partition}"


def read_disks(node: Node) -> list[Disk]:
    controllers = Controllers(node)
    linked_serials = {
        link.resolve().name: link.name[len("virtio-") :]
        for link in node.path("/dev/disk/by-id").glob("virtio-*")
    }
    disks = []
    for block in sorted(node.path("/sys/block").iterdir()):
        whole = read_device(block)
        if not whole.size or _NOT_DISKS.fullmatch(block.name):
            continue
        serials = _serials(block) or [linked_serials.get(block.name, "")]
        disks.append(
            Disk(
                whole.name,
                whole.number,
                whole.size,
                holders=whole.holders,
                partitions=tuple(read_device(marker.parent) for marker in sorted(block.glob("*/partition"))),
                address=controllers.address(block),
                serials=tuple(filter(None, serials)),
                sector_size=int(attribute(block / "queue/logical_block_size") or 512),
                read_only=attribute(block / "ro") == "1",
            )
        )
    return disks


def read_device(folder: Path) -> Device:
    return Device(
        name=folder.name,
        number=attribute(folder / "dev"),
        size=int(attribute(folder / "size") or 0) * _SYSFS_SECTOR,
        start=int(attribute(folder / "start") or 0) * _SYSFS_SECTOR,
        holders=tuple(sorted(holder.name for holder in folder.glob("holders/*"))),
    )


def _serials(block: Path) -> list[str]:
    found = [attribute(block / "serial"), attribute(block / "device/serial")]
    page = block / "device/vpd_pg80"
    if attribute(page):
        found.append(page.read_bytes()[4:].decode("ascii", "replace").strip("\0 "))
    # VMware shows a disk's UUID, where disk.EnableUUID is set, as its world-wide name.
    found += re.findall(r"^naa\.(\w+)$", attribute(block / "device/wwid"))
    return [serial for serial in found if serial]

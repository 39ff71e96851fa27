"""A node's disks at rest: one sparse file for each slot, and the names that the slot has in the guest."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...lang.diagnostics import error
from ..machines import MachineDisk
from .layout import Node


class Slot(NamedTuple):
    controller: str  # scsi, sata, nvme, ide or virtio
    bus: int
    unit: int
    serial: str = ""

    @classmethod
    def of(cls, disk: MachineDisk) -> Slot:
        if disk.volume:
            # Virtio has room for this much of a volume's ID.
            return cls("virtio", disk.bus, disk.unit, disk.volume[:20])
        # The kinds of SCSI controller share their bus numbers.
        return cls(disk.bus_type if disk.bus_type in ("sata", "nvme", "ide") else "scsi", disk.bus, disk.unit)

    @property
    def pci_address(self) -> str:
        return {
            "scsi": f"0000:00:1{self.bus}.0",
            "sata": f"0000:02:0{self.bus}.0",
            "nvme": f"0000:03:0{self.bus}.0",
            "ide": "0000:00:07.1",
            "virtio": f"0000:04:{self.unit:02x}.0",
        }[self.controller]

    @property
    def label(self) -> str | None:
        """The controller's name in the firmware."""
        prefix = {"scsi": "SCSI", "sata": "sata", "nvme": "nvme"}.get(self.controller)
        return prefix and f"{prefix}{self.bus}"

    @property
    def links(self) -> list[str]:
        """The names that udev would give the disk in /dev/disk."""
        return [f"by-path/{self.by_path}", *([f"by-id/virtio-{self.serial}"] if self.serial else [])]

    @property
    def by_path(self) -> str:
        place = {
            "scsi": f"scsi-0:0:{self.unit}:0",
            "sata": f"ata-{self.unit + 1}.0",
            "nvme": f"nvme-{self.unit + 1}",
            "ide": f"ata-{self.bus + 1}.{self.unit}",
            "virtio": "",
        }[self.controller]
        return f"pci-{self.pci_address}-{place}".removesuffix("-")

    def __str__(self) -> str:
        return f"{self.controller}-{self.bus}-{self.unit}-{self.serial}".removesuffix("-")


# The overlay root stands in for the disk in this slot.
BOOT = Slot("scsi", 0, 0)


def find(folder: Path) -> dict[Slot, Path]:
    found = {}
    for path in folder.glob("*.img"):
        controller, bus, unit, *serial = path.stem.split("-", 3)
        found[Slot(controller, int(bus), int(unit), *serial)] = path
    return found


def link_volumes(node: Node, disks: Iterable[MachineDisk]) -> None:
    """A volume's file is a hard link to one that the lab keeps, so its data survives the node."""
    for disk in disks:
        if disk.volume and not (path := node.disks / f"{Slot.of(disk)}.img").exists():
            node.disks.mkdir(parents=True, exist_ok=True)
            node.lab.volume(disk.volume).touch()
            path.hardlink_to(node.lab.volume(disk.volume))


def match(folder: Path, disks: Iterable[MachineDisk]) -> None:
    """Adds, grows and deletes files, or changes nothing if a disk would shrink."""
    sizes = {slot: disk.size_mb << 20 for disk in disks if (slot := Slot.of(disk)) != BOOT}
    existing = find(folder)
    for slot, path in existing.items():
        if slot in sizes and sizes[slot] < (size := path.stat().st_size):
            raise error(f"Disk {slot} cannot shrink from {size >> 20} MB to {sizes[slot] >> 20} MB")
    folder.mkdir(parents=True, exist_ok=True)
    for slot in existing.keys() - sizes.keys():
        existing[slot].unlink()
    for slot, size in sizes.items():
        path = folder / f"{slot}.img"
        path.touch()
        os.truncate(path, size)

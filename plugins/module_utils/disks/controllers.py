"""A disk's address as the hypervisor gives it: controller family, bus and unit.

The bus is in the firmware's label for the PCI device. Neither the kernel's host number nor the order of
PCI addresses says anything about it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from .node import Node, attribute

_PCI = r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"
_IDE_CLASS = "0x0101"
_VMWARE_IDE = "0000:00:07.1"
# What a controller of each family has in its sysfs folder, disks or none.
_CHILDREN = {"scsi": ("host[0-9]*", "virtio*/host[0-9]*"), "sata": ("ata[0-9]*",), "nvme": ("nvme",)}


@dataclass(frozen=True)
class Address:
    family: str
    bus: int | None  # None: the controller does not say, and it is not the only one
    unit: int
    controller: str

    def __str__(self) -> str:
        return f"{self.family} {'?' if self.bus is None else self.bus}:{self.unit}"


class Controllers:
    def __init__(self, node: Node) -> None:
        self._pci_devices = node.path("/sys/bus/pci/devices")
        self._links: dict[str, tuple[str, str]] = {}
        for link in node.path("/dev/disk/by-path").glob("pci-*"):
            match = re.fullmatch(rf"pci-({_PCI})-(scsi-0:0:\d+:0|ata-\d+\.[01]|nvme-\d+)", link.name)
            if match:
                self._links[link.resolve().name] = (match[1], match[2])

    def address(self, block: Path) -> Address | None:
        """Takes a folder of /sys/block."""
        path = _hardware_path(block)
        pci = _nearest(path, _PCI)
        if pci is None:
            # A link can be stale, so it counts only where the kernel itself names no controller.
            return self._from_link(*self._links[block.name]) if block.name in self._links else None
        if (block / "nsid").exists():
            return self._on("nvme", pci.name, int(attribute(block / "nsid")) - 1)
        scsi_device = _nearest(path, r"\d+:0:\d+:0")
        if scsi_device is None or _nearest(path, r"usb\d+|rport-.*|expander-.*"):
            return None
        target = int(scsi_device.name.split(":")[2])
        ata_port = _nearest(path, r"ata\d+")
        if ata_port:
            rank = sorted(int(port.name[3:]) for port in pci.glob("ata[0-9]*")).index(int(ata_port.name[3:]))
            if self._is_ide(pci.name):
                return Address("ide", rank, target, pci.name)
            return self._on("sata", pci.name, rank)
        sas_port = _nearest(path, r"port-\d+:\d+")
        if sas_port:
            # SAS targets are numbered as they arrive; the phy is the slot.
            phys = list(sas_port.glob("phy-*"))
            return self._on("scsi", pci.name, int(phys[0].name.split(":")[-1])) if len(phys) == 1 else None
        return self._on("scsi", pci.name, target)

    def _from_link(self, controller: str, place: str) -> Address:
        numbers = [int(number) for number in re.findall(r"\d+", place)]
        if place.startswith("scsi"):
            return self._on("scsi", controller, numbers[2])
        if place.startswith("nvme"):
            return self._on("nvme", controller, numbers[0] - 1)
        if self._is_ide(controller):
            return Address("ide", numbers[0] - 1, numbers[1], controller)
        return self._on("sata", controller, numbers[0] - 1)

    def _is_ide(self, controller: str) -> bool:
        kind = attribute(self._pci_devices / controller / "class")
        return kind.startswith(_IDE_CLASS) if kind else controller == _VMWARE_IDE

    def _on(self, family: str, controller: str, unit: int) -> Address:
        return Address(family, self._bus(family, controller), unit, controller)

    def _bus(self, family: str, controller: str) -> int | None:
        folder = self._pci_devices / controller
        label = re.fullmatch(rf"{family} ?(\d+)", attribute(folder / "label"), re.IGNORECASE)
        if label:
            return int(label[1])
        # VMware puts a first LSI Parallel or BusLogic controller here, without a label.
        if controller == "0000:00:10.0" and (folder / "driver").resolve().name in ("mptspi", "BusLogic"):
            return 0
        return 0 if self._all_of(family) == {controller} else None

    def _all_of(self, family: str) -> set[str]:
        found = {
            folder.name
            for folder in self._pci_devices.glob("*")
            if any(any(folder.glob(child)) for child in _CHILDREN[family]) and not self._is_ide(folder.name)
        }
        return found | {controller for controller, place in self._links.values() if place.startswith(family)}


def _hardware_path(block: Path) -> Path:
    path = block.resolve()
    if path.parent.name.startswith("nvme-subsys"):
        # With native multipath a namespace hangs off a virtual subsystem, which links to its controllers.
        controllers = [link for link in path.parent.iterdir() if re.fullmatch(r"nvme\d+", link.name)]
        if len(controllers) == 1:
            return controllers[0].resolve()
    return path


def _nearest(path: Path, pattern: str) -> Path | None:
    return next((folder for folder in path.parents if re.fullmatch(pattern, folder.name)), None)

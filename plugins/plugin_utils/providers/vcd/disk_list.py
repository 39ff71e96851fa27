"""A VM's list of disks. It is only written whole, and a disk left out is deleted with its data."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy

from ...lang.diagnostics import error
from ..native import Record
from .api import documents as xml
from .api.client import Client, Request
from .api.directory import Vdc
from .api.documents import Element
from .slots import BUS_TYPES, Slot
from .vm.hardware import SPEC_ORDER, reconfigure

_ORDER = (
    "DiskId",
    "SizeMb",
    "UnitNumber",
    "BusNumber",
    "AdapterType",
    "ThinProvisioned",
    "Disk",
    "StorageProfile",
    "overrideVmDefault",
    "iops",
    "IopsAllocation",
    "VirtualQuantityUnit",
    "VirtualQuantity",
)
_READ_ONLY = ("resizable", "encrypted", "shareable", "sharingType")
_IOPS_ORDER = ("Reservation", "Limit", "SharesLevel", "Shares")
_BUS_TYPE_NAMES = {kind.adapter: name for name, kind in BUS_TYPES.items()}
_HARD_DISK = "17"


def disks_of(vm: Element) -> list[Element]:
    return xml.find_all(vm, "VmSpecSection/DiskSection/DiskSettings")


def is_internal(disk: Element) -> bool:
    return xml.find(disk, "Disk") is None


def slot_of(disk: Element) -> Slot:
    return Slot.on_adapter(
        *(xml.number(disk, name) or 0 for name in ("AdapterType", "BusNumber", "UnitNumber"))
    )


def describe(disk: Element) -> Record:
    return {
        "bus_type": _BUS_TYPE_NAMES.get(xml.number(disk, "AdapterType") or 0, ""),
        "bus_number": xml.number(disk, "BusNumber"),
        "unit_number": xml.number(disk, "UnitNumber"),
        "size_in_mb": xml.number(disk, "SizeMb"),
        "thin_provisioned": xml.flag(disk, "ThinProvisioned"),
        "iops": xml.number(disk, "IopsAllocation/Reservation") or xml.number(disk, "iops") or 0,
        "storage_profile": xml.attribute(xml.find(disk, "StorageProfile"), "name"),
    }


def new_disk(vdc: Vdc, vm: Element, wanted: Record) -> Element:
    disk = xml.build(
        "DiskSettings",
        *xml.fields(
            SizeMb=wanted["size_in_mb"],
            UnitNumber=wanted["unit_number"],
            BusNumber=wanted["bus_number"],
            AdapterType=BUS_TYPES[wanted["bus_type"]].adapter,
            ThinProvisioned=True,
            VirtualQuantityUnit="byte",
        ),
    )
    _set_profile(vdc, vm, disk, wanted)
    return disk


def edit_disk(vdc: Vdc, vm: Element, disk: Element, wanted: Record) -> bool:
    """Set size, storage profile and IOPS, where they are not None. Says whether anything changed."""
    now = describe(disk)
    refuse_shrink(disk, wanted["size_in_mb"])
    changed = xml.edit(disk, {"SizeMb": wanted["size_in_mb"]}, _ORDER)
    if changed:
        # It repeats the size in bytes.
        xml.remove(disk, "VirtualQuantity")
    if wanted["storage_profile"] and wanted["storage_profile"] != now["storage_profile"]:
        _set_profile(
            vdc, vm, disk, wanted | {"iops": now["iops"] if wanted["iops"] is None else wanted["iops"]}
        )
        return True
    if wanted["iops"] is not None and (iops := wanted["iops"] or default_iops(vdc, disk)) != now["iops"]:
        _set_iops(vdc.client, disk, iops)
        return True
    return changed


def default_iops(vdc: Vdc, disk: Element) -> int:
    """What 0 stands for, since a profile that limits IOPS refuses it."""
    href = xml.href(xml.find(disk, "StorageProfile"))
    return (xml.number(vdc.client.lasting(href), "IopsSettings/DiskIopsDefault") or 0) if href else 0


def refuse_shrink(disk: Element, wanted: int | None) -> None:
    size = xml.number(disk, "SizeMb") or 0
    if wanted is not None and wanted < size:
        raise error("A disk cannot shrink", shrink_detail(slot_of(disk), size, wanted))


def shrink_detail(slot: Slot, size: int, wanted: int) -> str:
    return f"The disk at {slot} has {size} MB, and Cloud Director cannot reduce it to {wanted} MB."


def rewrite(
    client: Client, vm: Element, edit: Callable[[Element, Element], bool], *, removing: str | None = None
) -> tuple[Element, list[str]]:
    """Let `edit(vm, section)` change a copy of the current DiskSection, and write that if it says so.

    Returns the VM afterwards, and the slots of any other disks that it then lacks.
    """
    expected: dict[str, Slot] = {}

    def step(vm: Element) -> Request | None:
        spec = deepcopy(xml.need(vm, "VmSpecSection"))
        if xml.find(spec, "DiskSection") is None:
            _refuse_hidden_disks(vm)
            xml.put(spec, xml.build("DiskSection"), SPEC_ORDER)
        section = xml.need(spec, "DiskSection")
        if not edit(vm, section):
            return None
        expected.clear()
        expected.update({xml.text(disk, "DiskId"): slot_of(disk) for disk in disks_of(vm)})
        for disk in section:
            for name in _READ_ONLY:
                xml.remove(disk, name)
        return reconfigure(vm, spec)

    vm = client.change(vm, step)
    remaining = {xml.text(disk, "DiskId") for disk in disks_of(vm)} | {removing}
    return vm, [str(slot) for disk_id, slot in expected.items() if disk_id not in remaining]


def report_lost(vm: Element, lost: list[str]) -> None:
    if lost:
        detail = (
            f'VM "{vm.get("name")}" no longer has {", ".join(lost)}, although the change kept every disk.'
        )
        raise error("A disk has disappeared", f"{detail} Is another tool changing this VM?")


def _refuse_hidden_disks(vm: Element) -> None:
    items = xml.find_all(vm, "ovf:VirtualHardwareSection/ovf:Item")
    if any(xml.text(item, "rasd:ResourceType") == _HARD_DISK for item in items):
        detail = f'VM "{vm.get("name")}" has disks that its specification omits. A write would delete them.'
        raise error("Unexpected answer from Cloud Director", detail)


def _set_profile(vdc: Vdc, vm: Element, disk: Element, wanted: Record) -> None:
    name = wanted["storage_profile"]
    href = vdc.storage_profile(name) if name else xml.href(xml.need(vm, "StorageProfile"))
    xml.put(disk, xml.build("StorageProfile", href=href), _ORDER)
    xml.edit(disk, {"overrideVmDefault": bool(name)}, _ORDER)
    _set_iops(vdc.client, disk, wanted["iops"] or default_iops(vdc, disk))


def _set_iops(client: Client, disk: Element, iops: int) -> None:
    if client.session.version < (37, 0):
        xml.edit(disk, {"iops": iops}, _ORDER)
    elif (allocation := xml.find(disk, "IopsAllocation")) is not None:
        xml.edit(allocation, {"Reservation": iops}, _IOPS_ORDER)
    else:
        values = xml.fields(Reservation=iops, Limit=0, SharesLevel="NORMAL", Shares=0)
        xml.put(disk, xml.build("IopsAllocation", *values), _ORDER)

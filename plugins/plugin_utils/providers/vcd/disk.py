"""The resource vcd_vm_internal_disk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy

from ...lang.diagnostics import Diagnostic, error
from ...lang.types import BOOL, NUMBER
from ...lang.values import UNKNOWN, Object
from ..interface import Operation, Placement, Planned
from ..native import (
    Record,
    between,
    body,
    computed,
    is_known,
    one_of,
    optional,
    optional_computed,
    required,
    to_record,
)
from . import disk_list
from .api import documents as xml
from .api import power
from .api.directory import Reader, Vdc, not_found
from .api.documents import Element
from .cloud import COMMON, VcdResource, changes
from .slots import BUS_TYPES, Slot, check_address


class InternalDisk(VcdResource):
    schema = body(
        **COMMON,
        vapp_name=required(forces_replacement=True),
        vm_name=required(forces_replacement=True),
        bus_type=required(forces_replacement=True, check=one_of(*BUS_TYPES)),
        bus_number=required(NUMBER, forces_replacement=True, check=between(0)),
        unit_number=required(NUMBER, forces_replacement=True, check=between(0)),
        size_in_mb=required(NUMBER, check=between(1)),
        storage_profile=optional_computed(),
        iops=optional_computed(NUMBER, check=between(0)),
        allow_vm_reboot=optional(BOOL, False),
        thin_provisioned=computed(BOOL),
    )

    def placement(self, value: Object) -> Placement:
        disk, parent = to_record(value), self.path(value, "vapp_name", "vm_name")
        if not is_known(disk["bus_number"], disk["unit_number"]):
            return Placement(parent=parent)
        kind = BUS_TYPES.get(disk["bus_type"])
        rank = (disk["bus_number"], disk["unit_number"], kind.adapter if kind else 0)
        return Placement(parent=parent, rank=rank, slot=str(Slot.of(disk)) if kind else None)

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return check_address(config)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior and planned["storage_profile"] != prior["storage_profile"] and config["iops"] is None:
            planned["iops"] = UNKNOWN

    def plan(self, prior: Object | None, config: Object) -> Planned:
        planned = super().plan(prior, config)
        if prior and not planned.replace:
            old, size = to_record(prior), planned.value.items["size_in_mb"]
            if isinstance(size, int) and size < old["size_in_mb"]:
                detail = disk_list.shrink_detail(Slot.of(old), old["size_in_mb"], size)
                raise error("A disk cannot shrink", detail, attribute=("size_in_mb",))
        return planned

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        vdc = self.cloud.vdc(state, operation)
        vapp, name = vdc.vapp_named(state["vapp_name"], vdc.client.shared), state["vm_name"]
        if xml.flag(vapp, "autoNature"):
            # A hidden vApp has one VM, which is the disk's even after it was renamed.
            name = xml.attribute(xml.find(vapp, "Children/Vm"), "name")
        vm = vdc.vm_named(vapp, name, vdc.client.shared)
        disk = None if vm is None else _by_id(_disks(vm), state["id"])
        return None if disk is None else _described(vdc, disk, state) | {"vm_name": name}

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        vdc = self.cloud.vdc(planned, operation)

        def add(vm: Element, section: Element) -> bool:
            if vdc.client.in_doubt and _as_planned(vm, planned) is not None:
                return False
            _refuse_unless_free(vm, planned)
            # Last, and alone: the order of creation is the order that the portal and the guest show.
            section.append(disk_list.new_disk(vdc, vm, planned))
            vdc.client.claim()
            return True

        with vdc.locked_vm(planned["vapp_name"], planned["vm_name"]) as found:
            vm = _need_vm(found, planned)
            # Find out what would be refused before stopping anything.
            _refuse_unless_free(vm, planned)
            with _stopped_if_allowed(vdc, vm, planned) as vm:
                vm, lost = disk_list.rewrite(vdc.client, vm, add)
                disk = _at_slot(vm, planned)
                if disk is not None and (lost or _may_stop(planned)):
                    created(_described(vdc, disk, planned))
                disk_list.report_lost(vm, lost)
        if disk is None:
            detail = f'The task succeeded, but VM "{planned["vm_name"]}" has no disk at {Slot.of(planned)}.'
            raise error("The disk was not created", f"{detail} Is another tool changing this VM?")
        return _described(vdc, disk, planned)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        vdc = self.cloud.vdc(prior, operation)
        wanted = changes(prior, planned)

        def edit(vm: Element, section: Element) -> bool:
            return disk_list.edit_disk(vdc, vm, _need_disk(list(section), prior), wanted)

        with vdc.locked_vm(prior["vapp_name"], prior["vm_name"]) as found:
            vm = _need_vm(found, prior)
            if disk_list.edit_disk(vdc, vm, deepcopy(_need_disk(_disks(vm), prior)), wanted):
                with _stopped_if_allowed(vdc, vm, planned) as vm:
                    vm, lost = disk_list.rewrite(vdc.client, vm, edit)
                    disk_list.report_lost(vm, lost)
        return _described(vdc, _need_disk(_disks(vm), prior), planned)

    def delete_record(self, prior: Record, operation: Operation) -> None:
        vdc = self.cloud.vdc(prior, operation)

        def remove(vm: Element, section: Element) -> bool:
            if _by_id(list(section), prior["id"]) is None:
                return False
            section.remove(_need_disk(list(section), prior))
            return True

        with vdc.locked_vm(prior["vapp_name"], prior["vm_name"]) as found:
            if found is None or _by_id(_disks(found), prior["id"]) is None:
                return
            with _stopped_if_allowed(vdc, found, prior) as vm:
                vm, lost = disk_list.rewrite(vdc.client, vm, remove, removing=prior["id"])
                disk_list.report_lost(vm, lost)
        if _by_id(_disks(vm), prior["id"]) is not None:
            raise error("The disk was not deleted", f'VM "{prior["vm_name"]}" still has disk {prior["id"]}.')

    def import_record(self, identifier: str, operation: Operation) -> Record:
        parts = self.import_parts(identifier, ("vapp_name", "vm_name", "id"))
        vdc = self.cloud.vdc(parts, operation)
        disks = _disks(_need_vm(_vm(vdc, parts, vdc.client.get), parts))
        disk = _by_id(disks, parts["id"])
        if disk is None:
            listed = ", ".join(f"{xml.text(d, 'DiskId')} at {disk_list.slot_of(d)}" for d in disks) or "none"
            raise error(
                "No such disk", f'VM "{parts["vm_name"]}" has no disk {parts["id"]}. It has {listed}.'
            )
        return parts | _described(vdc, disk, parts)

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        if not operation.claimed:
            return None
        vdc = self.cloud.vdc(planned, operation)
        vm = _vm(vdc, planned, vdc.client.settled)
        disk = None if vm is None else _as_planned(vm, planned)
        return None if disk is None else _described(vdc, disk, planned)


def _described(vdc: Vdc, disk: Element, wanted: Record) -> Record:
    record = {"id": xml.text(disk, "DiskId"), **disk_list.describe(disk)}
    # 0 asks for the profile's default, so a disk that has it is as wanted.
    if wanted.get("iops") == 0 and record["iops"] and record["iops"] == disk_list.default_iops(vdc, disk):
        record["iops"] = 0
    return record


def _vm(vdc: Vdc, disk: Record, read: Reader) -> Element | None:
    return vdc.vm_named(vdc.vapp_named(disk["vapp_name"], read), disk["vm_name"], read)


def _need_vm(vm: Element | None, disk: Record) -> Element:
    if vm is None:
        raise not_found("VM", disk["vm_name"], f'vApp "{disk["vapp_name"]}"')
    return vm


def _may_stop(disk: Record) -> bool:
    """Only IDE disks cannot be changed while the VM runs."""
    return disk["bus_type"] == "ide" and bool(disk["allow_vm_reboot"])


@contextmanager
def _stopped_if_allowed(vdc: Vdc, vm: Element, disk: Record) -> Iterator[Element]:
    if not _may_stop(disk):
        yield vm
        return
    with power.restarted_after(vdc.client, [vm]):
        yield vdc.client.change(vm, power.stop)


def _disks(vm: Element) -> list[Element]:
    # Without this section the disks are unknown, not absent.
    xml.need(vm, "VmSpecSection")
    return disk_list.disks_of(vm)


def _by_id(disks: list[Element], disk_id: str) -> Element | None:
    return next((d for d in disks if xml.text(d, "DiskId") == disk_id and disk_list.is_internal(d)), None)


def _need_disk(disks: list[Element], state: Record) -> Element:
    disk = _by_id(disks, state["id"])
    if disk is None or disk_list.slot_of(disk) != Slot.of(state):
        raise not_found("disk", f"{state['id']} at {Slot.of(state)}", f'VM "{state["vm_name"]}"')
    return disk


def _at_slot(vm: Element, wanted: Record) -> Element | None:
    return next((disk for disk in _disks(vm) if disk_list.slot_of(disk) == Slot.of(wanted)), None)


def _as_planned(vm: Element, planned: Record) -> Element | None:
    disk = _at_slot(vm, planned)
    if disk is None or not disk_list.is_internal(disk):
        return None
    now = disk_list.describe(disk)
    same = all(planned[name] in (None, now[name]) for name in ("bus_type", "size_in_mb", "storage_profile"))
    return disk if same else None


def _refuse_unless_free(vm: Element, planned: Record) -> None:
    slot, name = Slot.of(planned), planned["vm_name"]
    if (disk := _at_slot(vm, planned)) is not None:
        raise error(
            "The slot is occupied",
            f'VM "{name}" already has {xml.text(disk, "SizeMb")} MB at {slot}. Choose another slot, '
            f"or import that disk, whose id is {xml.text(disk, 'DiskId')}.",
            attribute=("unit_number",),
        )
    for disk in _disks(vm):
        other = disk_list.describe(disk)["bus_type"]
        if disk_list.slot_of(disk)[:2] == slot[:2] and other != planned["bus_type"]:
            detail = (
                f'SCSI bus {slot.bus} of VM "{name}" is {other or "BusLogic"}. Use that type, or another bus.'
            )
            raise error("Two controller types on one bus", detail, attribute=("bus_type",))

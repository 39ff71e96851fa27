"""The life of a VM. A standalone one differs only in living in a hidden vApp of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ....lang.diagnostics import Diagnostic, GroundworkError, error
from ....lang.values import Object
from ...interface import Operation, Placement, Planned
from ...native import Record, is_known, optional_computed, required, to_record
from .. import disk_list, guest_properties, metadata
from ..api import documents as xml
from ..api import power
from ..api.client import Request
from ..api.directory import Reader, Vdc, not_found, vms_of
from ..api.documents import Element
from ..catalog import source_vm
from ..cloud import VcdResource, is_unfinished, marker, only, slot
from ..network import network_kinds
from ..vapp import recompose
from . import changes, creation, guest, hardware, nics, planning
from .schema import vm_schema

_IDENTITY = ("id", "href", "vapp_name", "vapp_id", "vm_type")


class _Vm(VcdResource):
    def check(self, config: Record) -> Iterable[Diagnostic]:
        return planning.check(config)

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        if names in (("network", "adapter_type"), ("network", "mac")):
            return str(prior).lower() == str(wanted).lower()
        if names[0] in planning.SOURCES:
            return planning.IMPORTED in (prior, wanted)
        return super().equivalent(names, prior, wanted) or metadata.equivalent(names, prior, wanted)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        planning.adjust(prior, planned, config)

    def plan(self, prior: Object | None, config: Object) -> Planned:
        planned = super().plan(prior, config)
        if prior is None or planned.replace:
            return planned
        if is_unfinished(prior.items["description"]):
            # Its creation was interrupted, and an update does the rest.
            new = super().plan(None, config).value
            return Planned(Object(new.items | {name: prior.items[name] for name in _IDENTITY}))
        if planned.value is not prior:
            planning.refuse_forbidden_stop(to_record(prior), to_record(planned.value))
        return planned

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        vdc = self.cloud.vdc(state, operation)
        vm = _existing(vdc, state, vdc.client.shared)
        if vm is None:
            return None
        record = _described(vdc, vm, state)
        # The mark leaves the VM at its first setting, but must stay in state until its last.
        if is_unfinished(state["description"]):
            record["description"] = state["description"]
        # Otherwise power_on is a wish that is not read back, as with the real provider.
        return record | {"power_on": power.is_running(vm)} if state["imported"] else record

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        vdc = self.cloud.vdc(planned, operation)
        source, wanted = _prepare(vdc, planned)

        def record(vm: Element) -> None:
            unfinished = {"description": marker(operation), "power_on": False, "imported": False}
            created({"id": vm.get("id"), "href": xml.href(vm), **_parent_fields(vdc, vm), **unfinished})

        try:
            vm = self._make(vdc, source, planned)
        except GroundworkError:
            # A failed task can leave its VM behind.
            with suppress(GroundworkError):
                if (leftover := self._find(vdc, planned)) is not None:
                    record(leftover)
            raise
        record(vm)
        with vdc.client.locked(xml.link(vm, "up")):
            vm = changes.finish(vdc, vdc.client.settled(xml.href(vm)), wanted)
        return _applied(vdc, vm, planned) | {"imported": False}

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        vdc = self.cloud.vdc(prior, operation)
        vm = _existing(vdc, prior, vdc.client.get)
        if vm is None:
            raise not_found("VM", prior["name"], f'vApp "{prior["vapp_name"]}"')
        with vdc.client.locked(xml.link(vm, "up")):
            vm = vdc.client.settled(xml.href(vm))
            if is_unfinished(prior["description"]):
                vm = changes.finish(vdc, vm, _prepare(vdc, planned)[1])
            else:
                vm = changes.update(vdc, vm, prior, planned)
        record = _applied(vdc, vm, planned)
        if planned["internal_disk"] is not None:
            # Its disks may be changing in this same run, and the plan promised the old list.
            del record["internal_disk"]
        return record

    def delete_record(self, prior: Record, operation: Operation) -> None:
        vdc = self.cloud.vdc(prior, operation)
        client = vdc.client
        vm = _existing(vdc, prior, client.get)
        if vm is None:
            return

        def delete(vm: Element) -> Request:
            vapp = client.settled(xml.link(vm, "up"))
            if xml.flag(vapp, "autoNature"):
                return Request("DELETE", xml.href(vm))
            return recompose(vapp, xml.build("DeleteItem", href=xml.href(vm)))

        detaching = [_detach(xml.href(disk)) for disk in _independent_disks(vm)]
        with client.locked(xml.link(vm, "up")):
            client.delete(lambda: _existing(vdc, prior, client.settled), power.stop, *detaching, delete)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        return self.locate(self.import_parts(identifier, ("vapp_name", "name"), ("name",)), operation)

    def locate(self, parts: Record, operation: Operation) -> Record:
        vdc, name = self.cloud.vdc(parts, operation), parts["name"]
        if parts.get("vapp_name"):
            children = vms_of(vdc.need_vapp(parts["vapp_name"]))
            matches = [
                xml.href(vm)
                for vm in children
                if name in (vm.get("name"), vm.get("id"), xml.uuid(xml.href(vm)))
            ]
        elif xml.is_uuid(name.removeprefix("urn:vcloud:vm:")):
            matches = [f"/api/vApp/vm-{xml.uuid(name)}"]
        else:
            matches = [record["href"] for record in vdc.vms_anywhere(name)]
        if not matches:
            raise not_found(
                "VM",
                name,
                f'vApp "{parts["vapp_name"]}"' if parts.get("vapp_name") else f'VDC "{vdc.place.vdc}"',
            )
        if len(matches) > 1:
            ids = ", ".join(f"urn:vcloud:vm:{xml.uuid(href)}" for href in matches)
            raise error("Ambiguous VM name", f'Several VMs are named "{name}". Name one by its id: {ids}.')
        vm = vdc.client.get(matches[0])
        sources = dict.fromkeys(planning.SOURCES, planning.IMPORTED)
        return parts | sources | _parent_fields(vdc, vm) | {"id": vm.get("id"), "imported": True}

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        vdc = self.cloud.vdc(planned, operation)
        vm = self._find(vdc, planned)
        return None if vm is None else _described(vdc, vm, planned) | {"power_on": False, "imported": False}

    def _make(self, vdc: Vdc, source: Element, planned: Record) -> Element:
        raise NotImplementedError

    def _find(self, vdc: Vdc, planned: Record) -> Element | None:
        """The VM that carries this operation's token."""
        raise NotImplementedError

    def _need(self, vdc: Vdc, planned: Record) -> Element:
        vm = self._find(vdc, planned)
        if vm is None:
            raise error(
                "The VM was not created", f'The task succeeded, but VM "{planned["name"]}" is not there.'
            )
        return vm


class VappVm(_Vm):
    schema = vm_schema(required(forces_replacement=True), "org", "vapp", "none")

    def placement(self, value: Object) -> Placement:
        identity = self.path(value, "vapp_name", "name")
        return Placement(identity, parent=identity[:-1], slot=slot("VM", identity[-1]))

    def _make(self, vdc: Vdc, source: Element, planned: Record) -> Element:
        vapp = xml.href(vdc.need_vapp(planned["vapp_name"]))
        with vdc.client.locked(vapp):
            creation.add_to_vapp(vdc, vapp, source, planned)
            return self._need(vdc, planned)

    def _find(self, vdc: Vdc, planned: Record) -> Element | None:
        return creation.find_in_vapp(vdc, planned)


class StandaloneVm(_Vm):
    schema = vm_schema(optional_computed(), "org", "none")

    def placement(self, value: Object) -> Placement:
        return Placement(self.path(value, "vapp_name", "name"))

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        given = config["vapp_name"]
        if given and not (prior and is_known(given) and given == prior["vapp_name"]):
            detail = "A vcd_vm gets a hidden vApp of its own. Use vcd_vapp_vm for a VM in a named one."
            raise error("Invalid argument", detail, attribute=("vapp_name",))
        super().adjust(prior, planned, config)

    def _make(self, vdc: Vdc, source: Element, planned: Record) -> Element:
        vm = creation.instantiate(vdc, source, planned)
        return self._need(vdc, planned) if vm is None else vm

    def _find(self, vdc: Vdc, planned: Record) -> Element | None:
        return creation.find_standalone(vdc, planned["name"])


def describe(vm: Element, vapp: Element, state: Record) -> Record:
    """All but the metadata, which has a document of its own."""
    disks = disk_list.disks_of(vm)
    return {
        "id": vm.get("id"),
        "href": xml.href(vm),
        "name": vm.get("name"),
        "description": xml.text(vm, "Description"),
        **_membership(vapp),
        **power.status_fields(vm),
        **hardware.describe(vm),
        **guest.describe(vm, state),
        "guest_properties": guest_properties.read(vm),
        "network": nics.describe(
            xml.find(vm, "NetworkConnectionSection"), network_kinds(vapp), state.get("network") or []
        ),
        "security_tags": state.get("security_tags") or [],
        "internal_disk": [
            {"disk_id": xml.text(disk, "DiskId"), **disk_list.describe(disk)}
            for disk in filter(disk_list.is_internal, disks)
        ],
        "disk": [
            {
                "name": xml.attribute(xml.find(disk, "Disk"), "name"),
                "bus_number": xml.text(disk, "BusNumber"),
                "unit_number": xml.text(disk, "UnitNumber"),
                "size_in_mb": xml.number(disk, "SizeMb"),
            }
            for disk in disks
            if not disk_list.is_internal(disk)
        ],
    }


def _prepare(vdc: Vdc, planned: Record) -> tuple[Element, Record]:
    """The template's VM and the settings of its copy. Refuses what it can before anything is made."""
    source = source_vm(vdc.client, vdc.place.org, planned)
    hardware.refuse_newer_features(vdc.client, planned)
    for disk in planned["override_template_disk"]:
        if disk["storage_profile"]:
            vdc.storage_profile(disk["storage_profile"])
    description = planned["description"] or xml.text(source, "Description")
    return source, hardware.sized_by_policy(vdc.client, planned) | {"description": description}


def _existing(vdc: Vdc, state: Record, read: Reader) -> Element | None:
    return vdc.vm_at(state["id"], state["vapp_id"] or state["vapp_name"], read)


def _parent(vdc: Vdc, vm: Element) -> Element:
    vapp = vdc.client.shared(xml.link(vm, "up"))
    vdc.remember(vapp)
    vdc.remember_vm(vapp, vm)
    return vapp


def _parent_fields(vdc: Vdc, vm: Element) -> Record:
    return _membership(_parent(vdc, vm))


def _membership(vapp: Element) -> Record:
    vm_type = "vcd_vm" if xml.flag(vapp, "autoNature") else "vcd_vapp_vm"
    return {"vapp_name": vapp.get("name"), "vapp_id": vapp.get("id"), "vm_type": vm_type}


def _described(vdc: Vdc, vm: Element, state: Record) -> Record:
    return describe(vm, _parent(vdc, vm), state) | metadata.read(vdc.client, vm, state)


def _applied(vdc: Vdc, vm: Element, planned: Record) -> Record:
    if planned["network_dhcp_wait_seconds"]:
        vm = nics.wait_for_dhcp(vdc.client, vm, planned["network_dhcp_wait_seconds"])
    record = _described(vdc, vm, planned)
    record["customization"][0]["force"] = bool(only(planned["customization"]).get("force"))
    return record


def _independent_disks(vm: Element) -> list[Element]:
    return xml.find_all(vm, "VmSpecSection/DiskSection/DiskSettings/Disk")


def _detach(href: str) -> Callable[[Element], Request | None]:
    """An independent disk outlives the VM."""

    def step(vm: Element) -> Request | None:
        if href not in map(xml.href, _independent_disks(vm)):
            return None
        parameters = xml.build("DiskAttachOrDetachParams", xml.build("Disk", href=href))
        return Request("POST", f"{xml.href(vm)}/disk/action/detach", "diskAttachOrDetachParams", parameters)

    return step

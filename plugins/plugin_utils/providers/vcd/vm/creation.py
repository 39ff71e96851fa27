"""Making a VM from a template, powered off, and recognising it afterwards."""

from __future__ import annotations

from ....lang.diagnostics import error
from ...native import Record
from .. import disk_list
from ..api import documents as xml
from ..api import power
from ..api.client import Request
from ..api.directory import Vdc, not_found, vms_of
from ..api.documents import Element
from ..cloud import marker
from ..network import network_kinds
from ..slots import Slot
from ..vapp import recompose
from . import hardware, nics

# How often to look, a second apart, for the VM that an unanswered request may have made.
_LOOKS = 5


def add_to_vapp(vdc: Vdc, vapp_href: str, source: Element, planned: Record) -> None:
    """The caller holds the vApp's lock."""
    client, name = vdc.client, planned["name"]

    def request_for(again: bool) -> Request | None:
        vapp = client.settled(vapp_href)
        if (present := vdc.vm_named(vapp, name, client.settled)) is not None:
            if _is_ours(vdc, present):
                return None
            detail = (
                f'vApp "{vapp.get("name")}" already has a VM "{name}". Import it, or choose another name.'
            )
            raise error("The VM already exists", detail, attribute=("name",))
        refuse_missing_networks(vapp, planned["network"])
        item = xml.build(
            "SourcedItem",
            xml.build("Source", href=xml.href(source), name=name),
            *_parameters(vdc, planned, "InstantiationParams"),
            hardware.compute_policy(client, planned),
        )
        return recompose(vapp, item, xml.build("AllEULAsAccepted", planned["accept_all_eulas"]))

    client.write(request_for)


def instantiate(vdc: Vdc, source: Element, planned: Record) -> Element | None:
    """A standalone VM. Returns it when the answer says where it is."""
    client = vdc.client
    hidden_vapp = ""

    def request_for(again: bool) -> Request | None:
        # Nothing makes the name unique, so sending this again in doubt could make a second VM.
        if again and _appears(vdc, planned["name"], _LOOKS if client.in_doubt else 1):
            return None
        if client.in_doubt:
            detail = (
                f'The request for VM "{planned["name"]}" failed, and no such VM has appeared. Apply again.'
            )
            raise error("No usable answer from Cloud Director", detail)
        item = xml.build(
            "SourcedVmTemplateItem",
            xml.build("Source", href=xml.href(source)),
            *_parameters(vdc, planned, "VmTemplateInstantiationParams"),
        )
        parameters = xml.build(
            "InstantiateVmTemplateParams",
            item,
            xml.build("AllEULAsAccepted", planned["accept_all_eulas"]),
            hardware.compute_policy(client, planned),
            name=planned["name"],
            powerOn=False,
        )
        return Request(
            "POST", f"{vdc.href}/action/instantiateVmFromTemplate", "instantiateVmTemplateParams", parameters
        )

    def accepted(task: Element) -> None:
        nonlocal hidden_vapp
        hidden_vapp = xml.href(xml.find(task, "Owner"))

    if not client.write(request_for, accepted) or "/vapp-" not in hidden_vapp:
        return None
    return next((client.settled(xml.href(vm)) for vm in vms_of(client.settled(hidden_vapp))), None)


def find_in_vapp(vdc: Vdc, planned: Record) -> Element | None:
    read = vdc.client.settled
    vm = vdc.vm_named(vdc.vapp_named(planned["vapp_name"], read), planned["name"], read)
    return vm if vm is not None and _is_ours(vdc, vm) else None


def find_standalone(vdc: Vdc, name: str) -> Element | None:
    client = vdc.client
    # A hidden vApp that is still being made may not list its VM yet.
    for record in client.query("vApp", status="UNRESOLVED"):
        if xml.uuid(record.get("vdc", vdc.href)) == xml.uuid(vdc.href):
            vdc.vapp_at(record["href"], client.settled)
    for record in vdc.vms_anywhere(name):
        vm = vdc.vm_named(vdc.vapp_at(record["container"], client.settled), name, client.settled)
        if vm is not None and _is_ours(vdc, vm):
            return vm
    return None


def refuse_missing_networks(vapp: Element, cards: list[Record]) -> None:
    kinds = network_kinds(vapp)
    for index, nic in enumerate(cards):
        if nic["ip_allocation_mode"] != "NONE" and kinds.get(nic["name"]) != nic["type"]:
            detail = f'vApp "{vapp.get("name")}" has no {nic["type"]} network "{nic["name"]}".'
            advice = (
                " Attach it with a vcd_vapp_org_network, and refer to that." if nic["type"] == "org" else ""
            )
            raise error("No such network", detail + advice, attribute=("network", index))


def override_template_disks(vdc: Vdc, vm: Element, overrides: list[Record]) -> Element:
    def edit(vm: Element, section: Element) -> bool:
        changed = False
        for wanted in overrides:
            disk = template_disk(list(section), wanted)
            changed |= disk_list.edit_disk(vdc, vm, disk, wanted | {"iops": wanted["iops"] or None})
        return changed

    vm, lost = disk_list.rewrite(vdc.client, vm, edit)
    disk_list.report_lost(vm, lost)
    return vm


def template_disk(disks: list[Element], wanted: Record) -> Element:
    for disk in disks:
        if (
            disk_list.slot_of(disk) == Slot.of(wanted)
            and disk_list.describe(disk)["bus_type"] == wanted["bus_type"]
        ):
            return disk
    spell = "{bus_type} {bus_number}:{unit_number}".format_map
    raise not_found(
        "disk", spell(wanted), "The template", (spell(disk_list.describe(disk)) for disk in disks)
    )


def refuse_failed(vm: Element) -> None:
    if power.status(vm) == power.FAILED_CREATION:
        detail = f'Cloud Director marks VM "{vm.get("name")}" as failed. Replace it.'
        raise error("The VM could not be created", detail)


def _parameters(vdc: Vdc, planned: Record, instantiation: str) -> list[Element | None]:
    profile = planned["storage_profile"]
    return [
        xml.build("VmGeneralParams", xml.build("Description", marker(vdc.client.operation))),
        xml.build(instantiation, nics.section(planned["network"])),
        xml.build("StorageProfile", href=vdc.storage_profile(profile)) if profile else None,
    ]


def _is_ours(vdc: Vdc, vm: Element) -> bool:
    return xml.text(vm, "Description") == marker(vdc.client.operation)


def _appears(vdc: Vdc, name: str, looks: int) -> bool:
    for look in range(looks):
        if look:
            vdc.client.operation.sleep(1)
        if find_standalone(vdc, name) is not None:
            return True
    return False

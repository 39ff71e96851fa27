"""Bringing an existing VM to what is planned. The caller holds its vApp's lock."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial

from ....lang.diagnostics import GroundworkError, error
from ...native import Record, is_known
from .. import guest_properties, metadata
from ..api import documents as xml
from ..api import power
from ..api.client import Request
from ..api.directory import Vdc
from ..api.documents import Element
from ..cloud import changes, only
from . import creation, guest, hardware, nics

_COLD = (
    "cpu_cores",
    "os_type",
    "hardware_version",
    "firmware",
    "expose_hardware_virtualization",
    "cpu_hot_add_enabled",
    "memory_hot_add_enabled",
)


def finish(vdc: Vdc, vm: Element, planned: Record) -> Element:
    """Everything that a new VM lacks, ending with its first start."""
    client = vdc.client
    creation.refuse_failed(vm)
    if planned["consolidate_disks_on_create"]:
        vm = client.change(vm, lambda vm: Request("POST", f"{xml.href(vm)}/action/consolidate"))
    vm = creation.override_template_disks(vdc, vm, planned["override_template_disk"])
    # An empty map would erase the template's own properties.
    vm = _apply(vdc, vm, planned | {"guest_properties": planned["guest_properties"] or None})
    return _start(vdc, vm, planned) if planned["power_on"] else vm


def update(vdc: Vdc, vm: Element, prior: Record, planned: Record) -> Element:
    client = vdc.client
    wanted = changes(prior, planned, guest_properties={})
    for name in ("customization", "boot_options"):
        unset = {"enter_bios_setup_on_next_boot": False} if name == "boot_options" else {}
        if wanted[name]:
            wanted[name] = [changes(only(prior[name]), only(planned[name]), **unset)]
    hardware.refuse_newer_features(client, wanted)
    reasons = needs_stop(prior, planned)
    if reasons and power.is_running(vm) and planned["prevent_update_power_off"]:
        raise stop_refused(planned, reasons)
    if wanted["network"] and not xml.flag(vapp := client.get(xml.link(vm, "up")), "autoNature"):
        creation.refuse_missing_networks(vapp, wanted["network"])
    if wanted["storage_profile"]:
        vdc.storage_profile(wanted["storage_profile"])
    stays_on = wanted["power_on"] is not False
    with power.restarted_after(client, [vm]) if reasons and stays_on else nullcontext():
        vm = _apply(vdc, client.change(vm, power.stop) if reasons else vm, wanted)
        if planned["power_on"]:
            _start(vdc, vm, planned)
    return client.settled(xml.href(vm))


def needs_stop(prior: Record, planned: Record) -> list[str]:
    """The changed arguments that a running VM does not take. One that is not known yet does not count."""

    def changed(old: Record, new: Record, name: str) -> bool:
        value = new.get(name)
        return value is not None and is_known(value) and (value or None) != (old.get(name) or None)

    reasons = [name for name in _COLD if changed(prior, planned, name)]
    for name, hot in (("cpus", "cpu_hot_add_enabled"), ("memory", "memory_hot_add_enabled")):
        if changed(prior, planned, name) and not planned[hot]:
            reasons.append(name)
    if changed(only(prior["boot_options"]), only(planned["boot_options"]), "efi_secure_boot"):
        reasons.append("efi_secure_boot")
    if nics.is_listed(planned["network"]) and any(
        n["is_primary"] for n in prior["network"][len(planned["network"]) :]
    ):
        reasons.append("network")
    if changed(prior, planned, "power_on") and not planned["power_on"]:
        reasons.append("power_on")
    return reasons


def stop_refused(planned: Record, reasons: list[str]) -> GroundworkError:
    detail = (
        f'Changing {", ".join(reasons)} stops VM "{planned["name"]}", and prevent_update_power_off is true.'
    )
    return error("The update needs the VM powered off", detail, attribute=("prevent_update_power_off",))


def _apply(vdc: Vdc, vm: Element, wanted: Record) -> Element:
    client = vdc.client
    boot = partial(hardware.set_boot_options, wanted)
    specification = partial(hardware.set_specification, wanted)
    vm = client.change(
        vm,
        partial(hardware.set_policies, client, wanted),
        # Secure boot needs EFI firmware, so it comes after that and goes before it.
        *((boot, specification) if wanted["firmware"] == "bios" else (specification, boot)),
        partial(hardware.set_hot_add, wanted),
        partial(hardware.set_nested_virtualization, wanted),
        partial(hardware.set_storage_profile, vdc, wanted),
        partial(nics.set_cards, wanted),
        partial(guest.set_customization, wanted),
        partial(guest.set_extra_config, client, wanted),
        partial(guest_properties.write, wanted["guest_properties"]),
    )
    return metadata.write(client, vm, wanted)


def _start(vdc: Vdc, vm: Element, planned: Record) -> Element:
    if only(planned["customization"]).get("force"):
        return vdc.client.change(vm, power.stop, power.start_and_customize)
    return vdc.client.change(vm, power.start)

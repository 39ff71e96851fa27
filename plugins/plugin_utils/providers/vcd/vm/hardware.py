"""A VM's processors, memory, firmware and policies.

Each `set_` function is a step: it takes what is wanted, where None means "leave it", and the VM as it is.
"""

from __future__ import annotations

from copy import deepcopy
from urllib.parse import quote

from ....lang.diagnostics import error
from ...native import Record
from ..api import documents as xml
from ..api.client import Client, Request
from ..api.directory import Vdc
from ..api.documents import Element
from ..cloud import only

SPEC_ORDER = (
    "OsType",
    "Firmware",
    "NumCpus",
    "NumCoresPerSocket",
    "CpuResourceMhz",
    "MemoryResourceMb",
    "MediaSection",
    "DiskSection",
    "HardwareVersion",
    "VmToolsVersion",
    "ToolsGuestOsId",
    "VirtualCpuType",
    "TimeSyncWithHost",
)
_VM_ORDER = ("Description", "VmSpecSection", "StorageProfile", "ComputePolicy", "BootOptions")
_RESOURCES = {"cpu": "CpuResourceMhz", "memory": "MemoryResourceMb"}
_ALLOCATION = {"reservation": "Reservation", "limit": "Limit", "priority": "SharesLevel", "shares": "Shares"}
_POLICIES = {"placement_policy_id": "VmPlacementPolicy", "sizing_policy_id": "VmSizingPolicy"}
_BOOT_OPTIONS = {
    "boot_delay": "BootDelay",
    "enter_bios_setup_on_next_boot": "EnterBIOSSetup",
    "boot_retry_enabled": "BootRetryEnabled",
    "boot_retry_delay": "BootRetryDelay",
    "efi_secure_boot": "EfiSecureBootEnabled",
}


def describe(vm: Element) -> Record:
    spec, boot = xml.find(vm, "VmSpecSection"), xml.find(vm, "BootOptions")
    record: Record = {
        "cpus": xml.number(spec, "NumCpus"),
        "cpu_cores": xml.number(spec, "NumCoresPerSocket"),
        "memory": xml.number(spec, "MemoryResourceMb/Configured"),
        "os_type": xml.text(spec, "OsType"),
        "firmware": xml.text(spec, "Firmware"),
        "hardware_version": xml.text(spec, "HardwareVersion"),
        "cpu_hot_add_enabled": xml.flag(vm, "VmCapabilities/CpuHotAddEnabled"),
        "memory_hot_add_enabled": xml.flag(vm, "VmCapabilities/MemoryHotAddEnabled"),
        "expose_hardware_virtualization": vm.get("nestedHypervisorEnabled") == "true",
        "storage_profile": xml.attribute(xml.find(vm, "StorageProfile"), "name"),
        "boot_options": [],
    }
    for resource, holder in _RESOURCES.items():
        for name, tag in _ALLOCATION.items():
            record[f"{resource}_{name}"] = (xml.text if name == "priority" else xml.number)(
                spec, f"{holder}/{tag}"
            )
    for name, tag in _POLICIES.items():
        policy = xml.find(vm, f"ComputePolicy/{tag}")
        record[name] = xml.attribute(policy, "id") or xml.href(policy).rpartition("/")[2]
    if boot is not None:
        record["boot_options"] = [
            {
                name: xml.number(boot, tag) or 0 if name.endswith("delay") else xml.flag(boot, tag)
                for name, tag in _BOOT_OPTIONS.items()
            }
        ]
    return record


def reconfigure(vm: Element, *parts: Element) -> Request:
    """The description and the policies are always sent: left out, they are erased or reset."""
    body = xml.build("Vm", xml.build("Description", xml.text(vm, "Description")), name=vm.get("name"))
    for part in (*map(deepcopy, xml.find_all(vm, "ComputePolicy")), *parts):
        if xml.local_name(part) == "VmSpecSection":
            part.set("Modified", "true")
        xml.put(body, part, _VM_ORDER)
    return Request("POST", f"{xml.href(vm)}/action/reconfigureVm", "vm", body)


def set_specification(wanted: Record, vm: Element) -> Request | None:
    """The description too, which saves a task."""
    spec = deepcopy(xml.need(vm, "VmSpecSection"))
    # Without this section the disks are not touched at all.
    xml.remove(spec, "DiskSection")
    values = {
        "OsType": wanted["os_type"],
        "Firmware": wanted["firmware"],
        "NumCpus": wanted["cpus"] or None,
        "NumCoresPerSocket": wanted["cpu_cores"] or None,
        "HardwareVersion": wanted["hardware_version"],
    }
    changed = xml.edit(spec, values, SPEC_ORDER)
    for resource, tag in _RESOURCES.items():
        values = {"Configured": wanted["memory"] or None if resource == "memory" else None}
        values |= {element: wanted[f"{resource}_{name}"] for name, element in _ALLOCATION.items()}
        if any(value is not None for value in values.values()):
            if xml.find(spec, tag) is None:
                xml.put(spec, xml.build(tag, xml.build("Configured", 0)), SPEC_ORDER)
            changed |= xml.edit(xml.need(spec, tag), values, list(values))
    parts = [spec] if changed else []
    if wanted["description"] not in (None, xml.text(vm, "Description")):
        parts = [spec, xml.build("Description", wanted["description"])]
    return reconfigure(vm, *parts) if parts else None


def set_hot_add(wanted: Record, vm: Element) -> Request | None:
    now = describe(vm)
    flags = _overlaid(now, wanted, "memory_hot_add_enabled", "cpu_hot_add_enabled")
    if flags is None:
        return None
    values = xml.fields(
        MemoryHotAddEnabled=flags["memory_hot_add_enabled"], CpuHotAddEnabled=flags["cpu_hot_add_enabled"]
    )
    return Request(
        "PUT", f"{xml.href(vm)}/vmCapabilities", "vmCapabilitiesSection", xml.build("VmCapabilities", *values)
    )


def set_nested_virtualization(wanted: Record, vm: Element) -> Request | None:
    if _overlaid(describe(vm), wanted, "expose_hardware_virtualization") is None:
        return None
    verb = "enable" if wanted["expose_hardware_virtualization"] else "disable"
    return Request("POST", f"{xml.href(vm)}/action/{verb}NestedHypervisor")


def set_storage_profile(vdc: Vdc, wanted: Record, vm: Element) -> Request | None:
    if _overlaid(describe(vm), wanted, "storage_profile") is None:
        return None
    return reconfigure(vm, xml.build("StorageProfile", href=vdc.storage_profile(wanted["storage_profile"])))


def set_policies(client: Client, wanted: Record, vm: Element) -> Request | None:
    policies = _overlaid(describe(vm), wanted, *_POLICIES)
    element = None if policies is None else compute_policy(client, policies)
    return None if element is None else reconfigure(vm, element)


def set_boot_options(wanted: Record, vm: Element) -> Request | None:
    now, options = only(describe(vm)["boot_options"]), only(wanted["boot_options"])
    values = {
        tag: options[n] for n, tag in _BOOT_OPTIONS.items() if options.get(n) not in (None, now.get(n, 0))
    }
    if not values:
        return None
    found = xml.find(vm, "BootOptions")
    element = xml.build("BootOptions") if found is None else deepcopy(found)
    xml.remove(element, "Link")
    xml.edit(element, values, (*_BOOT_OPTIONS.values(), "NetworkBootProtocol"))
    return reconfigure(vm, element)


def compute_policy(client: Client, wanted: Record) -> Element | None:
    references = [
        xml.build(tag, href=_policy_href(client, wanted[name]))
        for name, tag in _POLICIES.items()
        if wanted[name]
    ]
    return xml.build("ComputePolicy", *references) if references else None


def sized_by_policy(client: Client, wanted: Record) -> Record:
    """What the configuration leaves open, a sizing policy decides rather than the template."""
    if not wanted["sizing_policy_id"]:
        return wanted
    policy = client.get_json(_policy_href(client, wanted["sizing_policy_id"]))
    sizes = {"cpus": "cpuCount", "cpu_cores": "coresPerSocket", "memory": "memory"}
    return wanted | {name: wanted[name] or policy.get(key) for name, key in sizes.items()}


def refuse_newer_features(client: Client, wanted: Record) -> None:
    boot = only(wanted["boot_options"])
    names = ("firmware", "efi_secure_boot", "boot_retry_enabled", "boot_retry_delay")
    used = [name for name in names if (wanted | boot).get(name)]
    if used and client.session.version < (37, 1):
        raise error("Unsupported by this Cloud Director", f'"{used[0]}" needs release 10.4.1 or later.')


def _policy_href(client: Client, urn: str) -> str:
    return f"{client.session.settings.origin}/cloudapi/2.0.0/vdcComputePolicies/{quote(urn, safe=':')}"


def _overlaid(now: Record, wanted: Record, *names: str) -> Record | None:
    """These values as they should be, or None when they are."""
    result = {name: now[name] if wanted[name] is None else wanted[name] for name in names}
    return None if result.items() <= now.items() else result

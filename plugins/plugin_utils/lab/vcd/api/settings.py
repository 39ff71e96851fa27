"""Reading the sections of a request into a VM's next specification, refusing what the VM's state forbids."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from ipaddress import IPv4Address

from .. import disks
from ..cloud import DEFAULT_CUSTOMIZATION, Cloud
from ..errors import ApiError, not_simulated, powered_on
from ..model import Allocation, Nic, OrgNetwork, Property, SizingPolicy, StorageProfile, Vm, VmSpec
from ..namespaces import Node
from ..views.hardware import CPU_RESOURCE, DISK_RESOURCE, MEMORY_RESOURCE

HARDWARE_VERSIONS = {f"vmx-{number}": number for number in (13, 14, 15, 17, 18, 19, 20, 21)}
MAX_CPUS, MAX_MEMORY_MB, MAX_NICS = 128, 6 << 20, 10

_NIC_ADAPTERS = ("E1000", "E1000E", "VMXNET", "VMXNET2", "VMXNET3", "VMXNET3VRDMA", "VLANCE", "FLEXIBLE")
_BUS_TYPES = {adapter.number: name for name, adapter in disks.ADAPTERS.items()}
_BUS_SUBTYPES = {adapter.subtype.lower(): name for name, adapter in disks.ADAPTERS.items()}


def placement(cloud: Cloud, spec: VmSpec, body: Node) -> VmSpec:
    if href := body.get("StorageProfile@href"):
        spec = replace(spec, profile=cloud.resolve(StorageProfile, href))
        follows = (replace(d, iops=d.iops or (d.profile or spec.profile).default_iops) for d in spec.disks)
        spec = replace(spec, disks=tuple(follows))
    if body.get("ComputePolicy/VmPlacementPolicy@href"):
        raise not_simulated("placement policies")
    if href := body.get("ComputePolicy/VmSizingPolicy@href"):
        spec = replace(spec, sizing_policy=cloud.resolve(SizingPolicy, href))
    return spec


def sections(cloud: Cloud, vm: Vm, spec: VmSpec, body: Node) -> VmSpec:
    section = body.child("VmSpecSection")
    if section and (section.flag("@Modified") or vm.unfinished is not None):
        spec = _spec_section(cloud, vm, spec, section)
    elif section := body.child("ovf:VirtualHardwareSection"):
        spec = virtual_hardware(cloud, vm, spec, section)
    if section := body.child("NetworkConnectionSection"):
        spec = connections(cloud, vm, spec, section)
    if section := body.child("GuestCustomizationSection"):
        spec = customization(spec, section)
    if body.child("ovf:ProductSection"):
        spec = replace(spec, properties=properties(body))
    if section := body.child("BootOptions"):
        spec = replace(spec, boot_options={**spec.boot_options, **section.leaves()})
    return spec


def check(vm: Vm, new: VmSpec) -> None:
    """The rules that hold whichever request made the change."""
    old = vm.spec
    if not 0 < new.cpus <= MAX_CPUS or new.cores_per_socket < 1 or new.cpus % new.cores_per_socket:
        raise ApiError(f"{new.cpus} CPUs cannot be arranged with {new.cores_per_socket} cores per socket.")
    if not 0 < new.memory_mb <= MAX_MEMORY_MB or new.memory_mb % 4:
        raise ApiError(f"The memory size {new.memory_mb} MB is not a multiple of 4 MB within the limits.")
    if new.hardware_version < old.hardware_version and vm.unfinished is None:
        raise ApiError("The virtual hardware version cannot be lowered.")
    if _secure_boot(new) and new.firmware != "efi":
        raise ApiError("Secure boot needs EFI firmware.")
    if vm.running and (
        _cold_settings(new) != _cold_settings(old)
        or (new.cpus != old.cpus and (new.cpus < old.cpus or not old.cpu_hot_add))
        or (new.memory_mb != old.memory_mb and (new.memory_mb < old.memory_mb or not old.memory_hot_add))
        or (old.nics and old.primary_nic not in (nic.index for nic in new.nics))
    ):
        raise powered_on()


def _secure_boot(spec: VmSpec) -> bool:
    return spec.boot_options.get("EfiSecureBootEnabled") in ("true", "1")


def _cold_settings(spec: VmSpec) -> tuple[object, ...]:
    flags = (spec.cpu_hot_add, spec.memory_hot_add, spec.nested_hypervisor, _secure_boot(spec))
    return (spec.os_type, spec.firmware, spec.hardware_version, spec.cores_per_socket, *flags)


def _spec_section(cloud: Cloud, vm: Vm, spec: VmSpec, section: Node) -> VmSpec:
    hardware = section.text("HardwareVersion")
    if hardware not in HARDWARE_VERSIONS:
        raise ApiError(f'The VDC does not support hardware version "{hardware}".')
    if section.child("MediaSection/MediaSettings/MediaImage"):
        raise not_simulated("media")
    new = replace(
        spec,
        os_type=section.text("OsType", spec.os_type),
        firmware=section.text("Firmware", spec.firmware),
        hardware_version=HARDWARE_VERSIONS[hardware],
        cpus=section.number("NumCpus", spec.cpus),
        cores_per_socket=section.number("NumCoresPerSocket", spec.cores_per_socket),
        memory_mb=section.number("MemoryResourceMb/Configured", spec.memory_mb),
        cpu_allocation=_allocation(section.child("CpuResourceMhz"), spec.cpu_allocation),
        memory_allocation=_allocation(section.child("MemoryResourceMb"), spec.memory_allocation),
    )
    if listed := section.child("DiskSection"):
        wanted = [_disk_settings(cloud, entry) for entry in listed.children("DiskSettings")]
        new = replace(new, disks=disks.rewrite(cloud, vm, new.profile, wanted))
        resized = (new.cpus, new.memory_mb) != (spec.cpus, spec.memory_mb)
        if resized and vm.unfinished is None and new.disks and new.disks == spec.disks:
            raise ApiError("Unchanged disks count as a change: leave DiskSection out to set CPUs or memory.")
    return new


def _allocation(resource: Node | None, old: Allocation) -> Allocation:
    if resource is None:
        return old
    return Allocation(
        resource.number("Reservation", old.reservation),
        resource.number("Limit", old.limit),
        resource.text("SharesLevel", old.shares_level),
        resource.number("Shares", old.shares),
    )


def _disk_settings(cloud: Cloud, entry: Node) -> disks.WantedDisk:
    adapter = entry.text("AdapterType")
    if adapter not in _BUS_TYPES:
        raise ApiError(f'Unknown adapter type "{adapter}".')
    href = entry.get("StorageProfile@href")
    profile = cloud.resolve(StorageProfile, href) if href else None
    iops = entry.get("iops") or entry.get("IopsAllocation/Reservation")
    return disks.WantedDisk(
        entry.get("DiskId") or None,
        _BUS_TYPES[adapter],
        entry.number("BusNumber"),
        entry.number("UnitNumber"),
        entry.number("SizeMb"),
        profile if entry.flag("overrideVmDefault") else None,
        None if iops is None else int(iops),
        entry.text("Disk@href").rpartition("/")[2] or None,
    )


def virtual_hardware(cloud: Cloud, vm: Vm, spec: VmSpec, section: Node) -> VmSpec:
    items = section.children("ovf:Item")
    amounts = {item.text("rasd:ResourceType"): item.text("rasd:VirtualQuantity") for item in items}
    written = {
        entry.text("@vmw:key"): entry.text("@vmw:value") for entry in section.children("vmw:ExtraConfig")
    }
    return replace(
        disk_items(cloud, vm, spec, items),
        cpus=_integer(amounts.get(CPU_RESOURCE, str(spec.cpus))),
        memory_mb=_integer(amounts.get(MEMORY_RESOURCE, str(spec.memory_mb))),
        extra_config={key: value for key, value in {**spec.extra_config, **written}.items() if value},
    )


def disk_items(cloud: Cloud, vm: Vm, spec: VmSpec, items: list[Node]) -> VmSpec:
    return replace(spec, disks=disks.rewrite(cloud, vm, spec.profile, _wanted_items(cloud, spec, items)))


def _wanted_items(cloud: Cloud, spec: VmSpec, items: list[Node]) -> Iterator[disks.WantedDisk]:
    controllers = {item.text("rasd:InstanceID"): item for item in items}
    known = {disks.disk_id(disk) for disk in spec.disks}
    for item in items:
        if item.text("rasd:ResourceType") != DISK_RESOURCE:
            continue
        storage, controller = item.child("rasd:HostResource"), controllers.get(item.text("rasd:Parent"))
        bus_type = controller and _BUS_SUBTYPES.get(controller.text("rasd:ResourceSubType", "ide").lower())
        if not (storage and controller and bus_type):
            raise ApiError("A disk item needs a HostResource, and a known controller as its Parent.")
        own_profile = storage.flag("@ns10:storageProfileOverrideVmDefault")
        identifier, iops = item.text("rasd:InstanceID"), storage.get("@ns10:iops")
        yield disks.WantedDisk(
            identifier if identifier in known else None,
            bus_type,
            _integer(controller.text("rasd:Address")),
            _integer(item.text("rasd:AddressOnParent")),
            _integer(storage.text("@ns10:capacity")),
            cloud.resolve(StorageProfile, storage.text("@ns10:storageProfileHref")) if own_profile else None,
            None if iops is None else _integer(iops),
            storage.text("@ns10:disk").rpartition("/")[2] or None,
        )


def _integer(text: str) -> int:
    if not re.fullmatch("[0-9]{1,19}", text.strip()):
        raise ApiError(f'"{text}" is not a valid number in a hardware item.')
    return int(text)


def connections(cloud: Cloud, vm: Vm, spec: VmSpec, section: Node) -> VmSpec:
    before = {nic.index: nic for nic in spec.nics if vm.unfinished is None}
    nics = [_nic(cloud, vm, entry, before) for entry in section.children("NetworkConnection")]
    indexes = [nic.index for nic in nics]
    if len(set(indexes)) < len(indexes) or any(index not in range(MAX_NICS) for index in indexes):
        raise ApiError(f"Network connection indexes must be distinct and below {MAX_NICS}.")
    primary = section.number("PrimaryNetworkConnectionIndex", min(indexes, default=0))
    if nics and primary not in indexes:
        raise ApiError(f"There is no network connection with the primary index {primary}.")
    return replace(spec, nics=tuple(sorted(nics, key=lambda nic: nic.index)), primary_nic=primary)


def _nic(cloud: Cloud, vm: Vm, entry: Node, before: dict[int, Nic]) -> Nic:
    index, name, mode = (
        entry.number("NetworkConnectionIndex"),
        entry.text("@network"),
        entry.text("IpAddressAllocationMode"),
    )
    old = before.get(index)
    adapter = entry.text("NetworkAdapterType", old.adapter if old else "VMXNET3").upper()
    mac = entry.text("MACAddress").lower() if vm.unfinished is None else ""  # ignored at creation
    if mode not in ("POOL", "MANUAL", "DHCP", "NONE") or (name == "none" and mode != "NONE"):
        raise ApiError(f'Allocation mode "{mode}" is not valid on network "{name}".')
    if adapter not in _NIC_ADAPTERS or (old and adapter != old.adapter):
        raise ApiError(f'Network adapter {index} cannot be given the type "{adapter}".')
    if mac and not re.fullmatch("[0-9a-f]{2}(:[0-9a-f]{2}){5}", mac):
        raise ApiError(f'"{mac}" is not a valid MAC address.')
    if entry.text("SecondaryIpAddressAllocationMode", "NONE") != "NONE":
        raise not_simulated("secondary IP addresses")
    network = None if name == "none" else _network(cloud, vm, name)
    address = None
    if network and mode == "MANUAL":
        address = _manual_address(entry.text("IpAddress"), network)
    elif old and (old.network, old.mode) == (network, mode):
        address = old.address
    if mode == "NONE":
        network = None
    return Nic(
        index,
        name,
        network,
        mode,
        address,
        entry.flag("IsConnected"),
        mac or (old.mac if old else None),
        adapter,
    )


def _network(cloud: Cloud, vm: Vm, name: str) -> OrgNetwork:
    if attached := vm.vapp.networks.get(name):
        return attached.parent
    if vm.vapp.hidden and (network := cloud.named(OrgNetwork, name)):
        return network
    raise ApiError(f'The network "{name}" does not exist in {"the VDC" if vm.vapp.hidden else "the vApp"}.')


def _manual_address(text: str, network: OrgNetwork) -> str:
    try:
        address = IPv4Address(text)
    except ValueError:
        raise ApiError(f'"{text}" is not a valid IP address for allocation mode MANUAL.') from None
    if not network.subnet[1] < address < network.subnet[-1]:
        raise ApiError(f'The IP address {address} is not usable on network "{network.name}".')
    return str(address)


def customization(spec: VmSpec, section: Node) -> VmSpec:
    """What the section leaves out goes back to its default."""
    name = section.text("ComputerName", spec.customization.get("ComputerName", ""))
    if name and (name.isdecimal() or not re.fullmatch("(?!-)[A-Za-z0-9.-]{1,63}(?<!-)", name)):
        raise ApiError(f'The computer name "{name}" must be up to 63 letters, digits and hyphens.')
    texts = {**DEFAULT_CUSTOMIZATION, **section.leaves(), "ComputerName": name}
    if section.flag("AdminPasswordEnabled") and section.flag("AdminPasswordAuto"):
        texts["AdminPassword"] = spec.customization.get("AdminPassword") or secrets.token_urlsafe(9)
    return replace(spec, customization=texts)


def capabilities(spec: VmSpec, section: Node) -> VmSpec:
    return replace(
        spec, cpu_hot_add=section.flag("CpuHotAddEnabled"), memory_hot_add=section.flag("MemoryHotAddEnabled")
    )


def properties(parent: Node) -> tuple[Property, ...]:
    found = tuple(
        Property(
            entry.text("@ovf:key"),
            entry.text("@ovf:type"),
            entry.text("ovf:Label"),
            entry.text("@ovf:value"),
            entry.get("ovf:Value@ovf:value"),
        )
        for entry in parent.children("ovf:ProductSection/ovf:Property")
    )
    if len({entry.key for entry in found}) < len(found):
        raise ApiError("Property keys must be distinct.")
    return found

"""A VM's hardware, in both forms: VmSpecSection, and the older OVF items."""

from ..cloud import Cloud
from ..disks import ADAPTERS, CD_DRIVE, disk_id
from ..grammar import exists
from ..model import Allocation, Disk, Version, Vm, VmSpec
from ..namespaces import media_type
from .markup import Scalar, leaves, link, reference, tag

DISK_RESOURCE, CPU_RESOURCE, MEMORY_RESOURCE, NIC_RESOURCE = "17", "3", "4", "10"
_MHZ_PER_CPU = 1000


def spec_section(cloud: Cloud, spec: VmSpec, version: Version) -> str:
    _, bus, unit = CD_DRIVE
    drive = leaves(
        DeviceId=3002,
        MediaType="ISO",
        MediaState="DISCONNECTED",
        UnitNumber=unit,
        BusNumber=bus,
        AdapterType=1,
    )
    hardware = f"vmx-{spec.hardware_version:02}"
    return tag(
        "VmSpecSection",
        leaves("ovf:", Info="The configuration parameters for Virtual Machine"),
        leaves(
            OsType=spec.os_type,
            Firmware=spec.firmware if exists("Firmware", version) else None,
            NumCpus=spec.cpus,
            NumCoresPerSocket=spec.cores_per_socket,
        ),
        tag("CpuResourceMhz", leaves(Configured=spec.cpus * _MHZ_PER_CPU), _shares(spec.cpu_allocation)),
        tag("MemoryResourceMb", leaves(Configured=spec.memory_mb), _shares(spec.memory_allocation)),
        tag("MediaSection", tag("MediaSettings", drive)),
        tag("DiskSection", *(_disk_settings(cloud, spec, disk, version) for disk in spec.disks)),
        tag("HardwareVersion", hardware, href=f"{cloud.href(cloud.vdc)}/hwv/{hardware}"),
        leaves(VmToolsVersion="12325", VirtualCpuType="VM64", TimeSyncWithHost=False),
        ovf__required=False,
    )


def _shares(allocation: Allocation) -> str:
    reservation, limit, level, shares = allocation
    return leaves(Reservation=reservation, Limit=limit, SharesLevel=level, Shares=shares)


def _disk_settings(cloud: Cloud, spec: VmSpec, disk: Disk, version: Version) -> str:
    return tag(
        "DiskSettings",
        leaves(
            DiskId=disk_id(disk),
            SizeMb=disk.size_mb,
            UnitNumber=disk.unit,
            BusNumber=disk.bus,
            AdapterType=ADAPTERS[disk.bus_type].number,
            ThinProvisioned=True,
        ),
        tag("Disk", href=_independent_href(cloud, disk), type=media_type("disk"))
        if disk.independent_id
        else "",
        reference(cloud, "StorageProfile", disk.profile or spec.profile),
        leaves(overrideVmDefault=disk.profile is not None),
        leaves(iops=disk.iops)
        if exists("iops", version)
        else tag("IopsAllocation", _shares(Allocation(disk.iops, disk.iops, "NORMAL", 0))),
        leaves(
            VirtualQuantityUnit="byte", resizable=True, encrypted=False, shareable=False, sharingType="None"
        ),
    )


def _independent_href(cloud: Cloud, disk: Disk) -> str | None:
    return disk.independent_id and f"{cloud.origin}/api/disk/{disk.independent_id}"


def disk_items(cloud: Cloud, spec: VmSpec, element: str) -> list[str]:
    controllers = dict.fromkeys((disk.bus_type, disk.bus) for disk in spec.disks)
    numbers = {controller: number for number, controller in enumerate(controllers, 20)}
    items = [
        tag(
            element,
            leaves(
                "rasd:",
                Address=bus,
                Description=f"{ADAPTERS[bus_type].family} Controller",
                ElementName=f"{ADAPTERS[bus_type].family} Controller {bus}",
                InstanceID=number,
                ResourceSubType=ADAPTERS[bus_type].subtype,
                ResourceType=ADAPTERS[bus_type].resource_type,
            ),
        )
        for (bus_type, bus), number in numbers.items()
    ]
    for position, disk in enumerate(spec.disks, 1):
        storage: dict[str, Scalar] = {
            "ns10__storageProfileHref": cloud.href(disk.profile or spec.profile),
            "ns10__busType": ADAPTERS[disk.bus_type].resource_type,
            "ns10__busSubType": ADAPTERS[disk.bus_type].subtype,
            "ns10__capacity": disk.size_mb,
            "ns10__iops": disk.iops,
            "ns10__storageProfileOverrideVmDefault": disk.profile is not None,
            "ns10__disk": _independent_href(cloud, disk),
        }
        # The service writes what does not apply as nil, and pyvcloud fills those in to make a controller.
        item = tag(
            element,
            tag("rasd:Address", xsi__nil=True),
            leaves("rasd:", AddressOnParent=disk.unit, Description="Hard disk"),
            leaves("rasd:", ElementName=f"Hard disk {position}"),
            tag("rasd:HostResource", **storage),
            leaves("rasd:", InstanceID=disk_id(disk), Parent=numbers[disk.bus_type, disk.bus]),
            tag("rasd:ResourceSubType", xsi__nil=True),
            leaves("rasd:", ResourceType=DISK_RESOURCE),
            leaves("rasd:", VirtualQuantity=disk.size_mb << 20, VirtualQuantityUnits="byte"),
        )
        items.append(item)
    return items


def disk_list(cloud: Cloud, vm: Vm) -> str:
    href = f"{cloud.href(vm)}/virtualHardwareSection/disks"
    items = disk_items(cloud, vm.spec, "Item")
    return tag(
        "RasdItemsList",
        link("edit", href, "rasdItemsList"),
        *items,
        href=href,
        type=media_type("rasdItemsList"),
    )


def virtual_hardware(cloud: Cloud, vm: Vm) -> str:
    spec, href = vm.spec, f"{cloud.href(vm)}/virtualHardwareSection/"
    system = leaves(
        "vssd:",
        ElementName="Virtual Hardware Family",
        InstanceID=0,
        VirtualSystemIdentifier=vm.name,
        VirtualSystemType=f"vmx-{spec.hardware_version:02}",
    )
    nics = (
        leaves(
            "rasd:",
            Address=nic.mac,
            AddressOnParent=nic.index,
            AutomaticAllocation=nic.connected,
            Connection=nic.network_name,
            ElementName=f"Network adapter {nic.index}",
            InstanceID=nic.index + 1,
            ResourceSubType=nic.adapter,
            ResourceType=NIC_RESOURCE,
        )
        for nic in spec.nics
    )
    compute = (
        leaves(
            "rasd:",
            AllocationUnits=units,
            ElementName=name,
            InstanceID=number,
            ResourceType=kind,
            VirtualQuantity=amount,
        )
        for units, name, number, kind, amount in (
            ("hertz * 10^6", f"{spec.cpus} virtual CPU(s)", 11, CPU_RESOURCE, spec.cpus),
            ("byte * 2^20", f"{spec.memory_mb} MB of memory", 12, MEMORY_RESOURCE, spec.memory_mb),
        )
    )
    return tag(
        "ovf:VirtualHardwareSection",
        leaves("ovf:", Info="Virtual hardware requirements"),
        tag("ovf:System", system),
        *(tag("ovf:Item", nic) for nic in nics),
        *disk_items(cloud, spec, "ovf:Item"),
        *(tag("ovf:Item", item) for item in compute),
        *(
            tag("vmw:ExtraConfig", ovf__required=False, vmw__key=key, vmw__value=value)
            for key, value in spec.extra_config.items()
        ),
        link("edit", href, "virtualHardwareSection"),
        link("down", href + "disks", "rasdItemsList"),
        ns10__href=href,
        ns10__type=media_type("virtualHardwareSection"),
    )

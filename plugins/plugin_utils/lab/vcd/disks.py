"""The rules for a VM's list of disks, whichever request carries it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from .cloud import Cloud
from .errors import ApiError, powered_on
from .model import Disk, StorageProfile, Vm

MAX_SIZE_GB = 63488
SCSI_CONTROLLER_UNIT = 7
CD_DRIVE = ("IDE", 1, 0)


class Adapter(NamedTuple):
    number: str  # AdapterType
    family: str  # adapters of one family share their buses
    buses: int
    units: int
    first_id: int
    resource_type: str  # of its controller, in the OVF view
    subtype: str


ADAPTERS = {
    "ide": Adapter("1", "IDE", 2, 2, 3000, "5", "ide"),
    "buslogic": Adapter("2", "SCSI", 4, 16, 2000, "6", "buslogic"),
    "parallel": Adapter("3", "SCSI", 4, 16, 2000, "6", "lsilogic"),
    "sas": Adapter("4", "SCSI", 4, 16, 2000, "6", "lsilogicsas"),
    "paravirtual": Adapter("5", "SCSI", 4, 16, 2000, "6", "VirtualSCSI"),
    "sata": Adapter("6", "SATA", 4, 30, 16000, "20", "vmware.sata.ahci"),
    "nvme": Adapter("7", "NVME", 4, 15, 32000, "20", "vmware.nvme.controller"),
}


class WantedDisk(NamedTuple):
    id: str | None
    bus_type: str
    bus: int
    unit: int
    size_mb: int
    profile: StorageProfile | None = None
    iops: int | None = None
    independent_id: str | None = None


def disk_id(disk: Disk) -> str:
    adapter = ADAPTERS[disk.bus_type]
    return str(adapter.first_id + adapter.units * disk.bus + disk.unit)


def rewrite(
    cloud: Cloud, vm: Vm, vm_profile: StorageProfile, wanted: Iterable[WantedDisk]
) -> tuple[Disk, ...]:
    """The disks that `vm` has after a request that lists `wanted`. One that is left out is deleted."""
    existing = {disk_id(disk): disk for disk in vm.spec.disks}
    updated: dict[str, Disk] = {}
    added = []
    for entry in wanted:
        if entry.id is None:
            added.append(_create(cloud, entry, vm_profile))
        elif entry.id in existing and entry.id not in updated:
            updated[entry.id] = _update(cloud, vm, existing[entry.id], entry, vm_profile)
        else:
            raise ApiError(f'Disk "{entry.id}" does not exist on VM "{vm.name}", or is listed twice.')
    if any(disk.independent_id for key, disk in existing.items() if key not in updated):
        raise ApiError("An attached independent disk cannot be removed by reconfiguring the VM.")
    cloud.random.shuffle(added)  # nothing promises the order of a batch
    disks = (*(updated[key] for key in existing if key in updated), *added)
    _check_slots(disks)
    touched = set(disks) ^ set(vm.spec.disks)
    if touched and vm.has_snapshot:
        raise ApiError("Disks cannot be changed on a virtual machine that has a snapshot.")
    if vm.running and any(disk.bus_type == "ide" for disk in touched):
        raise powered_on()
    return disks


def _create(cloud: Cloud, entry: WantedDisk, vm_profile: StorageProfile) -> Disk:
    if entry.independent_id:
        raise ApiError("An independent disk cannot be attached by reconfiguring the VM.")
    _check_storage(cloud, entry, vm_profile)
    iops = (entry.profile or vm_profile).default_iops if entry.iops is None else entry.iops
    return Disk(entry.bus_type, entry.bus, entry.unit, entry.size_mb, entry.profile, iops)


def _update(cloud: Cloud, vm: Vm, disk: Disk, entry: WantedDisk, vm_profile: StorageProfile) -> Disk:
    if (entry.bus_type, entry.bus, entry.unit) != (disk.bus_type, disk.bus, disk.unit):
        raise ApiError(f'The adapter, bus and unit of disk "{entry.id}" cannot be changed.')
    if entry.independent_id != disk.independent_id or (disk.independent_id and entry.size_mb != disk.size_mb):
        raise ApiError("An attached independent disk cannot be changed by reconfiguring the VM.")
    if entry.size_mb < disk.size_mb:
        raise ApiError("Virtual machine disk sizes may only be increased, not decreased.")
    if (
        entry.size_mb > disk.size_mb
        and disk.from_template
        and cloud.fast_provisioning
        and not vm.consolidated
    ):
        raise ApiError("A disk of a fast provisioned VM cannot be resized until the VM is consolidated.")
    _check_storage(cloud, entry, vm_profile)
    iops = (entry.profile or vm_profile).default_iops if entry.iops is None else entry.iops
    return replace(disk, size_mb=entry.size_mb, profile=entry.profile, iops=iops)


def _check_storage(cloud: Cloud, entry: WantedDisk, vm_profile: StorageProfile) -> None:
    profile = entry.profile or vm_profile
    if not 0 < entry.size_mb <= MAX_SIZE_GB * 1024:
        raise ApiError(f"The disk size {entry.size_mb} MB is not between 1 MB and {MAX_SIZE_GB} GB.")
    if cloud.fast_provisioning and profile is not vm_profile:
        raise ApiError("A disk cannot override the VM's storage profile in a fast provisioned VDC.")
    if entry.iops is not None and (
        entry.iops < 0 or (profile.max_iops and not 0 < entry.iops <= profile.max_iops)
    ):
        raise ApiError(f'Storage profile "{profile.name}" does not allow a disk with {entry.iops} IOPS.')


def _check_slots(disks: Iterable[Disk]) -> None:
    taken = {CD_DRIVE}
    controllers: dict[tuple[str, int], str] = {}
    for disk in disks:
        adapter = ADAPTERS[disk.bus_type]
        slot = (adapter.family, disk.bus, disk.unit)
        place = f"{adapter.family} bus {disk.bus}, unit {disk.unit}"
        reserved = adapter.family == "SCSI" and disk.unit == SCSI_CONTROLLER_UNIT
        if reserved or disk.bus not in range(adapter.buses) or disk.unit not in range(adapter.units):
            raise ApiError(f"{place} is not a valid address for a disk.")
        if slot in taken:
            raise ApiError(f"{place} is already in use.")
        if controllers.setdefault(slot[:2], disk.bus_type) != disk.bus_type:
            raise ApiError(f"{adapter.family} bus {disk.bus} already has a controller of another type.")
        taken.add(slot)

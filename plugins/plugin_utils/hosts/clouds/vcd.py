"""Cloud Director's VMs, with the disks that other resources attach to them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile

from ...config.addresses import Address
from ...state.model import Json
from ..model import Disk, Machine, Nic
from ..resources import Resource, Resources

# An allow-list: customization scripts, guest properties and extra configuration often hold secrets.
_FACTS = ("name", "computer_name", "org", "vdc", "vapp_name", "cpus", "memory", "os_type", "power_on")
# These share one range of bus numbers. IDE, SATA and NVMe each have their own.
_SCSI = ("paravirtual", "parallel", "sas")
_INDEPENDENT_BUS_TYPES = {
    "virtualscsi": "paravirtual",
    "buslogic": "parallel",
    "lsilogic": "parallel",
    "lsilogicsas": "sas",
    "ahci": "sata",
    "ide": "ide",
    "nvmecontroller": "nvme",
}


def machines(resources: Resources, warn: Callable[[str], None]) -> Iterator[Machine]:
    vms = resources.of_type("vcd_vm", "vcd_vapp_vm")
    attached = _disks_by_vm(vms, resources.of_type("vcd_vm_internal_disk"), warn)
    independent = {disk.attributes.get("name"): disk for disk in resources.of_type("vcd_independent_disk")}
    for vm in vms:
        attributes = vm.attributes
        # The VM's own list dates from its last refresh, so a disk's own resource overrules it.
        disks = [_disk(entry) for entry in _blocks(attributes, "internal_disk")]
        disks += [_independent(entry, independent) for entry in _blocks(attributes, "disk")]
        disks += [_disk(disk.attributes, disk.address) for disk in attached.get(vm.address, ())]
        yield Machine(
            vm.address,
            attributes.get("id"),
            attributes.get("name"),
            [_nic(entry or {}) for entry in attributes.get("network") or ()],
            _one_per_slot(disks),
            _metadata(vm),
            {name: attributes.get(name) for name in _FACTS},
        )


def _blocks(attributes: Mapping[str, Json], name: str) -> Iterable[Mapping[str, Json]]:
    return filter(None, attributes.get(name) or ())


def _nic(entry: Mapping[str, Json]) -> Nic:
    return Nic(
        entry.get("name") or None,
        entry.get("ip") or None,
        entry.get("mac") or None,
        bool(entry.get("is_primary")),
    )


def _metadata(vm: Resource) -> dict[str, Json]:
    """The provider mirrors each form in the other without its marks, so hidden in one is hidden in both."""
    shown = _entries(vm.attributes)
    hidden: set[str | None] = set()
    if vm.stored.sensitive:
        hidden.update(key for key, _ in Counter(_entries(vm.stored.attributes)) - Counter(shown))
    hidden.update(
        entry.get("key")
        for entry in _blocks(vm.stored.attributes, "metadata_entry")
        # An administrator hid it from the VM's users.
        if entry.get("user_access") == "PRIVATE"
    )
    return {key: value for key, value in shown if key and key not in hidden and value is not None}


def _entries(attributes: Mapping[str, Json]) -> list[tuple[Json, Json]]:
    entries = [(entry.get("key"), entry.get("value")) for entry in _blocks(attributes, "metadata_entry")]
    return [*(attributes.get("metadata") or {}).items(), *entries]


def _disk(entry: Mapping[str, Json], address: Address | None = None) -> Disk | None:
    bus, unit, size = entry.get("bus_number"), entry.get("unit_number"), entry.get("size_in_mb")
    if bus is None or unit is None:
        return None
    return Disk(entry.get("bus_type"), int(bus), int(unit), size and int(size), address and str(address))


def _independent(entry: Mapping[str, Json], by_name: Mapping[str | None, Resource]) -> Disk | None:
    own = by_name.get(entry.get("name") or "")
    if own is None:
        return _disk(entry)
    bus_type = _INDEPENDENT_BUS_TYPES.get((own.attributes.get("bus_sub_type") or "").lower())
    return _disk({**entry, "bus_type": bus_type, "size_in_mb": own.attributes.get("size_in_mb")}, own.address)


def _one_per_slot(disks: Iterable[Disk | None]) -> list[Disk]:
    slots = {
        (disk.bus, disk.unit, "" if disk.bus_type in _SCSI else disk.bus_type or "unknown"): disk
        for disk in disks
        if disk
    }
    return [slots[slot] for slot in sorted(slots)]


def _disks_by_vm(
    vms: Iterable[Resource], disks: Iterable[Resource], warn: Callable[[str], None]
) -> dict[Address, list[Resource]]:
    """A disk names its VM and vApp, which are unique only within a VDC that either may leave unsaid."""
    by_name = defaultdict(list)
    for vm in vms:
        by_name[vm.stored.attributes.get("vapp_name"), vm.stored.attributes.get("name")].append(vm)
    attached = defaultdict(list)
    for disk in disks:
        named = by_name.get(
            (disk.stored.attributes.get("vapp_name"), disk.stored.attributes.get("vm_name")), ()
        )
        owners = [vm for vm in named if _may_share_vdc(vm, disk)]
        if len(owners) > 1:
            best = max(_closeness(vm, disk) for vm in owners)
            owners = [vm for vm in owners if _closeness(vm, disk) == best]
        if len(owners) == 1:
            attached[owners[0].address].append(disk)
        elif owners:
            warn(
                f"{disk.address} is left out, since it could belong to {owners[0].address} or "
                f"{owners[1].address}. Set org and vdc on the disk and its VM."
            )
    return attached


def _may_share_vdc(vm: Resource, disk: Resource) -> bool:
    return all(a == b or not (a and b) for a, b in zip(_place(vm), _place(disk), strict=True))


def _place(resource: Resource) -> tuple[str, str]:
    """An organization's name has no case."""
    attributes = resource.stored.attributes
    return (attributes.get("org") or "").lower(), attributes.get("vdc") or ""


def _closeness(vm: Resource, disk: Resource) -> tuple[int, ...]:
    modules = zip(vm.address.module, disk.address.module, strict=False)
    return (
        vm.stored.provider == disk.stored.provider,
        sum(a == b for a, b in zip(_place(vm), _place(disk), strict=True)),
        str(vm.address.block) in disk.stored.dependencies,
        len(list(takewhile(lambda pair: pair[0] == pair[1], modules))),
    )

"""What a simulated cloud tells whatever runs its machines."""

from dataclasses import dataclass
from ipaddress import IPv4Network
from typing import Protocol

NETWORK = IPv4Network("10.77.0.0/24")
GATEWAY = NETWORK[1]
POOL_START = NETWORK[10]
POOL_END = NETWORK[254]


@dataclass(frozen=True, slots=True)
class MachineDisk:
    bus_type: str  # ide, buslogic, parallel, sas, paravirtual, sata, nvme or virtio
    bus: int
    unit: int
    size_mb: int
    volume: str | None = None  # the ID of a volume, whose data outlives the machine


@dataclass(frozen=True, slots=True)
class Machine:
    id: str  # a UUID; names are not unique
    name: str
    hostname: str
    address: str | None
    disks: tuple[MachineDisk, ...]  # in attach order, the boot disk included
    prefix_length: int | None = None  # of a subnet of the user's own; without it, the machine is in NETWORK
    floating: tuple[str, ...] = ()  # further addresses that lead to the machine
    public_key: str | None = None  # may log in, beside the lab's own key


class Hypervisor(Protocol):
    """Calls block, and come from several threads, though never two at once for one machine.

    An exception fails the cloud's task. `sync_disks` and `destroy` are also called for a machine that
    was never started.
    """

    def start(self, machine: Machine) -> None:
        """Boot the machine with its disks."""

    def stop(self, machine: Machine) -> None:
        """Power the machine off, keeping its root file system and disks."""

    def sync_disks(self, machine: Machine) -> None:
        """Add, grow and remove disks to match `machine.disks`, whether it runs or not."""

    def sync_addresses(self, machine: Machine) -> None:
        """Make `machine.floating`, and no other floating address, lead to a machine that was started."""

    def destroy(self, machine: Machine) -> None:
        """Remove everything that belongs to the machine."""

    def delete_volume(self, volume: str) -> None:
        """Remove the data of a volume that no machine has, if there is any."""

"""IP and MAC addresses for network adapters."""

import time
from dataclasses import replace
from ipaddress import IPv4Address

from .cloud import Cloud
from .errors import ApiError
from .model import Nic, OrgNetwork, Vm


def reassign(cloud: Cloud, old: tuple[Nic, ...], new: tuple[Nic, ...]) -> tuple[Nic, ...]:
    """`new` with its addresses filled in. Nothing is taken or given back unless all of them can be had."""
    held = {(nic.network, int(IPv4Address(nic.address))) for nic in old if nic.network and nic.address}
    claimed: set[tuple[OrgNetwork, int]] = set()

    def free(network: OrgNetwork, number: int) -> bool:
        return (number not in network.allocated or (network, number) in held) and (
            network,
            number,
        ) not in claimed

    assigned = []
    # Those that name their address go first, so that the pool cannot give it to another.
    for nic in sorted(new, key=lambda nic: nic.address is None):
        address = None
        if network := nic.network:
            candidates = [int(IPv4Address(nic.address))] if nic.address else network.pool
            number = next((number for number in candidates if free(network, number)), None)
            if number is None and nic.address:
                raise ApiError(f"The IP address {nic.address} is already in use on network {network.name}.")
            if number is None:
                raise ApiError(f"There are insufficient IP addresses on network {network.name}.")
            claimed.add((network, number))
            address = str(IPv4Address(number))
        mac = nic.mac or "00:50:56:" + next(cloud.mac_numbers).to_bytes(3).hex(":")
        assigned.append(replace(nic, address=address, mac=mac))
    for network, number in held:
        network.allocated.discard(number)
    for network, number in claimed:
        network.allocated.add(number)
    return tuple(sorted(assigned, key=lambda nic: nic.index))


def dhcp_has_answered(vm: Vm) -> bool:
    return vm.running and time.monotonic() >= vm.dhcp_answers_at


def reported_address(nic: Nic, dhcp_answered: bool) -> str | None:
    return nic.address if nic.mode != "DHCP" or dhcp_answered else None

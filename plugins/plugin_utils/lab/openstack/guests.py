"""What the hypervisor hears of servers and volumes. With no hypervisor, nothing here does anything.

The hypervisor is called only from jobs, so never twice at once for a server, and without the cloud's lock.
"""

from collections.abc import Callable
from ipaddress import ip_network
from typing import TypeVar

from ..machines import Machine, MachineDisk
from .cloud import Cloud
from .model import Item, Server

_T = TypeVar("_T")


def start(cloud: Cloud, server: Server) -> None:
    if cloud.hypervisor:
        _unlocked(cloud, cloud.hypervisor.start, _machine(cloud, server))


def stop(cloud: Cloud, server: Server) -> None:
    if cloud.hypervisor:
        _unlocked(cloud, cloud.hypervisor.stop, _machine(cloud, server))


def sync_disks(cloud: Cloud, server: Server) -> None:
    if cloud.hypervisor:
        _unlocked(cloud, cloud.hypervisor.sync_disks, _machine(cloud, server))


def destroy(cloud: Cloud, server: Server) -> None:
    if cloud.hypervisor:
        _unlocked(cloud, cloud.hypervisor.destroy, _machine(cloud, server))


def delete_volume(cloud: Cloud, volume: Item) -> None:
    if cloud.hypervisor:
        _unlocked(cloud, cloud.hypervisor.delete_volume, volume["id"])


def follow_disks(cloud: Cloud, server: Server) -> None:
    """For a change that is not one of the server's own jobs."""

    def work() -> None:
        if server.id in cloud.servers:
            sync_disks(cloud, server)

    if cloud.hypervisor:
        cloud.jobs.add_chore(server.id, work)


def follow_addresses(cloud: Cloud, port_id: str | None) -> None:
    """After a port has gained or lost a floating address."""
    port, hypervisor = cloud.items["port"].get(port_id or ""), cloud.hypervisor
    if hypervisor and port and (server := cloud.servers.get(port["device_id"])):

        def work() -> None:
            if server.id in cloud.servers:
                _unlocked(cloud, hypervisor.sync_addresses, _machine(cloud, server))

        cloud.awaited.append(cloud.jobs.add_chore(server.id, work))


def _unlocked(cloud: Cloud, action: Callable[[_T], None], argument: _T) -> None:
    cloud.lock.release()
    try:
        action(argument)
    finally:
        cloud.lock.acquire()


def _machine(cloud: Cloud, server: Server) -> Machine:
    """A node has one adapter, with the server's first IPv4 address. Its root stands in for the boot disk."""
    ports = cloud.ports_of(server)
    fixed = next((ip for port in ports for ip in port["fixed_ips"] if "." in ip["ip_address"]), None)
    floating = [item for port in ports for item in cloud.where("floatingip", port_id=port["id"])]
    return Machine(
        server.id,
        server.name,
        server.hostname,
        fixed["ip_address"] if fixed else None,
        tuple(
            MachineDisk(
                "virtio", 0, attachment.unit, attachment.volume["size"] * 1024, attachment.volume["id"]
            )
            for attachment in server.attachments
            if attachment.plugged and attachment.unit
        ),
        ip_network(cloud.items["subnet"][fixed["subnet_id"]]["cidr"]).prefixlen if fixed else None,
        tuple(item["floating_ip_address"] for item in floating),
        server.key_pair["public_key"] if server.key_pair else None,
    )

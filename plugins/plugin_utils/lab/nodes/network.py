"""The hub: a network namespace with a bridge and no uplink, which every node is plugged into."""

from __future__ import annotations

import subprocess
from ipaddress import IPv4Address

from ..machines import GATEWAY, NETWORK
from .host import run
from .layout import Lab, Node

# The namespace gets its name last, so a hub is either whole or absent. Forwarding makes the hub answer
# "unreachable" for the outside world at once, where it would otherwise stay silent.
_MAKE_HUB = """
ip -batch -
echo 1 > /proc/sys/net/ipv4/ip_forward
mount --no-mtab --bind /proc/$$/ns/net "$1"
"""


def hardware_address(address: IPv4Address) -> str:
    """Follows from the IP address, so neighbours' ARP caches stay right when a node is replaced."""
    return "02:00:" + address.packed.hex(":")


def has_hub(lab: Lab) -> bool:
    return lab.hub.exists() and lab.hub.stat().st_dev != lab.folder.stat().st_dev


def ensure_hub(lab: Lab) -> None:
    if has_hub(lab):
        return
    lab.hub.touch()
    commands = f"""
        link set lo up
        link add hub address {hardware_address(GATEWAY)} up type bridge
        address add {GATEWAY}/{NETWORK.prefixlen} dev hub
    """
    run("unshare", "--net", "sh", "-ec", _MAKE_HUB, "sh", lab.hub, feed=commands)


def remove_hub(lab: Lab) -> None:
    if has_hub(lab):
        run("umount", "--no-mtab", "--lazy", lab.hub)


def plug_in(node: Node, pid: int, address: IPv4Address, prefix_length: int | None) -> None:
    """The hub is every node's gateway, also for a node with a prefix, and so a subnet, of its own."""
    in_hub = f"""
        link add v{node.name} type veth peer name eth0 address {hardware_address(address)} netns {pid}
        link set v{node.name} master hub up
        {f"route replace {address} dev hub" if prefix_length else ""}
    """
    in_node = f"""
        address add {address}/{prefix_length or NETWORK.prefixlen} dev eth0
        link set eth0 up
        route add default via {GATEWAY} dev eth0 {"onlink" if prefix_length else ""}
    """
    run("nsenter", f"--net={node.lab.hub}", "ip", "-batch", "-", feed=in_hub)
    run("nsenter", f"--net=/proc/{pid}/ns/net", "ip", "-batch", "-", feed=in_node)


def route_floating(node: Node, pid: int, address: IPv4Address, old: set[str], new: set[str]) -> None:
    """A local route makes the node answer at an address that, as in a cloud, none of its adapters shows."""
    if old != new:
        in_node = [f"route replace local {floating} dev lo" for floating in new - old]
        in_node += [f"route delete local {floating} dev lo" for floating in old - new]
        run(
            "nsenter",
            f"--net=/proc/{pid}/ns/net",
            "ip",
            "-batch",
            "-",
            feed="\n".join(["link set lo up", *in_node]),
        )
        withdraw_floating(node, address, old - new)
        in_hub = "".join(f"route replace {floating} via {address} dev hub\n" for floating in new - old)
        run("nsenter", f"--net={node.lab.hub}", "ip", "-batch", "-", feed=in_hub)


def withdraw_floating(node: Node, address: IPv4Address, addresses: set[str]) -> None:
    """Deletes nothing, and fails, for an address that has meanwhile moved to another node."""
    for floating in addresses:
        command = ["ip", "route", "delete", floating, "via", str(address)]
        subprocess.run(["nsenter", f"--net={node.lab.hub}", *command], capture_output=True)


def unplug(node: Node) -> None:
    """The kernel would do this when it frees the node's namespace, but closing connections can delay that."""
    command = ["nsenter", f"--net={node.lab.hub}", "ip", "link", "delete", f"v{node.name}"]
    subprocess.run(command, capture_output=True)
